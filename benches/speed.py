"""Time and memory: against the yardstick and other packages, and against rows, columns and threads.

Usage: python benches/speed.py [--plot FILE] [SECTION...]
Sections: yardstick, peers, scaling, shapes, dask. Run it on an idle machine.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import fuzzyrough as fr

Data = tuple[NDArray[np.float64], NDArray[np.int64]]

YARDSTICK = Path(__file__).parents[2] / "shared" / "yardstick"


def synthetic(rows: int, columns: int, **options: float) -> Data:
    from sklearn.datasets import make_classification

    return make_classification(
        rows, columns, n_informative=8, n_redundant=4, random_state=0, **options
    )


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(*timers: Callable[[], float], rounds: int) -> list[float]:
    """Each timer's best. They take turns, so that a slow spell of the machine hits them all."""
    return list(np.min([[timer() for timer in timers] for _ in range(rounds)], axis=0))


def yardstick(_: argparse.Namespace) -> None:
    subprocess.run([sys.executable, "-B", "-W", "ignore", YARDSTICK / "compare.py"], check=True)


def peers(_: argparse.Namespace) -> None:
    from fast_select import ReliefF
    from frlearn.feature_preprocessors import FRFS
    from sklearn.datasets import load_breast_cancer
    from sklearn.feature_selection import mutual_info_classif

    X, y = load_breast_cancer(return_X_y=True)
    theirs = partial(FRFS(owa_weights=lambda k: np.eye(1, k)[0]), X, y)
    ours = partial(fr.select, X, y, "quickreduct", n_jobs=1)
    same = np.flatnonzero(theirs().selection).tolist() == sorted(ours().indices)
    slow, fast = race(partial(seconds, theirs), partial(seconds, ours, 50), rounds=5)
    print(
        f"wdbc: fuzzy-rough-learn {slow:.3f} s, ours {fast:.4f} s, "
        f"{slow / fast:.0f}x, same columns: {same}"
    )

    # The first call compiles it.
    ReliefF(8, backend="cpu", n_jobs=1).fit(X, y)
    X, y = synthetic(5_000, 32)
    for name, work in {
        "quickreduct": partial(fr.select, X, y, "quickreduct", n_jobs=1),
        "loo": partial(fr.select, X, y, n_jobs=1),
        "ReliefF": partial(ReliefF(8, backend="cpu", n_jobs=1).fit, X, y),
        "mutual information": partial(mutual_info_classif, X, y),
    }.items():
        print(f"5,000 x 32: {name} {seconds(work, 3):.3f} s")


def _measure(path: Path, threads: int) -> tuple[float, float]:
    """Seconds and peak megabytes, in a process that holds nothing but the table."""
    X, y = np.load(path / "X.npy"), np.load(path / "y.npy")
    elapsed = seconds(
        partial(fr.select, X, y, "quickreduct", n_jobs=threads), 1 if len(X) > 10**5 else 2
    )
    status = Path("/proc/self/status")
    if status.exists():
        # getrusage would report the parent's peak, which survives the start of a new program.
        return elapsed, int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def scaling(arguments: argparse.Namespace) -> None:
    from tempfile import TemporaryDirectory

    results = {}
    shapes = [(10**3, 32), (10**4, 32), (10**5, 32), (10**6, 32), (10**4, 128), (10**4, 512)]
    for rows, columns in shapes:
        with TemporaryDirectory() as folder:
            for name, array in zip("Xy", synthetic(rows, columns), strict=True):
                np.save(Path(folder) / name, array)
            runs: dict[int, list[tuple[float, float]]] = {1: [], 2: []}
            for threads in [*runs] * (12 if rows < 10**6 else 2):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    runs[threads].append(pool.submit(_measure, Path(folder), threads).result())
            for threads, found in runs.items():
                elapsed, peak = min(run[0] for run in found), max(run[1] for run in found)
                results[rows, columns, threads] = elapsed, peak
                times_input = peak * 1e6 / (8 * rows * columns)
                print(
                    f"{rows:>9,} x {columns:<3} {threads} threads {elapsed:8.3f} s "
                    f"{peak:6.0f} MB ({times_input:.1f}x the input)",
                    flush=True,
                )
    print(f"two threads against one: {results[10**5, 32, 1][0] / results[10**5, 32, 2][0]:.2f}x")
    for threads in (1, 2):
        growth = results[10**6, 32, threads][0] / results[10**5, 32, threads][0]
        print(f"ten times the rows on {threads} threads: {growth:.1f}x")
    if arguments.plot:
        _plot(results, arguments.plot)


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


def shapes(_: argparse.Namespace) -> None:
    """Awkward tables against the yardstick, which sees the gappy one without its gaps."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(YARDSTICK))
    from yardstick import forward

    def time_of_two_steps(*problem: object) -> float:
        return float(forward(*problem, 2)[2])

    X, y = synthetic(6_000, 32)
    rng = np.random.default_rng(0)
    copies = rng.integers(600, size=len(X))
    tables = {
        "plain": (X, y),
        "skewed": (np.exp(X / X.std(axis=0)), y),
        "20 classes": synthetic(6_000, 32, n_classes=20),
        "duplicated": (X[copies], y[copies]),
        "5% gaps": (np.where(rng.random(X.shape) < 0.05, np.nan, X), y),
    }
    for name, (X, y) in tables.items():
        ratios = []
        for method, measure in (("quickreduct", "dependency"), ("vqrs", "distance")):
            ours = partial(fr.select, X, y, method, n_jobs=1)
            two_steps = partial(time_of_two_steps, np.nan_to_num(X), y, measure)
            slow, fast = race(two_steps, partial(seconds, ours), rounds=3)
            ratios.append(f"{method} {slow / 2 * len(ours().indices) / fast:.1f}x")
        print(f"{name}: {', '.join(ratios)}", flush=True)


def dask(_: argparse.Namespace) -> None:
    from distributed import Client, LocalCluster

    job = partial(fr.select, *synthetic(60_000, 32), max_features=4, max_rows=None)
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        timers = (partial(seconds, partial(job, n_jobs=1, client=on)) for on in (None, client))
        local, shared = race(*timers, rounds=3)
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


def main() -> None:
    sections = {section.__name__: section for section in (yardstick, peers, scaling, shapes, dask)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=[*sections])
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()!r}")
    warnings.simplefilter("ignore")
    for name in arguments.sections:
        print(f"## {name}", flush=True)
        sections[name](arguments)


if __name__ == "__main__":
    main()
