import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

WORDS = st.text("abé ,;\t|\"'\n", max_size=6).map(lambda text: f"w{text}z")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
ROWS = st.lists(st.tuples(WORDS, NUMBERS, st.integers(-(2**63), 2**63 - 1)), min_size=1, max_size=8)
PIECES = st.sampled_from(
    [
        *",,;\t \"'\n\n\r?%{}\\-.e\0\ufeff\xa0−€²",
        *["1", "2.5", "1,234", "9" * 25, "NA", "inf", "true", "a", "Total", "# ", "sep=", "(1)"],
        *["2024-01-02", "01/02/2024", "31.12.9999", "0001-01-01", " 10:30", "+02:00"],
        *["@attribute ", "@data\n", "@outputs ", " date ", " real", "yyyy"],
    ]
)
OPENINGS = st.sampled_from(
    [
        "",
        "a,b\n1,2\n",
        "a\tb\nc\td\n\tclass\n",
        "@relation r\n@attribute a ",
        "@relation r\n@attribute a real\n@attribute b {a,1}\n@data\n",
        "@relation r\n@attribute a date\n@data\n",
    ]
)


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@seeded
@given(
    rows=ROWS,
    delimiter=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Results\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_dialect_gives_the_same_values(
    loaded, rows, delimiter, decimal, line_end, quoting, title, encoding
):
    rows = [("plain", 0.5, 1), *rows]
    spelt = [(word, repr(number).replace(".", decimal), whole) for word, number, whole in rows]
    text = as_csv(
        [("word", "number", "whole"), *spelt],
        delimiter=delimiter,
        lineterminator=line_end,
        quoting=quoting,
    )
    frame = loaded((title + text).encode(encoding)).frame
    assert list(frame) == ["word", "number", "whole"]
    assert list(frame.itertuples(index=False, name=None)) == rows


@seeded
@given(names=st.lists(st.sampled_from(["a", "a ", "a_2", "a_3", "", "column_1"]), min_size=1))
def test_every_column_gets_a_name_of_its_own(loaded, names):
    frame = loaded(as_csv([["id", *names], range(len(names) + 1)]), header=True).frame
    assert frame.columns.is_unique
    assert frame.iloc[0].tolist() == list(range(len(names) + 1))


@settings(seeded, max_examples=400)
@given(opening=OPENINGS, pieces=st.lists(PIECES, max_size=20))
def test_any_text_gives_a_table_or_one_plain_line(loaded, opening, pieces):
    try:
        table, error = loaded(opening + "".join(pieces)), None
    except ValueError as refusal:
        table, error = None, refusal
    if error:
        assert type(error) is ValueError
        assert str(error).isprintable()
    else:
        assert table.frame.shape == table.cells.shape
        assert table.frame.columns.is_unique
        assert all(warning.isprintable() for warning in table.warnings)
