"""Generalised linear models, fitted by iteratively reweighted least squares.

With dependent rows, Pearson's residuals pass the whitening, which makes this a GEE.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned.pvalues import moderated, variance_prior
from fuzzyrough._learned.whitening import Stage, absorbing, whitened

#: Newton's steps end when one gains less than this in chi-squared. None moves a row's η further.
_MOST_STEPS, _SETTLED, _LONGEST_STEP = 40, 1e-6, 5
#: Products of single floats are summed in double, so many rows at a time.
_CHUNK = 8192


@dataclass(frozen=True)
class Outcome:
    """One variable with its distribution. As it stands, that is the normal."""

    y: Floats
    #: The class or the target, where a table has several.
    subject: object = None
    #: What a picture of it shows.
    title: str = ""

    scale: ClassVar[str] = "difference"
    #: 1 if the target rises with η.
    direction: ClassVar[int] = 1
    #: A normal prior's precision for each standardised coefficient, which bounds a separation.
    ridge: ClassVar[float] = 0.01
    has_dispersion: ClassVar[bool] = True
    #: Whether a constant for each of many small sets inflates the other coefficients.
    has_incidental_bias: ClassVar[bool] = False

    def take(self, rows: Indices | slice) -> Self:
        arrays: dict[str, Any] = {
            name: x[rows] for name, x in vars(self).items() if isinstance(x, np.ndarray)
        }
        return replace(self, **arrays)

    def filled(self) -> Self:
        """For rows that lack the target, and so have no weight."""
        return replace(self, y=np.nan_to_num(self.y))

    def start(self, weights: Floats) -> float:
        """η in the empty model."""
        return float(np.average(self.y, weights=weights))

    def moments(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's residual and its variance."""
        return self.y - eta, np.ones(len(eta))

    def centring(self, X: Singles, eta: Floats, weights: Floats) -> tuple[Floats, Floats] | None:
        """What a baseline takes off the information, and off each row's score."""
        return None

    def reported(self, difference: Floats) -> Floats:
        """A difference in η, on the `scale`."""
        ratios: Floats = np.exp(difference.clip(-700, 700))
        return ratios

    def inverse_link(self, eta: Floats, weights: Floats) -> Callable[[Floats], Floats]:
        """From any η to what a picture shows, for the model whose rows have `eta`."""
        return self.reported


@dataclass(frozen=True)
class Estimate:
    coef: Floats
    #: The inverse of the information, without the dispersion.
    bread: Floats
    eta: Floats
    #: The last step's regressors and residuals, whitened and weighted; and what makes others so.
    X: Singles
    gram: Floats
    residuals: Singles
    working: Callable[[Singles], Singles]
    #: By regressor, what each row adds to the gradient.
    scores: Singles
    dispersion: float
    freedom: float

    def errors(self, contrasts: Floats, clusterings: Sequence[Indices]) -> tuple[Floats, Floats]:
        """The contrasts' standard errors, and their degrees of freedom."""
        influences = (contrasts @ self.bread).astype(np.float32)
        classical = np.einsum("ck,ck->c", influences, contrasts)
        sizes = np.square(influences @ self.X) if clusterings else influences
        return self.sandwich(classical, influences @ self.scores, sizes, clusterings)

    def sandwich(
        self, classical: Floats, influences: Singles, sizes: Singles, clusterings: Sequence[Indices]
    ) -> tuple[Floats, Floats]:
        """The larger of the model's error and White's, times the clusters' moderated ratio."""
        white = np.einsum("cn,cn->c", influences, influences, dtype=np.float64)
        factor = influences.shape[1] / max(1, self.freedom)
        rows = np.maximum(self.dispersion * classical, white * factor).clip(min=1e-300)
        variances, freedoms = rows, np.full(len(rows), max(1, self.freedom))
        for clusters in clusterings:
            sums, shares = (
                np.reshape([np.bincount(clusters, row) for row in x], (len(rows), -1))
                for x in (influences, sizes)
            )
            own = (shares.sum(1) ** 2 / (np.square(shares).sum(1) + 1e-300) - 1).clip(min=0.5)
            ratios = np.square(sums).sum(axis=1) * (1 + 1 / own) / rows
            ratios, own = moderated(ratios, own, variance_prior(ratios, own))
            variances, freedoms = np.maximum(variances, rows * ratios), np.minimum(freedoms, own)
        return np.sqrt(variances), freedoms


def products(left: Singles, right: Singles) -> Floats:
    total = np.zeros((len(left), len(right)))
    for start in range(0, left.shape[1], _CHUNK):
        ours = left[:, start : start + _CHUNK].astype(np.float64)
        total += ours @ (ours if right is left else right[:, start : start + _CHUNK]).T
    return total


def fit_glm(
    outcome: Outcome,
    X: Singles,
    weights: Floats,
    stages: Sequence[Stage] = (),
    factors: Sequence[Indices] = (),
    start: Floats | None = None,
) -> Estimate:
    """The first row of `X` is the constant. Each level of the `factors` has a constant too."""
    coef = np.r_[outcome.start(weights), np.zeros(len(X) - 1)] if start is None else start.copy()
    eta, roots = np.einsum("k,kn->n", coef, X), np.sqrt(weights).astype(np.float32)
    ridge = np.r_[0, np.full(len(X) - 1, outcome.ridge)] + 1e-11 * len(weights)
    for step_number in range(_MOST_STEPS):
        residuals, variances = outcome.moments(eta, weights)
        deviations = np.sqrt(variances := variances.clip(min=1e-12)).astype(np.float32)
        absorbed = absorbing([*factors], weights * variances)

        def working(
            x: Singles, at: tuple[list[Stage], Singles] = (absorbed, deviations)
        ) -> Singles:
            count = x.shape[1]
            return np.asarray(
                whitened(stages, whitened(at[0], x) * at[1][:count]) * roots[:count], np.float32
            )

        wanted = (residuals / variances)[None].astype(np.float32)
        inner, A, e = np.asarray(whitened(absorbed, X), np.float32), working(X), working(wanted)
        gram, centring = products(A, A), outcome.centring(inner, eta, weights)
        information = gram - centring[0] if centring else gram
        bread = np.linalg.pinv(information + np.diag(ridge), 1e-13, hermitian=True)
        gradient = products(A, e)[:, 0] - ridge * coef
        step, shifts = bread @ gradient, (wanted - whitened(absorbed, wanted))[0].clip(-1, 1)
        gain = step @ gradient + np.square(shifts) @ (weights * variances) / 1000
        is_linear = outcome.scale == Outcome.scale
        if (step_number if is_linear else gain < _SETTLED) or step_number == _MOST_STEPS - 1:
            break
        move = np.einsum("k,kn->n", step, inner)
        length = 1 if is_linear else min(1, _LONGEST_STEP / (np.abs(move).max() + 1e-300))
        coef, eta = coef + length * step, eta + length * move + shifts
    n_absorbed = sum(len(np.unique(codes)) - 1 for codes in factors)
    freedom = len(weights) - n_absorbed - np.einsum("ij,ji", bread, information)
    dispersion = float(products(e, e)[0, 0] / max(1, freedom))
    # To first order the coefficients are too large by this factor, which for pairs is exact.
    kept = 1 - n_absorbed / len(weights) if outcome.has_incidental_bias else 1
    return Estimate(
        coef=coef * kept,
        bread=bread * kept,
        eta=eta,
        X=A,
        gram=gram,
        residuals=e[0],
        working=working,
        scores=A * e - (centring[1] if centring else 0),
        dispersion=dispersion if outcome.has_dispersion or stages else 1,
        freedom=float(freedom),
    )
