"""What may end a run early, and who is told how it is going."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fuzzyrough._base.types import StopReason
from fuzzyrough._engine.progress import Progress
from fuzzyrough._engine.threads import Runner, thread_count
from fuzzyrough._result.selection import Step


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How a selection runs. None of it changes what a finished search finds."""

    n_jobs: int | None = None
    client: Any = None
    callback: Callable[[Step], object] | None = None
    progress: bool | None = None
    #: Whether Ctrl-C ends the search with the result so far, instead of raising.
    interruptible: bool = False


class _Stopped(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


@dataclass
class Ending:
    #: Why the work was cut short, if it was.
    reason: StopReason | None = None


class Watch:
    def __init__(self, execution: Execution, time_limit: float | None) -> None:
        if not (execution.callback is None or callable(execution.callback)):
            raise ValueError(f"callback must be callable, not {execution.callback!r}")
        self._execution, self.client = execution, execution.client
        self._threads = thread_count(execution.n_jobs)
        self.progress = Progress(execution.progress)
        self._deadline = time.monotonic() + (time_limit or float("inf"))
        #: The time limit waits for a first result.
        self.has_result = False
        #: Resamples tell the callback nothing, and have a progress text of their own.
        self.is_resampling = False

    @property
    def runner(self) -> Runner:
        return self._threads, self.poll

    def poll(self) -> None:
        self.progress.tick()
        if self.has_result and time.monotonic() > self._deadline:
            raise _Stopped("time_limit")

    def show(self, text: str, fraction: float | None) -> None:
        if not self.is_resampling:
            self.progress.update(text, fraction)

    def tell(self, step: Callable[[], Step]) -> None:
        if self._execution.callback and not self.is_resampling:
            try:
                self._execution.callback(step())
            except StopIteration:
                raise _Stopped("callback") from None

    @contextmanager
    def stoppable(self) -> Iterator[Ending]:
        """A block that the time limit, the callback or Ctrl-C may leave."""
        ending = Ending()
        try:
            yield ending
        except _Stopped as stopped:
            ending.reason = stopped.reason
        except KeyboardInterrupt:
            if not self._execution.interruptible:
                raise
            ending.reason = "interrupted"

    @contextmanager
    def overtime(self) -> Iterator[None]:
        """A block that a result cannot do without, so the time limit does not apply."""
        had_result, self.has_result = self.has_result, False
        try:
            yield
        finally:
            self.has_result = had_result
