"""What every search is given, and the rules by which it stops."""

import sys
from dataclasses import dataclass, field

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, StopReason
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.path import SearchPath
from fuzzyrough._reducts.scorer import Scorer
from fuzzyrough._settings.methods import Reduct
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table

#: With `patience` and no `min_gain`, a step that gains less than this has stalled.
STALL_GAIN = 0.001


@dataclass
class Findings:
    """What a search has to say beside its subset."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: Whether every scan of pairs covered all of them. None if there was no scan.
    all_pairs_scanned: bool | None = None


@dataclass
class Context:
    scorer: Scorer
    table: Table
    options: Options
    method: Reduct
    #: The items that every subset starts with.
    kept: list[int]
    rng: np.random.Generator
    findings: Findings = field(default_factory=Findings)

    @lazy
    def degree(self) -> float | None:
        """The degree to search for; None if the search ends by gains alone."""
        if self.options.degree is None and self.method.min_gain is None:
            return 1.0
        return self.options.degree

    @lazy
    def min_gain(self) -> float | None:
        if self.options.min_gain is not None:
            return self.options.min_gain
        if self.degree is None:
            return self.method.min_gain
        return None if self.options.patience is None else STALL_GAIN

    @lazy
    def goal(self) -> float:
        """The score at which the degree is reached."""
        if self.degree is None:
            return np.inf
        if self.scorer.is_relative_to_full_set:
            return self.degree
        empty, full = self.scorer.empty_score, self.scorer.full_score
        return full if self.degree == 1 else empty + self.degree * (full - empty)

    @lazy
    def max_size(self) -> int:
        return self.options.n_features_to_select or self.options.max_features or sys.maxsize

    @lazy
    def free(self) -> Indices:
        """The items that a search may choose from."""
        return self.others(self.kept)

    def others(self, subset: list[int]) -> Indices:
        """The items that are not in `subset`."""
        is_left = np.ones(len(self.table.columns.names), dtype=bool)
        is_left[subset] = False
        return self.scorer.items[is_left[self.scorer.items]]

    def reaches(self, score: float) -> bool:
        return score >= self.goal - TOLERANCE

    def which_reach(self, scores: Floats) -> Indices:
        return np.flatnonzero(scores >= self.goal - TOLERANCE)

    def gains_enough(self, gain: float) -> bool:
        """Whether `gain` is at least the minimum; a minimum of 0 asks for more than nothing."""
        return self.min_gain is None or gain >= max(self.min_gain - TOLERANCE, TOLERANCE)

    def least_score(self, score: float, items: int = 1) -> float:
        """A score below this does not gain enough on `score`, with so many more items."""
        return -np.inf if self.min_gain is None else score + items * (self.min_gain - TOLERANCE)

    def can_spare(self, score: float, without: float) -> bool:
        """Whether an item may go, if that takes `score` to `without`."""
        if self.reaches(without):
            return True
        if self.degree is None:
            return not self.gains_enough(score - without)
        # A subset that fell short of the degree may still lose what adds nothing.
        return without >= score - TOLERANCE

    def reason_to_stop(self, path: SearchPath, remaining: Indices) -> StopReason | None:
        """Why nothing more is to be added, whatever it would gain."""
        if path.subset and self.reaches(path.score):
            return "degree"
        if not remaining.size:
            return "exhausted"
        return "max_features" if path.size >= self.max_size else None
