"""Weights for some columns: what they predict, how they are fitted, and who would add to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._core import PRIOR, run_pass
from fuzzyrough._learned.relation import tuning
from fuzzyrough._learned.relation.passes import Pass, Points
from fuzzyrough._learned.relation.samples import Sample, Sampler

#: The weight of each column in the relation: one over its width.
Weights: TypeAlias = dict[int, float]

#: Adam's rates of forgetting. They are fast, since a fit has only a few dozen steps.
_MOMENTUM, _MEMORY = 0.7, 0.95


class Schedule(NamedTuple):
    steps: int
    queries: int = tuning.BATCH
    references: int = tuning.SCAN_REFERENCES
    penalty: float = tuning.PENALTY


@dataclass(frozen=True)
class Learner:
    points: Points
    #: For each column, the distances of some pairs of rows.
    distances: Singles
    sampler: Sampler
    n_units: int
    runner: Runner

    def run(
        self,
        columns: list[int],
        weights: Singles,
        queries: Sample,
        references: Sample,
        by: Sequence[int] = (),
        prior: float = PRIOR,
    ) -> Singles:
        """A line over the queries for each model and target, each of `by`, and Σc and Σc²."""
        if poll := self.runner[1]:
            poll()
        spec = Pass(
            columns=columns,
            weights=weights,
            by=[*by],
            queries=queries.rows,
            references=references.rows,
            masses=references.masses,
            prior=prior,
        )
        return run_pass(self.points, spec, self.runner).T

    def losses(self, models: Sequence[Weights], queries: Sample, references: Sample) -> Floats:
        """Each model's mean squared error, which is about 1 without columns."""
        columns = [*dict.fromkeys(column for model in models for column in model)]
        weights = np.array([[model.get(k, 0) for k in columns] for model in models], np.float32)
        targets = self.points.targets.take(queries.rows, axis=1)
        found = self.run(columns, weights, queries, references)[:-2].reshape(-1, *targets.shape)
        losses: Floats = np.einsum(
            "ktn,n->k", np.square(found - targets), queries.masses, dtype=float
        )
        return losses / len(queries.rows)

    def fit(self, start: Weights, schedule: Schedule) -> Weights:
        """Adam on the square roots of the weights. The second half of the steps is averaged."""
        columns, roots, steps = [*start], np.sqrt([*start.values()]), schedule.steps
        first, second, mean = np.zeros((3, len(start)))
        penalty = schedule.penalty / (self.n_units + tuning.PENALTY_ROWS)
        samples = (
            self.sampler.draws(size, steps) for size in (schedule.queries, schedule.references)
        )
        for step, (queries, references) in enumerate(zip(*samples, strict=True), 1):
            weights = np.square(roots, dtype=np.float32)[None]
            slopes = self.run(columns, weights, queries, references, columns)[-2 - len(start) : -2]
            slope = np.einsum("kn,n->k", slopes, queries.masses) / len(queries.rows)
            gradient = 2 * roots * (slope + penalty)
            first += (1 - _MOMENTUM) * (gradient - first)
            second += (1 - _MEMORY) * (gradient**2 - second)
            size = tuning.STEP_SIZE * (1 - 0.8 * step / steps) / (1 - _MOMENTUM**step)
            roots = np.abs(roots - size * first / (np.sqrt(second / (1 - _MEMORY**step)) + 1e-9))
            if step > steps // 2:
                mean += roots**2 / (steps - steps // 2)
        return dict(zip(columns, mean.tolist(), strict=True))

    def promise(
        self, weights: Weights, by: list[int], references: int, prior: float = PRIOR
    ) -> Floats:
        """For each of `by`: how fast the loss falls with its weight, in standard errors."""
        queries, distances = self.sampler.all, self.distances[by]
        model = np.array([[*weights.values()]], dtype=np.float32)
        found = self.run([*weights], model, queries, self.sampler.draw(references), by, prior)
        # Any column pushes rows towards the prior. Its mean distance takes that part out.
        terms = (
            found[-2 - len(by) : -2] - distances.mean(axis=1)[:, None] * found[-2]
        ) * queries.masses
        if self.n_units < len(queries.rows):
            units = self.points.units[queries.rows]
            order = np.argsort(units, kind="stable")
            terms = np.add.reduceat(terms[:, order], np.unique(units[order], True)[1], axis=1)
        # Each pair is in two rows' terms. The second variance is that of a shuffled column.
        observed = 2 * np.einsum("kn,kn->k", terms, terms)
        shuffled = distances.var(axis=1) * (found[-1] * np.square(queries.masses)).sum()
        # Where most cells are equal, the few other rows move all terms at once.
        caution = 1 + tuning.TIE_CAUTION * (distances == 0).mean(axis=1) ** 6
        z: Floats = -terms.sum(axis=1) / np.sqrt(caution * np.maximum(observed, shuffled) + 1e-12)
        return z
