"""Scores subsets of columns on this machine."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import Evaluator as CoreEvaluator
from fuzzyrough._settings.measures import MeasureSpec
from fuzzyrough._settings.methods import Reduct
from fuzzyrough._settings.relations import Relation, RelationSpec, relation_spec
from fuzzyrough._table.columns import Columns, Layout
from fuzzyrough._table.table import Table


@dataclass(frozen=True)
class Add:
    """Each of `columns` in turn. With a seed, their rows are shuffled, all in the same way."""

    columns: Indices
    shuffle_seed: int | None = None


@dataclass(frozen=True)
class AddGroups:
    """Each of `groups` of columns in turn."""

    groups: list[list[int]]


Change: TypeAlias = Add | AddGroups | Literal["keep", "drop"]


@dataclass(frozen=True)
class Recipe:
    """All that it takes to build the extension's evaluator, here or on another machine."""

    columns: Columns
    target: Floats
    continuous: bool
    weights: Floats
    relation: RelationSpec
    measure: MeasureSpec
    #: Rows of one cluster never predict each other. By default each row is its own.
    clusters: NDArray[np.uint32] | None

    @classmethod
    def of(cls, table: Table, method: Reduct, changes: Relation | None) -> Self:
        """`changes` are the user's, to the method's relation."""
        relation, measure = fitted_relation(table.layout, method, changes), method.measure._spec()
        continuous = table.target.labels is None
        clusters = None if (groups := table.study.groups) is None else groups.astype(np.uint32)
        values = table.target.values
        return cls(table.columns, values, continuous, table.weights, relation, measure, clusters)

    def build(self, runner: Runner) -> CoreEvaluator:
        target, weights = (np.require(x, None, ["C", "A"]) for x in (self.target, self.weights))
        clusters = None if self.clusters is None else np.require(self.clusters, None, ["C", "A"])
        return CoreEvaluator(
            self.columns,
            target,
            self.continuous,
            weights,
            self.relation,
            self.measure,
            runner,
            clusters,
        )

    def change_spec(
        self, change: Change
    ) -> bool | tuple[NDArray[np.uintp], NDArray[np.uint32] | NDArray[np.uintp] | None]:
        if isinstance(change, AddGroups):
            ends = np.cumsum([*map(len, change.groups)], dtype=np.uintp)
            return np.concatenate(change.groups).astype(np.uintp), ends
        if not isinstance(change, Add):
            return change == "drop"
        shuffle = None
        if change.shuffle_seed is not None:
            shuffle = self.shuffle(change.shuffle_seed).astype(np.uint32)
        return change.columns.astype(np.uintp), shuffle

    def shuffle(self, seed: int) -> Indices:
        rng = np.random.default_rng(seed)
        shuffle = rng.permutation(len(self.target))
        if self.clusters is not None:
            # Clusters move whole, so that a copy is as alike within them as its column is.
            moved = rng.permutation(int(self.clusters.max()) + 1)[self.clusters[shuffle]]
            shuffle[np.argsort(self.clusters, kind="stable")] = shuffle[
                np.argsort(moved, kind="stable")
            ]
        return shuffle


def fitted_relation(layout: Layout, method: Reduct, changes: Relation | None) -> RelationSpec:
    return method.measure._relation() or relation_spec(
        changes, method.relation, lambda name: layout.attribute(name, "relation")
    )


class Evaluator:
    def __init__(self, recipe: Recipe, runner: Runner) -> None:
        self._recipe, self.runner, self._measure = recipe, runner, recipe.measure
        self._core = recipe.build(runner)
        #: The columns that are neither constant nor unused.
        self.candidates: Indices = self._core.candidates().astype(np.intp)

    @property
    def higher_is_better(self) -> bool:
        return self._core.higher_is_better()

    @property
    def is_relative_to_full_set(self) -> bool:
        """Whether all columns together score 1 by definition."""
        return self._core.is_relative_to_full_set()

    def with_measure(self, measure: MeasureSpec) -> "Evaluator":
        """An evaluator that shares this one's table."""
        other = copy.copy(self)
        other._measure, other._core = measure, self._core.with_measure(measure)
        return other

    def score(self, subset: Sequence[int]) -> float:
        return float(self.scores(subset, "keep")[0])

    def scores(self, base: Sequence[int], change: Change) -> Floats:
        return self.scores_or_bounds(base, change, None)[0]

    def scores_or_bounds(
        self, base: Sequence[int], change: Change, contenders: int | None
    ) -> tuple[Floats, bool]:
        """The scores and False, or else values that no score is better than, and True.

        Bounds come only if they save time, given that about `contenders` will be scored after them.
        """
        return self._core.scores(base, self._recipe.change_spec(change), contenders, self.runner)

    def row_values(self, subset: Sequence[int]) -> Floats:
        return self._core.row_values(subset, (0, 1), self.runner)

    def close(self) -> None:
        """Releases what the evaluator holds outside this process."""
