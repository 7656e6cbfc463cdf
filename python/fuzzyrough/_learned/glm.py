"""Generalised linear models, fitted by iteratively reweighted least squares.

With dependent rows, Pearson's residuals pass the whitening, as in a GEE.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned.pvalues import moderated, variance_prior
from fuzzyrough._learned.whitening import Stage, absorbing, codes_of, whitened

#: Newton's steps end when one gains less than this in chi-squared.
_MOST_STEPS, _SETTLED = 25, 0.03
#: If the last would still move a row's η so far, the fit goes back to where it was after so many,
#: and gets Firth's penalty.
_SEPARATED, _EARLY_STEPS = 0.5, 1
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
    #: A normal prior's precision for each standardised coefficient, which keeps them determined.
    ridge: ClassVar[float] = 0.01
    #: No step of the fit moves a row's η further, since an exponential overshoots.
    longest_step: ClassVar[float] = 5
    is_linear: ClassVar[bool] = False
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

    def within(self, factors: Sequence[Indices]) -> Self:
        """For a model in which each level of the `factors` has a constant."""
        return self

    def start(self, weights: Floats) -> float:
        """η in the empty model."""
        return float(np.average(self.y, weights=weights))

    def moments(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's residual and its variance."""
        return self.y - eta, np.ones(len(eta))

    def firth(self, eta: Floats) -> tuple[Floats | float, Floats | float]:
        """What Firth's penalty adds to a row's residual and to its variance, over its leverage."""
        return 0.5, 0.25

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
    """The first row of `X` is the constant. Each level of the `factors` has a constant too.

    It is the fit for independent rows, and then one step under the whitening `stages`. That is as
    efficient as a GEE's further steps, and cannot run away.
    """
    coef = np.r_[outcome.start(weights), np.zeros(len(X) - 1)] if start is None else start
    problem = _Problem(outcome.within(factors), X, weights, factors)
    fit = _Step(problem, coef, np.einsum("k,kn->n", coef, X), (), None)
    if not outcome.is_linear:
        fit = _converged(early := _converged(fit, _EARLY_STEPS), _MOST_STEPS)
        # Where classes are separated the likelihood has no peak, and the steps stay long.
        if np.abs(fit.move).max() > _SEPARATED:
            fit = _converged(early.next(0, is_penalised=True), _MOST_STEPS)
    if stages:
        fit = fit.next(1 if outcome.is_linear else 0, fit.leverages is not None, stages)
    residuals = fit.residuals - fit.step.astype(np.float32) @ fit.A
    freedom = len(weights) - sum(len(np.unique(codes)) - 1 for codes in factors)
    freedom -= np.einsum("ij,ji", fit.bread, fit.information)
    dispersion = float(np.square(residuals).sum(dtype=np.float64) / max(1, freedom))
    # To first order, the coefficients are too large by the share that their sets' constants take
    # of the rows which inform them. For pairs that is exact.
    kept = 1.0
    for codes in map(codes_of, factors) if outcome.has_incidental_bias else ():
        informing = np.square(fit.A).sum(axis=0) + 1e-30
        kept *= 1 - np.average(1 / np.bincount(codes)[codes], weights=informing)
    scores = fit.A * residuals
    scores -= 0 if fit.baseline_scores is None else fit.baseline_scores
    return Estimate(
        coef=(fit.coef + fit.step) * kept,
        bread=fit.bread * kept,
        eta=fit.eta + fit.move + fit.shifts - (0 if outcome.is_linear else fit.move.mean()),
        X=fit.A,
        gram=fit.gram,
        residuals=residuals,
        working=fit.working,
        scores=scores,
        dispersion=dispersion if outcome.has_dispersion or stages else 1,
        freedom=float(freedom),
    )


class _Problem(NamedTuple):
    outcome: Outcome
    X: Singles
    weights: Floats
    factors: Sequence[Indices]


class _Step:
    """The weighted least-squares problem at some coefficients, and Newton's step from there.

    With the `leverages` of the step before, it has Firth's penalty.
    """

    def __init__(
        self,
        problem: _Problem,
        coef: Floats,
        eta: Floats,
        stages: Sequence[Stage],
        leverages: Floats | None,
    ) -> None:
        outcome, X, weights, factors = self.problem = problem
        self.coef, self.eta, self._stages, self.leverages = coef, eta, stages, leverages
        residuals, variances = outcome.moments(eta, weights)
        if leverages is not None:
            more, spread = outcome.firth(eta)
            residuals = residuals + leverages * more / weights
            variances = variances + leverages * spread / weights
        variances = variances.clip(min=1e-12)
        self._absorbing = absorbing([*factors], weights * variances)
        self._scales = np.sqrt([variances, weights]).astype(np.float32)
        self.A = self.working(X)
        self.gram = self.information = products(self.A, self.A)
        inner, self.baseline_scores = np.asarray(whitened(self._absorbing, X), np.float32), None
        if centring := outcome.centring(inner, eta, weights):
            self.information, self.baseline_scores = self.gram - centring[0], centring[1]
        ridge = np.r_[0, np.full(len(X) - 1, outcome.ridge)] + 1e-11 * len(weights)
        # A baseline leaves nothing to the constant.
        ridge[0] += len(weights) if centring else 0
        self.bread = np.linalg.inv(self.information + np.diag(ridge))

        wanted = residuals / variances
        [self.residuals] = self.working(wanted[None].astype(np.float32))
        self.gradient = products(self.A, self.residuals[None])[:, 0] - ridge * coef
        self.step = self.bread @ self.gradient
        self.move = np.einsum("k,kn->n", self.step, inner)
        # What the absorbed constants take.
        self.shifts = wanted - whitened(self._absorbing, wanted[None])[0]
        self.shifts = self.shifts if outcome.is_linear else self.shifts.clip(-1, 1)
        self.gain = (
            self.step @ self.gradient + np.square(self.shifts) @ (weights * variances) / 1000
        )

    def working(self, variables: Singles) -> Singles:
        """They may be of the first rows only, if nothing is whitened."""
        deviations, roots = self._scales[:, : variables.shape[1]]
        found = whitened(self._stages, whitened(self._absorbing, variables) * deviations)
        found *= roots
        return np.asarray(found, dtype=np.float32)

    def next(self, length: float, is_penalised: bool, stages: Sequence[Stage] = ()) -> "_Step":
        eta, leverages = self.eta + length * self.move + self.shifts, None
        if is_penalised:
            leverages = np.einsum("kn,kn->n", self.bread.astype(np.float32) @ self.A, self.A).clip(
                0, 1
            )
        return _Step(self.problem, self.coef + length * self.step, eta, stages, leverages)


def _converged(fit: _Step, most: int) -> _Step:
    for _ in range(most):
        if fit.gain < _SETTLED:
            break
        longest, is_penalised = fit.problem.outcome.longest_step, fit.leverages is not None
        length = min(1, longest / (np.abs(fit.move).max() + 1e-300))
        trial = fit.next(length, is_penalised)
        # A step that overshoots far is cut to where the slope would be 0.
        slope, later = (each.gradient @ fit.step for each in (fit, trial))
        fit = (
            trial
            if later > -slope / 2
            else fit.next(length * slope / (slope - later), is_penalised)
        )
    return fit
