"""Linear maps that make dependent rows independent: generalised least squares.

The responses and all terms pass the same stages, which `src/regression/whitening.rs` applies. Each
is fitted to residuals, puts out errors of one variance, and has a determinant for the likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import earlier_neighbours, kriging_weights, whiten
from fuzzyrough._table.study import Study, stretches

#: The most earlier rows that predict a row: in time, and in space.
_LAGS, _NEIGHBOURS = 24, 12
#: Rows share their times if there are at most so many for a row. Otherwise those of several series
#: are cut into periods of so many rows.
_SHARED_TIMES, _PERIOD_ROWS = 0.6, 8
#: Series of fewer rows show too little of their course.
_SHORTEST_SERIES = 12
#: The rows on which a covariance in space is fitted.
_FITTED_ROWS = 400
#: No stage takes the noise for a smaller share of the variance, which rounding would then rule.
_LEAST_NOISE = 1e-8
#: Several factors are absorbed in turn, until a sweep takes off a smaller share of what is left.
_MOST_SWEEPS, _SETTLED = 50, 1e-7


@dataclass(frozen=True)
class Neighbours:
    """Each row becomes a weighted sum of some `rows`, of which the last is itself."""

    rows: NDArray[np.uint32]
    weights: Singles

    @classmethod
    def scaling(cls, factors: Floats) -> "Neighbours":
        own = np.arange(len(factors), dtype=np.uint32)
        return cls(own[:, None], factors[:, None].astype(np.float32))

    @property
    def log_determinant(self) -> float:
        return float(np.log(self.weights[:, -1]).sum())


@dataclass(frozen=True)
class Means:
    """Each row loses a weighted sum of the sums of some groups, of which the last is its own."""

    groups: NDArray[np.uint32]
    masses: Singles
    #: Over the groups.
    taken: Neighbours

    @classmethod
    def replaced(cls, groups: Indices, by: Neighbours, masses: Floats | None = None) -> "Means":
        """The stage that passes the groups' means through another, and leaves the rest."""
        masses, weights = np.ones(len(groups)) if masses is None else masses, -by.weights
        weights[:, -1] += 1
        taken = Neighbours(by.rows, (weights / np.bincount(groups, masses)[by.rows]).astype("f4"))
        return cls(groups.astype(np.uint32), masses.astype(np.float32), taken)

    @property
    def log_determinant(self) -> float:
        left = 1 - self.taken.weights[:, -1] * np.bincount(self.groups)
        return float(np.log(left.clip(min=_LEAST_NOISE)).sum())


Stage: TypeAlias = Neighbours | Means


def whitened(stages: Sequence[Stage], variables: Floats | Singles) -> Floats | Singles:
    return whiten(stages, variables.astype(np.float32, copy=False)) if stages else variables


def codes_of(labels: NDArray[np.generic]) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def means_by(groups: Indices, variables: Floats | Singles, weights: Floats | None = None) -> Floats:
    totals, masses = np.bincount(groups, weights), 1 if weights is None else weights
    means = [np.bincount(groups, values * masses) / totals for values in variables]
    return np.reshape(means, (-1, len(totals)))


def absorbing(factors: list[Indices], weights: Floats) -> list[Stage]:
    """The stages that take off a constant for each level of each factor."""
    sweep: list[Stage] = [
        Means.replaced(codes, Neighbours.scaling(np.zeros(codes.max() + 1)), weights)
        for codes in map(codes_of, factors)
    ]
    if len(sweep) < 2:
        return sweep
    # Sums of the factors' own effects are the slowest to go.
    rng = np.random.default_rng(0)
    probe = np.sum([rng.normal(size=(4, 1 + c.max()))[:, c] for c in map(codes_of, factors)], 0)
    count, start = 0, np.square(probe).sum()
    while count < _MOST_SWEEPS and np.square(probe).sum() > _SETTLED * start:
        count, probe = count + 1, whitened(sweep, probe)
    return sweep * (count + 1)


def fit_whitening(
    study: Study, residuals: Floats, hashes: NDArray[np.uint64], runner: Runner
) -> tuple[list[Stage], float]:
    """The stages that suit the `residuals`, and the deviance under them.

    `hashes` settle ties, and give an order to places.
    """
    stages = list[Stage]()

    def left() -> Floats:
        return np.asarray(whitened(stages, residuals), dtype=np.float64)

    if study.times is not None:
        stages += _in_time(residuals, study.times, study.groups, hashes, runner)
    elif study.groups is not None:
        stages += _random_intercepts(residuals, codes_of(study.groups))
    if study.places is not None:
        stages.append(_in_space(left(), study.places, hashes, runner))
    return stages, _deviance(stages, residuals)


def _deviance(stages: list[Stage], residuals: Floats) -> float:
    squares = np.square(whitened(stages, residuals), dtype=np.float64).sum()
    each = residuals.shape[1] * np.log(squares + 1e-300)
    return len(residuals) * float(each - 2 * sum(stage.log_determinant for stage in stages))


def _are_shared(times: Floats) -> bool:
    return bool(codes_of(times).max() < _SHARED_TIMES * len(times))


def periods_of(times: Floats) -> Indices:
    """For several series: the rows that count as simultaneous."""
    count = len(times) // _PERIOD_ROWS + 1
    return codes_of(times if _are_shared(times) else stretches(times, count))


def _in_time(
    residuals: Floats,
    times: Floats,
    series: Indices | None,
    hashes: NDArray[np.uint64],
    runner: Runner,
) -> list[Stage]:
    """Each series has a course of its own, and so has what all rows of one time share."""
    if series is None:
        if _are_shared(times):
            return [_shared_course(residuals, codes_of(times))]
        return [_in_series(residuals, times, np.zeros(len(times), np.intp), hashes, runner)]
    series, periods = codes_of(series), periods_of(times)
    own = residuals - means_by(periods, residuals)[:, periods]
    if np.bincount(series).max() < _SHORTEST_SERIES:
        stages = _random_intercepts(own, series)
    else:
        stages = [_in_series(own, times, series, hashes, runner)]
    # A shared level goes first: weights that differ from row to row would spread it among them.
    stages.insert(0, _shared_course(residuals, periods))
    return [*stages, _shared_course(np.asarray(whitened(stages, residuals), float), periods)]


def _in_series(
    residuals: Floats, times: Floats, series: Indices, hashes: NDArray[np.uint64], runner: Runner
) -> Stage:
    """An autoregression; or, if the times are uneven and it is likelier, a decay with the gap."""
    order = np.lexsort((hashes, times, series))
    is_first = np.diff(series[order], prepend=-1) != 0
    options: list[Stage] = [_autoregression(residuals, order, is_first)]
    gaps = np.diff(times[order] / 2)[~is_first[1:]]
    if gaps.size and gaps.max() > 2 * gaps.min():
        shares = (times / 2 - times.min() / 2) / np.ptp(times / 2)
        options.append(_in_space(residuals, (shares + 4 * series)[:, None], hashes, runner))
    return min(options, key=lambda stage: _deviance([stage], residuals))


def _in_space(
    residuals: Floats, places: Floats, hashes: NDArray[np.uint64], runner: Runner
) -> Neighbours:
    """Vecchia's approximation to a Matérn covariance with a nugget, fitted by its likelihood."""
    order = np.argsort(hashes, kind="stable")
    places = places[order] / 2 - places.min(axis=0) / 2
    places /= places.max() or 1
    neighbours = earlier_neighbours(places, _NEIGHBOURS + 1)
    some = np.ascontiguousarray(neighbours[:: -(-len(order) // _FITTED_ROWS)])
    cells, tried = residuals[:, order[some]], dict[tuple[int, int, bool], float]()

    def model(point: tuple[int, int, bool]) -> tuple[float, float, bool]:
        return 2.0 ** point[0], 1 / (1 + 2.0 ** point[1]), point[2]

    def deviance(point: tuple[int, int, bool]) -> float:
        if point not in tried:
            weights = kriging_weights(places, some, model(point), runner)
            squares = np.square(np.einsum("knj,nj->kn", cells, weights)).sum() + 1e-300
            tried[point] = len(some) * np.log(squares) - 2 * np.log(weights[:, -1]).sum()
        return tried[point]

    # Downhill, on a grid of the logarithms of the range and of the field's odds.
    best = min([(-3, 2, False), (-8, 2, False)], key=deviance)
    moves = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (0, 0)]
    while True:
        for a, b in moves:
            # The move that stands still changes the smoothness.
            point = (best[0] + a, best[1] + b, best[2])
            point = point if a or b else (best[0] - 1 + 2 * best[2], best[1], not best[2])
            is_allowed = -24 <= point[0] <= 2 and -6 <= point[1] <= 16
            if is_allowed and deviance(point) < deviance(best) - 1:
                best, moves = point, [*dict.fromkeys([(a, b), *moves])]
                break
        else:
            break
    weights, back = kriging_weights(places, neighbours, model(best), runner), np.argsort(order)
    rows = order[neighbours][back].astype(np.uint32)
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


def _shared_course(residuals: Floats, periods: Indices) -> Means:
    """The periods' means pass an autoregression, and shrink until they vary as if by noise."""
    means = means_by(periods, residuals)
    order = np.arange(means.shape[1])
    course = _autoregression(means, order, order == 0)
    spread = float(np.square(whitened([course], means)).sum()) * len(periods) / len(order) ** 2
    share = min(1, variance_components(residuals, periods)[0] / (spread or 1))
    return Means.replaced(periods, Neighbours(course.rows, course.weights * np.float32(share**0.5)))


def _random_intercepts(residuals: Floats, groups: Indices) -> list[Stage]:
    """A group's mean shrinks by the factor √(σ² / (σ² + size × τ²))."""
    within, between = variance_components(residuals, groups)
    if between <= 0:
        return []
    factors = np.sqrt(within / (within + np.bincount(groups) * between))
    return [Means.replaced(groups, Neighbours.scaling(factors))]


def variance_components(residuals: Floats, groups: Indices) -> tuple[float, float]:
    """σ² within the groups and τ² between them, by their moments. The second can be negative."""
    rows, means = len(groups), means_by(groups, residuals)
    total = float(np.square(residuals).sum()) / rows
    within = np.square(residuals - means[:, groups]).sum() / max(1, rows - means.shape[1])
    # It has a floor, since shrinking a mean is a subtraction.
    within = float(max(within, _LEAST_NOISE**0.5 * total, 1e-300))
    return within, total - within
