"""The evaluator and the passes on a cluster, bit for bit as on one machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough import _core
from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._engine.cluster import Cluster, Held
from fuzzyrough._engine.evaluator import Change, Evaluator, Recipe
from fuzzyrough._engine.passes import Pass, Passes, Points
from fuzzyrough._engine.threads import Runner
from fuzzyrough._settings.measures import MeasureSpec

#: Rows times rows times columns that one thread gets through in a round trip to the cluster.
_WORTH_SENDING = 10**8


class DaskEvaluator(Evaluator):
    """Splits each call into parts whose fixed-point totals add up exactly, in any order."""

    def __init__(self, recipe: Recipe, runner: Runner, client: Any) -> None:
        super().__init__(recipe, runner)
        self._references: dict[str, int] = {}
        # The workers need no names, which may be objects that they cannot unpickle.
        nameless = replace(recipe, columns=replace(recipe.columns, names=[]))
        self._cluster = Cluster(client, nameless, runner[1])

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
        for rows, part in self._cluster.map(_row_values, self._parts(), self._measure, [*subset]):
            values[rows] = part
        return values

    def close(self) -> None:
        self._cluster.close()

    def _summed(
        self, base: Sequence[int], change: Change, contenders: int | None
    ) -> tuple[list[int], bool]:
        found = self._cluster.map(
            _totals, self._parts(), self._measure, [*base], change, contenders
        )
        parts, are_bounds = zip(*found, strict=True)
        # If unlike processors should disagree on whether to screen, the sum is still a bound.
        return [sum(lane) for lane in zip(*parts, strict=True)], any(are_bounds)

    def _parts(self) -> list[tuple[int, int]]:
        count = self._cluster.n_parts
        return [(index, count) for index in range(count)]


class DaskPasses(Passes):
    """Shares out the queries, whose results do not depend on each other."""

    def __init__(self, points: Points, runner: Runner, client: Any) -> None:
        super().__init__(points, runner)
        self._cluster = Cluster(client, points, runner[1])

    def run(self, spec: Pass) -> Singles:
        columns = len(spec.columns) + len(spec.by) + len(spec.weights)
        if len(spec.queries) * len(spec.references) * columns < _WORTH_SENDING:
            return super().run(spec)
        parts = np.array_split(spec.queries, self._cluster.n_parts)
        return np.vstack(self._cluster.map(_pass, [replace(spec, queries=part) for part in parts]))

    def close(self) -> None:
        self._cluster.close()


def _evaluator(held: Held, measure: MeasureSpec) -> _core.Evaluator:
    with held.lock:
        if not held.built:
            held.built[repr(held.table.measure)] = held.table.build(held.runner)
        if repr(measure) not in held.built:
            held.built[repr(measure)] = next(iter(held.built.values())).with_measure(measure)
        evaluator: _core.Evaluator = held.built[repr(measure)]
    return evaluator


def _totals(
    held: Held,
    part: tuple[int, int],
    measure: MeasureSpec,
    base: list[int],
    change: Change,
    contenders: int | None,
) -> tuple[list[int], bool]:
    spec = held.table.change_spec(change)
    return _evaluator(held, measure).totals(base, spec, contenders, part, held.runner)


def _row_values(held: Held, part: tuple[int, int], measure: MeasureSpec, subset: list[int]) -> Any:
    values = _evaluator(held, measure).row_values(subset, part, held.runner)
    rows = np.flatnonzero(values)
    return rows, values[rows]


def _pass(held: Held, spec: Pass) -> Singles:
    with held.lock:
        if not held.built:
            held.built["points"] = _aligned(held.table)
    return _core.run_pass(held.built["points"], _aligned(spec), held.runner)


def _aligned(value: Any) -> Any:
    """Arrays come off the wire at any address, and the extension reads aligned ones only."""
    arrays = {name: x for name, x in vars(value).items() if isinstance(x, np.ndarray)}
    return replace(value, **{name: np.require(x, None, ["C", "A"]) for name, x in arrays.items()})
