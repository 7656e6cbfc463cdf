"""Least squares, from the sums of products of a pool of lines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import forward, orthonormaliser
from fuzzyrough._learned import tuning
from fuzzyrough._learned.rows import Part, Rows
from fuzzyrough._learned.study import Study

Lines = Sequence[int]


def times(left: Floats, right: Floats) -> Floats:
    """The matrix product, without the threads of BLAS, whose number could change a bit."""
    product: Floats = np.einsum("ij,jk->ik", left, right)
    return product


class Candidates(NamedTuple):
    lines: Indices
    #: Each line's column; a product has a number of its own.
    owners: Indices
    #: What each must gain while its column is out of the model, and once it is in.
    penalties: Floats

    def only(self, is_allowed: np.ndarray) -> "Candidates":
        return Candidates(*(part[is_allowed] for part in self))


@dataclass(frozen=True)
class Sums:
    """Over all rows, or over those outside one fold."""

    gram: Floats
    #: Each line's place in `gram`.
    slots: Indices
    n_rows: float

    def among(self, lines: Lines, others: Lines | None = None) -> Floats:
        ours = self.slots.take(lines)
        theirs = ours if others is None else self.slots.take(others)
        return self.gram.take(ours, axis=0).take(theirs, axis=1)

    def orthonormaliser(self, lines: Lines) -> Floats:
        """Row k gives what is new in line k, with a sum of squares of 1; or 0 if nothing is."""
        return orthonormaliser(self.among(lines))

    def fit(self, lines: Lines, goals: Lines) -> tuple[Floats, Floats]:
        """Each goal's slopes on the lines, and the sums of products of the goals' residuals."""
        axes = self.orthonormaliser(lines)
        along = times(axes, self.among(lines, goals))
        return times(along.T, axes), self.among(goals) - times(along.T, along)

    def forward(self, goals: Lines, given: Lines, candidates: Candidates, most: int) -> list[int]:
        """The candidates that `src/regression/least_squares.rs` selects beside `given`."""
        owners, penalties = np.full(len(self.gram), -1), np.full((len(self.gram), 2), np.inf)
        at, lines = self.slots[candidates.lines], np.empty(len(self.gram), dtype=np.intp)
        owners[at], penalties[at], lines[at] = (
            candidates.owners,
            candidates.penalties,
            candidates.lines,
        )
        places = self.slots.take(goals).tolist(), self.slots.take(given).tolist()
        found: list[int] = lines[
            forward(self.gram, *places, (owners, penalties), self.n_rows, most)
        ].tolist()
        return found


class Regression:
    """A study's rows under one filter. Its pool grows as lines turn out to be of interest."""

    def __init__(self, study: Study, rows: Rows) -> None:
        self.study, self.rows = study, rows
        added, count = rows.add(study.fixed), len(study.goals)
        #: The line of each of the study's goals, and those of the ones that are tested.
        self.goals, self.fixed = added[:count], added[count:]
        self.tested = [k for k, goal in zip(self.goals, study.goals, strict=True) if goal.is_tested]
        self._pool: list[int] = []
        #: What each growth of the pool added to the sums of each fold.
        self._bands: list[Floats] = []
        [self._sizes] = rows.sum(_fold_sizes)
        self.sums = Sums(np.zeros((0, 0)), np.zeros(0, dtype=np.intp), float(self._sizes.sum()))
        self.include(added)

    @property
    def n_rows(self) -> int:
        return int(self.sums.n_rows)

    def include(self, lines: Iterable[int]) -> None:
        known, pool = len(self._pool), [*dict.fromkeys([*self._pool, *lines])]
        if len(pool) == known:
            return
        [band] = self.rows.sum(partial(_band, pool, known))
        self._pool = pool
        self._bands.append(band.reshape(tuning.FOLDS, -1, len(pool)))
        slots = np.full(self.rows.n_lines, len(pool))
        slots[pool] = np.arange(len(pool))
        gram = np.empty((len(pool), len(pool)))
        gram[:known, :known] = self.sums.gram
        _fill(gram, self._bands[-1].sum(axis=0))
        self.sums = Sums(gram, slots, self.sums.n_rows)

    def without(self, folds: Lines) -> Sums:
        own = np.empty_like(self.sums.gram)
        for band in self._bands:
            _fill(own, band[[*folds]].sum(axis=0))
        rows = self.sums.n_rows - self._sizes[[*folds]].sum()
        return Sums(self.sums.gram - own, self.sums.slots, rows)

    def residuals(self, lines: Lines, goals: Lines) -> tuple[list[int], Floats]:
        """Some lines, and their slopes that give what `lines` leave of each goal."""
        return [*lines, *goals], np.hstack([-self.sums.fit(lines, goals)[0], np.eye(len(goals))])


def _fold_sizes(part: Part) -> list[Floats]:
    return [np.diff(part.bounds).astype(np.float64)]


def _band(pool: list[int], known: int, part: Part) -> list[Floats]:
    return [part.block.gram(pool, known, part.bounds, part.runner)]


def _fill(gram: Floats, band: Floats) -> None:
    """`band` holds the lower triangle of the last rows of a leading square of `gram`."""
    start, end = band.shape[1] - len(band), band.shape[1]
    corner = band[:, start:]
    gram[start:end, :start], gram[:start, start:end] = band[:, :start], band[:, :start].T
    gram[start:end, start:end] = np.where(np.tri(len(band), dtype=bool), corner, corner.T)
