"""Scores subsets of columns on a dask.distributed cluster, bit for bit as on one machine."""

import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from distributed import Client, WorkerPlugin, get_worker

from fuzzyrough import _core
from fuzzyrough._base.types import Floats
from fuzzyrough._engine.evaluator import Change, Evaluator, Recipe, Runner
from fuzzyrough._settings.measures import MeasureSpec

T = TypeVar("T")

#: Every task indexes the table anew, so more tasks cost time; but two can be rebalanced.
_TASKS_PER_THREAD = 2
_POLL_SECONDS = 0.1


class _TablePlugin(WorkerPlugin):
    """Holds the table on a worker.

    Scattered data would be dropped by the memory manager between steps, and lost with its last
    holder. The scheduler sends a plugin once to every worker, those that join later included.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def setup(self, worker: Any) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._evaluators: dict[str, _core.Evaluator] = {}

    def teardown(self, worker: Any) -> None:
        self._closed = True

    @property
    def runner(self) -> Runner:
        """One thread, as Dask expects of a task. Dask cannot stop a running task, so it polls."""
        return 1, self._poll

    def _poll(self) -> None:
        if self._closed:
            raise CancelledError

    def evaluator(self, measure: MeasureSpec) -> _core.Evaluator:
        with self._lock:
            if not self._evaluators:
                self._evaluators[repr(self.recipe.measure)] = self.recipe.build(self.runner)
            if repr(measure) not in self._evaluators:
                first = next(iter(self._evaluators.values()))
                self._evaluators[repr(measure)] = first.with_measure(measure)
            return self._evaluators[repr(measure)]


def _totals(
    part: tuple[int, int],
    name: str,
    measure: MeasureSpec,
    base: list[int],
    change: Change,
    contenders: int | None,
) -> tuple[list[int], bool]:
    table = _plugin(name)
    return table.evaluator(measure).totals(
        base, table.recipe.change_spec(change), contenders, part, table.runner
    )


def _row_values(part: tuple[int, int], name: str, measure: MeasureSpec, subset: list[int]) -> Any:
    table = _plugin(name)
    values = table.evaluator(measure).row_values(subset, part, table.runner)
    rows = np.flatnonzero(values)
    return rows, values[rows]


def _plugin(name: str) -> _TablePlugin:
    plugin = get_worker().plugins.get(name)
    if not isinstance(plugin, _TablePlugin):
        raise RuntimeError("a worker lacks the table: is the same fuzzyrough installed on it?")
    return plugin


class DaskEvaluator(Evaluator):
    """Splits each call into parts whose fixed-point totals add up exactly, in any order."""

    def __init__(self, recipe: Recipe, runner: Runner, client: Client) -> None:
        if not isinstance(client, Client):
            raise ValueError(f"client must be a dask.distributed Client, not {client!r}")
        super().__init__(recipe, runner)
        self._client: Any = client
        self._name = f"fuzzyrough-{uuid.uuid4().hex}"
        self._references: dict[str, int] = {}
        # The workers need no names, which may be objects that they cannot unpickle.
        nameless = replace(recipe, columns=replace(recipe.columns, names=[]))
        try:
            self._client.register_plugin(_TablePlugin(nameless), name=self._name)
        except BaseException:
            with suppress(Exception):
                self.close()
            raise

    def scores_or_bounds(
        self, base: Sequence[int], change: Change, contenders: int | None
    ) -> tuple[Floats, bool]:
        key, subset = repr(self._measure), self._core.reference_subset()
        if subset is not None and key not in self._references:
            self._references[key] = self._summed(subset, "keep", None)[0][0]
        totals, are_bounds = self._summed(base, change, contenders)
        return self._core.finish(totals, self._references.get(key)), are_bounds

    def row_values(self, subset: Sequence[int]) -> Floats:
        values = np.zeros(len(self._recipe.target))
        for rows, part in self._in_parts(_row_values, [*subset]):
            values[rows] = part
        return values

    def close(self) -> None:
        self._client.unregister_worker_plugin(self._name)

    def _summed(
        self, base: Sequence[int], change: Change, contenders: int | None
    ) -> tuple[list[int], bool]:
        parts, are_bounds = zip(*self._in_parts(_totals, [*base], change, contenders), strict=True)
        # If unlike processors should disagree on whether to screen, the sum is still a bound.
        return [sum(lane) for lane in zip(*parts, strict=True)], any(are_bounds)

    def _in_parts(self, task: Callable[..., T], *arguments: object) -> list[T]:
        count = _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values()))
        futures = [
            self._client.submit(
                task, (index, count), self._name, self._measure, *arguments, pure=False
            )
            for index in range(count)
        ]
        try:
            while pending := next((future for future in futures if not future.done()), None):
                # distributed.wait would need the client to be the process's default one.
                with suppress(TimeoutError):
                    pending.exception(timeout=_POLL_SECONDS)
                if poll := self._runner[1]:
                    poll()
            results: list[T] = self._client.gather(futures)
            return results
        finally:
            for future in futures:
                future.release()
