"""Which whitening a design gets, and whether a series gets a trend and cycles.

The whitening must suit what the model leaves, and the model depends on the whitening. So a rough
model is selected first, under the whitening that suits the target itself.
"""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.pvalues import chi_squared_at
from fuzzyrough._learned.regression import singly
from fuzzyrough._learned.stepwise import Selected, select_terms
from fuzzyrough._learned.whitening import codes_of, means_by
from fuzzyrough._table.study import Study

#: What a nuisance term costs in deviance, as by Akaike. A selected term costs more.
_PARAMETER_COST = 2
_MOST_CYCLES, _FEWEST_TIMES = 3, 24
#: A peak is set against so many frequencies on either side, and is sought on a grid so much finer.
_SIDE, _FINER = 10, 16
#: The chance of a cycle where there is none.
_CYCLE_LEVEL = 0.01


@dataclass(frozen=True)
class Harmonics:
    """A target's trend and cycles. Any two series that have such would otherwise seem related."""

    #: In cycles per step. The distinct times count as evenly spaced.
    frequencies: list[float]
    has_trend: bool = True

    def terms(self, times: Floats) -> Singles:
        steps = codes_of(times)
        angles = 2 * np.pi * np.outer(self.frequencies, steps)
        trend = [steps / (steps.max() + 1) - 0.5] if self.has_trend else []
        return np.vstack([*trend, np.sin(angles), np.cos(angles)], dtype=np.float32)


@dataclass(frozen=True)
class Whitened:
    #: For the tests of each column by itself, and for the model.
    marginal: Design
    adjusted: Design
    harmonics: Harmonics | None = None


def whiten(design: Design, study: Study, kept: list[int]) -> Whitened:
    """For what `study` says of the rows. `kept` are columns.

    In time two models are tried, and the likelier sets it: one beside the harmonics, which can miss
    a trend that is real, and one selected under no whitening at all.
    """
    if not study.is_dependent:
        return Whitened(design, design)
    dated, harmonics, options = design, None, []
    if study.times is not None:
        plain = select_terms(design, kept, with_products=False)
        harmonics = _harmonics(study.times, _residuals(design, design, None))
        is_told = _tells_time(design, plain, study.times)
        if harmonics and is_told and study.is_inferred:
            # Nobody asked to take that column's effect away.
            harmonics = replace(harmonics, has_trend=False)
        if harmonics:
            dated = replace(
                design, nuisance=np.vstack([design.nuisance, harmonics.terms(study.times)])
            )
        # A column that tells the time is a trend with a name, and is no lucky pick.
        options.append((design, design, plain, len(plain.chosen) - is_told))
    marginal, _ = dated.whitened(study, _residuals(dated, dated, None))
    rough = select_terms(marginal, kept, with_products=False)
    options.append((dated, marginal, rough, len(rough.chosen)))
    cost, fits = chi_squared_at(tuning.ENTRY / max(1, len(design.terms)), rough.freedom), []
    for unwhitened, fitted, selected, picks in options:
        adjusted, deviance = unwhitened.whitened(study, _residuals(unwhitened, fitted, selected))
        fits.append((deviance + cost * picks + _PARAMETER_COST * len(adjusted.nuisance), adjusted))
    adjusted = min(fits, key=lambda fit: fit[0])[1]
    is_dated = len(adjusted.nuisance) > len(design.nuisance)
    return Whitened(marginal, adjusted, harmonics if is_dated else None)


def _residuals(unwhitened: Design, fitted: Design, selected: Selected | None) -> Floats:
    """What a model of `fitted` leaves of the responses, before the whitening and the weights."""
    scale = selected.scale if selected else fitted.responses.scales[0]
    responses = [len(fitted.terms) + k for k in scale]
    given = fitted.nuisance_regressors + (selected.forced + selected.chosen if selected else [])
    coef = np.hstack([-fitted.regression.fit(given, responses).coef, np.eye(len(scale))])
    return unwhitened.regression.combine(given + responses, coef) / unwhitened.roots


def _tells_time(design: Design, selected: Selected, times: Floats) -> bool:
    firsts = design.terms.starts[design.terms.owners[selected.chosen]]
    steps = np.diff(design.values(singly(firsts))[:, np.argsort(times, kind="stable")])
    return bool(((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).any())


def _harmonics(times: Floats, residuals: Floats) -> Harmonics | None:
    """A line, and the periodogram's peaks that stand far above their surroundings."""
    left = means_by(codes_of(times), residuals)
    if (count := left.shape[1]) < _FEWEST_TIMES:
        return None
    found = Harmonics([])
    for _ in range(_MOST_CYCLES):
        for term in (np.ones(count), *found.terms(np.arange(count, dtype=np.float64))):
            left -= np.outer(left @ term / (term @ term + 1e-9), term)
        powers = np.square(np.abs(np.fft.rfft(left, _FINER * count))).sum(axis=0)
        coarse = np.pad(powers[::_FINER], _SIDE, mode="reflect")
        windows = np.lib.stride_tricks.sliding_window_view(coarse, 2 * _SIDE + 1)
        ratios = powers / (np.repeat(np.median(windows, axis=1), _FINER)[: len(powers)] + 1e-300)
        # Slower cycles cannot be told from a drift.
        ratios[: _FINER * _SIDE // 2] = 0
        # Over their median, powers are exponential with a mean of 1 / log 2. Twice that allows for
        # the median's own error.
        if ratios.max() < 2 * np.log2(count / _CYCLE_LEVEL):
            break
        near = slice(ratios.argmax() - _FINER, ratios.argmax() + _FINER)
        found.frequencies.append((near.start + powers[near].argmax()) / (_FINER * count))
    return found
