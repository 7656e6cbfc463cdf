"""Searches on a real cluster of processes on loopback."""

import os
import pickle
import signal
import sys
import threading
import time
import warnings

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn import clone

import fuzzyrough as fr

MEASURES = [
    fr.Dependency(),
    fr.OWA(),
    fr.VQRS(),
    fr.VQRS(own_class=True),
    fr.ConditionalEntropy(),
    fr.JaccardDistance(),
    fr.LeaveOneOut(),
]
_rng = np.random.default_rng(0)
X = _rng.random((700, 6))
QUANTITY, WEIGHTS = X[:, 1] + X[:, 3] + X[:, 4], _rng.random(700)
CLASSES = (2 * QUANTITY).astype(int)
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
# On Windows, any other signal than Ctrl-C ends a process at once.
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def leftovers(client):
    def on_scheduler(dask_scheduler):
        return [*dask_scheduler.tasks, *(k for k in dask_scheduler.worker_plugins if "fuzzy" in k)]

    def on_worker(dask_worker):
        return [*dask_worker.state.tasks, *(k for k in dask_worker.plugins if "fuzzy" in k)]

    on_workers = client.run(on_worker).values()
    return client.run_on_scheduler(on_scheduler) + [key for keys in on_workers for key in keys]


def local_cluster(workers):
    # The scheduler's HTTP server takes any free port, and serves no dashboard.
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    # On a busy machine, Dask would give up on a killed worker before it has restarted.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patience, local_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """Fails a test that leaves anything on the cluster."""
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
        wait_until(lambda: not leftovers(client))


@pytest.mark.parametrize("y", [CLASSES, QUANTITY], ids=["classes", "continuous"])
@pytest.mark.parametrize("measure", MEASURES, ids=repr)
def test_every_measure_is_bit_identical(client, measure, y):
    options = {"measure": measure, "sample_weight": WEIGHTS, "max_features": 3}
    assert fr.select(X, y, "vqrs", client=client, **options) == fr.select(X, y, "vqrs", **options)


@pytest.mark.parametrize("method", ["loo", "reversereduct", "graf", "f-dbar"])
def test_every_kind_of_step_is_bit_identical(client, method):
    xor = (X[:, 0] > 0.5) ^ (X[:, 2] > 0.5)
    assert fr.select(X, xor, method, client=client) == fr.select(X, xor, method)


@pytest.mark.parametrize("method", ["loo", "quickreduct", "wfrs-ar"])
def test_a_table_wide_enough_to_be_screened_is_bit_identical(client, method):
    wide = np.hstack([X[:200], np.random.default_rng(1).random((200, 900))])
    options = {"method": method, "max_features": 3}
    assert fr.select(wide, CLASSES[:200], client=client, **options) == fr.select(
        wide, CLASSES[:200], **options
    )


def test_fewer_rows_than_tasks(client):
    assert fr.select(X[:3], [0, 1, 0], client=client) == fr.select(X[:3], [0, 1, 0])


def test_the_selector_clones_and_pickles_with_a_client(client):
    fitted = clone(fr.FuzzyRoughSelector("vqrs", client=client)).fit(X, CLASSES)
    loaded = pickle.loads(pickle.dumps(fitted))
    assert (fitted.client, loaded.client) == (client, None)
    assert loaded.selection_ == fr.select(X, CLASSES, "vqrs")


@pytest.mark.parametrize("delay", [0, 0.01], ids=["between steps", "within a step"])
def test_a_killed_worker_changes_nothing(client, delay):
    address, victim = next(iter(client.run(os.getpid).items()))
    killer = threading.Timer(delay, os.kill, (victim, KILL))

    def kill(step):
        if killer.ident is None:
            killer.start()

    found = fr.select(X, CLASSES, "vqrs", client=client, callback=kill)
    killer.join()
    assert found == fr.select(X, CLASSES, "vqrs")
    # The scheduler counts a dead worker until it notices.
    wait_until(lambda: address not in client.nthreads())
    client.wait_for_workers(2, timeout=60)
    assert victim not in client.run(os.getpid).values()


@needs_signals
def test_ctrl_c_cancels_the_tasks(client):
    large = np.random.default_rng(0).random((200_000, 20))
    finished = threading.Event()

    def interrupt_once_busy():
        while not finished.wait(0.05):
            if any(client.processing().values()):
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                return

    # A shell's background job ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_busy).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            fr.select(large, large[:, 0] > 0.5, "loo", max_rows=None, client=client)
    finally:
        finished.set()
        signal.signal(signal.SIGINT, before)
    wait_until(lambda: not leftovers(client))
    assert fr.select(X, CLASSES, "vqrs", client=client) == fr.select(X, CLASSES, "vqrs")


def test_a_worker_that_joins_is_used(client):
    before = set(client.nthreads())

    def grow(step):
        client.cluster.scale(3)
        client.wait_for_workers(3, timeout=60)

    found = fr.select(X, CLASSES, "vqrs", client=client, callback=grow)
    assert found == fr.select(X, CLASSES, "vqrs")
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    (joined,) = executed.keys() - before
    assert executed[joined] > 0


def test_a_dask_frame_survives_the_loss_of_a_worker(client):
    frame = dd.from_pandas(
        pd.DataFrame(X).add_prefix("x").assign(y=QUANTITY + WEIGHTS), npartitions=3
    )
    expected, (address, *others) = fr.rank(frame, "y", n_jobs=1), client.nthreads()
    slow = frame.map_partitions(lambda part: time.sleep(1) or part, meta=frame)
    killer = threading.Timer(0.5, os.kill, (client.run(os.getpid)[address], KILL))
    killer.start()
    assert fr.rank(slow, "y", client=client) == expected
    killer.join()
    assert sorted(expected.selection.features) == ["x1", "x3", "x4"]
    wait_until(lambda: address not in client.nthreads() and len(client.nthreads()) > len(others))


def test_groups_of_rows_are_bit_identical(client):
    options = {"method": "loo", "row_groups": np.arange(700) // 5, "max_features": 2}
    assert fr.select(X, CLASSES, client=client, **options) == fr.select(X, CLASSES, **options)


@needs_signals
@pytest.mark.parametrize("moment", ["start", "end"])
def test_a_worker_lost_at_either_end_of_a_run_changes_nothing(client, moment):
    address, victim = next(iter(client.run(os.getpid).items()))

    def lose_a_worker(step=None):
        # Frozen first, so that the next request is under way when it dies.
        os.kill(victim, signal.SIGSTOP)
        threading.Timer(0.5, os.kill, [victim, signal.SIGKILL]).start()

    callback = lose_a_worker if moment == "end" else lose_a_worker()
    found = fr.select(X, CLASSES, "quickreduct", max_features=1, client=client, callback=callback)
    assert found == fr.select(X, CLASSES, "quickreduct", max_features=1)
    wait_until(lambda: address not in client.nthreads())


def test_a_cluster_without_workers_is_reported(monkeypatch):
    monkeypatch.setattr("fuzzyrough._base.cluster._PATIENCE_SECONDS", 0)
    with (
        local_cluster(0) as empty,
        Client(empty, set_as_default=False) as client,
        warnings.catch_warnings(action="error", category=fr.FuzzyRoughWarning),
        pytest.raises(fr.FuzzyRoughWarning, match="no workers"),
    ):
        fr.select(X, CLASSES, "loo", client=client)
