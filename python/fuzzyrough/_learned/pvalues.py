"""P-values: from statistics, combined, and adjusted for many tests. NaN stands for no test."""

from typing import Any

import numpy as np

from fuzzyrough._base.types import Floats, Indices

#: Near 1 a p-value's cotangent would outweigh any finding.
_LARGEST = 0.99
#: The priors that are tried for ratios of variances: their degrees of freedom, and their scales.
_PRIOR_FREEDOMS, _PRIOR_SCALES = (1, 2, 4, 8, 16, 32, 200), (1, 1.25, 1.5, 2, 3, 5)


def special() -> Any:
    """It is slow to import, and the other methods do without it."""
    import scipy.special

    return scipy.special


def p_values(z: Any) -> Floats:
    """Two-sided."""
    p: Floats = 2 * special().ndtr(-np.abs(z))
    return p


def chi_squared_at(level: float, freedom: int) -> float:
    """The value that a chi-squared exceeds with this chance."""
    return float(special().chdtri(max(1, freedom), level))


def z_of_student(t: Floats, freedom: Any) -> Floats:
    """The point of the normal curve that has the same tail."""
    tails = special().stdtr(freedom, -np.abs(t)).clip(min=1e-300)
    z: Floats = np.copysign(special().ndtri(tails), t)
    return z


def variance_prior(ratios: Floats, freedoms: Floats) -> tuple[float, float]:
    """The scaled inverse chi-squared from which the true ratios most likely come, as in limma."""
    is_known = (ratios > 0) & (freedoms >= 0.5)
    ratios, own = ratios[is_known], freedoms[is_known]

    def likelihood(prior: tuple[float, float]) -> float:
        x = own * ratios / (prior[0] * prior[1])
        densities = own / 2 * np.log(x) - (own + prior[0]) / 2 * np.log1p(x)
        return float((densities - special().betaln(own / 2, prior[0] / 2)).sum())

    # A scale other than 1 is itself an estimate, and has only the freedom of the ratios.
    priors = [(d, s) for d in _PRIOR_FREEDOMS for s in _PRIOR_SCALES if s == 1 or d <= own.sum()]
    return max(priors, key=likelihood)


def moderated(
    ratios: Floats, freedoms: Floats, prior: tuple[float, float]
) -> tuple[Floats, Floats]:
    """The posterior ratios, which are at least 1, and their degrees of freedom."""
    total = (prior[0] + freedoms).clip(min=1e-3)
    return ((prior[0] * prior[1] + freedoms * ratios) / total).clip(min=1), total


def cauchy(p: Any, weights: Any = 1) -> Floats:
    """Along the first axis, by Liu and Xie's rule: cot πP is the weighted mean of cot πp.

    Its tail holds under any correlation of the tests.
    """
    p, weights = np.asarray(p), np.asarray(weights)
    cotangents, counts = _cotangents(p, weights[:, None] if weights.ndim == 1 else weights)
    return _combined(cotangents.sum(axis=0), counts.sum(axis=0))


def cauchy_by(owners: Indices, count: int, p: Floats) -> Floats:
    """The same for each of `count` owners."""
    return _combined(*(np.bincount(owners, part, count) for part in _cotangents(p, 1)))


def _cotangents(p: Floats, weights: Any) -> tuple[Floats, Floats]:
    counted = ~np.isnan(p) * weights * 1.0
    return counted / np.tan(np.pi * np.fmin(p, _LARGEST).clip(min=1e-300)), counted


def _combined(cotangents: Any, weights: Any) -> Floats:
    return np.where(weights > 0, np.arctan2(weights, cotangents) / np.pi, np.nan)


def q_values(p: Floats) -> Floats:
    """By Benjamini and Hochberg's rule."""
    order, q = np.argsort(-p, kind="stable"), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1)).clip(max=1)
    return q
