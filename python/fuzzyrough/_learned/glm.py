"""Generalised linear models, fitted by iteratively reweighted least squares.

With dependent rows, Pearson's residuals pass the whitening, as in a GEE.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import gram_of
from fuzzyrough._learned.pvalues import moderated, variance_prior
from fuzzyrough._learned.whitening import Stage, absorbing, codes_of, whitened

#: Newton's steps end when one gains less than this in chi-squared.
_MOST_STEPS, _SETTLED = 25, 0.03
#: If the last would still move a row's η so far, the fit goes back to where it was after so many,
#: and gets Firth's penalty.
_SEPARATED, _EARLY_STEPS = 0.5, 1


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
    #: Whether a row's residual depends on other rows.
    has_baseline: ClassVar[bool] = False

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

    def centring(self, X: Singles, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """What a baseline takes off the information, and off each row's score."""
        return np.zeros(1), np.zeros(1, np.float32)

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
    #: The inverse of the information, without the dispersion; and the scores' sums of products.
    bread: Floats
    meat: Floats
    n_rows: int
    dispersion: float
    freedom: float

    # All that follows is of the first block of rows. Rows that depend on each other are one block.

    eta: Floats
    #: The last step's regressors and residuals, whitened and weighted; and what makes others so.
    X: Singles
    gram: Floats
    residuals: Singles
    working: Callable[[Singles], Singles]
    #: By regressor, what each row adds to the gradient.
    scores: Singles

    def errors(self, contrasts: Floats, clusterings: Sequence[Indices]) -> tuple[Floats, Floats]:
        """The contrasts' standard errors, and their degrees of freedom."""
        influences = contrasts @ self.bread
        classical, white = ((influences * x).sum(1) for x in (contrasts, influences @ self.meat))
        some = influences[: len(influences) if clusterings else 0].astype(np.float32)
        by_row = some @ self.scores, np.square(some @ self.X)
        return self.sandwich(classical, white, *by_row, clusterings)

    def sandwich(
        self,
        classical: Floats,
        white: Floats,
        influences: Singles,
        sizes: Singles,
        clusterings: Sequence[Indices],
    ) -> tuple[Floats, Floats]:
        """The larger of the model's error and White's, times the clusters' moderated ratio."""
        factor = self.n_rows / max(1, self.freedom)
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


def fit_glm(
    outcome: Outcome,
    X: Singles,
    weights: Floats,
    stages: Sequence[Stage] = (),
    factors: Sequence[Indices] = (),
    start: Floats | None = None,
    slices: Sequence[slice] = (slice(None),),
) -> Estimate:
    """The first row of `X` is the constant. Each level of the `factors` has a constant too.

    It is the fit for independent rows, and then one step under the whitening `stages`. That is as
    efficient as a GEE's further steps, and cannot run away. Independent rows are read in
    `slices`.
    """
    coef = np.r_[outcome.start(weights), np.zeros(len(X) - 1)] if start is None else start
    outcome = outcome.within(factors)
    slices = [slice(None)] if outcome.has_baseline else slices
    blocks = [_Block(outcome.take(at), X[:, at], weights[at], factors) for at in slices]
    fit = _Step(blocks, coef, 0.0, (), None)
    if not outcome.is_linear:
        fit = _converged(early := _converged(fit, _EARLY_STEPS), _MOST_STEPS)
        # Where classes are separated the likelihood has no peak, and the steps stay long.
        if fit.reach > _SEPARATED:
            fit = _converged(early.next(0, is_penalised=True), _MOST_STEPS)
    if stages:
        fit = fit.next(1 if outcome.is_linear else 0, fit.leverages is not None, stages)
    freedom = len(weights) - sum(len(np.unique(codes)) - 1 for codes in factors)
    freedom -= np.einsum("ij,ji", fit.bread, fit.information)
    first, squares, meat = fit.first, 0.0, np.zeros_like(fit.bread)
    # Backwards, so that the first block's rows are left at hand.
    for part in fit.parts(backwards=True):
        residuals = part.residuals - fit.step.astype(np.float32) @ part.A
        scores = part.A * residuals - part.baseline_scores
        squares += np.square(residuals).sum(dtype=np.float64)
        meat += gram_of([*scores])
    # To first order, the coefficients are too large by the share that their sets' constants take
    # of the rows which inform them. For pairs that is exact.
    kept = 1.0
    for codes in map(codes_of, factors) if outcome.has_incidental_bias else ():
        informing = np.square(first.A).sum(axis=0) + 1e-30
        kept *= 1 - np.average(1 / np.bincount(codes)[codes], weights=informing)
    move = _combined(fit.step, first.inner)
    return Estimate(
        coef=(fit.coef + fit.step) * kept,
        bread=fit.bread * kept,
        meat=meat,
        n_rows=len(weights),
        dispersion=squares / max(1, freedom) if outcome.has_dispersion or stages else 1,
        freedom=float(freedom),
        eta=first.eta + move + first.shifts - (0 if outcome.is_linear else move.mean()),
        X=first.A,
        gram=first.gram,
        residuals=residuals,
        working=first.working,
        scores=scores,
    )


def _combined(coef: Floats, X: Singles) -> Floats:
    return (coef.astype(np.float32) @ X).astype(np.float64)


class _Block(NamedTuple):
    outcome: Outcome
    X: Singles
    weights: Floats
    factors: Sequence[Indices]


class _Part:
    """One block as a weighted least-squares problem. With `leverages`, it has Firth's penalty."""

    def __init__(
        self, block: _Block, eta: Floats, stages: Sequence[Stage], leverages: Floats | None
    ) -> None:
        outcome, X, weights, factors = block
        self.eta, self._stages = eta, stages
        residuals, variances = outcome.moments(eta, weights)
        if leverages is not None:
            more, spread = outcome.firth(eta)
            residuals = residuals + leverages * more / weights
            variances = variances + leverages * spread / weights
        variances = variances.clip(min=1e-12)
        self._absorbing = absorbing([*factors], weights * variances)
        self._scales = np.sqrt([variances, weights]).astype(np.float32)
        self.A, self.inner = self.working(X), np.asarray(whitened(self._absorbing, X), np.float32)
        self.baseline, self.baseline_scores = outcome.centring(self.inner, eta, weights)
        wanted = residuals / variances
        [self.residuals] = self.working(wanted[None].astype(np.float32))
        # What the absorbed constants take, and what that gains.
        self.shifts = wanted - whitened(self._absorbing, wanted[None])[0]
        self.shifts = self.shifts if outcome.is_linear else self.shifts.clip(-1, 1)
        self.gain = np.square(self.shifts) @ (weights * variances) / 1000

    def working(self, variables: Singles) -> Singles:
        deviations, roots = self._scales
        found = whitened(self._stages, whitened(self._absorbing, variables) * deviations)
        found *= roots
        return np.asarray(found, dtype=np.float32)

    @lazy
    def sums(self) -> Floats:
        """Of the products of the regressors and, last, the residuals."""
        return gram_of([*self.A, self.residuals])

    @property
    def gram(self) -> Floats:
        return self.sums[:-1, :-1]


class _Step:
    """Newton's step from some coefficients. η is theirs, and the absorbed constants' `offset`."""

    def __init__(
        self,
        blocks: list[_Block],
        coef: Floats,
        offset: Floats | float,
        stages: Sequence[Stage],
        leverages: list[Floats] | None,
    ) -> None:
        self.blocks, self.coef, self.leverages = blocks, coef, leverages
        self._offset, self._stages = offset, stages
        self.first, outcome = self._part(0), blocks[0].outcome
        sums = np.asarray(sum(part.sums for part in self.parts()))
        self.information = sums[:-1, :-1] - self.first.baseline
        n_rows = sum(len(block.weights) for block in blocks)
        ridge = np.r_[0, np.full(len(coef) - 1, outcome.ridge)] + 1e-11 * n_rows
        # A baseline leaves nothing to the constant.
        ridge[0] += n_rows if outcome.has_baseline else 0
        self.bread = np.linalg.inv(self.information + np.diag(ridge))
        self.gradient = sums[-1, :-1] - ridge * coef
        self.step = self.bread @ self.gradient
        self.gain = self.step @ self.gradient + self.first.gain

    def _part(self, number: int) -> _Part:
        block, leverages = self.blocks[number], self.leverages[number] if self.leverages else None
        return _Part(block, _combined(self.coef, block.X) + self._offset, self._stages, leverages)

    def parts(self, backwards: bool = False) -> Iterator[_Part]:
        """Only the first is held, so that the memory does not grow with the rows."""
        for number in range(len(self.blocks))[:: -1 if backwards else 1]:
            yield self._part(number) if number else self.first

    @property
    def reach(self) -> float:
        """The furthest that the step moves a row's η."""
        inner = [self.first.inner, *(block.X for block in self.blocks[1:])]
        return max(float(np.abs(_combined(self.step, X)).max()) for X in inner)

    def next(self, length: float, is_penalised: bool, stages: Sequence[Stage] = ()) -> "_Step":
        (_, X, _, factors), offset, leverages = self.blocks[0], self._offset, None
        if factors:
            offset = (
                offset + self.first.shifts + length * _combined(self.step, self.first.inner - X)
            )
        if is_penalised:
            bread = self.bread.astype(np.float32)
            leverages = [np.einsum("kn,kn->n", bread @ x.A, x.A).clip(0, 1) for x in self.parts()]
        return _Step(self.blocks, self.coef + length * self.step, offset, stages, leverages)


def _converged(fit: _Step, most: int) -> _Step:
    for _ in range(most):
        if fit.gain < _SETTLED:
            break
        longest, is_penalised = fit.blocks[0].outcome.longest_step, fit.leverages is not None
        length = min(1, longest / (fit.reach + 1e-300))
        trial = fit.next(length, is_penalised)
        # A step that overshoots far is cut to where the slope would be 0.
        slope, later = (each.gradient @ fit.step for each in (fit, trial))
        fit = (
            trial
            if later > -slope / 2
            else fit.next(length * slope / (slope - later), is_penalised)
        )
    return fit
