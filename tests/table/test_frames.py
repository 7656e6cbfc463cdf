"""Frames of every library give what a plain table gives."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fuzzyrough as fr
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.schema import schema_of

X = pd.DataFrame(np.random.default_rng(0).random((60, 4)), columns=[*"abcd"])
Y = (X.a > 0.5).astype(int)
# In Berlin, both instants read 02:30.
AUTUMN = [dt.datetime(2024, 10, 27, hour, 30, tzinfo=dt.UTC) for hour in (0, 1)] * 15
LOCAL = [instant.astimezone(ZoneInfo("Europe/Berlin")) for instant in AUTUMN]
DELAYS = pl.Series("at", [100, 900] * 15).cast(pl.Duration("ns"))


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"at": pl.Series(AUTUMN).dt.convert_time_zone("Europe/Berlin")}),
        pa.table({"at": pa.array(AUTUMN, pa.timestamp("s", "Europe/Berlin"))}),
        pd.DataFrame({"at": pd.Series(LOCAL, dtype=object)}),
        DELAYS.to_frame(),
        DELAYS.to_frame().to_arrow(),
        DELAYS.to_frame().to_pandas(use_pyarrow_extension_array=True),
        pl.Series("at", [100, 900] * 15).cast(pl.Time).to_frame(),
    ],
    ids=range(7),
)
def test_different_times_stay_apart(frame):
    assert fr.select(frame, [0, 1] * 15, "loo").features == ["at"]


def test_a_record_batch_keeps_its_column_names():
    batch = pa.RecordBatch.from_pandas(X)
    assert fr.select(batch, pa.array(Y)) == fr.select(X, Y.to_numpy())
    assert fr.rank(pa.table(batch).to_reader(), Y) == fr.rank(X, Y)
    assert fr.FuzzyRoughSelector(max_features=1).fit_transform(batch, Y)[:, 0].tolist() == [*X.a]


@pytest.mark.parametrize("types", [("Float64", "Int64"), ("double[pyarrow]", "boolean")])
def test_transform_gives_numbers_for_nullable_columns_with_gaps(types):
    frame = X.assign(b=X.b.round()).astype(dict(zip("ab", types, strict=True)))
    frame.iloc[3, :2] = pd.NA
    reduced = fr.FuzzyRoughSelector(keep=["a", "b"]).fit_transform(frame, Y)
    assert reduced.dtype.kind == "f"
    assert np.isnan(reduced[3, :2]).all()


def test_a_series_in_another_order_is_not_paired_silently():
    shuffled = Y.sample(frac=1, random_state=0)
    for call in (fr.rank, fr.select_rows, fr.FuzzyRoughClassifier().fit, fr.RuleClassifier().fit):
        with pytest.raises(ValueError, match="index of y is that of X in another order"):
            call(X, shuffled)
    with pytest.raises(ValueError, match="index of sample_weight"):
        fr.select(X, Y, "quickreduct", sample_weight=shuffled + 1)


def test_a_subclass_of_the_selector_may_add_a_parameter():
    class Labelled(fr.FuzzyRoughSelector):
        def __init__(self, method="loo", *, max_features=None, label=""):
            super().__init__(method, max_features=max_features)
            self.label = label

    assert Labelled(max_features=1, label="x").fit(X, Y).selection_.features == ["a"]


def test_row_numbers_from_a_file_are_left_out_unless_kept(tmp_path):
    X.assign(y=Y).sort_values("y", ignore_index=True).to_csv(tmp_path / "sorted.csv")
    frame = fr.read_table(tmp_path / "sorted.csv")
    selection = fr.select(frame, "y", "quickreduct")
    assert "column_1" not in selection.features
    assert "'column_1'" in selection.notes[0]
    assert "column_1" not in fr.rank(frame, "y").table.index
    assert fr.select(frame, "y", keep="column_1").features[0] == "column_1"


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_learned_reads_dates_off_their_own_clocks(convert):
    noons = pd.Series(pd.date_range("2024-01-01 12:00", periods=12, freq="MS")).mask(
        lambda x: x.index == 0
    )
    frame = pd.DataFrame(
        {"naive": noons, "wait": noons - noons[1], "zoned": noons.dt.tz_localize("Europe/Oslo")}
    )
    table = read_selectable(convert(frame), np.arange(12.0) / 2, None, Options.among({}))
    seconds = (noons - pd.Timestamp(0)).dt.total_seconds()
    np.testing.assert_array_equal(table.columns.values[:, [0, 2]].T, [seconds, seconds])
    schema = schema_of(table.source, table.columns)
    assert table.columns.dates == schema.dates == [0, 2]
    elsewhere = convert(frame.assign(zoned=frame.zoned.dt.tz_convert("Asia/Tokyo")))
    np.testing.assert_array_equal(schema.encode(elsewhere), table.columns.values)


@pytest.mark.parametrize(
    "names",
    [
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.period_range("2024", periods=3, freq="Q-MAR"),
        pd.IntervalIndex.from_breaks([-np.inf, 0, 1.5, np.inf]),
        pd.interval_range(pd.Timestamp("2024"), periods=3),
        pd.to_timedelta([1, 2, 3], unit="h"),
        [dt.time(hour) for hour in (6, 12, 18)],
        [Decimal(text) for text in ("0.1", "0.2", "0.3")],
    ],
)
def test_the_names_that_a_pivot_gives_survive_json(names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=names)
    ranking = fr.Ranking.from_json(fr.rank(X, X.sum(axis=1)).to_json())
    assert {*ranking.relevant} == {*ranking.selection.features} == {*names}
