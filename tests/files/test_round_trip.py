"""What is written reads back the same, in every output format."""

import csv
import io
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrough._files import load, write_columns

every_format = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx"])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)

WORDS = st.builds(
    "{}{}z".format,
    st.sampled_from(["w", "=", "-", "+", "@", "_x000D_", "Total "]),
    st.text("aé ,;\t\"'\n\r\x01", max_size=4),
)
#: For each kind of column, its values, and two first ones that leave no doubt of its type.
KINDS = {
    "real": (st.floats(allow_nan=False, allow_infinity=False), [0.5, -1.25]),
    "whole": (st.integers(-(2**63), 2**63 - 1), [1, 2]),
    "word": (WORDS, ["one", "two"]),
    "flag": (st.booleans(), [True, False]),
    "moment": (
        st.datetimes(datetime(1000, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
        [datetime(2024, 3, 25), datetime(2024, 3, 26)],
    ),
    "duration": (
        st.integers(-(10**10), 10**10).map(lambda count: timedelta(milliseconds=count)),
        [timedelta(hours=1), timedelta(hours=30)],
    ),
    "code": (st.sampled_from(["250.1", "250.10", "038"]), ["250.1", "250.10"]),
}


@st.composite
def tables(draw, kinds=tuple(KINDS)):
    names = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4, unique=True))
    cells = st.tuples(*(st.none() | KINDS[name][0] for name in names))
    rows = draw(st.lists(cells, max_size=5))
    return {name: KINDS[name][1] * 2 + [row[k] for row in rows] for k, name in enumerate(names)}


def plain(values):
    """Gaps as None, and durations as seconds, which is all that some formats can say."""
    cells = (None if pd.isna(value) else value for value in values)
    return [cell / timedelta(seconds=1) if isinstance(cell, timedelta) else cell for cell in cells]


def read_back(table, path):
    write_columns(table, list(table.frame), path)
    return {name: plain(values) for name, values in load(path).frame.items()}


@every_format
@seeded
@given(columns=tables())
def test_stored_values_come_back(loaded, save, suffix, columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    found = read_back(loaded(stream.getvalue()), save("", f"out{suffix}"))
    assert found == {name: plain(values) for name, values in columns.items()}


@every_format
@seeded
@given(columns=tables(("real", "whole", "word", "flag", "moment", "code")))
def test_text_with_its_own_mark_for_gaps_comes_back(loaded, save, suffix, columns):
    rows = (
        ["n.d." if cell is None else cell for cell in row]
        for row in zip(*columns.values(), strict=True)
    )
    csv.writer(text := io.StringIO()).writerows([columns, *rows])
    table = loaded(text.getvalue(), missing="n.d.", delimiter=",", all_rows=True)
    assert read_back(table, save("", f"out{suffix}")) == columns


@every_format
def test_declared_categories_weights_and_sparse_numbers_come_back(loaded, tmp_path, suffix):
    table = loaded(
        "@relation r\n@attribute x real\n@attribute size {small,large,unseen}\n@data\n"
        "{0 2.5},{3}\n{1 large}\n{0 ?,1 ?},{0.5}\n"
    )
    assert read_back(table, path := tmp_path / f"out{suffix}") == {
        "weight": [3, 1, 0.5],
        "x": [2.5, 0, None],
        "size": ["small", "large", None],
    }
    if suffix == ".parquet":
        assert load(path).weight == "weight"
        assert list(load(path).frame["size"].cat.categories) == ["small", "large", "unseen"]


def test_parquet_keeps_categories_of_numbers_and_their_order(loaded, tmp_path):
    stored = pd.DataFrame({"ward": pd.Categorical([10, 20], ordered=True), "n": [1, 2]})
    write_columns(loaded(stored.to_parquet()), ["ward", "n"], path := tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(load(path).frame, stored)
    assert pd.read_parquet(path)["n"].tolist() == [1, 2]
