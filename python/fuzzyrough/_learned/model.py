"""Weights for some columns: what they predict, and how they are fitted."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._core import PRIOR
from fuzzyrough._learned import tuning
from fuzzyrough._learned.passes import Pass, Passes
from fuzzyrough._learned.problem import Problem
from fuzzyrough._learned.samples import Sample, Sampler

#: The weight of each column in the model.
Weights: TypeAlias = dict[int, float]

#: Adam's rates of forgetting. They are fast, since a fit has only a few dozen steps.
_MOMENTUM, _MEMORY = 0.7, 0.95


class Schedule(NamedTuple):
    steps: int
    queries: int = tuning.BATCH
    references: int = tuning.FIT_REFERENCES
    penalty: float = tuning.PENALTY


class Learner:
    def __init__(self, problem: Problem, passes: Passes, rng: np.random.Generator) -> None:
        self.problem, self.sampler, self._passes = problem, Sampler(problem, rng), passes

    def run(
        self,
        models: Sequence[Weights],
        queries: Sample,
        references: Sample,
        by: Sequence[int] = (),
        prior: float = PRIOR,
    ) -> tuple[Singles, Singles]:
        """The errors by model, target and query; and the last model's derivatives, Σc and Σc²."""
        columns = [*dict.fromkeys(column for model in models for column in model)]
        weights = np.array([[model.get(k, 0) for k in columns] for model in models], np.float32)
        spec = Pass(
            columns=columns,
            weights=weights,
            by=[*by],
            queries=queries.rows,
            references=references.rows,
            masses=references.masses,
            prior=prior,
        )
        found, shape = self._passes.run(spec).T, (len(models), *queries.targets.shape)
        predictions, slopes = found[: shape[0] * shape[1]], found[shape[0] * shape[1] :]
        return queries.targets - predictions.reshape(shape), slopes

    def losses(self, models: Sequence[Weights], queries: Sample, references: Sample) -> Singles:
        """Each model's loss by query. A line adds up to about 1 without columns."""
        errors, _ = self.run(models, queries, references)
        losses: Singles = np.square(errors).sum(axis=1) * (queries.masses / len(queries.masses))
        return losses

    def fit(self, start: Weights, schedule: Schedule) -> Weights:
        """Adam on the square roots of the weights. The second half of the steps is averaged."""
        columns, roots, steps = [*start], np.sqrt([*start.values()]), schedule.steps
        first, second, mean = (np.zeros(len(start)) for _ in range(3))
        for step in range(1, steps + 1):
            gradient = (
                2 * roots * self._gradient(dict(zip(columns, roots**2, strict=True)), schedule)
            )
            first += (1 - _MOMENTUM) * (gradient - first)
            second += (1 - _MEMORY) * (gradient**2 - second)
            size = tuning.STEP_SIZE * (1 - 0.8 * step / steps) / (1 - _MOMENTUM**step)
            roots = np.abs(roots - size * first / (np.sqrt(second / (1 - _MEMORY**step)) + 1e-9))
            mean += roots**2 * (step > steps // 2) / (steps - steps // 2)
        return dict(zip(columns, mean.tolist(), strict=True))

    def _gradient(self, weights: Weights, schedule: Schedule) -> Floats:
        queries, references = map(self.sampler.draw, (schedule.queries, schedule.references))
        _, slopes = self.run([weights], queries, references, [*weights])
        gradient: Floats = np.einsum("kn,n->k", slopes[:-2], queries.masses) / len(queries.masses)
        return gradient + schedule.penalty / (self.problem.n_units + tuning.PENALTY_ROWS)
