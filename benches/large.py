"""`rank` on tall, wide, sparse and streamed tables, on one thread unless said.

Memory is the peak of a whole process; private memory leaves out mapped files, and needs Linux.
A fit is one of LightGBM, with 100 trees of 15 leaves.
"""

import contextlib
import io
import tempfile
import threading
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import fuzzyrough as fr
from sections import in_a_fresh_process, peak_megabytes, run, seconds, spread

GROUP_ROWS = 500_000


def dense(rows: int, columns: int, seed: int = 0) -> tuple[Any, Any]:
    """Two classes, from a strong column, a product and a weak column."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * X[:, 3] + 0.5 * rng.normal(size=rows) > 0


def counts(rows: int, columns: int) -> tuple[Any, Any]:
    """A thousandth of the cells are filled. Ten commoner columns decide the class."""
    from scipy import sparse

    rng, size = np.random.default_rng(0), rows * columns // 1000
    at = rng.integers(rows, size=size), rng.integers(columns - 10, size=size)
    rest = sparse.csr_matrix((rng.integers(1, 4, size) * 1.0, at), (rows, columns - 10))
    common = rng.poisson(0.05, (rows, 10))
    X = sparse.hstack([sparse.csr_matrix(common), rest], format="csr")
    return X, common.sum(axis=1) + rng.normal(size=rows) > 0.5


def _ours(make: Any, *shape: int) -> tuple[float, float, list[Any]]:
    warnings.simplefilter("ignore")
    (X, y), start = make(*shape), time.perf_counter()
    chosen = fr.rank(X, y, n_jobs=1).selection.features
    return time.perf_counter() - start, peak_megabytes(), chosen


def _theirs(make: Any, *shape: int) -> float:
    from rivals import booster

    X, y = make(*shape)
    return seconds(lambda: booster(False).fit(X, y))


def _beside_a_fit(make: Any, *shape: int, fits: int = 3) -> None:
    ours = [in_a_fresh_process(_ours, make, *shape) for _ in range(3)]
    theirs = np.median([in_a_fresh_process(_theirs, make, *shape) for _ in range(fits)])
    times = np.array([each[0] for each in ours])
    print(
        f"{shape}: {np.median(times):.2f} s, {spread(times / theirs)} a fit, {ours[0][1]:.0f} "
        f"MB, chose {ours[0][2]}\n"
    )


def tall() -> None:
    _beside_a_fit(dense, 200_000, 50)


def wide() -> None:
    """LightGBM takes minutes, and runs once."""
    _beside_a_fit(dense, 200, 100_000, fits=1)


def sparse() -> None:
    _beside_a_fit(counts, 20_000, 50_000)


def growth() -> None:
    pairs = {"rows": [(20_000, 50), (200_000, 50)], "columns": [(200, 10_000), (200, 100_000)]}
    for name, shapes in pairs.items():
        small, large = np.array(
            [[in_a_fresh_process(_ours, dense, *shape)[0] for shape in shapes] for _ in range(3)]
        ).T
        print(f"ten times the {name}, from {shapes[0]}: {spread(large / small)}")


def _write(path: Path, rows: int, columns: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (dense(GROUP_ROWS, columns, seed) for seed in range(rows // GROUP_ROWS))
    names = [*(f"x{k}" for k in range(columns)), "y"]
    schema = pa.schema({name: pa.bool_() if name == "y" else pa.float64() for name in names})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for X, y in tables:
            writer.write_table(pa.table([*X.T, y], schema=schema), GROUP_ROWS // 4)


def _measured(work: Any, *arguments: object) -> tuple[float, float]:
    """The seconds, and the peak of private memory in MB. The system keeps no peak of that."""
    sizes, status = [0], Path("/proc/self/status")

    def watch() -> None:
        while status.exists():
            sizes.append(int(status.read_text().split("RssAnon:")[1].split()[0]))
            time.sleep(0.01)

    warnings.simplefilter("ignore")
    threading.Thread(target=watch, daemon=True).start()
    return seconds(lambda: work(*arguments)), max(sizes) * 1024 / 1e6


def _from_the_path(path: Path) -> None:
    fr.rank(path, "y", n_jobs=2)


def _in_memory(path: Path) -> None:
    import pandas as pd

    fr.rank(pd.read_parquet(path), "y", n_jobs=2)


def _by_the_command(path: Path) -> None:
    from fuzzyrough._cli import main

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert main(["rank", str(path), "--n-jobs", "2"]) == 0


def _on_workers(path: Path, address: str) -> None:
    import dask.dataframe as dd
    from distributed import Client

    with Client(address) as client:
        frame = dd.read_parquet(path, split_row_groups=True)
        fr.rank(frame, "y", n_jobs=2, client=client)


def _compare(ours: tuple[Any, ...], theirs: tuple[Any, ...], rounds: int) -> None:
    calls = ours, theirs
    runs = np.array([[in_a_fresh_process(_measured, *x) for x in calls] for _ in range(rounds)])
    for (work, *_), (taken, peak) in zip(calls, np.median(runs, axis=0), strict=True):
        print(f"{work.__name__.replace('_', ' ').strip()}: {taken:.1f} s, {peak:.0f} MB private")
    print(f"the first over the second: {spread(runs[:, 0, 0] / runs[:, 1, 0])}\n", flush=True)


def streamed() -> None:
    """2,000,000 × 40 on two threads, against reading it and ranking it in memory."""
    with tempfile.TemporaryDirectory() as folder:
        in_a_fresh_process(_write, path := Path(folder) / "table.parquet", 2_000_000, 40)
        _compare((_from_the_path, path), (_in_memory, path), rounds=3)


def dask() -> None:
    """8,000,000 × 50 as a Dask dataframe on two workers of 1.2 GB, against the command."""
    from distributed import LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.2GB"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
    ):
        in_a_fresh_process(_write, path := Path(folder) / "table.parquet", 8_000_000, 50)
        _compare((_on_workers, path, cluster.scheduler_address), (_by_the_command, path), rounds=1)


if __name__ == "__main__":
    run(__doc__, tall, wide, sparse, growth, streamed, dask)
