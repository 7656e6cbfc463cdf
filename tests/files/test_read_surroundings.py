"""Tables among comments, legends and cover sheets, with padded cells and headers of two rows."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

ROWS = "".join(f"{k}.5,{k * k},{'pq'[k % 2]}\n" for k in range(8))
CLEAN = "a,b,y\n" + ROWS
LEGEND = "\nLegend\na: wind (0 = N, 90 = E, 180 = S, 270 = W)\nb: a count\n\n(c) Us, 2001-2025\n"


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "comments",
    [
        "# Use these data freely, but cite us; thanks\n#\n" * 50,
        '#Made by: us\n#Size: "12\n\n',
        "# one, two, three\n# a b c\n# 1 2 3\n",
        "# made in 2020\n",
    ],
    ids=["many", "an open quote", "of the table's width", "one"],
)
def test_comments_above_a_table(loaded, comments, delimiter):
    for header in ("a,b,y\n", ""):
        table = loaded(comments + (header + ROWS).replace(",", delimiter), decimal=".")
        assert_frame_equal(table.frame, loaded(header + ROWS).frame)
        assert table.lines[0] == (comments + header).count("\n") + 1


@pytest.mark.parametrize("first", ["#", "#CHROM", "# a"])
def test_the_last_line_with_a_hash_may_be_the_header(loaded, first):
    frame = loaded(f"## format 4\n## by us, today\n{first},b,y\n{ROWS}").frame
    assert (list(frame), len(frame)) == ([first.removeprefix("# "), "b", "y"], 8)


@pytest.mark.parametrize("top", ["#N/A,1,p\n#N/A,4,q\n", "#12,1,p\n#13,4,q\n"])
def test_rows_that_start_with_a_hash_are_kept(loaded, top):
    assert len(loaded(top + ROWS).frame) == 10
    assert len(loaded(top * 4, header=False).frame) == 8


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
def test_a_legend_below_a_table_is_left_out_with_a_warning(loaded, delimiter):
    table = loaded(CLEAN.replace(",", delimiter) + LEGEND, decimal=".")
    assert_frame_equal(table.frame, loaded(CLEAN).frame)
    [warning] = table.warnings
    assert "notes from line 11 on" in warning


@pytest.mark.parametrize("ending", ["\n9.5,81\n", "x,y\n", LEGEND + "9.5,81,p\n"])
def test_rows_of_data_are_not_taken_for_a_legend(loaded, ending):
    with pytest.raises(ValueError, match=r"line \d+ has \d cells"):
        loaded(CLEAN + ending)


def test_a_legend_in_two_columns_of_a_padded_file(loaded):
    table = loaded(CLEAN + ",,\na,the wind's direction,\nb,a count,\n")
    assert_frame_equal(table.frame, loaded(CLEAN).frame)
    assert "notes from line 11 on" in table.warnings[0]


def test_a_header_after_a_hash_may_be_shorter_than_padded_rows(loaded):
    assert list(loaded("#a,b,y\n" + ROWS.replace("\n", ",\n")).frame) == ["#a", "b", "y"]


def test_a_narrow_list_above_the_header_is_left_out_with_a_warning(loaded):
    table = loaded("Latitude: 45\nmonth,year\n1,2018\n2,2007\n" + CLEAN)
    assert_frame_equal(table.frame, loaded(CLEAN).frame)
    assert "above line 5" in table.warnings[0]


@pytest.mark.parametrize("header", ["a b\ty\n", ""])
@pytest.mark.parametrize("form", ['{}   {}\t"{}"', "{} {}\t{}"])
def test_tabs_among_spaces_are_more_spaces(loaded, header, form):
    rows = "".join(form.format(*row.split(",")) + "\n" for row in ROWS.split())
    assert_frame_equal(loaded(header + rows).frame, loaded(CLEAN if header else ROWS).frame)


def test_a_varying_number_of_tabs_is_padding(loaded):
    text = CLEAN.replace(",", "\t").replace("\t9", "\t\t9")
    assert_frame_equal(loaded(text).frame, loaded(CLEAN).frame)


@pytest.mark.parametrize(
    "cell", ["Jo Park", "1 234", "2024-01-02 10:00", "10.03.2024 10:00", "1.5 kW"]
)
def test_spaces_within_tabbed_cells_do_not_split_them(loaded, cell):
    assert loaded("two words\ty\n" + f"{cell}\t1\n" * 6).frame.shape == (6, 2)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,in,,out,\n,x,y,x,y", ["id", "in x", "in y", "out x", "out y"]),
        (",in,,out,\nid,x,y,x,y", ["id", "in x", "in y", "out x", "out y"]),
        ("id,in,in,out,out\n,x,y,x,y", ["id", "in x", "in y", "out x", "out y"]),
        (",in,,out,\nid,a,b,c,d", ["id", "a", "b", "c", "d"]),
        ("id,a,b,c,d\nno,kg,kg,m,m", ["id", "a", "b", "c", "d"]),
        (",a,b,c,d\nno,kg,kg,m,m", ["column_1", "a", "b", "c", "d"]),
    ],
)
def test_two_rows_are_joined_where_one_does_not_name_the_columns(loaded, header, names):
    rows = [[k, k + 0.5, k * k, 9 - k, k % 3] for k in range(8)]
    frame = loaded(header + "\n" + pd.DataFrame(rows).to_csv(index=False, header=False)).frame
    assert (list(frame), frame.to_numpy().tolist()) == (names, rows)
