"""The same table gives the same result, however it is stored; and the smallest tables work."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fuzzyrough as fr

METHODS = [
    *("loo", "quickreduct", "reversereduct", "vqrs", "vprs", "pawlak"),
    *("wfrs-ar", "wrs-ar", "f-dbar", "graf"),
]
_rng = np.random.default_rng(0)
X = _rng.integers(20, size=(90, 5)).astype(float)
Y = ((X[:, 1] + X[:, 3]) // 14).astype(int)
MIXED = pd.DataFrame(
    {
        "gaps": np.where(_rng.random(90) < 0.1, np.nan, X[:, 1]),
        "text": np.where(
            _rng.random(90) < 0.1, None, np.array([*"abcd"])[X[:, 3].astype(int) // 5]
        ),
        "flag": X[:, 0] > 9,
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(X[:, 2], "D"),
        "noise": _rng.random(90),
    }
)


def assert_same(found, expected):
    assert found.indices == expected.indices
    scores = [[*(step.score for step in s.steps), s.full_score] for s in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-9)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


ARRAYS = {
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "unaligned": unaligned,
    "record field": lambda a: np.rec.fromarrays([a.astype("u1"), a])["f1"],
    "masked": np.ma.masked_invalid,
    "list": np.ndarray.tolist,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "other units": lambda a: a * 1000 + 50,
    "large offset": lambda a: a + 1e9,
    "months": lambda a: a.astype(int).astype("m8[M]"),
    "polars 128 bits": lambda a: pl.DataFrame(a).cast(pl.Int128),
    "pandas": lambda a: pd.DataFrame(a, index=np.arange(len(a))[::-1]),
    "pandas sparse": lambda a: pd.DataFrame(a).astype(pd.SparseDtype(float, 0)),
    **{t: lambda a, t=t: a.astype(t) for t in ("f2", "f4", ">f8", "g", "i1", "u8", "O")},
}
FRAMES = {
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow dtypes": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda f: f.astype(object),
    "object array": lambda f: f.to_numpy(object),
    "category": lambda f: f.astype({"text": "category"}),
    "renamed": lambda f: f.assign(text=f.text.map(dict(zip("abcd", "zxyw", strict=True)))),
    "time zone": lambda f: f.assign(day=f.day.dt.tz_localize("UTC")),
    "polars": pl.from_pandas,
    "polars category": lambda f: pl.from_pandas(f).cast({"text": pl.Categorical, "day": pl.Date}),
    "polars decimal": lambda f: pl.from_pandas(f).cast({"gaps": pl.Decimal(9, 2)}),
    "pyarrow": pa.Table.from_pandas,
    "pyarrow dictionary": lambda f: pa.Table.from_pandas(f.astype({"text": "category"})),
}


@pytest.mark.parametrize("convert", ARRAYS.values(), ids=ARRAYS)
def test_arrays(convert):
    for method in ("loo", "quickreduct", "pawlak", "wrs-ar"):
        assert_same(fr.select(convert(X), Y, method), fr.select(X, Y, method))


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(convert):
    for method in ("loo", "vqrs", "pawlak", "wrs-ar"):
        assert_same(fr.select(convert(MIXED), Y, method), fr.select(MIXED, Y, method))


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pl.Series,
        pa.array,
        lambda y: pa.chunked_array([y[:9], y[9:]]),
        lambda y: y[:, None],
        lambda y: np.repeat(y, 2).astype(float)[::2],
        lambda y: pd.Series(y, index=np.arange(len(y))[::-1] + len(y), dtype="Int64"),
        lambda y: pd.DataFrame({"y": y}),
        lambda y: pl.DataFrame({"y": y}),
        lambda y: pa.table({"y": y}),
    ],
)
def test_targets_and_weights(convert):
    found = fr.select(MIXED, convert(Y), sample_weight=convert(Y + 1), class_weight=None)
    assert_same(found, fr.select(MIXED, Y, sample_weight=Y + 1, class_weight=None))


def test_large_integers_stay_distinct_categories():
    codes = 2**60 + Y
    for table in (codes[:, None], codes.astype(object)[:, None], pl.DataFrame({"a": codes})):
        assert fr.entropy(table, nominal="all") == fr.entropy(Y[:, None], nominal="all")
    with_gap = pd.Series([*codes[:-1], None], dtype="Int64")
    for y in (with_gap, pl.from_pandas(with_gap), pa.chunked_array([pa.array(with_gap)])):
        assert_same(fr.select(X, y), fr.select(X[:-1], Y[:-1]))


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_columns(method):
    def score(frame, y):
        return fr.score(frame, y, ["text", "gaps"], method)

    rows = np.random.default_rng(1).permutation(90)
    assert score(MIXED.iloc[rows, ::-1], Y[rows]) == pytest.approx(score(MIXED, Y), abs=1e-12)
    if method != "loo":
        assert_same(fr.select(MIXED.iloc[rows], Y[rows], method), fr.select(MIXED, Y, method))


def test_the_input_is_not_written_to():
    table, weights = X.copy(), Y + 1.0
    fr.select(table, Y, "wrs-ar", nominal=[0], sample_weight=weights, class_weight={0: 2})
    assert (table == X).all()
    assert (weights == Y + 1).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("table", "y"),
    [
        ([[0.0], [1.0]], [0, 1]),
        ([[0.0], [1.0]], [0.5, 1.5]),
        (X[:, [1]], X[:, 1] > 9),
        (X, np.arange(90) == 0),
        (np.column_stack([np.full(90, np.nan), X]), Y),
        ((X - 10) * 1.7e307, Y),
        (X * 1e-300, Y),
    ],
    ids=["two rows", "two numbers", "one column", "lone row", "only gaps", "huge", "tiny"],
)
def test_odd_tables_give_finite_scores(table, y, method):
    for search in (None, "exhaustive", "genetic", "ant-colony"):
        selection = fr.select(table, y, method, search=search, max_features=99)
        assert math.isfinite(selection.score)
        assert selection.features or method == "loo"


def test_a_spread_that_floats_cannot_hold_is_named():
    with pytest.raises(ValueError, match="'x0' varies too little"):
        fr.select(X * 1e-310, Y, "loo")


@pytest.mark.parametrize("method", METHODS)
def test_only_constant_columns(method):
    selection = fr.select(np.ones((90, 2)), Y, method)
    assert (selection.features, math.isfinite(selection.score)) == ([], True)
    assert "no column varies" in selection.warnings[-1]
