import gzip
import io
import re
import sys

import pytest
from pandas.testing import assert_frame_equal

from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._files import ReadOptions, load, read_table

CLEAN = "city,size,count,class\nZürich,1.5,3,a\nSão Paulo,2.25,,b\nMálaga,-0.5,7,a\nOslo,4.0,1,b\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
AS_SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Survey of cities\n\n" + CLEAN,
    "padded title": "Survey of cities;;;\n;;;\n" + SEMICOLONS,
    "comment": "# made by hand, on Monday, at home, twice\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "padded cells": CLEAN.replace(",", "  ,  "),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "no last line end": CLEAN.rstrip(),
    "repeated header": CLEAN.replace("Oslo", "city,size,count,class\nOslo"),
    "totals": CLEAN + "Total,7.25,11,\n",
    "footnote": CLEAN + "\nSource: the survey\n",
    "padded footnote": CLEAN + "Source: the survey,,,\n",
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "dashes for units": CLEAN.replace("\n", "\n-,-,-,-\n", 1),
    "units and statistics": CLEAN.replace("\n", "\n,km,people,\n,Avg,Tot,\n", 1),
    "a logger's preamble": "TOA5,Station,CR1000,12345,Std.25,Daily\n" + CLEAN,
    "second block": CLEAN.replace("Oslo", "\nNorth region\ncity,size,count,class\nOslo"),
    "padded second block": CLEAN.replace("Oslo", "North,,,\ncity,size,count,class\nOslo"),
    "numbered notes": CLEAN + "Notes:,,,\n1,Without suburbs,,\n2,An estimate,,\n",
    "padding commas": SEMICOLONS.replace("\n", ",,\n"),
    "units": CLEAN.replace("\n", "\n,km,people,\n", 1),
    "header as a comment": "# " + CLEAN,
    # No timestamp: these bytes end up in a test's id, which parallel workers must agree on.
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


def test_a_clean_file_needs_no_remarks(loaded):
    table = loaded(CLEAN)
    assert table.frame.fillna({"count": -1}).to_dict("list") == {
        "city": ["Zürich", "São Paulo", "Málaga", "Oslo"],
        "size": [1.5, 2.25, -0.5, 4.0],
        "count": [3, -1, 7, 1],
        "class": ["a", "b", "a", "b"],
    }
    assert list(table.frame.index) == [0, 1, 2, 3]
    assert (table.warnings, table.assumed, table.target) == ([], [], None)


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(loaded, form):
    assert_frame_equal(loaded(AS_SAVED[form]).frame, loaded(CLEAN).frame)


def test_guesses_are_listed(loaded):
    assert loaded("Survey\n" + SEMICOLONS).assumed == [
        "separated by semicolons",
        "skipped the text above line 2",
        "decimal commas",
    ]


def test_a_guessed_encoding_is_reported_and_can_be_overruled(loaded):
    assert "--encoding" in loaded(CLEAN.encode("cp1252")).warnings[0]
    table = loaded("city,x\nŁódź,1\n".encode("cp1250"), encoding="cp1250")
    assert (table.frame["city"][0], table.warnings) == ("Łódź", [])


def test_standard_input(loaded, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(AS_SAVED["gzip"])))
    assert_frame_equal(load("-").frame, loaded(CLEAN).frame)


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5,a\n2,3.5,b\n3,1.5,a\n",
        "1;2,5;a\n2;3,5;b\n3;1,5;a\n",
        " 1  2.5\ta\n2 3.5 b\n3 1.5 a\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(loaded, text):
    table = loaded(text)
    assert table.frame.to_dict("list") == {
        "column_1": [1, 2, 3],
        "column_2": [2.5, 3.5, 1.5],
        "column_3": ["a", "b", "a"],
    }
    assert "no header" in table.assumed


@pytest.mark.parametrize("opening", ["1,#DIV/0!,9,4\n", "Survey,,,\n1,2,9,4\n"])
def test_a_little_text_at_the_top_is_no_header(loaded, opening):
    table = loaded(opening + "2,5,8,3\n3,6,7,1\n4,5,9,2\n")
    assert list(table.frame["column_1"]) == [1, 2, 3, 4]
    assert len(table.warnings) == 1


def test_wavelengths_are_names(loaded):
    frame = loaded("400.5,401,401.5,class\n.1,.2,.3,1\n.2,.3,.1,0\n").frame
    assert list(frame) == ["400.5", "401", "401.5", "class"]


def test_words_that_recur_are_no_header(loaded):
    assert len(loaded("x,s,p\nx,y,e\nb,s,e\nb,y,p\n").frame) == 4


def test_numbered_columns_are_a_header_with_a_warning(loaded):
    table = loaded("0,1,2\n5.5,1.5,7\n2.5,3.5,9\n")
    assert list(table.frame) == ["0", "1", "2"]
    assert "--no-header" in table.warnings[0]


def test_a_header_from_r_has_no_name_over_the_row_names(loaded):
    table = loaded('"x" "class"\n"1" 1.5 "a"\n"2" 2.5 "b"\n')
    assert list(table.frame) == ["column_1", "x", "class"]
    assert "one name short" in table.warnings[0]


def test_a_header_from_numpy_follows_a_hash(loaded):
    assert list(loaded("# x y z\n1.0 2.0 3.0\n4.0 5.0 7.0\n").frame) == ["x", "y", "z"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\nnone,none,z\n1,2,y\n4,5,z\n7,8,y\n",
        "a,b,c\nx,1,2\nNew York,,\ny,3,4\nx,5,6\n",
        "0,1,2\n1,1,0\n2,0,0\n0,1,2\n2,2,2\n",
        "a,b,c\nx,-,-\ny,3,4\nz,5,6\nw,7,8\n",
        "a,b,c\nx,<2,<5\ny,3,4\nz,5,6\nw,7,8\n",
        "name,a,b\nJo Park,1,2\nAl Diaz,3,4\nMo Khan,5,6\nAnn Lee,,\n",
        "a,b,c\nBP,1,2\nEni,3,4\nShell,5,6\nTotal,2,3\n",
    ],
    ids=["like units", "like a footnote", "like the header", "gaps", "limits", "a name", "a firm"],
)
def test_odd_rows_of_data_are_kept(loaded, text):
    assert len(loaded(text).frame) == 4


def test_options_overrule_the_guesses(loaded):
    frame = loaded("a:b:c\n\n7:9\n1:2\n", delimiter=":", skip_rows=2, header=True).frame
    assert frame.to_dict("list") == {"7": [1], "9": [2]}
    assert len(loaded(CLEAN, header=False).frame) == 5


def test_repeated_and_blank_names_become_unique(save):
    with pytest.warns(FuzzyRoughWarning, match="names to 'a_3'"):
        frame = read_table(save("a,a,a_2,,b\n1,2,3,4,5\n"), missing=None)
    assert list(frame) == ["a", "a_3", "a_2", "column_4", "b"]


def test_quoted_cells_keep_separators_quotes_and_line_ends(loaded):
    frame = loaded('note,x\n"a, b",1\n"say ""hi""",2\n"two\nlines",3\n').frame
    assert list(frame["note"]) == ["a, b", 'say "hi"', "two\nlines"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "no rows"),
        ("a,b\n", {}, "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "line 3 has 3 cells.*--delimiter"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", {}, "line 4 has 2 cells"),
        ('a,b\n1,"x\n2,y\n', {}, "line 2: a quote is not closed"),
        ('a,b,c\n1,"x,1\n2,y,2\n3,"z,3\n', {}, "line 2: a quote is not closed"),
        ('[{"a": 1}]', {}, "JSON"),
        pytest.param("[" * 100_000 + "]" * 100_000, {}, "JSON", id="deep JSON"),
        (b"\xd0\xcf\x11\xe0", {}, "cannot read this as a workbook"),
        (bytes(range(32)) * 20, {}, "not text"),
        (AS_SAVED["gzip"][:-9], {}, "cut short"),
        (AS_SAVED["windows-1252"], {"encoding": "utf-8"}, "--encoding"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding.*--encoding"),
        (CLEAN, {"skip_rows": 9}, "no rows left"),
    ],
)
def test_bad_input_is_refused_by_its_cause(loaded, content, options, message):
    with pytest.raises(ValueError, match=message):
        loaded(content, **options)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("format", "json"),
        ("delimiter", "ab"),
        ("decimal", ";"),
        ("header", 0),
        ("skip_rows", -1),
        ("date_format", "dd/mm/yyyy"),
        ("max_bytes", 0),
        ("transpose", "yes"),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=f"^{option} must be"):
        ReadOptions(**{option: value})


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Łódź", "Gdańsk", "Wrocław", "Częstochowa"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1252", ["España", "città", "crème"]),
        ("cp932", ["東京都の支店です", "はい、そうです", "いいえ、ちがいます"]),
        ("utf-16-le", ["plain", "words"]),
        ("utf-8", ["\x1b[31mfail\x1b[0m", "pass"]),
        ("utf-8", ["x" * 140_000, "short"]),
    ],
)
def test_any_text_is_read_as_it_was_written(loaded, encoding, words):
    text = "name,n\n" + "".join(f"{word},{i}\n" for i, word in enumerate(words * 3))
    assert loaded(text.encode(encoding)).frame["name"].tolist() == words * 3


def test_the_one_accent_may_come_late(loaded):
    text = "name,n\n" + "plain,1\n" * 100_000 + "café,2\n"
    assert loaded(text.encode("cp1252")).frame["name"].iloc[-1] == "café"


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "BZh9", "MATLAB score", "FEA1", "C# skill"])
def test_a_first_name_like_another_format_is_a_name(loaded, name):
    assert list(loaded(f"{name},b\n" + "1,2\n" * 50).frame) == [name, "b"]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("1,5;2,5\n3,5;4,5\n", [1.5, 2.5]),
        ("a;b,1,2\nc;d,3,4\n", ["a;b", 1, 2]),
        ("x y\n1,5 2,5\n3,5 4,5\n", [1.5, 2.5]),
        ("a|b\t1\nc|d|e\t2\nf\t3\n", ["a|b", 1]),
        ("1 10:30\n2 11:45\n", [1, "10:30"]),
    ],
)
def test_the_delimiter_is_the_one_that_leaves_cells_whole(loaded, text, row):
    assert loaded(text).frame.iloc[0].tolist() == row


@pytest.mark.parametrize(
    ("text", "told", "keep"),
    [
        ("a,b,c\nx,1,2\ny,3,4\nz,5,6\nNote: few,,\n", "line 5.*--all-rows", {"all_rows": True}),
        ("a,b,c\nx,1,2\ny,3,4\nz,5,6\nTotal,9,12\n", "line 5.*--all-rows", {"all_rows": True}),
        ("a,b,c\nx,no,no\ny,3,4\nz,5,6\nw,7,8\n", "line 2.*--all-rows", {"all_rows": True}),
        ("a,b\nx,1\na,b\ny,2\nz,3\n", "line 3.*--all-rows", {"all_rows": True}),
    ],
    ids=["footnote", "totals", "units", "repeated header"],
)
def test_a_row_left_out_is_named_with_the_way_to_keep_it(loaded, text, told, keep):
    table = loaded(text)
    assert len(table.frame) < 4
    assert re.search(told, table.warnings[0])
    assert len(loaded(text, **keep).frame) == 4


def test_a_first_row_of_gaps_is_not_taken_for_a_title(loaded):
    text = "rose,?,?,?\noak,tall,lobed,tree\nivy,low,waxy,vine\nelm,tall,toothed,tree\n"
    with pytest.raises(ValueError, match="--skip-rows 0 or --skip-rows 1"):
        loaded(text)
    assert len(loaded(text, skip_rows=0, header=False).frame) == 4


def test_a_box_above_the_table_is_passed_over_but_a_second_table_is_asked_about(loaded):
    rows = "\nland,supply,share\n" + "".join(f"l{k},{k},{k / 8}\n" for k in range(9))
    assert loaded("pick,total,mean\nl3,3,0.375\n" + rows).frame["supply"].tolist() == [*range(9)]
    two = "town,people,area\nx,1,2\ny,3,4\n" + rows
    with pytest.raises(ValueError, match="--skip-rows 0 or --skip-rows 4"):
        loaded(two)
    assert len(loaded(two, skip_rows=4).frame) == 9


def test_rows_of_numbers_above_genotypes_describe_the_markers(loaded):
    rows = "".join(f"{k}.5,A,H,B,{'AB'[k % 2]}\n" for k in range(8))
    table = loaded("time,m1,m2,m3,m4\n,1,1,2,X\n,0,9.5,0,4.2\n" + rows)
    assert table.frame["m1"].tolist() == ["A"] * 8
