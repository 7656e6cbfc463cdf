"""A large Parquet table or a Dask frame gives what the same table gives in memory."""

import gc
import json
import shutil
import sys
import tempfile
import tracemalloc
from collections import Counter
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fuzzyrough as fr
from fuzzyrough._api import large
from fuzzyrough._base.control import Control
from fuzzyrough._cli import main
from fuzzyrough._files import arrow
from fuzzyrough._learned import tuning
from fuzzyrough._learned.building import designed
from fuzzyrough._settings.options import Options
from fuzzyrough._table.scratch import is_mapped

ROWS = 3000


@pytest.fixture(autouse=True)
def _every_table_is_large(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(large, "MOST_LOADED_CELLS", 0)
    monkeypatch.setattr(arrow, "_READ_CELLS", 2 * ROWS)
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 700)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    X = pd.DataFrame(rng.normal(size=(ROWS, 3))).add_prefix("x")
    return X.assign(y=X.x0 + rng.normal(size=ROWS))


@pytest.fixture
def client():
    options = {"threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    options |= {"dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", scheduler_kwargs=quiet, **options) as cluster,
        Client(cluster, set_as_default=False) as found,
    ):
        yield found


def saved(frame, name="table.parquet"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_parquet(name, index=False)
    return name


COLUMNS = {
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
    "text": lambda rng, n: rng.choice(np.array(["a", "b", "c", None]), n),
    "late_text": lambda rng, n: np.where(np.arange(n) < 0.9 * n, None, "late"),
    "levels": lambda rng, n: pd.Categorical(rng.choice([*"lmh"], n), [*"lmh"], ordered=True),
    "flag": lambda rng, n: rng.random(n) < 0.05,
    "nullable": lambda rng, n: pd.array(rng.choice(np.array([1, 2, 7, None]), n), "Int64"),
    "counter": lambda rng, n: np.arange(n),
    "user_id": lambda rng, n: [f"u{k}" for k in rng.permutation(n)],
    "constant": lambda rng, n: np.ones(n, np.float32),
    "infinite": lambda rng, n: np.where(rng.random(n) < 0.01, np.inf, rng.normal(size=n)),
    "day": lambda rng, n: pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
    "zoned": lambda rng, n: pd.to_datetime(rng.integers(10**9, size=n), unit="s", utc=True),
}
TARGETS = {
    "number": lambda y: y,
    "missing": lambda y: y.mask(y.index % 7 == 0),
    "gap code": lambda y: y.mask(y.index % 40 == 0, -9999),
    "flag": lambda y: y > 0,
    "rare class": lambda y: np.where(y > 3, "rare", np.where(y > 0, "p", "q")),
}
DESIGNS = {
    "none": lambda rng, n: {},
    "adjust": lambda rng, n: {"adjust": "x2"},
    "weights": lambda rng, n: {"sample_weight": rng.integers(3, size=n)},
    "groups": lambda rng, n: {"row_groups": rng.integers(n // 5, size=n)},
    "time": lambda rng, n: {"time": "x2"},
    "sample": lambda rng, n: {"max_rows": n // 2},
}


@settings(
    max_examples=20,
    deadline=None,
    phases=["generate"],
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.integers(0, 99),
    st.lists(st.sampled_from([*COLUMNS]), unique=True, min_size=3),
    st.sampled_from([*TARGETS]),
    st.sampled_from([*DESIGNS]),
    st.booleans(),
)
def test_memory_parquet_and_dask_agree(seed, names, target, design, has_copies):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(200, 1200))
    frame = pd.DataFrame(rng.normal(size=(n, 3))).add_prefix("x")
    frame = frame.assign(**{name: COLUMNS[name](rng, n) for name in names})
    frame["y"] = TARGETS[target](frame.x0 + frame.x1 * frame.x2 + rng.normal(size=n))
    if has_copies:
        frame = frame.iloc[rng.integers(n // 2, size=n)].reset_index(drop=True)
    saved(frame[: n // 3], "parts/0.parquet")
    saved(frame[n // 3 :], "parts/1.parquet")
    options = DESIGNS[design](rng, n)
    expected = fr.rank(frame, "y", **options).to_dict()
    for X in saved(frame), "parts", dd.from_pandas(frame, npartitions=3):
        assert fr.rank(X, "y", **options).to_dict() == expected


@pytest.mark.parametrize("design", ["event", "exposure"])
def test_times_and_rates_are_streamed(table, rng, design):
    counts = rng.poisson(np.exp(table.x0)) + 1.0
    table = table.assign(y=counts, given=rng.integers(2, size=ROWS) + (design == "exposure"))
    found = fr.rank(saved(table), "y", **{design: "given"})
    assert found == fr.rank(table, "y", **{design: "given"})
    assert "x0" in found.relevant


def test_the_command_gives_what_it_does_for_a_small_file(table, capsys, monkeypatch):
    table = table.assign(w=np.arange(ROWS) % 3, kind=np.where(table.x1 > 0, "a", "b"))
    table.insert(0, "Unnamed: 0", np.arange(ROWS))
    command = ["select", saved(table), "--target", "y", "--sample-weight", "w", "--json"]
    assert main([*command, "--report", "report.html"]) == 0
    streamed = capsys.readouterr()
    monkeypatch.setattr(large, "MOST_LOADED_CELLS", 10**9)
    assert main([*command, "--report", "report.html"]) == 0
    assert capsys.readouterr() == streamed
    assert json.loads(streamed.out)["features"] == ["x0"]


def test_each_column_of_each_file_is_read_once(table, monkeypatch):
    saved(table[:1000], "parts/0.parquet")
    saved(table[1000:], "parts/1.parquet")
    reads, read = Counter(), pq.ParquetFile.read

    def counted(file, columns, *others):
        reads.update((file.metadata.num_rows, name) for name in columns)
        return read(file, columns, *others)

    monkeypatch.setattr(pq.ParquetFile, "read", counted)
    fr.rank("parts", "y")
    assert reads == {(rows, name): 1 for rows in (1000, 2000) for name in table}


@pytest.mark.parametrize("is_on_cluster", [False, True])
def test_a_dask_frame_is_computed_once_with_its_target_and_weights(table, is_on_cluster, request):
    """A shuffle gives another order each time, which would part the rows from their targets."""
    log = Path("log").absolute()

    def shuffled(part):
        with log.open("a") as file:
            file.write("x")
        return part.iloc[np.random.default_rng().permutation(len(part))]

    table["w"] = 1.0 + np.arange(ROWS) % 2
    frame = dd.from_pandas(table, npartitions=4).map_partitions(shuffled, meta=table[:0])
    client = request.getfixturevalue("client") if is_on_cluster else None
    found = fr.select(frame[["x0", "x1", "x2"]], frame.y, sample_weight=frame.w, client=client)
    expected = fr.select(table[["x0", "x1", "x2"]], table.y, sample_weight=table.w)
    assert (found.features, log.read_text()) == (["x0"], "xxxx")
    assert found.score == pytest.approx(expected.score)
    with pytest.raises(ValueError, match="give a column of X by its name"):
        fr.select(frame, "y", row_groups=frame.w)


def test_a_merged_dask_frame_keeps_its_rows_together(table):
    table["key"] = np.arange(ROWS)
    for k in range(4):
        saved(table[k::4].drop(columns="y"), f"left/{k}.parquet")
    right = dd.from_pandas(table[["key", "y"]], npartitions=3)
    frame = dd.read_parquet("left").merge(right, on="key", broadcast=False)
    expected = fr.select(table.drop(columns="key"), "y")
    for X, y in (frame[["x0", "x1", "x2", "y"]], "y"), (frame[["x0", "x1", "x2"]], frame.y):
        found = fr.select(X, y)
        assert (found.features, found.score) == (["x0"], pytest.approx(expected.score))


def test_the_cells_are_never_in_memory(rng, monkeypatch):
    """Even where rows are dropped, and where many columns are needed to tell copies."""
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 32_768)
    frame = pd.DataFrame(rng.integers(2, size=(200_000, 100), dtype=np.int8)).add_prefix("x")
    frame["y"] = (frame.x0 + rng.normal(size=len(frame))).mask(frame.index % 50 == 0)
    path = saved(pd.concat([frame, frame[:40_000]]))
    tracemalloc.start()
    table = large.table_of(path, "y", None, Options.among({}), Control(threads=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (is_mapped(table.columns.values), len(table.rows)) == (True, 196_000)
    assert peak < table.columns.values.nbytes / 2


def test_the_parts_of_a_date_are_mapped_too(table, rng):
    path = saved(table.assign(day=COLUMNS["day"](rng, ROWS)))
    opened = large.table_of(path, "y", None, Options.among({}), control := Control(threads=1))
    cells = designed(opened, control.runner).cells
    assert (is_mapped(cells), cells.shape) == (True, (ROWS, 7))


@pytest.mark.skipif(sys.platform != "linux", reason="it lists open files as Linux does")
def test_the_scratch_goes_with_the_run(table, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def open_files():
        return [x for x in Path("/proc/self/fd").iterdir() if scratch in x.resolve().parents]

    during = []
    found = fr.rank(saved(table), "y", callback=lambda step: during.append(len(open_files())))
    gc.collect()
    # The frame, the matrix and the blocks.
    assert (found.relevant, during[0], open_files(), [*scratch.iterdir()]) == (["x0"], 3, [], [])


def test_a_full_disk_is_named(table, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    for X in saved(table), dd.from_pandas(table, npartitions=2):
        with pytest.raises(OSError, match="set TMPDIR to a folder on a larger disk"):
            fr.rank(X, "y")


def test_a_row_number_is_left_out(table):
    table.insert(0, "Unnamed: 0", table.y.rank().astype(int) - 1)
    assert fr.rank(saved(table), "y").selection.features == ["x0"]


def test_a_rare_class_is_tested(table):
    table["y"] = np.where(table.x1 > 2.3, "fraud", np.where(table.y > 0, "a", "b"))
    assert {*fr.rank(saved(table), "y").relevant} == {"x0", "x1"}


def test_copies_count_once(table):
    copied = pd.concat([table[:600]] * 5).sample(frac=1, random_state=0)
    selection = fr.rank(saved(copied), "y").selection
    assert (selection.features, selection.n_rows_used) == (["x0"], 600)


def test_rows_without_a_target_get_their_warning(table):
    table["y"] = table.y.mask(table.index % 3 == 0)
    warnings = fr.rank(saved(table), "y").selection.warnings
    assert "1,000 rows were dropped for a missing target." in warnings


def test_a_category_of_numbers_is_nominal(table):
    """Each of Dask's partitions has categories of its own."""
    table["ward"] = np.arange(ROWS) // 750
    frame = dd.from_pandas(table, npartitions=4).astype({"ward": "category"})
    for X in saved(table.astype({"ward": "category"})), frame:
        assert fr.rank(X, "y", time=False).selection.nominal == ["ward"]


def test_a_folder_s_keys_are_columns_with_or_without_a_client(table, rng, client):
    shops = rng.integers(0, 8, ROWS)
    table.assign(shop=shops, y=table.y + shops).to_parquet("run=3/parts", partition_cols=["shop"])
    expected = fr.rank(fr.read_table("run=3/parts"), "y", time=False)
    assert {*expected.table.index} == {"x0", "x1", "x2", "shop"}
    for each in None, client:
        assert fr.rank("run=3/parts", "y", time=False, client=each) == expected


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_column_that_one_part_lacks_has_gaps_there(table, lacking):
    for k, part in enumerate([table[:1500], table[1500:]]):
        saved(part.drop(columns="x2") if k == lacking else part, f"parts/{k}.parquet")
    assert fr.rank("parts", "y") == fr.rank(fr.read_table("parts"), "y")


def test_what_a_small_file_is_refused_for_holds_too(table):
    saved(table, "delta/0.parquet")
    Path("delta/_delta_log").mkdir()
    with pytest.raises(ValueError, match="Delta Lake"):
        fr.rank("delta", "y")
    with pytest.raises(ValueError, match="holds lists or records"):
        fr.rank(saved(table.assign(nested=[[1]] * ROWS)), "y")
    with pytest.raises(ValueError, match="X has no rows"):
        fr.rank(dd.from_pandas(table[:0], npartitions=1), "y")


def test_a_subset_search_takes_it_too(table):
    expected = fr.select(table, "y", "quickreduct")
    for X in saved(table), dd.from_pandas(table, npartitions=2):
        assert fr.select(X, "y", "quickreduct") == expected
