import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrough._files.arff import parse_row, unquote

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


def test_the_numbers_of_a_sparse_file_stay_sparse(loaded):
    header = "@relation r\n" + "".join(f"@attribute w{k} real\n" for k in range(300))
    rows = "".join(f"{{{k % 300} {k + 1},300 b}}\n" for k in range(3000))
    # As dense numbers it would take 7 MB.
    table = loaded(f"{header}@attribute y {{a,b}}\n@data\n{rows}{{1 ?}}\n", max_bytes=10**6)
    assert {*table.frame.dtypes[:-1]} == {pd.SparseDtype(float, 0)}
    assert table.frame["w2"].to_numpy()[[1, 2, 302]].tolist() == [0, 3, 303]
    assert table.frame["w1"].isna().tolist() == [False] * 3000 + [True]
    assert table.frame["y"].tolist() == ["b"] * 3000 + ["a"]


def test_sparse_flags_are_categories_as_long_as_those_fit(loaded):
    text = "@relation r\n@attribute f {0,1}\n@attribute y {a,b}\n@data\n" + "{0 1}\n{1 b}\n" * 500
    assert loaded(text).frame["f"].tolist() == ["1", "0"] * 500
    assert loaded(text, max_bytes=10_000).frame["f"].dtype == pd.SparseDtype(int, 0)


def test_stray_text_in_a_sparse_file_is_quoted(loaded):
    assert "'lots' (line 6)" in loaded(HEADER + "{0 1}\n{0 lots}\n").warnings[0]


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


@pytest.mark.parametrize(
    "row",
    [
        "1\tyes",
        "1 yes",
        " 1 , yes ,",
        "1,'yes'",
        "1,yes % checked, twice",
        "1,yes% so",
        "{0 1,1 yes}",
    ],
)
def test_a_row_as_weka_allows_it(loaded, row):
    assert loaded(f"{HEADER}{row}\n").frame.to_numpy().tolist() == [[1, "yes"]]


def test_comments_may_follow_declarations(loaded):
    text = "@relation r % a\n@attribute x real % b\n@attribute c {5%,no} % {c}\n@data % d\n1,5%\n"
    assert list(loaded(text).frame["c"].cat.categories) == ["5%", "no"]


def test_instance_weights_come_first_and_are_no_feature(loaded):
    table = loaded(HEADER + "1,no,{3}\n2,yes\n{0 4}, {0.5}\n5 no {2}\n")
    assert table.frame.to_dict("list") == {
        "weight": [3, 1, 0.5, 2],
        "x": [1, 2, 4, 5],
        "c": ["no", "yes", "no", "no"],
    }
    assert [table.weight] == list(table.not_features) == ["weight"]
    with pytest.raises(ValueError, match="line 5: a weight must be"):
        loaded(HEADER + "1,no,{-1}\n")


def test_a_quoted_question_mark_is_a_value(loaded):
    table = loaded("@relation r\n@attribute m {'?',a}\n@attribute s string\n@data\n'?','?'\n?,?\n")
    assert table.frame.iloc[0].tolist() == table.cells.iloc[0].tolist() == ["?", "?"]
    assert table.frame.iloc[1].isna().all()


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("EEEE, d MMMM yyyy", "Monday, 25 March 2024"),
        ("E MMM dd yy", "Mon Mar 25 24"),
        ("y-D 'at' h a", "2024-85 at 12 AM"),
    ],
)
def test_java_date_patterns(loaded, pattern, cell):
    frame = loaded(f'@relation r\n@attribute day date "{pattern}"\n@data\n"{cell}"\n').frame
    assert frame["day"].tolist() == [pd.Timestamp(2024, 3, 25)]


@pytest.mark.parametrize("piece", ["town,", "new york,", "'", "' ", "\\'", " ", "{", "a%", "% "])
def test_a_long_line_of_anything_ends(loaded, piece):
    """These take hours if the work grows faster than the line."""
    junk = f"a {piece * 100_000}x"
    for text in (
        HEADER + "1," + junk,
        f"@relation r\n@attribute a {{{junk}",
        f"@attribute '{junk}",
    ):
        with suppress(ValueError):
            assert len(loaded(text).frame) == 1


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    values=st.lists(st.text("ab ,\t\n{}%'\"\\?", max_size=5), min_size=1, max_size=5),
    separator=st.sampled_from([",", " ", "\t", " , "]),
    ending=st.sampled_from(["", " % it's {1}", ",{2}"]),
)
def test_values_quoted_as_weka_does_come_back(values, separator, ending):
    def quote(value):
        escaped = re.sub(r"""([\\'"%])""", r"\\\1", value).replace("\n", "\\n").replace("\t", "\\t")
        return value if value.isalpha() else f"'{escaped}'"

    found, weight = parse_row(separator.join(map(quote, values)) + ending, len(values))
    assert [unquote(value) for value in found] == values
    assert weight == ("2" if ending == ",{2}" else "")
