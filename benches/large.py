"""`rank` on tall, wide, sparse and streamed tables, on one thread unless said.

Memory is the peak of a whole process. A fit is one of LightGBM, with 100 trees of 15 leaves.
"""

import contextlib
import io
import json
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import fuzzyrough as fr
from sections import in_a_fresh_process, peak_megabytes, run, seconds, spread

STREAMED_ROWS, GROUP_ROWS = 8_000_000, 500_000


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


def _write(path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (dense(GROUP_ROWS, 50, seed) for seed in range(STREAMED_ROWS // GROUP_ROWS))
    names = [*(f"x{k}" for k in range(50)), "y"]
    schema = pa.schema({name: pa.bool_() if name == "y" else pa.float64() for name in names})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for X, y in tables:
            writer.write_table(pa.table([*X.T, y], schema=schema), GROUP_ROWS // 4)


def _by_the_command(path: Path, *flags: str) -> str:
    from fuzzyrough._cli import main

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        taken = seconds(lambda: main(["rank", str(path), "--json", *flags]))
    found = json.loads(printed.getvalue())["selection"]
    answer = f"chose {found['features']}, skill {found['score']:.4f}"
    return f"{taken:.0f} s, {peak_megabytes():.0f} MB, {answer}"


def streamed() -> None:
    """By the command: on two threads, and then on two Dask workers of 1.2 GB."""
    from distributed import Client, LocalCluster

    with tempfile.TemporaryDirectory() as folder:
        in_a_fresh_process(_write, path := Path(folder) / "table.parquet")
        print(
            f"{path.stat().st_size / 1e9:.1f} GB:",
            in_a_fresh_process(_by_the_command, path, "--n-jobs", "2"),
            flush=True,
        )
        options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.2GB"}
        with (
            LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
            Client(cluster) as client,
        ):
            print(
                "on Dask:",
                in_a_fresh_process(_by_the_command, path, "--scheduler", cluster.scheduler_address),
            )
            print(
                "the workers' peaks, MB:",
                [round(peak) for peak in client.run(peak_megabytes).values()],
            )


if __name__ == "__main__":
    run(__doc__, tall, wide, sparse, growth, streamed)
