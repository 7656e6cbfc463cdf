"""P-values: from deviates, combined, and adjusted for many tests. NaN stands for no test."""

from statistics import NormalDist
from typing import Any

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import two_tails

#: Near 1 a p-value's cotangent would outweigh any finding.
_LARGEST = 0.99


def p_values(deviates: Floats) -> Floats:
    """Two-sided."""
    return two_tails(deviates.ravel()).reshape(deviates.shape)


def normal_quantiles(shares: Floats) -> Floats:
    return np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), np.float64, len(shares))


def chi_squared_at(level: float, freedom: int) -> float:
    """The value that a chi-squared exceeds with this chance; past 2 degrees, by Wilson–Hilferty."""
    if freedom <= 2:
        return NormalDist().inv_cdf(level / 2) ** 2 if freedom < 2 else float(-2 * np.log(level))
    spread = 2 / (9 * freedom)
    return float(freedom * (1 - spread - NormalDist().inv_cdf(level) * spread**0.5) ** 3)


def chi_squared_tail(values: Floats, freedom: Floats) -> Floats:
    """By Wilson–Hilferty, which errs upwards far out."""
    spread = 2 / (9 * freedom)
    z = (np.cbrt(values / freedom) - 1 + spread) / np.sqrt(spread)
    return np.where(z > 0, p_values(z) / 2, 1 - p_values(z) / 2)


def cauchy(p: Any) -> Floats:
    """Along the first axis, by Liu and Xie's rule: cot πP is the mean of cot πp.

    Its tail holds under any correlation of the tests.
    """
    cotangents, counts = _cotangents(np.asarray(p), 1)
    return _combined(cotangents.sum(axis=0), counts.sum(axis=0))


def cauchy_by(owners: Indices, count: int, p: Floats, weights: Floats) -> Floats:
    """The same as a weighted mean, for each of `count` owners."""
    return _combined(*(np.bincount(owners, part, count) for part in _cotangents(p, weights)))


def _cotangents(p: Floats, weights: Floats | float) -> tuple[Floats, Floats]:
    counted = ~np.isnan(p) * weights * 1.0
    return counted / np.tan(np.pi * np.fmin(p, _LARGEST).clip(min=1e-300)), counted


def _combined(cotangents: Any, weights: Any) -> Floats:
    return np.where(weights > 0, np.arctan2(weights, cotangents) / np.pi, np.nan)


def q_values(p: Floats) -> Floats:
    """By Benjamini and Hochberg's rule."""
    order, q = np.argsort(-p, kind="stable"), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1)).clip(max=1)
    return q
