"""The subset that a search has so far, and the steps that led there."""

from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Action, Floats, Indices, Move
from fuzzyrough._core import TOLERANCE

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
        self.subset.append(item)
        self._record(
            action, item, score, self._close_rivals(item, score, *rivals) if rivals else []
        )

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

    def _record(
        self,
        action: Action,
        item: int,
        score: float,
        alternatives: list[tuple[int, float]] | None = None,
    ) -> None:
        move = Move(action, item, float(score), float(score - self.score), (*(alternatives or ()),))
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
