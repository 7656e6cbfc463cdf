"""Filters that make dependent rows independent: generalised least squares, fitted to residuals.

The target and all terms pass the same filter. Each stage puts out errors of one variance, and has
a triangular or symmetric matrix, whose determinant enters the likelihood.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import earlier_neighbours, kriging_weights
from fuzzyrough._table.structure import Structure

#: The most earlier rows that predict a row: in time, and in space.
_LAGS, _NEIGHBOURS = 24, 12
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
class Intercepts:
    """Each row loses its share of its group's sum."""

    groups: NDArray[np.uint32]
    shares: Singles

    def __call__(self, lines: Floats) -> Floats:
        sums = np.array([np.bincount(self.groups, line) for line in lines])
        found: Floats = lines - self.shares * sums[:, self.groups]
        return found

    @property
    def log_determinant(self) -> float:
        sizes = np.bincount(self.groups)[self.groups]
        return float((np.log(1 - self.shares * sizes) / sizes).sum())


Stage: TypeAlias = Neighbours | Intercepts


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

    def fit(self, residuals: Floats) -> tuple[list[Stage], float]:
        """The filter that suits the `residuals`, and −2 log likelihood under it."""
        structure, stages = self._structure, list[Stage]()

        def through(stage: Stage) -> Floats:
            stages.append(stage)
            return stage(residuals)

        if structure.times is not None:
            residuals = through(self._in_time(residuals, structure.times))
        elif structure.groups is not None:
            residuals = through(_random_intercepts(residuals, structure.groups))
        if structure.places is not None:
            residuals = through(self._in_space(residuals))
        misfit = residuals.shape[1] * np.log(np.square(residuals).sum() + 1e-300)
        return stages, len(residuals) * float(misfit - 2 * sum(s.log_determinant for s in stages))

    def _in_time(self, residuals: Floats, times: Floats) -> Neighbours:
        """An autoregression within each series, by Burg's method. Akaike's criterion ends it."""
        series, count = self._structure.groups, len(times)
        series = np.zeros(count, dtype=np.intp) if series is None else series
        order = np.lexsort((self._hashes, times, series))
        is_first = np.diff(series[order], prepend=-1) != 0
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
        best, moves = (-3, 2, False), [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)]
        while True:
            near = [(best[0] + a, best[1] + b, best[2]) for a, b in moves]
            near = [(best[0] - 1 + 2 * best[2], best[1], not best[2]), *near]
            allowed = (point for point in near if -16 <= point[0] <= 2 and -6 <= point[1] <= 16)
            if (better := next((p for p in allowed if misfit(p) < misfit(best) - 1), None)) is None:
                break
            best = better
        weights = kriging_weights(self._places, self._neighbours, model(best), self._runner)
        back = np.argsort(self._order)
        rows = self._order[self._neighbours][back].astype(np.uint32)
        return Neighbours(rows, (weights[back] / np.median(weights[:, -1])).astype(np.float32))


def _random_intercepts(residuals: Floats, groups: Indices) -> Intercepts:
    """A row loses θ times its group's mean: θ = 1 − √(σ² / (σ² + size × τ²))."""
    codes = np.unique(groups, return_inverse=True)[1].astype(np.uint32)
    sizes = np.bincount(codes)[codes]
    centred = Intercepts(codes, (1 / sizes).astype(np.float32))(residuals)
    total = np.square(residuals).sum() / len(codes)
    within = np.square(centred).sum() / max(1, len(codes) - int(codes.max()) - 1)
    within = max(within, 1e4 * _LEAST_NOISE * total, 1e-300)
    theta = 1 - np.sqrt(within / (within + sizes * max(0, total - within)))
    return Intercepts(codes, (theta / sizes).astype(np.float32))
