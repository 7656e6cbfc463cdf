"""What the searches over whole subsets share: a cache of scores, and the best subset so far."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._reducts.context import Context, SearchPath
from fuzzyrough._reducts.stepwise import fill

#: The items beside those that are always kept.
Subset: TypeAlias = frozenset[int]
Merit: TypeAlias = tuple[float, ...]

#: Merits are rounded, so that rounding errors do not decide between subsets.
_DIGITS = 11


class Incumbent:
    """Starts from the greedy subset in `path`, and keeps `path` at the best one offered since."""

    def __init__(self, context: Context, start: SearchPath, path: SearchPath) -> None:
        self._context, self._start, self._path = context, start, path
        self.best: Subset = frozenset(path.subset) - frozenset(context.kept)
        self._scores: dict[Subset, float] = {self.best: path.score}
        #: The sizes that a subset may have.
        self.most = min(len(context.free), context.max_size - len(context.kept))
        self.fewest = self.most if context.options.n_features_to_select else int(not context.kept)

    def score(self, subset: Subset) -> float:
        if subset not in self._scores:
            self._scores[subset] = self._context.scorer.score(self._listed(subset))
        return self._scores[subset]

    def add_each(self, subset: Subset, candidates: Indices) -> Floats:
        return self._context.scorer.add_each(self._listed(subset), candidates)

    def merit(self, subset: Subset) -> Merit:
        return self.merit_of(len(subset), self.score(subset))

    def merit_of(self, size: int, score: float) -> Merit:
        """To a degree: shortest among those that reach it. Otherwise each item costs `min_gain`."""
        context = self._context
        if context.options.n_features_to_select:
            return (round(score, _DIGITS),)
        if context.degree is None:
            return round(score - (context.min_gain or 0) * size, _DIGITS), -size
        if context.reaches(score):
            return 1, -size, round(score, _DIGITS)
        return 0, round(score, _DIGITS), -size

    def trimmed(self, subset: Subset) -> Subset:
        """`subset` without the items that its merit is better off without, weakest first."""
        while len(subset) > self.fewest:
            items = sorted(subset)
            if any(subset - {item} not in self._scores for item in items):
                scores = self._context.scorer.drop_each(self._listed(subset))[-len(items) :]
                for item, score in zip(items, scores.tolist(), strict=True):
                    self._scores.setdefault(subset - {item}, score)
            smaller = max((subset - {item} for item in items), key=self.merit)
            if len(subset) <= self.most and self.merit(smaller) <= self.merit(subset):
                break
            subset = smaller
        return subset

    def offer(self, subset: Subset, score: float | None = None) -> bool:
        """Takes `subset`, pruned, if it is the best so far."""
        merit = self.merit(subset) if score is None else self.merit_of(len(subset), score)
        if not self.fewest <= len(subset) <= self.most or merit <= self.merit(self.best):
            return False
        self.best = self.trimmed(subset)
        # The result lists its items in the order that a greedy search among them would take.
        ordered = self._start.branch()
        fill(self._context, ordered, np.array(sorted(self.best), np.intp), self._context.max_size)
        self._path.adopt(ordered)
        return True

    def _listed(self, subset: Iterable[int]) -> list[int]:
        return [*self._context.kept, *sorted(subset)]
