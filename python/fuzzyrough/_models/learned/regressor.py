"""Mixes the parts for a number: on its own scale or as normal scores, whichever errs less."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned.goals import Goal
from fuzzyrough._models.learned.predictor import Predictor
from fuzzyrough._models.learned.stacking import mix_numbers
from fuzzyrough._models.learned.training import Training

#: The link from normal scores keeps predictions apart, so it serves unless it errs this much more.
_LINK_ALLOWANCE = 1.02
_LINK_POINTS, _SMEARED = 257, 32


def regressor_of(training: Training) -> Predictor:
    goals, targets = training.goals()
    targets -= (levels := np.average(targets, axis=1, weights=training.masses))[:, None]
    linears, neighbours = training.linears(targets), training.neighbours(targets)
    at, masses = training.mixed_rows()
    parts, found = training.parts(linears, neighbours, at), []
    truth = np.interp(targets[-1, at] + levels[-1], goals[-1].levels, [0, 1])
    mean = float(np.interp(levels[-1], goals[-1].levels, [0, 1]))
    for k, goal in enumerate(goals):
        own, target = parts[:, k : k + 1], targets[k, at] + levels[k]
        mix = mix_numbers(own, target, masses, np.array([0, 0, 1.0, 0]))
        scores = mix.scores(own)[0]
        link = _link(goal, goals[-1], target - scores)
        link = link if goal is goals[-1] else _unbiased(link, scores, masses, mean)
        loss = np.square(np.interp(scores, *link) - truth) @ masses
        found.append((loss * _LINK_ALLOWANCE**k, k, mix, link))
    _, k, mix, (scores, shares) = min(found, key=lambda each: each[0])
    (low, high), lines = goals[-1].knots, neighbours.lines[[k, len(goals) + k]]
    mixed = (mix.slopes[2:] @ lines)[None].astype(np.float32)
    summed, constants = training.summed(linears, mix.slopes)
    return Predictor(
        constants=mix.constants + constants[k],
        sum=vars(replace(summed, slopes=summed.slopes[k : k + 1])) if summed else None,
        neighbours=vars(replace(neighbours, lines=mixed)),
        link=(scores, low + shares * (high - low)),
    )


def _link(goal: Goal, itself: Goal, residuals: Floats) -> tuple[Floats, Floats]:
    """From a goal's scale to the target's, as a share of its range.

    From normal scores it is the mean over the residuals: Duan's smearing estimate.
    """
    if goal is itself:
        return goal.levels, np.array([0.0, 1.0])
    noise = np.sort(residuals)[
        ((np.arange(_SMEARED) + 0.5) * len(residuals) // _SMEARED).astype(int)
    ]
    scores = np.linspace(goal.levels[0] - noise[-1], goal.levels[-1] - noise[0], _LINK_POINTS)
    shares = np.interp(goal.knots, itself.knots, [0, 1])
    return scores, np.interp(scores[:, None] + noise, goal.levels, shares).mean(axis=1)


def _unbiased(
    link: tuple[Floats, Floats], scores: Floats, masses: Floats, mean: float
) -> tuple[Floats, Floats]:
    """Stretched from the nearer end to the target's mean, of which smearing misses a long tail."""
    end, found = round(mean), np.average(np.interp(scores, *link), weights=masses)
    factor = (mean - end) / (found - end) if found != end else 1
    return link[0], (end + (link[1] - end) * factor).clip(0, 1)
