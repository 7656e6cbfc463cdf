"""A path in place of X, whether it is loaded or streamed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr
from fuzzyrough._api import large


@pytest.fixture
def frame():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[*"abc"])
    return X.assign(y=X.a + X.c / 9).drop(columns="c")


@pytest.fixture(params=["loaded", "streamed"])
def route(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(large, "MOST_LOADED_CELLS", 100)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("part", ["", "year=2024", "year=2024/old.parquet"])
def test_a_delta_table_is_refused_by_name(frame, tmp_path, part):
    for folder in ("_delta_log", "year=2024"):
        (tmp_path / folder).mkdir()
    frame.to_parquet(tmp_path / "year=2024/old.parquet")
    if part.endswith(".parquet"):
        assert fr.rank(tmp_path / part, "y").relevant == ["a"]
    else:
        with pytest.raises(ValueError, match="Delta Lake"):
            fr.rank(tmp_path / part, "y")


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", ["parts", "parts/1.parquet"])
def test_the_folders_above_add_no_column(frame, tmp_path, name):
    (tmp_path / "run=3/parts").mkdir(parents=True)
    frame.to_parquet(tmp_path / "run=3/parts/1.parquet")
    assert {*fr.rank(tmp_path / "run=3" / name, "y").table.index} == {"a", "b"}


@pytest.mark.usefixtures("route")
def test_only_the_folders_within_add_a_column(frame, tmp_path):
    (tmp_path / "run=3/year=2024").mkdir(parents=True)
    frame.to_parquet(path := tmp_path / "run=3/year=2024/1.parquet")
    for each, keys in ((path, []), (path.parent, []), (path.parents[1], ["year"])):
        assert {*fr.rank(each, "y").table.index} == {"a", "b", *keys}


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("kind", ["empty text", "empty flag", "categories"])
@pytest.mark.parametrize("odd", [0, 1])
def test_parts_may_store_a_column_in_their_own_way(frame, tmp_path, kind, odd):
    frame = frame.assign(s=frame["a"] > 0 if kind == "empty flag" else ["p", "q"] * 100)
    parts = [frame[:70], frame[70:]]
    cells = parts[odd]["s"].astype("category") if kind == "categories" else np.nan
    parts[odd] = parts[odd].assign(s=cells)
    for k, part in enumerate(parts):
        part.to_parquet(tmp_path / f"{k}.parquet", index=False)
    whole = pd.concat(part.astype({"s": object}) for part in parts)
    whole = whole.astype({"s": "boolean"}) if kind == "empty flag" else whole
    pd.testing.assert_frame_equal(fr.rank(tmp_path, "y").table, fr.rank(whole, "y").table)


def test_a_type_that_arrow_lacks_is_one_line(run):
    pl = pytest.importorskip("polars", "1.30", reason="older ones cannot write this type")
    pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Int128), "y": [0, 1]}).write_parquet("in.parquet")
    done = run("rank in.parquet")
    assert (done.status, len(done.err.strip().splitlines())) == (1, 1)
    assert "cannot read this as Parquet" in done.err


def test_the_rows_are_weighted_as_the_file_declares(frame, tmp_path):
    weights = np.arange(200) % 3
    rows = frame.assign(w=[f"{{{w}}}" for w in weights]).to_csv(index=False, header=False)
    header = "".join(f"@attribute {name} real\n" for name in frame)
    Path(path := tmp_path / "in.arff").write_text(f"@relation r\n{header}@data\n{rows}")
    for options, sample_weight in (({}, weights), ({"exclude": "weight"}, None)):
        expected = fr.rank(frame, "y", sample_weight=sample_weight).table
        pd.testing.assert_frame_equal(fr.rank(path, "y", **options).table.loc[["a", "b"]], expected)
    assert fr.select(path, method="unsupervised").features
