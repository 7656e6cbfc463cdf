"""Time and memory: against the yardstick, other packages and another build, and against size.

Run it on an idle machine. Ratios are medians of rounds in which the two sides take turns.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import fuzzyrough as fr
from sections import in_a_fresh_process, in_turns, peak_megabytes, run, seconds, spread
from tables import from_keel, synthetic
from yardstick import forward

#: The yardstick's measure for each method.
MEASURES = {"quickreduct": "dependency", "vqrs": "distance", "wfrs-ar": "distance"}
ROUNDS = 3


def _keel(name: str) -> tuple[Any, Any]:
    X, y = from_keel(name)
    return X.to_numpy(float), pd.factorize(y)[0]


def _stalling() -> tuple[Any, Any]:
    """Two columns decide, so `loo` stalls before its fifth and looks for pairs."""
    X = np.random.default_rng(0).normal(size=(160, 25_000))
    return X, X[:, 0] + X[:, 1] > 0


def _tables() -> dict[str, tuple[Any, Any]]:
    return {
        **{name: _keel(name) for name in ("magic", "spambase", "penbased")},
        "12,000 × 40": synthetic(12_000, 40),
        "160 × 25,000": synthetic(160, 25_000),
    }


def _over_yardstick(method: str) -> None:
    """Its time over that of a whole `select` call, for as many steps as that took."""
    tables, ratios = _tables(), []
    for X, y in tables.values():
        ours = partial(fr.select, X, y, method, n_jobs=1)
        theirs = partial(_yardstick_seconds, X, y, MEASURES[method], len(ours().indices))
        slow, fast = in_turns(theirs, partial(seconds, ours), rounds=ROUNDS)
        ratios.append(slow / fast)
    each = " | ".join(f"{np.median(table):.3g}x" for table in ratios)
    print("| Method | Geometric mean |", " | ".join(tables), "|")
    print(f"| `{method}` | {spread(np.exp(np.log(ratios).mean(axis=0)))} | {each} |", flush=True)


def _yardstick_seconds(X: Any, y: Any, measure: str, steps: int) -> float:
    return forward(X, y, measure, steps)[2]


def quickreduct() -> None:
    _over_yardstick("quickreduct")


def vqrs() -> None:
    _over_yardstick("vqrs")


def wfrs() -> None:
    _over_yardstick("wfrs-ar")


def _calls() -> dict[str, Callable[[], object]]:
    """Every route through the kernels, and the paths that have no screen."""
    select, (X, y) = partial(fr.select, n_jobs=1), synthetic(6_000, 32)
    rng, (wide, labels) = np.random.default_rng(0), _stalling()
    quantity, copies = X[:, :6].sum(axis=1), rng.integers(600, size=len(X))
    tall, classes = synthetic(60_000, 32)
    tables = {
        "plain": (X, y, {}),
        "skewed": (np.exp(X / X.std(axis=0)), y, {}),
        "repeated rows": (X[copies], y[copies], {}),
        "nominal": (X.round() // 2, y, {"nominal": "all"}),
        "continuous": (X, quantity, {}),
        "two groups": (X, y, {"groups": {"a": [0, 1], "b": [2, 3, 4]}}),
        "all in groups": (X, y, {"groups": {k: [2 * k, 2 * k + 1] for k in range(16)}}),
        "20 classes": (*synthetic(6_000, 32, n_classes=20), {}),
        "5% gaps": (np.where(rng.random(X.shape) < 0.05, np.nan, X), y, {}),
        "160 × 25,000": (wide, labels, {}),
    }
    return {
        f"{name}, {method}": partial(select, X, y, method, **options, **more)
        for name, (X, y, options) in tables.items()
        for method, more in {"quickreduct": {}, "vqrs": {}, "loo": {"max_features": 5}}.items()
        if (name, method) != ("repeated rows", "loo")
    } | {
        "OWA": partial(select, X[:2000], y[:2000], "quickreduct", measure=fr.OWA()),
        "tall and nominal, vqrs": partial(
            select, tall.round() // 2, classes, "vqrs", nominal="all"
        ),
    }


def _million() -> dict[str, Callable[[], object]]:
    X, y = synthetic(10**6, 32)
    return {"1,000,000 × 32, two threads": partial(fr.select, X, y, "quickreduct", n_jobs=2)}


def serve(calls: dict[str, Callable[[], object]]) -> None:
    """Times each call that is named on standard input."""
    print("ready", flush=True)
    for name in sys.stdin:
        print(seconds(calls[name.strip()]), flush=True)


def _over_baseline(
    make_calls: Callable[[], dict[str, Callable[[], object]]], rounds: Callable[[float], int]
) -> None:
    """Against the package in the folder that BASELINE names; without one, our seconds alone.

    `rounds` is given the seconds of the first round.
    """
    if not (baseline := os.environ.get("BASELINE")):
        for name, call in make_calls().items():
            median = np.median([seconds(call) for _ in range(ROUNDS)])
            print(f"{name:28} {median:7.3f} s", flush=True)
        return
    script = f"import speed; speed.serve(speed.{make_calls.__name__}())"
    command = [sys.executable, "-W", "ignore", "-X", "utf8", "-c", script]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([baseline, str(Path(__file__).parent)])
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=environment, **pipes) as other:

        def theirs(name: str) -> float:
            print(name, file=other.stdin, flush=True)
            return float(other.stdout.readline())

        calls = make_calls()
        other.stdout.readline()
        print("| Call | Seconds | The baseline's time over ours |")
        for name, call in calls.items():
            timers = partial(theirs, name), partial(seconds, call)
            first = in_turns(*timers, rounds=1)
            more = [in_turns(*timers, rounds=1) for _ in range(rounds(first.sum()) - 1)]
            old, new = np.hstack([first, *more])
            print(f"| {name} | {np.median(new):.3f} | {spread(old / new)} |", flush=True)


def builds() -> None:
    # A long call is timed well enough by one round.
    _over_baseline(_calls, lambda first: 5 if first < 1.2 else 1)


def million() -> None:
    _over_baseline(_million, lambda first: ROUNDS)


def frlearn() -> None:
    """fuzzy-rough-learn's FRFS with its defaults, which are OWA, on 1,500 rows of real tables."""
    from frlearn.feature_preprocessors import FRFS

    ratios = []
    for name in ("magic", "penbased", "segment", "vehicle", "wdbc"):
        X, y = _keel(name)
        rows = np.random.default_rng(0).permutation(len(y))[:1500]
        X, y = X[rows][:, X[rows].std(axis=0) > 0], y[rows]
        ours, models = partial(fr.select, X, y, "quickreduct", measure=fr.OWA(), n_jobs=1), []
        theirs = partial(seconds, lambda X=X, y=y, models=models: models.append(FRFS()(X, y)))
        slow, fast = in_turns(theirs, partial(_median_seconds, ours), rounds=ROUNDS)
        is_same = np.flatnonzero(models[0].selection).tolist() == sorted(ours().indices)
        print(f"{name}: {spread(slow / fast)}, same columns: {is_same}", flush=True)
        ratios.append(np.median(slow / fast))
    mean = np.exp(np.log(ratios).mean())
    print(f"Geometric mean {mean:.3g}x, from {min(ratios):.3g} to {max(ratios):.3g}")


def _median_seconds(work: Callable[[], object]) -> float:
    return float(np.median([seconds(work) for _ in range(9)]))


def peers() -> None:
    from fast_select import ReliefF
    from sklearn.feature_selection import mutual_info_classif

    # The first call compiles it.
    ReliefF(8, backend="cpu", n_jobs=1).fit(*synthetic(500, 32))
    X, y = synthetic(5_000, 32)
    for name, work in {
        **{m: partial(fr.select, X, y, m, n_jobs=1) for m in ("quickreduct", "learned", "loo")},
        "ReliefF": partial(ReliefF(8, backend="cpu", n_jobs=1).fit, X, y),
        "mutual information": partial(mutual_info_classif, X, y),
    }.items():
        print(f"5,000 x 32: {name} {np.median([seconds(work) for _ in range(3)]):.3f} s")


def _measure(folder: Path, threads: int) -> tuple[float, float]:
    """Seconds and peak megabytes, in a process that holds nothing but the table."""
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    return seconds(partial(fr.select, X, y, "quickreduct", n_jobs=threads)), peak_megabytes()


def scaling() -> None:
    """Also draws docs/scaling.png."""
    results = {}
    shapes = [(10**3, 32), (10**4, 32), (10**5, 32), (10**6, 32), (10**4, 128), (10**4, 512)]
    for rows, columns in shapes:
        with TemporaryDirectory() as folder:
            for name, array in zip("Xy", synthetic(rows, columns), strict=True):
                np.save(Path(folder) / name, array)
            timers = (partial(in_a_fresh_process, _measure, Path(folder), n) for n in (1, 2))
            found = np.median(in_turns(*timers, rounds=3 if rows < 10**6 else 1), axis=2)
        for threads in (1, 2):
            results[rows, columns, threads] = tuple(found[:, threads - 1])
        (one, two), (_, peak) = found
        print(f"| {rows:,} × {columns} | {one:.3g} | {two:.3g} | {peak:,.0f} |", flush=True)
    _plot(results, Path(__file__).parents[1] / "docs" / "scaling.png")


def _plot(results: dict[tuple[int, int, int], tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3), layout="constrained")
    panels = [
        (0, lambda shape: shape[1] == 32, 0, "rows (32 columns)", "seconds"),
        (1, lambda shape: shape[0] == 10**4, 0, "columns (10,000 rows)", "seconds"),
        (0, lambda shape: shape[1] == 32, 1, "rows (32 columns)", "peak MB of the process"),
    ]
    for axes, (along, is_shown, value, x_label, y_label) in zip(
        figure.subplots(1, 3), panels, strict=True
    ):
        for threads in (1, 2):
            points = [
                (key[along], found[value])
                for key, found in results.items()
                if is_shown(key) and key[2] == threads
            ]
            axes.loglog(*zip(*points, strict=True), marker="o", label=f"n_jobs={threads}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.set_xticks(ticks := sorted({x for x, _ in points}), [f"{x:,}" for x in ticks])
        axes.set(xlabel=x_label, ylabel=y_label)
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)


def dask() -> None:
    from distributed import Client, LocalCluster

    job = partial(fr.select, *synthetic(60_000, 32), "loo", max_features=4, max_rows=None)
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        timers = (partial(seconds, partial(job, n_jobs=1, client=on)) for on in (None, client))
        local, shared = np.median(in_turns(*timers, rounds=3), axis=1)
        print(
            f"loo, 60,000 x 32: one thread {local:.1f} s, "
            f"two workers {shared:.1f} s, {local / shared:.2f}x"
        )
        for rows in (2_000, 20_000):
            marks: list[int] = []

            def mark(_: fr.Step, marks: list[int] = marks) -> None:
                marks.append(_loopback_bytes())

            fr.select(*synthetic(rows, 32), "quickreduct", client=client, callback=mark)
            print(f"{rows:,} rows: {np.median(np.diff(marks)):,.0f} bytes a step on loopback")


def _loopback_bytes() -> int:
    import psutil

    counters = psutil.net_io_counters(pernic=True)
    return next(counter.bytes_sent for name, counter in counters.items() if name.startswith("lo"))


if __name__ == "__main__":
    run(__doc__, quickreduct, vqrs, wfrs, frlearn, million, builds, peers, scaling, dask)
