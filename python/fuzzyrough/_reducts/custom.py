"""Scores subsets by a user's function, which gets each one's whole relation."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from numbers import Real

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats
from fuzzyrough._core import relation_matrix
from fuzzyrough._reducts.evaluator import Add, AddGroups, Change, Evaluator, Recipe
from fuzzyrough._settings.measures import MeasureSpec, Scoring
from fuzzyrough._table.table import Table

#: A step holds three matrices, which then take 600 MB.
MOST_ROWS = 5_000


class CustomEvaluator(Evaluator):
    higher_is_better = True
    is_relative_to_full_set = False

    def __init__(self, recipe: Recipe, runner: Runner, function: Scoring, table: Table) -> None:
        if (rows := len(table.rows)) > MOST_ROWS:
            raise ValueError(
                f"a measure that is a function gets an n × n matrix, which is too large for "
                f"{rows:,} rows: the limit is {MOST_ROWS:,}. Set {spell('max_rows', MOST_ROWS)}, "
                "or use a built-in measure"
            )
        if recipe.clusters is not None:
            raise ValueError("row_groups does not apply to a measure that is a function")
        super().__init__(recipe, runner)
        self._function, self._y = function, table.target.cells
        self._y.flags.writeable = False

    def with_measure(self, measure: MeasureSpec) -> Evaluator:
        return Evaluator(replace(self._recipe, measure=measure), self.runner)

    def scores_or_bounds(
        self, base: Sequence[int], change: Change, contenders: int | None
    ) -> tuple[Floats, bool]:
        if change == "drop":
            relations = (self._relation([*base[:k], *base[k + 1 :]]) for k in range(len(base)))
        elif change == "keep":
            relations = (self._relation(subset) for subset in [base])
        else:
            start, rows = self._relation(base), None
            if isinstance(change, Add) and change.shuffle_seed is not None:
                rows = self._recipe.shuffle(change.shuffle_seed)
            added = change.groups if isinstance(change, AddGroups) else change.columns[:, None]
            alone = (self._relation([*columns]) for columns in added)
            relations = (
                self._joined(own if rows is None else own[rows][:, rows], start) for own in alone
            )
        return np.array([self._score(relation) for relation in relations]), False

    def row_values(self, subset: Sequence[int]) -> Floats:
        """The function gives one number for all rows."""
        return np.full(len(self._y), self.score(subset))

    def _score(self, relation: Floats) -> float:
        score: object = self._function(relation, self._y)
        if not (isinstance(score, Real) and isfinite(score)):
            raise ValueError(f"the measure must return one finite number, not {score!r}")
        return float(score)

    def _relation(self, subset: Sequence[int]) -> Floats:
        if len(distinct := [*dict.fromkeys(subset)]) < len(subset):
            again = [column for k, column in enumerate(subset) if column in subset[:k]]
            return self._joined(self._relation(distinct), self._relation(again))
        columns = self._recipe.columns.only(distinct)
        return relation_matrix(columns, self._recipe.relation, self.runner).reshape(
            len(self._y), -1
        )

    def _joined(self, ours: Floats, theirs: Floats) -> Floats:
        """By the relation's t-norm, in the place of `ours`."""
        match self._recipe.relation[0]:
            case "minimum":
                return np.minimum(ours, theirs, out=ours)
            case "product":
                return np.multiply(ours, theirs, out=ours)
        ours += theirs
        ours -= 1
        return np.maximum(ours, 0, out=ours)
