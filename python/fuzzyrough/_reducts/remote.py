"""The evaluator on a cluster, bit for bit as on one machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.cluster import Cluster, Held
from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats
from fuzzyrough._core import Evaluator as CoreEvaluator
from fuzzyrough._reducts.evaluator import Change, Evaluator, Recipe
from fuzzyrough._settings.measures import MeasureSpec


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


def _evaluator(held: Held, measure: MeasureSpec) -> CoreEvaluator:
    with held.lock:
        if not held.built:
            held.built[repr(held.table.measure)] = held.table.build(held.runner)
        if repr(measure) not in held.built:
            held.built[repr(measure)] = next(iter(held.built.values())).with_measure(measure)
        evaluator: CoreEvaluator = held.built[repr(measure)]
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
