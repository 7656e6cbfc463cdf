"""How a run is carried out: its threads, what may end it early, and who is told of it."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Integral
from typing import Any, Self, TypeAlias

from fuzzyrough._base.checks import spell
from fuzzyrough._base.progress import Progress
from fuzzyrough._base.types import Move, StopReason

#: A number of threads, and a callable that is polled while they work and may raise to stop them.
Runner: TypeAlias = tuple[int, Callable[[], None] | None]


class _Stopped(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


@dataclass
class Ending:
    #: Why the work was cut short, if it was.
    reason: StopReason | None = None


@dataclass(frozen=True, kw_only=True)
class Control:
    """None of it changes what a finished run finds."""

    threads: int
    client: Any = None
    progress: Progress = field(default_factory=lambda: Progress(False))
    #: Whether Ctrl-C ends a `stoppable` block, instead of raising.
    interruptible: bool = False
    #: By `time.monotonic`.
    deadline: float = math.inf
    #: Hears of each move, and may raise StopIteration.
    listener: Callable[[Move], object] | None = None
    #: Set for a repeat within a larger run, which has a progress text of its own.
    is_quiet: bool = False

    @property
    def runner(self) -> Runner:
        return self.threads, self.poll

    @property
    def untimed(self) -> Self:
        """For work that a result cannot do without."""
        return replace(self, deadline=math.inf)

    @property
    def quiet(self) -> Self:
        return replace(self, listener=None, is_quiet=True)

    def poll(self) -> None:
        self.progress.tick()
        if time.monotonic() > self.deadline:
            raise _Stopped("time_limit")

    def show(self, text: str, fraction: float | None) -> None:
        if not self.is_quiet:
            self.progress.update(text, fraction)

    def tell(self, move: Move) -> None:
        if self.listener:
            try:
                self.listener(move)
            except StopIteration:
                raise _Stopped("callback") from None

    @contextmanager
    def stoppable(self) -> Iterator[Ending]:
        """A block that the time limit, the listener or Ctrl-C may leave."""
        ending = Ending()
        try:
            yield ending
        except _Stopped as stopped:
            ending.reason = stopped.reason
        except KeyboardInterrupt:
            if not self.interruptible:
                raise
            ending.reason = "interrupted"


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The number of its threads could change a bit."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def control_for(n_jobs: int | None, client: Any = None, progress: bool | None = False) -> Control:
    # Whoever has a client has imported its package.
    kind = getattr(sys.modules.get("distributed"), "Client", ())
    if client is not None and not isinstance(client, kind):
        raise ValueError(f"client must be a dask.distributed Client, not {client!r}")
    return Control(threads=thread_count(n_jobs), client=client, progress=Progress(progress))


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs`, else the environment, else all cores. Negative values count back, as in joblib."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    # Threads far beyond the cores only use up memory.
    most = max(64, 2 * cores)
    if n_jobs is None:
        # The workers of joblib and Dask set only the second.
        for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
            value = os.environ.get(variable, "").partition(",")[0].strip()
            if value.isdecimal() and int(value) > 0:
                return min(int(value), most)
        return cores
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"{spell('n_jobs')} must be a whole number other than 0, not {n_jobs!r}")
    return min(int(n_jobs), most) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))
