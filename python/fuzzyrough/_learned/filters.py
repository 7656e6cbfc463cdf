"""Filters that make dependent rows independent: generalised least squares, fitted to residuals.

The target and all terms pass the same filter. Each stage puts out errors of one variance, and has
a determinant that enters the likelihood.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import earlier_neighbours, kriging_weights
from fuzzyrough._learned import tuning
from fuzzyrough._table.study import Study as Structure
from fuzzyrough._table.study import stretches

#: The most earlier rows that predict a row: in time, and in space.
_LAGS, _NEIGHBOURS = 24, 12
#: Rows share their times if there are at most so many for a row. Otherwise those of several series
#: are cut into moments of so many rows.
_SHARED_TIMES, _MOMENT_ROWS = 0.6, 8
#: The rows on which a covariance in space is fitted.
_FITTED_ROWS = 400
#: No filter takes the noise for a smaller share of the variance, which rounding would then rule.
_LEAST_NOISE = 1e-8


@dataclass(frozen=True)
class Neighbours:
    """Each row becomes a weighted sum of some `rows`, of which the last is itself."""

    rows: NDArray[np.uint32]
    weights: Singles

    def __call__(self, lines: Floats) -> Floats:
        found: Floats = np.einsum("knj,nj->kn", lines[:, self.rows], self.weights)
        return found

    @property
    def log_determinant(self) -> float:
        return float(np.log(self.weights[:, -1]).sum())


@dataclass(frozen=True)
class Means:
    """Each row loses a weighted sum of the sums of some groups, of which the last is its own."""

    groups: NDArray[np.uint32]
    #: Over the groups.
    taken: Neighbours

    @classmethod
    def replaced(cls, groups: NDArray[np.uint32], by: Neighbours) -> "Means":
        """The stage that passes the groups' means through a filter, and leaves the rest."""
        weights = -by.weights
        weights[:, -1] += 1
        return cls(
            groups, Neighbours(by.rows, (weights / np.bincount(groups)[by.rows]).astype("f4"))
        )

    def __call__(self, lines: Floats) -> Floats:
        found: Floats = lines - self.taken(_sums(self.groups, lines))[:, self.groups]
        return found

    @property
    def log_determinant(self) -> float:
        left = 1 - self.taken.weights[:, -1] * np.bincount(self.groups)
        return float(np.log(left.clip(min=_LEAST_NOISE)).sum())


def _sums(groups: NDArray[np.uint32], lines: Floats) -> Floats:
    return np.array([np.bincount(groups, line) for line in lines])


def _split(labels: Indices | Floats, lines: Floats) -> tuple[NDArray[np.uint32], Floats, Floats]:
    """Each row's group, the groups' means, and the rows' deviations from those."""
    groups = np.unique(labels, return_inverse=True)[1].astype(np.uint32)
    means = _sums(groups, lines) / np.bincount(groups)
    return groups, means, lines - means[:, groups]


Stage: TypeAlias = Neighbours | Means


class Dependence:
    """Which rows may depend on which. `hashes` settle ties, and give an order to places."""

    def __init__(self, structure: Structure, hashes: NDArray[np.uint64], runner: Runner) -> None:
        self._structure, self._hashes, self._runner = structure, hashes, runner
        if structure.places is not None:
            self._order = np.argsort(hashes, kind="stable")
            places = structure.places[self._order] / 2
            places -= places.min(axis=0)
            self._places = places / (places.max() or 1)
            self._neighbours = earlier_neighbours(self._places, _NEIGHBOURS + 1)
            #: Each search for a covariance starts where the last one ended.
            self._start = -3, 2, False

    def fit(self, residuals: Floats) -> tuple[list[Stage], float]:
        """The filter that suits the `residuals`, and −2 log likelihood under it."""
        structure, stages = self._structure, list[Stage]()

        def through(stage: Stage) -> Floats:
            stages.append(stage)
            return stage(residuals)

        if (times := structure.times) is not None:
            # What all rows of one time share has a course of its own.
            is_shared = len(np.unique(times)) <= _SHARED_TIMES * len(times)
            if (series := structure.groups) is not None:
                moments = times if is_shared else stretches(times, len(times) // _MOMENT_ROWS + 1)
                residuals = through(
                    self._within_series(_split(moments, residuals)[2], times, series)
                )
                residuals = through(_shared_course(residuals, moments))
            elif is_shared:
                residuals = through(_shared_course(residuals, times))
            else:
                order = np.lexsort((self._hashes, times))
                residuals = through(_autoregression(residuals, order, order == order[0]))
        elif structure.groups is not None:
            residuals = through(_random_intercepts(residuals, structure.groups))
        if structure.places is not None:
            residuals = through(self._in_space(residuals))
        misfit = residuals.shape[1] * np.log(np.square(residuals).sum() + 1e-300)
        return stages, len(residuals) * float(misfit - 2 * sum(s.log_determinant for s in stages))

    def _within_series(self, residuals: Floats, times: Floats, series: Indices) -> Stage:
        """Many short series are groups, whose clusters allow for any course within them."""
        sizes = np.unique(series, return_counts=True)[1]
        if sizes.max() < tuning.FEWEST_CLUSTERS <= len(sizes):
            return _random_intercepts(residuals, series)
        order = np.lexsort((self._hashes, times, series))
        return _autoregression(residuals, order, np.diff(series[order], prepend=-1) != 0)

    def _in_space(self, residuals: Floats) -> Neighbours:
        """Vecchia's filter for a Matérn covariance with a nugget, fitted by its likelihood."""
        lines, count = residuals[:, self._order], residuals.shape[1]
        some = np.ascontiguousarray(self._neighbours[:: -(-count // _FITTED_ROWS)])
        cells, tried = lines[:, some], dict[tuple[int, int, bool], float]()

        def model(point: tuple[int, int, bool]) -> tuple[float, float, bool]:
            return 2.0 ** point[0], 1 / (1 + 2.0 ** point[1]), point[2]

        def misfit(point: tuple[int, int, bool]) -> float:
            if point not in tried:
                weights = kriging_weights(self._places, some, model(point), self._runner)
                squares = np.square(np.einsum("knj,nj->kn", cells, weights)).sum() + 1e-300
                tried[point] = len(some) * np.log(squares) - 2 * np.log(weights[:, -1]).sum()
            return tried[point]

        # Downhill, on a grid of the logarithms of the range and of the field's odds.
        best, moves = self._start, [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (0, 0)]
        while True:
            for a, b in moves:
                # The move that stands still changes the smoothness.
                point = (best[0] + a, best[1] + b, best[2])
                point = point if a or b else (best[0] - 1 + 2 * best[2], best[1], not best[2])
                is_allowed = -16 <= point[0] <= 2 and -6 <= point[1] <= 16
                if is_allowed and misfit(point) < misfit(best) - 1:
                    best, moves = point, [*dict.fromkeys([(a, b), *moves])]
                    break
            else:
                break
        self._start = best
        weights = kriging_weights(self._places, self._neighbours, model(best), self._runner)
        back = np.argsort(self._order)
        rows = self._order[self._neighbours][back].astype(np.uint32)
        return Neighbours(rows, (weights[back] / np.median(weights[:, -1])).astype(np.float32))


def _autoregression(residuals: Floats, order: Indices, is_first: Mask) -> Neighbours:
    """Along `order`, in series that each have a first row. By Burg's method, and Akaike's
    criterion.
    """
    count = len(order)
    earlier = np.arange(count) - np.maximum.accumulate(is_first * np.arange(count))
    ahead = behind = residuals[:, order]
    # For each number of lags: the weights from the oldest row on, and the errors' variance.
    polynomials, variances, criteria = [np.ones(1)], [1.0], [0.0]
    for lags in range(1, min(_LAGS, earlier.max(), count // 10) + 1):
        counts = earlier >= lags
        ahead, behind = ahead * counts, np.roll(behind, 1, axis=1) * counts
        squares = np.square(ahead).sum() + np.square(behind).sum()
        partial = 2 * (ahead * behind).sum() / (squares or 1)
        if variances[-1] * (1 - partial**2) < _LEAST_NOISE:
            partial = np.sign(partial) * np.sqrt(max(0, 1 - _LEAST_NOISE / variances[-1]))
        ahead, behind = ahead - partial * behind, behind - partial * ahead
        longer = np.concatenate([[0], polynomials[-1]])
        polynomials.append(longer - partial * longer[::-1])
        variances.append(variances[-1] * (1 - partial**2))
        criteria.append(criteria[-1] + counts.sum() * np.log1p(-(partial**2)) + 2)
    lags = int(np.argmin(criteria))
    weights = np.zeros((lags + 1, lags + 1), dtype=np.float32)
    for used in range(lags + 1):
        weights[used, lags - used :] = polynomials[used] * np.sqrt(
            variances[lags] / variances[used]
        )
    rows = order[(np.arange(count)[:, None] + np.arange(-lags, 1)).clip(min=0)]
    back = np.argsort(order)
    return Neighbours(rows[back].astype(np.uint32), weights[earlier.clip(max=lags)[back]])


def _shared_course(residuals: Floats, moments: Indices | Floats) -> Means:
    """The means of each time pass an autoregression, and shrink until they vary as if by noise."""
    groups, means, deviations = _split(moments, residuals)
    order = np.arange(means.shape[1])
    course = _autoregression(means, order, order == 0)
    spread = np.square(course(means)).sum() / len(order) * len(groups) / len(order)
    share = min(1, _within(residuals, deviations, len(order)) / (spread or 1))
    return Means.replaced(groups, Neighbours(course.rows, course.weights * np.float32(share**0.5)))


def _random_intercepts(residuals: Floats, labels: Indices) -> Means:
    """A group's mean shrinks by the factor √(σ² / (σ² + size × τ²))."""
    groups, means, deviations = _split(labels, residuals)
    within = _within(residuals, deviations, means.shape[1])
    between = max(0, np.square(residuals).sum() / len(groups) - within)
    factors = np.sqrt(within / (within + np.bincount(groups) * between)).astype(np.float32)
    own = np.arange(len(factors), dtype=np.uint32)
    return Means.replaced(groups, Neighbours(own[:, None], factors[:, None]))


def _within(residuals: Floats, deviations: Floats, n_groups: int) -> float:
    """The variance within groups. It has a floor, since shrinking a mean is a subtraction."""
    rows = residuals.shape[1]
    floor = _LEAST_NOISE**0.5 * np.square(residuals).sum() / rows + 1e-300
    return float(max(np.square(deviations).sum() / max(1, rows - n_groups), floor))
