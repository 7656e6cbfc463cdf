"""What a search sees of an evaluator."""

from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import TypeAlias

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.evaluator import Add, AddGroups, Change, Evaluator
from fuzzyrough._settings.measures import MeasureSpec
from fuzzyrough._settings.options import Ties

#: From a step's scores to the lowest one that is of interest.
Cutoff: TypeAlias = Callable[[Floats], float]

#: About how many candidates a screen leaves to be scored.
_CONTENDERS = 3
#: Candidates are scored if their bound is at most this many usual errors below the cutoff.
_HEADROOM = 1.25


class Scorer:
    """Scores subsets of items, with higher always better."""

    def __init__(self, evaluator: Evaluator, groups: Iterable[list[int]], ties: Ties) -> None:
        self._evaluator, self._groups, self._ties = evaluator, [*groups], ties
        self.runner = evaluator.runner
        self.check = self.runner[1] or (lambda: None)
        #: Times this, a score here is the measure's own.
        self.sign = 1.0 if evaluator.higher_is_better else -1.0
        #: The items that tell any rows apart, ascending.
        self.items: Indices = evaluator.candidates
        #: How far above its score a bound lately was.
        self._looseness = 0.002
        #: For each group, those of its columns that do.
        self._members: dict[int, list[int]] = {}
        if self._groups:
            varying = set(self.items.tolist())
            self._members = {g[0]: [c for c in g if c in varying] for g in self._groups}
            alone = varying.difference(*self._groups)
            self.items = np.array(
                sorted(alone | {g for g, c in self._members.items() if c}), np.intp
            )

    @property
    def is_relative_to_full_set(self) -> bool:
        return self._evaluator.is_relative_to_full_set

    def with_measure(self, measure: MeasureSpec) -> "Scorer":
        return Scorer(self._evaluator.with_measure(measure), self._groups, self._ties)

    def columns(self, items: Iterable[int]) -> list[int]:
        return [column for item in items for column in self._members.get(item, [item])]

    def first_columns(self, items: Indices) -> Indices:
        if not self._members:
            return items
        return np.array([self.columns([item])[0] for item in items.tolist()], dtype=np.intp)

    def is_group(self, item: int) -> bool:
        return item in self._members

    @lazy
    def empty_score(self) -> float:
        return self.score([])

    @lazy
    def full_score(self) -> float:
        return 1.0 if self.is_relative_to_full_set else self.score(self.items.tolist())

    def score(self, subset: Iterable[int]) -> float:
        if self.is_relative_to_full_set and not self.items.size:
            # With nothing but constants, every subset is as good as all columns.
            return 1.0
        return float(self._scores(subset, "keep")[0])

    def add_each(self, base: Sequence[int], candidates: Indices) -> Floats:
        """The score of `base` with each candidate."""
        if not self._members:
            return self._scores(base, Add(candidates))
        grouped = self._which_are_groups(candidates)
        scores = np.empty(len(candidates))
        if not grouped.all():
            scores[~grouped] = self._scores(base, Add(candidates[~grouped]))
        if grouped.any():
            groups = AddGroups([self._members[item] for item in candidates[grouped].tolist()])
            scores[grouped] = self._scores(base, groups)
        return scores

    def add_leaders(
        self,
        base: Sequence[int],
        candidates: Indices,
        cutoff: Cutoff,
        needed: float = -np.inf,
        contenders: int = _CONTENDERS,
    ) -> Floats:
        """As `add_each`, but a score below `cutoff(scores)` may be any value up to the cutoff.

        If no score reaches `needed`, all may be any values below that. This lets the extension
        screen the candidates, and score only those that are still in the running: usually about
        so many `contenders`.
        """
        # A group cannot be screened, so its score is known from the start.
        scores, unknown = np.empty(len(candidates)), np.zeros(len(candidates), dtype=bool)
        grouped = self._which_are_groups(candidates)
        if not grouped.all():
            singles = Add(candidates[~grouped])
            scores[~grouped], unknown[~grouped] = self._bounds(base, singles, contenders)
        if grouped.any():
            scores[grouped] = self.add_each(base, candidates[grouped])
        while unknown.any() and (best := scores.max()) >= needed - TOLERANCE:
            # The winner, the cutoff and each alternative may all be decided by a tie.
            least = min(cutoff(scores), best) - 3 * TOLERANCE
            if not (unknown & (scores >= least)).any():
                break
            # The cutoff falls as bounds turn into scores, and each round repeats the base's work.
            asked = np.flatnonzero(unknown & (scores >= least - self._looseness))
            exact = self.add_each(base, candidates[asked])
            self._looseness = _HEADROOM * max(median((scores[asked] - exact).tolist()), 0.0)
            scores[asked], unknown[asked] = exact, False
        return scores

    def shuffled_copy_reaches(
        self, base: Sequence[int], candidates: Indices, seed: int, score: float
    ) -> bool:
        """Whether `base` reaches `score` with a shuffled copy of any of the candidates' columns."""
        columns = self._column_array(candidates)
        scores, are_bounds = self._bounds(base, Add(columns, seed), 0)
        if are_bounds and (close := columns[scores >= score - TOLERANCE]).size:
            scores = self._scores(base, Add(close, seed))
        return bool(scores.max() >= score)

    def _scores(self, base: Iterable[int], change: Change) -> Floats:
        self.check()
        return self.sign * self._evaluator.scores(self.columns(base), change)

    def _bounds(self, base: Sequence[int], change: Add, contenders: int) -> tuple[Floats, bool]:
        self.check()
        scores, are_bounds = self._evaluator.scores_or_bounds(
            self.columns(base), change, contenders
        )
        return self.sign * scores, are_bounds

    def _which_are_groups(self, items: Indices) -> Mask:
        return np.isin(items, [*self._members]) if self._members else np.zeros(len(items), bool)

    def _column_array(self, items: Indices) -> Indices:
        return np.array(self.columns(items.tolist())) if self._members else items

    def add_each_shuffled(self, base: Sequence[int], candidates: Indices, seed: int) -> Floats:
        """The score of `base` with a shuffled copy of each of the candidates' columns."""
        return self._scores(base, Add(self._column_array(candidates), seed))

    def drop_each(self, base: Sequence[int]) -> Floats:
        """The score of `base` without each of its items."""
        single = self._scores(base, "drop")
        scores, start = np.empty(len(base)), 0
        for k, item in enumerate(base):
            size = len(self.columns([item]))
            scores[k] = single[start] if size == 1 else self.score([*base[:k], *base[k + 1 :]])
            start += size
        return scores

    def row_values(self, subset: Iterable[int]) -> Floats:
        self.check()
        return self._evaluator.row_values(self.columns(subset))

    def best(self, scores: Floats) -> int:
        """The position of the best score, with ties settled."""
        winners = np.flatnonzero(scores >= scores.max() - TOLERANCE)
        return int(winners[0 if self._ties == "first" else -1])
