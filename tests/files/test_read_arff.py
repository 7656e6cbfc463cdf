import pandas as pd
import pytest

HEADER = "@relation r\n@attribute x numeric\n@attribute c {no, yes}\n@data\n"


def test_declared_types(loaded):
    table = loaded(
        "% a comment\n\n@RELATION r\n@ATTRIBUTE 'leaf size' INTEGER\n@attribute code {2, 1, NA}\n"
        "@attribute note string\n@attribute seen date 'dd/MM/yyyy HH:mm'\n@DATA\n"
        "1.7, 1, 'a, b', '01/02/2024 10:30'\n% another\n?, NA, 7, ?\n"
    )
    frame = table.frame
    assert frame.iloc[0].tolist() == [1.7, "1", "a, b", pd.Timestamp(2024, 2, 1, 10, 30)]
    assert frame.iloc[1].isna().to_dict() == {
        "leaf size": True,
        "code": False,
        "note": False,
        "seen": True,
    }
    assert list(frame["code"].cat.categories) == ["2", "1", "NA"]
    assert table.warnings == []


def test_sparse_rows_omit_zero_and_the_first_category(loaded):
    frame = loaded(HEADER + "{0 2.5}\n{1 yes}\n{}\n3,yes\n").frame
    assert frame.to_dict("list") == {"x": [2.5, 0, 0, 3], "c": ["no", "yes", "no", "yes"]}


def test_sparse_rows_count_against_the_limit(loaded):
    with pytest.raises(ValueError, match="--max-bytes"):
        loaded(HEADER + "{}\n" * 100, max_bytes=1000)


def test_keel_names_its_target(loaded):
    table = loaded(
        "@relation r\n@attribute c{p,n}\n@attribute x real[0.0, 9.0]\n"
        "@inputs x\n@outputs c\n@data\np, 1.5\nn, <null>\n"
    )
    assert table.target == "c"
    assert table.frame.fillna({"x": -1}).to_dict("list") == {"c": ["p", "n"], "x": [1.5, -1]}


def test_values_that_break_the_declaration_are_quoted(loaded):
    table = loaded(HEADER + "1,no\nlots,maybe\n")
    assert list(table.frame["c"]) == ["no", "maybe"]
    assert "'lots' (line 6)" in table.warnings[0]
    assert "'maybe' (line 6)" in table.warnings[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no rows"),
        (HEADER + "1\n", "line 5: expected 2 values"),
        (HEADER + "1,no,3\n", "line 5: expected 2 values"),
        (HEADER + "{7 1}\n", "line 5: expected 2 values"),
        ("@relation r\n@attribute bag relational\n", "line 2: expected a numeric"),
        ("@relation r\n@attribute x real\n", "no @data"),
    ],
)
def test_a_malformed_file_is_refused_by_its_cause(loaded, text, message):
    with pytest.raises(ValueError, match=message):
        loaded(text)
