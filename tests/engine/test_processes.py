"""Threads, forks, Ctrl-C, memory limits and imports."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

import fuzzyrough as fr

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, /proc or rlimits")
PRELUDE = """
import os, signal, sys, threading, time, warnings
import numpy as np
import fuzzyrough as fr
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
X = rng.random((1500, 6))
y = X[:, 1] + X[:, 4] > 1
"""


def output_of(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=90, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_selecting_from_an_array_imports_no_heavy_library():
    script = """
        fr.select(X, y), fr.rank(X, y)
        heavy = {"sklearn", "pandas", "matplotlib", "scipy.stats", "distributed"}
        print(sys.modules.keys() & heavy)
    """
    assert output_of(script) == ["set()"]


def test_a_selection_frees_its_copy_of_the_table_without_the_cycle_collector():
    script = """
        import gc
        gc.disable()
        for options in {}, {"method": "quickreduct"}, {"n_resamples": 2}, {"time_limit": 1e-9}:
            fr.select(X, y, **options)
        fr.score(X, y, [0])
        print({type(kept).__name__ for kept in gc.get_objects()} & {"Evaluator", "Table"})
    """
    assert output_of(script) == ["set()"]


def test_fits_from_several_threads_and_on_any_number(wine):
    jobs = [(method, n) for method in ("loo", "vqrs", "f-dbar") for n in (1, 2, 3, -1)]
    with ThreadPoolExecutor(6) as pool:
        found = [*pool.map(lambda job: fr.select(*wine, job[0], n_jobs=job[1]), jobs)]
    assert found == [fr.select(*wine, method, n_jobs=1) for method, _ in jobs]


@linux_only
def test_a_fit_in_a_forked_child():
    script = """
        expected = fr.select(X, y, n_jobs=2)
        if not os.fork():
            signal.alarm(60)
            os._exit(fr.select(X, y, n_jobs=2) != expected)
        print(os.wait()[1])
    """
    assert output_of(script) == ["0"]


@linux_only
def test_n_jobs_is_honoured_call_by_call():
    script = """
        from pathlib import Path

        def ticks():
            stats = {t.name: (t / "stat").read_text() for t in Path("/proc/self/task").iterdir()}
            return {t: int(stat.rpartition(")")[2].split()[11]) for t, stat in stats.items()}

        def ticks_in_a_step(rows, n_jobs):
            large, marks = rng.random((rows, 10)), []
            fr.select(
                large, large[:, 0] > 0.5, "vqrs", n_jobs=n_jobs, max_features=2, keep=1,
                callback=lambda step: marks.append(ticks()),
            )
            return [count - marks[0].get(thread, 0) for thread, count in marks[1].items()]

        rows = 12_000
        for n_jobs in (1, 2, 1):
            # Ticks are coarse: in a short step, one on the waiting caller would look like work.
            while sum(used := ticks_in_a_step(rows, n_jobs)) < 60:
                rows += rows // 2
            print(sum(count > sum(used) / 10 for count in used))
    """
    assert output_of(script) == ["1", "2", "1"]


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "fr.select(large, labels, max_rows=None)",
        "fr.select(large, labels, 'vqrs', n_jobs=1)",
        "[fr.rank(large, labels) for _ in range(99)]",
        "fr.select_rows(large[:90_000], labels[:90_000])",
        "fr.score(large, labels, range(20))",
        "fr.entropy(large, relation=fr.Relation(width=fr.Sigma(9)))",
        "fr.reducts(large[:200], labels[:200], 'f-dbar', max_subsets=None, degree=1)",
    ],
)
def test_ctrl_c_stops_a_call_and_the_next_one_works(call):
    # Each call would outlast the timeout many times over.
    script = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        expected, large = fr.select(X, y), rng.random((600_000, 40))
        labels = rng.integers(2, size=len(large))
        threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(fr.select(X, y) == expected)
    """
    assert output_of(script) == ["True"]


@linux_only
def test_oversized_requests_are_refused_under_a_memory_cap():
    script = """
        import resource
        from scipy import sparse

        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        large = rng.random((200_000, 2))
        wide = sparse.eye(200_000, format="csr")
        for call in (
            lambda: fr.relation_matrix(large),
            lambda: fr.select(large, np.arange(200_000)),
            lambda: fr.select(wide, large[:, 0], "loo"),
            lambda: fr.relation_matrix(large[:20_000]),
        ):
            try:
                call()
            except (ValueError, MemoryError) as error:
                print(error)
    """
    matrix, classes, sparse, allocation = output_of(script)
    assert "320.0 GB; the limit is 20,000 rows" in matrix
    assert "200,000 classes, past the limit" in classes
    assert "sparse, and would take 298.0 GiB" in sparse
    assert "memory" in allocation


@linux_only
def test_a_child_forked_while_another_thread_selects_can_select():
    script = """
        def select(rows):
            fr.select(X[:rows], y[:rows], "f-dbar", max_features=1, n_jobs=1)

        def keep_selecting():
            while not finished.is_set():
                select(1500)

        select(50)
        finished = threading.Event()
        threading.Thread(target=keep_selecting).start()
        for _ in range(30):
            time.sleep(0.01)
            if not (child := os.fork()):
                signal.alarm(30)
                select(50)
                os._exit(0)
            if status := os.waitpid(child, 0)[1]:
                break
        finished.set()
        print(status)
    """
    assert output_of(script) == ["0"]
