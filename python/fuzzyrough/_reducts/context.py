"""What every search is given: the rules by which it stops, and the path of its steps."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Action, Floats, Indices, Move, StopReason
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.scorer import Scorer
from fuzzyrough._settings.methods import Reduct
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table

_ALTERNATIVES = 3
#: A runner-up is close if it gains at least this much of the winner's gain.
_CLOSE = 0.8


class SearchPath:
    """Valid after every move, so a search that is cut short still has a result."""

    def __init__(self, score: float, on_move: Callable[["SearchPath", Move], None]) -> None:
        #: In the order chosen. An item that is applied again is here again.
        self.subset: list[int] = []
        self.score = score
        self.moves: list[Move] = []
        self._on_move = on_move

    @property
    def size(self) -> int:
        return len(set(self.subset))

    def keep(self, item: int, score: float) -> None:
        self.subset.append(item)
        self._record("keep", item, score)

    def note_kept(self, item: int) -> None:
        """Records an item that is in the subset already."""
        self._record("keep", item, self.score)

    def add(self, item: int, score: float, rivals: tuple[Indices, Floats] | None = None) -> None:
        """`rivals` are the step's candidates and their scores."""
        action: Action = "repeat" if item in self.subset else "add"
        alternatives = self._close_rivals(item, score, *rivals) if rivals else []
        self.subset.append(item)
        self._record(action, item, score, *alternatives)

    def remove(self, item: int, score: float) -> None:
        """Takes out the item's last application."""
        del self.subset[len(self.subset) - 1 - self.subset[::-1].index(item)]
        self._record("remove", item, score)

    def take_back(self, count: int) -> None:
        """Forgets the last `count` moves, which are additions and not all of the moves."""
        del self.subset[len(self.subset) - count :], self.moves[len(self.moves) - count :]
        self.score = self.moves[-1].score

    def branch(self) -> "SearchPath":
        """A copy whose moves nobody is told of, until `adopt`."""
        other = SearchPath(self.score, lambda path, move: None)
        other.subset, other.moves = [*self.subset], [*self.moves]
        return other

    def adopt(self, other: "SearchPath") -> None:
        self.subset, self.score, self.moves = [*other.subset], other.score, [*other.moves]
        for move in self.moves:
            if move.action != "keep":
                self._on_move(self, move)

    def _record(self, action: Action, item: int, score: float, *rivals: tuple[int, float]) -> None:
        move = Move(action, item, float(score), float(score - self.score), rivals)
        self.moves.append(move)
        self.score = move.score
        self._on_move(self, move)

    def cutoff(self, scores: Floats) -> float:
        """The lowest of the next step's `scores` that can be its winner or a close rival."""
        last = min(_ALTERNATIVES + 1, len(scores))
        return max(self._closest(scores.max()), float(np.partition(scores, -last)[-last]))

    def _closest(self, best: float) -> float:
        return float(best - (1 - _CLOSE) * abs(best - self.score))

    def _close_rivals(
        self, winner: int, score: float, items: Indices, scores: Floats
    ) -> list[tuple[int, float]]:
        is_close = (scores >= self._closest(score) - TOLERANCE) & (items != winner)
        items, scores, rivals = items[is_close], scores[is_close], list[tuple[int, float]]()
        for _ in range(min(_ALTERNATIVES, len(items))):
            # Rounding must not order equal scores.
            best = (scores >= scores.max() - TOLERANCE).argmax()
            rivals.append((int(items[best]), float(scores[best])))
            scores[best] = -np.inf
        return rivals


#: With `patience` and no `min_gain`, a step that gains less than this has stalled.
STALL_GAIN = 0.001


@dataclass
class Remarks:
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
    remarks: Remarks = field(default_factory=Remarks)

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
