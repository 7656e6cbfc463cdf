"""A command says in one line what is wrong with its cluster, and leaves nothing on it."""

import logging
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def local_cluster(n_workers, **options):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        **options,
    )


def comes_true(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(condition())


@contextmanager
def waiting_command(cluster):
    """`select` in a process of its own, once it has tasks on the cluster."""
    Path(source := "table.csv").write_text("a,b,y\n" + "1,1,p\n2,1,q\n1,2,p\n2,2,q\n" * 3)
    command = [sys.executable, "-m", "fuzzyrough", "select", source, "--method", "quickreduct"]
    with Path("messages.txt").open("w") as messages:
        process = subprocess.Popen(
            [*command, "--scheduler", cluster.scheduler_address], stderr=messages
        )
    try:
        assert comes_true(lambda: cluster.scheduler.tasks, 60), "the command did not start"
        yield process
    finally:
        process.kill()
        process.wait()


def messages():
    return Path("messages.txt").read_text()


def test_a_cluster_whose_workers_are_all_paused_is_reported():
    """Dask's "Worker Memory Management": past 80% of its limit, a worker starts no task."""
    with local_cluster(1, memory_limit="20MB") as cluster:
        workers = cluster.scheduler.workers.values()
        assert comes_true(lambda: all(worker.status.name == "paused" for worker in workers), 10)
        with waiting_command(cluster):
            assert comes_true(lambda: "Dask" in messages(), 8), "it waits without a word"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_takes_the_table_off_the_cluster():
    """Dask's `register_plugin`: a plugin goes to all future workers, until it is unregistered."""
    with local_cluster(0) as cluster, waiting_command(cluster) as process:
        process.terminate()
        process.wait(20)
        assert not [name for name in cluster.scheduler.worker_plugins if "fuzzyrough" in name]


def test_a_lost_scheduler_is_explained_in_one_line(monkeypatch):
    """Dask's `FutureCancelledError` is no OSError; docs/command-line.md promises one line."""
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "2s")
    with local_cluster(0) as cluster, waiting_command(cluster) as process:
        cluster.close()
        assert process.wait(60) == 1
    assert "Traceback" not in messages()
