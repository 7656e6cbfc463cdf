"""The relation of one study: its search for columns, and its predictions as lines."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import points_of
from fuzzyrough._learned.regression import Lines, Regression
from fuzzyrough._learned.relation import tuning
from fuzzyrough._learned.relation.passes import Points, Scale, fit_scales, predicted
from fuzzyrough._learned.relation.pruning import pruned
from fuzzyrough._learned.relation.samples import Sampler
from fuzzyrough._learned.relation.widths import Learner, Schedule, Weights
from fuzzyrough._learned.rows import Part
from fuzzyrough._table.columns import lines_of

_SAMPLED_PAIRS = 600


@dataclass(frozen=True)
class Predictor:
    """A recipe for lines: for each model and goal, every row's prediction from the references."""

    #: The positions of its columns in the table.
    columns: Indices
    scales: list[Scale]
    references: Points
    masses: Singles
    models: Singles

    def __call__(self, part: Part) -> Singles:
        cells, _ = points_of(
            lines_of(part.cells, self.columns, part.rows), self.scales, part.runner
        )
        found = predicted(
            self.references, self.masses, self.models, (cells, part.units), part.runner
        )
        return found.reshape(-1, len(part.rows))


class Space:
    """A sample of the rows, as points. Its targets are what the fixed lines leave of the goals.

    It takes and gives columns by their numbers among the terms; its learners count `columns`.
    """

    def __init__(self, regression: Regression, columns: list[int]) -> None:
        self._regression, rows, study = regression, regression.rows, regression.study
        self.columns, self._places = columns, {column: k for k, column in enumerate(columns)}
        self._runner, roots = rows.local[0].runner, rows.gathered(lambda part: part.roots)
        everyone = Sampler(np.arange(len(roots)), study.strata, np.square(roots))
        self._rows, self._masses = everyone.draw(tuning.MOST_ROWS)
        self._strata = study.strata[self._rows]
        folds = rows.gathered(
            lambda part: np.repeat(np.arange(len(part.bounds) - 1), np.diff(part.bounds))
        )
        self._folds, self._positions = folds[self._rows], study.terms.columns[columns]
        at = rows.gathered(lambda part: part.rows)[self._rows]
        lines = lines_of(rows.local[0].cells, self._positions, at)
        self.scales = fit_scales(lines, study.terms.is_nominal[columns], self._runner)
        cells, caps = points_of(lines, self.scales, self._runner)
        units = rows.gathered(lambda part: part.units)[self._rows]
        self._points = Points(cells, caps, self._left_by(regression.fixed), units)
        rng = np.random.default_rng(0)
        one = rng.integers(len(at), size=_SAMPLED_PAIRS)
        other = (one + rng.integers(1, len(at), size=_SAMPLED_PAIRS)) % len(at)
        self._distances = np.minimum(np.abs(cells[:, one] - cells[:, other]), caps[:, None])

    def _left_by(self, lines: Lines) -> Singles:
        """Scaled so that the variances add up to 1."""
        recipe = self._regression.residuals(lines, self._regression.goals)
        found = self._regression.rows.gathered(lambda part: part.combine(*recipe) / part.roots)
        found = found[:, self._rows]
        found -= np.average(found, axis=1, weights=self._masses)[:, None]
        total = np.average(np.square(found).sum(axis=0), weights=self._masses)
        return np.ascontiguousarray(found / np.sqrt(total or 1), dtype=np.float32)

    def learner(self, without: Lines = ()) -> Learner:
        """On the rows outside some folds."""
        rows = np.flatnonzero(~np.isin(self._folds, without))
        n_units = len(np.unique(self._points.units[rows]))
        if n_units == len(rows):
            n_units = max(n_units, round(self._regression.n_rows * len(rows) / len(self._folds)))
        sampler = Sampler(rows, self._strata, self._masses)
        return Learner(self._points, self._distances, sampler, n_units, self._runner)

    def inner(self, weights: Weights) -> Weights:
        return {self._places[column]: weight for column, weight in weights.items()}

    def outer(self, weights: Weights) -> Weights:
        return {self.columns[place]: weight for place, weight in weights.items()}

    def joint_nominees(self, learner: Learner, beside: Lines, is_thorough: bool) -> Weights:
        """The columns that help while all are in the relation, for what `beside` leaves.

        That shows interactions of three or so columns, none of which shows alone. Nor would they
        at small weights, so they come with weights that were fitted to that remainder.
        """
        count = len(self.columns)
        references = max(tuning.SCAN_REFERENCES, tuning.SCANNED_PAIRS // len(self._rows))
        if is_thorough:
            references = max(references, tuning.THOROUGH_BUDGET // (count * len(self._rows)))
        learner = replace(learner, points=replace(self._points, targets=self._left_by(beside)))
        even = dict.fromkeys(range(count), tuning.JOINT_WEIGHT / np.sqrt(count))
        found = self._passing(self.columns, learner.promise(even, [*even], references, prior=0))
        start = dict.fromkeys(found, tuning.JOINT_WEIGHT / np.sqrt(max(3, len(found))))
        return self.refitted(learner, start) if start else {}

    def search(
        self, learner: Learner, joint: Weights, start: list[int], among: list[int], kept: list[int]
    ) -> Weights:
        """Fits the weights of `joint` and `start`, adds those of `among` that help, and prunes."""
        start = [column for column in dict.fromkeys([*joint, *start]) if column in self._places][
            : tuning.MOST_ENTERING
        ]
        weights, entering, tried = Weights(), start, {*start}
        for number in range(tuning.ROUNDS + 1):
            if entering:
                steps = tuning.LATER_STEPS if weights else tuning.FIRST_STEPS
                begun = weights | self.inner(
                    {k: max(joint.get(k, 0), tuning.START_WEIGHT) for k in entering}
                )
                fitted = learner.fit(begun, self._schedule(steps))
                weights = {
                    k: weight for k, weight in fitted.items() if weight >= tuning.LEAST_WEIGHT
                }
            others = [column for column in among if column not in tried]
            if number == tuning.ROUNDS or not others or (number and not entering):
                break
            by = [self._places[column] for column in others]
            entering = self._passing(
                others, learner.promise(weights, by, tuning.SCAN_REFERENCES // 2)
            )
            tried.update(entering)
        return self.outer(
            pruned(learner, weights, [self._places.get(column, -1) for column in kept])
        )

    def _schedule(self, steps: int) -> Schedule:
        if self._regression.n_rows < tuning.LONG_TABLE:
            return Schedule(steps)
        return Schedule(tuning.LONG_EFFORT * steps, references=tuning.REFERENCES)

    def _passing(self, columns: list[int], promise: Floats) -> list[int]:
        threshold = -NormalDist().inv_cdf(tuning.NOMINATION / len(self.columns))
        best = np.argsort(-promise, kind="stable")[: tuning.MOST_ENTERING]
        return [columns[k] for k in best.tolist() if promise[k] > threshold]

    def losses(self, learner: Learner, models: list[Weights]) -> Floats:
        queries, references = map(learner.sampler.draw, (tuning.COMPARED_ROWS, tuning.REFERENCES))
        return learner.losses([*map(self.inner, models)], queries, references)

    def refitted(self, learner: Learner, weights: Weights) -> Weights:
        return self.outer(learner.fit(self.inner(weights), self._schedule(tuning.LATER_STEPS)))

    def lines(self, learner: Learner, models: list[Weights]) -> list[list[int]]:
        """Adds the models' predictions to the regression's rows: for each model, a line a goal."""
        columns = [*dict.fromkeys(column for model in models for column in model)]
        at, (rows, masses) = (
            [self._places[k] for k in columns],
            learner.sampler.draw(tuning.REFERENCES),
        )
        points = self._points
        references = Points(
            points.cells[at].take(rows, axis=1),
            points.caps[at],
            points.targets.take(rows, axis=1),
            points.units[rows],
        )
        weights = np.array([[model.get(k, 0) for k in columns] for model in models], np.float32)
        recipe = Predictor(
            self._positions[at], [self.scales[k] for k in at], references, masses, weights
        )
        added = self._regression.rows.add(recipe, is_filtered=True)
        found: list[list[int]] = np.reshape(added, (len(models), -1)).tolist()
        return found
