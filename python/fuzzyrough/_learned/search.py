"""The rounds of the learned method: test every column, fit those that pass, and prune."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import p_value, q_values
from fuzzyrough._learned.evidence import Evidence
from fuzzyrough._learned.model import Learner, Schedule, Weights
from fuzzyrough._learned.pruning import pruned


class Search:
    """`weights` is valid throughout, so a search that is cut short still has a result."""

    def __init__(self, learner: Learner, evidence: Evidence, kept: list[int]) -> None:
        self.learner, self.evidence, self._kept = learner, evidence, kept
        self.weights: Weights = dict.fromkeys(kept, tuning.START_WEIGHT)
        #: Each column's surprise alone, and beside the latest model.
        self.alone: Floats = np.zeros(len(evidence.columns))
        self.beside = self.alone
        self._bar = math.log(max(1, len(evidence.columns)) / tuning.ENTRY_LEVEL)
        #: The columns that passed narrowly.
        self._narrow: set[int] = set()

    def run(self, on_round: Callable[[int], None]) -> None:
        self.beside = self.alone = self.evidence.alone()
        if self.alone.max() < self._bar and self.learner.problem.n_rows > tuning.TEST_REFERENCES:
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
        """Best first. The bar falls a little with each column that clears it narrowly.

        Where several weak columns are real, so is the next, most likely. A table of a few strong
        columns and noise keeps the full bar.
        """
        is_discovery = q_values(p_value(surprises)) <= tuning.DISCOVERY_RATE
        is_narrow = surprises < self._bar + tuning.NARROW_MARGIN
        self._narrow.update(np.flatnonzero(is_discovery & is_narrow).tolist())
        found = []
        for column in np.argsort(-surprises, kind="stable").tolist():
            if surprises[column] <= self._needed():
                break
            found.append(column)
            if is_narrow[column]:
                self._narrow.add(column)
        return found

    def _needed(self) -> float:
        easing = 1 + tuning.EASING * max(0, len(self._narrow) - 1)
        # Among thousands of genes, hundreds may each fall just short.
        return self._bar - math.log(min(easing, max(tuning.MOST_EASING, len(self._narrow) / 2)))

    def _fit(self, entering: list[int], steps: int) -> None:
        fitted = self.learner.fit(
            self.weights | dict.fromkeys(entering, tuning.START_WEIGHT), Schedule(steps)
        )
        self.weights = {
            column: max(weight, tuning.LEAST_WEIGHT)
            for column, weight in fitted.items()
            if weight >= tuning.LEAST_WEIGHT or column in self._kept
        }

    def _add_faint_trends(self) -> None:
        """A sample of neighbours cannot show a weak column, where all rows together can."""
        trends, errors = self.evidence.all_trends, self.evidence.errors_of_all_rows(self.weights)
        for column in self._passing(trends.of_each(errors, self.evidence.columns)):
            if column not in self.weights and trends.of_each(errors, [column])[0] > self._needed():
                self.weights[column] = tuning.LEAST_WEIGHT
                errors = trends.beside([column], errors)


def polished(search: Search) -> Weights:
    """A longer fit against more neighbours, of the chosen columns and the other relevant ones."""
    surprises = np.maximum(search.alone, search.beside)
    order = np.argsort(-surprises, kind="stable")
    relevant = order[q_values(p_value(surprises))[order] <= tuning.DISCOVERY_RATE]
    if search.learner.problem.n_units < tuning.FEWEST_TESTABLE:
        relevant = order
    start = (
        dict.fromkeys(relevant[: tuning.MOST_POLISHED].tolist(), tuning.LEAST_WEIGHT)
        | search.weights
    )
    if not start:
        return {}
    fitted = search.learner.fit(start, Schedule(*tuning.POLISH))
    return {k: weight for k, weight in fitted.items() if weight >= tuning.LEAST_POLISHED}
