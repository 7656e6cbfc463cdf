"""The rounds of the learned method: test every column, fit those that pass, and prune."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned import tuning
from fuzzyrough._learned.evidence import Evidence
from fuzzyrough._learned.model import Learner, Weights
from fuzzyrough._learned.pruning import pruned


class Search:
    """`weights` is valid throughout, so a search that is cut short still has a result."""

    def __init__(self, learner: Learner, evidence: Evidence, kept: list[int]) -> None:
        self.learner, self.evidence, self._kept = learner, evidence, kept
        self.weights: Weights = dict.fromkeys(kept, tuning.START_WEIGHT)
        #: For the columns that only a trend over all rows shows: the share that it explains.
        self.faint: dict[int, float] = {}
        #: Each column's surprise alone, and beside the latest model.
        self.alone: Floats = np.zeros(len(evidence.columns))
        self.beside = self.alone
        self._needed = math.log(max(1, len(evidence.columns)) / tuning.ENTRY_LEVEL)

    def run(self, on_round: Callable[[int], None]) -> None:
        self.beside = self.alone = self.evidence.alone()
        if self.alone.max() < self._needed and self.learner.problem.n_rows > tuning.TEST_REFERENCES:
            self.beside = self.alone = self.evidence.alone(thorough=True)
        tries = Counter[int]()
        for number in range(tuning.ROUNDS):
            if number:
                self.beside = self.evidence.beside(self.weights)
            passing = (
                k for k in self._passing(self.beside) if k not in self.weights and tries[k] < 2
            )
            entering = [*passing][: tuning.MOST_ENTERING]
            if not entering and (number or not self._kept):
                break
            tries.update(entering)
            self._fit(entering, tuning.LATER_STEPS if number else tuning.FIRST_STEPS)
            on_round(number + 1)
        self.weights = pruned(self.learner, self.weights, self._kept)
        self._add_faint_trends()

    def _passing(self, surprises: Floats) -> list[int]:
        order = np.argsort(-surprises, kind="stable")
        found: list[int] = order[surprises[order] > self._needed].tolist()
        return found

    def _fit(self, entering: list[int], steps: int) -> None:
        fitted = self.learner.fit(
            self.weights | dict.fromkeys(entering, tuning.START_WEIGHT), steps
        )
        self.weights = {
            column: max(weight, tuning.LEAST_WEIGHT)
            for column, weight in fitted.items()
            if weight >= tuning.LEAST_WEIGHT or column in self._kept
        }

    def _add_faint_trends(self) -> None:
        """A sample of neighbours cannot show a weak column, where all rows together can."""
        trends, errors = self.evidence.all_trends, self.evidence.errors_of_all_rows(self.weights)
        for column in self._passing(trends.of_each(errors, self.evidence.columns)[0]):
            (found,), (share,) = trends.of_each(errors, np.array([column]))
            if column not in self.weights and found > self._needed and share >= tuning.LEAST_TREND:
                self.weights[column], self.faint[column] = tuning.LEAST_WEIGHT, float(share)
                errors = trends.beside([column], errors)
