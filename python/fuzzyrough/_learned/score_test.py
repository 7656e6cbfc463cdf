"""The score test, as `src/regression/score_test.rs` describes it, and the screen that precedes it.

A result is a z-score: the point of the normal curve that has the test's p-value, with the sign of
the effect. It is NaN for a regressor that the given ones explain.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._core import score_test
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.pvalues import moderated, variance_prior, z_of_student
from fuzzyrough._learned.regression import Regressors
from fuzzyrough._learned.terms import Terms

#: So many regressors are tested at a time, which bounds the memory for their histograms.
_BATCH = 4096
#: Below this share of its variance, what is left of a term is lost in the screen's rounding.
_FAINT = 1e-5
#: Directions in which the responses' correlations vary less are left out of a pooled test. They
#: would magnify small differences between the responses' own tests.
_LEAST_EIGENVALUE = 0.2
#: A term gets the full test from the first of these classical z on. Past so many cells of such
#: terms that threshold rises, up to the second.
FULL_TEST_FROM, _FULL_TEST_CELLS = (1.5, 3.0), 2**25
#: Fewer clusters in time or space would leave no power by their own degrees of freedom.
_FEWEST_UNMODERATED = 12


@dataclass(frozen=True)
class Screen:
    """Every term beside some given ones, by the classical formulas."""

    #: By response and term. It is infinite where it cannot be told, and NaN for a given term.
    z: Floats
    #: It turns the responses' z-scores into independent ones.
    axes: Floats
    #: For each term: those squared and summed; and the mean of 1 and White's variance over the
    #: classical one.
    chi_squared: Floats
    inflations: Floats

    @property
    def freedom(self) -> int:
        return len(self.axes)

    def of_columns(self, terms: Terms) -> Floats:
        """The strength of each column's best term. Few effects are curves, so these count half."""
        strengths = self.chi_squared / self.inflations - self.freedom
        found, has_terms = np.full(len(terms.columns), -np.inf), terms.sizes > 0
        if has_terms.any():
            strengths = np.where(terms.is_curve, strengths / 2, strengths)
            found[has_terms] = np.maximum.reduceat(strengths, terms.starts[has_terms])
        return found


def inflations_of(ratios: Floats) -> Floats:
    """By how much a term's penalty rises, from White's variance over the classical one."""
    return ((1 + ratios) / 2).clip(min=1)


def screen(design: Design, responses: Regressors, given: Regressors) -> Screen:
    fit, count = design.regression.fit(given, responses), len(responses)
    deviations = np.sqrt(fit.variances)
    errors = np.hstack([-fit.coef, np.eye(count)]) / deviations[:, None]
    axes = fit.axes[fit.axes.diagonal() > 0]
    vectors = np.vstack([errors, np.hstack([axes, np.zeros((len(axes), count))])])
    found = design.regression.cross([*given, *responses], vectors, count)
    along, squares, white = found[:, count:-2], found[:, -2], found[:, -1]
    left = squares - np.einsum("kj,kj->k", along, along)
    is_clear = left > _FAINT * squares
    z = found[:, :count].T * (is_clear / np.sqrt(left.clip(min=1e-12)))
    correlations = fit.residual / np.outer(deviations, deviations) / max(1, fit.freedom)
    values, vectors = np.linalg.eigh(correlations)
    is_kept = values > _LEAST_EIGENVALUE
    pooling = (vectors[:, is_kept] / np.sqrt(values[is_kept])).T
    chi_squared = np.square(pooling @ z).sum(axis=0)
    z[:, ~is_clear] = np.where(squares[~is_clear] > 0, np.inf, np.nan)
    z[:, [k for k in given if k < z.shape[1]]] = np.nan
    ratios = white / (squares + 1e-300) * len(design) / (count * max(1, fit.freedom))
    return Screen(z, pooling, chi_squared, inflations_of(ratios))


class Hypothesis(NamedTuple):
    #: The response's place among the design's, and its regressor.
    place: int
    response: int
    given: Regressors
    tested: Regressors


@dataclass(frozen=True)
class Posed:
    """A hypothesis as the extension takes it."""

    model: list[int]
    gram: Floats
    tested: list[int]
    is_robust: bool


@dataclass(frozen=True)
class ScoreTest:
    design: Design
    #: For each clustering, the prior of the ratio of the clusters' variance to the rows'.
    priors: Sequence[tuple[float, float]] = ()

    def calibrated(self, hypotheses: Sequence[Hypothesis]) -> Self:
        """With the priors that these tests suggest."""
        if not self.design.clusterings:
            return self
        _, t, clustered = self._studentised(hypotheses)
        priors = [variance_prior(*pair) for pair in clustered[..., ~np.isnan(t)]]
        # In time and space the clusters guard against a whitening that suits only some columns.
        for k, clusters in enumerate(self.design.clusterings):
            is_groups = k == 0 and self.design.study.groups is not None
            if not is_groups and clusters.max() + 1 >= _FEWEST_UNMODERATED:
                priors[k] = 0, 1
        return replace(self, priors=priors)

    def __call__(self, hypotheses: Sequence[Hypothesis]) -> list[Floats]:
        """For each, the z-scores of its tested regressors."""
        z, t, clustered = self._studentised(hypotheses)
        signs, z = np.sign(z), np.abs(z)
        for prior, (ratios, own) in zip(
            self.priors, np.nan_to_num(clustered, posinf=1), strict=False
        ):
            ratios, freedoms = moderated(ratios, own, prior)
            z = np.minimum(z, z_of_student(t / np.sqrt(ratios), freedoms))
        return np.split(signs * z, np.cumsum([len(each.tested) for each in hypotheses]))[:-1]

    def _studentised(self, hypotheses: Sequence[Hypothesis]) -> tuple[Floats, Floats, Floats]:
        """z, the size of t, and each clustering's ratios and freedoms.

        T's error comes from residuals that hold the effect. For a continuous response, this takes
        the effect out of it, as in least squares. The clusters' variance never held it.
        """
        z, t, *clustered = self.statistics(hypotheses)
        sizes = [len(each.tested) for each in hypotheses]
        freedom = self.design.regression.freedom - np.array([len(x.given) for x in hypotheses])
        freedom = np.repeat(freedom, sizes).clip(min=2)
        is_continuous = self.design.responses.is_continuous[[each.place for each in hypotheses]]
        is_continuous = np.repeat(is_continuous, sizes)

        def student(x: Floats) -> Floats:
            shares = (np.square(x) / freedom).clip(max=0.98)
            return np.where(is_continuous, np.sqrt((freedom - 1) * shares / (1 - shares)), x)

        signs, z, t = np.sign(z), np.abs(z), np.abs(t)
        at = np.flatnonzero(is_continuous & (z > 0))
        z[at] = np.maximum(z[at], z_of_student(student(np.minimum(z, t))[at], freedom[at] - 1))
        pairs = np.reshape(clustered, (len(clustered) // 2, 2, len(t)))
        pairs[:, 0] *= np.square((student(t) + 1e-9) / (t + 1e-9))
        return signs * z, student(t), pairs

    def of_all_terms(
        self, places: list[int], responses: Regressors, given: Regressors, classical: Floats
    ) -> Floats:
        """By response and term. Those with a small `classical` z keep it, to save work."""
        (low, high), sizes = FULL_TEST_FROM, np.nan_to_num(np.abs(classical))
        sizes[:, ~self.design.is_feature[self.design.terms.owners]] = 0
        affordable = _FULL_TEST_CELLS // min(len(self.design), tuning.BLOCK_ROWS) * len(sizes)
        if affordable < sizes.size:
            low = min(high, max(low, np.partition(sizes.ravel(), -affordable)[-affordable]))
        suspects, found = [np.flatnonzero(row > low) for row in sizes], classical.copy()
        asked = zip(places, suspects, strict=True)
        answers = self([Hypothesis(k, responses[k], given, some.tolist()) for k, some in asked])
        for row, some, answer in zip(found, suspects, answers, strict=True):
            row[some] = answer
        return found

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Floats:
        """Rows of z and t, and for each clustering of a ratio of variances and its freedom."""
        design, regression = self.design, self.design.regression
        clusterings = [clusters.astype(np.uint32) for clusters in design.clusterings]
        is_plain = not design.stages and not design.clusterings and not design.is_sampled
        regression.include(k for each in hypotheses for k in (*each.given, each.response))
        batches, size = [list[Posed]()], 0
        for place, response, given, tested in hypotheses:
            model, is_robust = (
                [*given, response],
                not (is_plain and design.responses.is_class[place]),
            )
            for start in range(0, len(tested), _BATCH):
                if size >= _BATCH:
                    batches, size = [*batches, []], 0
                some = [*tested[start : start + _BATCH]]
                batches[-1].append(Posed(model, regression.gram(model), some, is_robust))
                size += len(some)
        rows = clusterings, len(design) - regression.freedom, design.is_sampled, design.runner
        return np.vstack([score_test(regression.blocks, batch, *rows) for batch in batches]).T
