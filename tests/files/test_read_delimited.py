import gzip
import io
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
    ],
    ids=["like units", "like a footnote", "like the header"],
)
def test_odd_rows_of_data_are_kept(loaded, text):
    assert len(loaded(text).frame) == 4


def test_options_overrule_the_guesses(loaded):
    frame = loaded("a:b:c\n\n7:9\n1:2\n", delimiter=":", skip_rows=2, header=True).frame
    assert frame.to_dict("list") == {"7": [1], "9": [2]}
    assert len(loaded(CLEAN, header=False).frame) == 5


def test_repeated_and_blank_names_become_unique(save):
    with pytest.warns(FuzzyRoughWarning, match="'a' to 'a_3'"):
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
        (b"\xd0\xcf\x11\xe0", {}, "old .xls"),
        (bytes(range(32)) * 20, {}, "not text"),
        (AS_SAVED["gzip"][:-9], {}, "cut short"),
        (AS_SAVED["windows-1252"], {"encoding": "utf-8"}, "--encoding"),
        (CLEAN, {"encoding": "klingon"}, "no known encoding"),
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
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=f"{option}= in Python"):
        ReadOptions(**{option: value})


def test_gzip_is_refused_past_the_limit(loaded):
    text = b"a,b\n" + b"1,2\n" * 249
    assert len(loaded(gzip.compress(text), max_bytes=1000).frame) == 249
    with pytest.raises(ValueError, match=r"limit of 999 bytes.*--max-bytes"):
        loaded(gzip.compress(text), max_bytes=999)
