"""Holds a table on the workers of a dask.distributed cluster, and runs tasks on it in parts."""

import math
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client, WorkerPlugin, get_worker

from fuzzyrough._base.control import Runner
from fuzzyrough._base.warnings import FuzzyRoughWarning

T = TypeVar("T")

#: Every task indexes the table anew, so more tasks cost time; but two can be rebalanced.
_TASKS_PER_THREAD = 2
_POLL_SECONDS = 0.1
#: A cluster that scales on demand may well take this long to start its first worker.
_PATIENCE_SECONDS = 5
_ATTEMPTS = 3


class Held(WorkerPlugin):
    """What a worker holds for one run.

    Scattered data would be dropped by the memory manager between steps, and lost with its last
    holder. The scheduler sends a plugin once to every worker, those that join later included.
    """

    def __init__(self, table: Any) -> None:
        self.table = table

    def setup(self, worker: Any) -> None:
        self.lock, self._closed = threading.Lock(), False
        #: What tasks have built from the table.
        self.built: dict[str, Any] = {}

    def teardown(self, worker: Any) -> None:
        self._closed = True

    @property
    def runner(self) -> Runner:
        """One thread, as Dask expects of a task. Dask cannot stop a running task, so it polls."""
        return 1, self._poll

    def _poll(self) -> None:
        if self._closed:
            raise CancelledError


def _on_worker(task: Callable[..., T], name: str, *arguments: object) -> T:
    held = get_worker().plugins.get(name)
    if not isinstance(held, Held):
        raise RuntimeError("a worker lacks the table: is the same fuzzyrough installed on it?")
    return task(held, *arguments)


class Cluster:
    def __init__(self, client: Client, table: object, poll: Callable[[], None] | None) -> None:
        self._client: Any = client
        self._name, self._poll = f"fuzzyrough-{uuid.uuid4().hex}", poll
        try:
            self._register(Held(table))
        except BaseException:
            with suppress(Exception):
                self.close()
            raise

    @property
    def n_parts(self) -> int:
        return _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values()))

    def map(self, task: Callable[..., T], parts: Sequence[object], *arguments: object) -> list[T]:
        """`task(held, part, *arguments)` for each part."""
        futures = [
            self._client.submit(_on_worker, task, self._name, part, *arguments, pure=False)
            for part in parts
        ]
        try:
            return [_result(self._client, future, self._poll) for future in futures]
        finally:
            for future in futures:
                future.release()

    def close(self) -> None:
        # A worker that died cannot answer, and holds nothing any more.
        with suppress(OSError):
            self._client.unregister_worker_plugin(self._name)

    def _register(self, held: Held) -> None:
        # A worker that dies meanwhile fails the whole request.
        for _ in range(_ATTEMPTS - 1):
            with suppress(OSError):
                self._client.register_plugin(held, name=self._name)
                return
            time.sleep(_POLL_SECONDS)
        self._client.register_plugin(held, name=self._name)


def computed(
    client: Any, tasks: Sequence[Any], keep: Callable[[Any], T], poll: Callable[[], None]
) -> list[T]:
    """What `keep` makes of each delayed task's result. Each leaves the cluster once it is ready."""
    pending, kept = dict(enumerate(client.compute(tasks))), {}
    try:
        while pending:
            index = next((k for k, future in pending.items() if future.done()), min(pending))
            kept[index] = keep(_result(client, pending[index], poll))
            pending.pop(index).release()
    finally:
        for future in pending.values():
            future.release()
    return [kept[index] for index in range(len(tasks))]


def _result(client: Any, future: Any, poll: Callable[[], None] | None) -> Any:
    next_check = time.monotonic() + _PATIENCE_SECONDS
    try:
        while not future.done():
            # distributed.wait would need the client to be the process's default one.
            with suppress(TimeoutError):
                future.exception(timeout=_POLL_SECONDS)
            if poll:
                poll()
            if time.monotonic() > next_check:
                next_check = time.monotonic() + (
                    math.inf if _is_stalled(client) else _PATIENCE_SECONDS
                )
        return future.result()
    except CancelledError:
        raise ConnectionError("the Dask scheduler was lost, or cancelled the work") from None


def _is_stalled(client: Any) -> bool:
    """If so, it warns."""
    if client.status != "running":
        return False
    workers = client.sync(client.scheduler.identity)["workers"]
    states = [worker["status"] for worker in workers.values()]
    if "running" in states:
        return False
    cause = "has no workers" if not states else "has only paused workers, which lack memory"
    warnings.warn(
        f"The Dask cluster {cause}. Waiting; Ctrl-C gives up.", FuzzyRoughWarning, stacklevel=2
    )
    return True
