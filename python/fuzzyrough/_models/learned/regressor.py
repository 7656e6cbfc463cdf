"""Mixes the parts for a number: on its own scale or as normal scores, whichever errs less."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned.families import Gaussian
from fuzzyrough._models.learned.predictor import Predictor
from fuzzyrough._models.learned.stacking import mix_numbers
from fuzzyrough._models.learned.training import Training

#: The link from normal scores keeps predictions apart, so it serves unless it errs this much more.
_LINK_ALLOWANCE = 1.02
_LINK_POINTS, _SMEARED = 257, 32


def regressor_of(training: Training) -> Predictor:
    family, back = training.design.family, np.argsort(training.design.rows)
    assert isinstance(family, Gaussian)
    # The last is the target as a share of its range.
    scales = np.array([response.values[back] for response in family.responses()])
    means = np.average(scales[:, training.rows], axis=1, weights=training.masses)
    deviations = scales.std(axis=1)
    targets = (scales - means[:, None]) / deviations[:, None]
    linears = training.linears(targets)
    neighbours, (at, masses) = training.neighbours(targets, linears), training.mixed_rows()
    parts, rows, found = training.parts(linears, neighbours, at), training.rows[at], []
    for k, target in enumerate(targets):
        mix = mix_numbers(parts[:, k : k + 1], target[rows], masses, np.array([0, 0, 1.0, 0]))
        scores = mix.scores(parts[:, k : k + 1])[0]
        link = np.array([target.min(), target.max()]), np.array([0.0, 1.0])
        if k < len(targets) - 1:
            link = _smeared(target, scales[-1], target[rows] - scores)
            link = _unbiased(link, scores, masses, means[-1])
        loss = np.square(np.interp(scores, *link) - scales[-1, rows]) @ masses
        found.append((loss * _LINK_ALLOWANCE**k, k, mix, link))
    _, k, mix, (scores, shares) = min(found, key=lambda each: each[0])
    (low, high), averaged = family.outcome.ends, neighbours.lines[[k, len(targets) + k]]
    mixed = (mix.slopes[2:] @ averaged)[None].astype(np.float32)
    summed, constants = training.summed(linears, mix.slopes)
    return Predictor(
        constants=mix.constants + constants[k],
        sum=vars(replace(summed, slopes=summed.slopes[k : k + 1])) if summed else None,
        neighbours=vars(replace(neighbours, lines=mixed)),
        dates=training.table.columns.dates,
        link=(scores, low + shares * (high - low)),
    )


def _smeared(scores: Floats, shares: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """From normal scores to the target's shares, by Duan's mean over the residuals."""
    places = ((np.arange(_SMEARED) + 0.5) * len(residuals) // _SMEARED).astype(np.intp)
    noise, (knots, rows) = np.sort(residuals)[places], np.unique(scores, return_index=True)
    points = np.linspace(knots[0] - noise[-1], knots[-1] - noise[0], _LINK_POINTS)
    return points, np.interp(points[:, None] + noise, knots, shares[rows]).mean(axis=1)


def _unbiased(
    link: tuple[Floats, Floats], scores: Floats, masses: Floats, mean: float
) -> tuple[Floats, Floats]:
    """Stretched from the nearer end to the target's mean, of which smearing misses a long tail."""
    end, found = round(mean), np.average(np.interp(scores, *link), weights=masses)
    factor = (mean - end) / (found - end) if found != end else 1
    return link[0], (end + (link[1] - end) * factor).clip(0, 1)
