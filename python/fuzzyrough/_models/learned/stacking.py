"""The mix of the parts' out-of-fold predictions.

No part may have a negative slope: one that knows nothing predicts a row from the others' mean,
which is the row's own target with its sign turned.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.learned.predictor import softmax

_NEWTON_STEPS, _EM_STEPS = 25, 3
#: The shares of wrong labels that are tried. Their errors are about even on this scale.
_RATES = np.linspace(0.02, 0.66, 41) ** 2


class Mix(NamedTuple):
    constants: Floats
    slopes: Floats

    def scores(self, parts: Floats) -> Floats:
        """`parts` are by part, score and row."""
        scores: Floats = self.constants[:, None] + np.tensordot(self.slopes, parts, 1)
        return scores


def _without_negatives(fit: Callable[[Mask], Mix], count: int) -> Mix:
    is_used = np.ones(count, dtype=bool)
    while (mix := fit(is_used)).slopes.min(initial=0) < 0:
        is_used[np.flatnonzero(is_used)[mix.slopes.argmin()]] = False
    slopes = np.zeros(count)
    slopes[is_used] = mix.slopes
    return Mix(mix.constants, slopes)


def mix_numbers(parts: Floats, target: Floats, masses: Floats, usual: Floats) -> Mix:
    """Least squares, drawn towards the `usual` slopes with the force of one row."""
    means, level = parts[:, 0] @ masses / masses.sum(), np.average(target, weights=masses)
    centred = parts[:, 0] - means[:, None]
    sums, crosses = (centred * masses) @ centred.T, centred @ (masses * (target - level))
    force = sums.diagonal().max() / masses.sum() + 1e-9

    def fit(is_used: Mask) -> Mix:
        matrix = sums[np.ix_(is_used, is_used)] + force * np.eye(is_used.sum())
        slopes = np.linalg.solve(matrix, (crosses + force * usual)[is_used])
        return Mix(np.array([level - slopes @ means[is_used]]), slopes)

    return _without_negatives(fit, len(parts))


def mix_classes(
    parts: Floats, members: Floats, masses: Floats, usual: Mix, start: Mix | None = None
) -> Mix:
    """A multinomial logit, drawn towards the `usual` one by a unit normal prior."""
    start, count = start or usual, len(members)

    def fit(is_used: Mask) -> Mix:
        used = parts[is_used]
        centre, point = (np.r_[mix.constants, mix.slopes[is_used]] for mix in (usual, start))

        def loss(at: Floats) -> tuple[float, Floats]:
            p = softmax(Mix(at[:count], at[count:]).scores(used))
            misfit = -(members * np.log(p + 1e-300)).sum(axis=0) @ masses
            return misfit + np.square(at - centre).sum() / 2, p

        current, p = loss(point)
        for _ in range(_NEWTON_STEPS):
            errors, weighted = (members - p) * masses, p * masses
            centred = used - (used * p).sum(axis=1, keepdims=True)
            flat, mixed = centred.reshape(len(used), p.size), (centred * weighted).sum(axis=2)
            curvature = np.block(
                [
                    [np.diag(weighted.sum(axis=1)) - weighted @ p.T, mixed.T],
                    [mixed, (flat * weighted.ravel()) @ flat.T],
                ]
            )
            slope = np.r_[errors.sum(axis=1), flat @ errors.ravel()] - (point - centre)
            step = np.linalg.solve(curvature + np.eye(len(point)), slope)
            if step @ slope < 1e-4:
                break
            while (trial := loss(point + step))[0] > current and np.abs(step).max() > 1e-9:
                step /= 2
            point, (current, p) = point + step, trial
        return Mix(point[:count], point[count:])

    return _without_negatives(fit, len(parts))


def with_wrong_labels(
    parts: Floats, classes: Indices, masses: Floats, mix: Mix, usual: Mix
) -> tuple[Mix, float]:
    """The mix for the true classes, and the share of labels that were changed at random.

    A flatter mix explains wrong labels nearly as well, so EM would crawl. The rate's profile
    likelihood is traced instead, and the highest rate within one standard error of its peak wins.
    """
    found, best, rows = (mix, 0.0), -np.inf, np.arange(len(classes))
    for rate in _RATES.tolist():
        for _ in range(_EM_STEPS):
            members = true_classes(softmax(mix.scores(parts)), classes, rate)
            mix = mix_classes(parts, members, masses, usual, mix)
        own = softmax(mix.scores(parts))[classes, rows]
        likelihood = np.log(own * (1 - rate) + (1 - own) * rate / (len(members) - 1)) @ masses
        if likelihood >= (best := max(best, likelihood)) - 0.5:
            found = mix, rate
        elif likelihood < best - 3:
            break
    return found


def true_classes(p: Floats, classes: Indices, rate: float) -> Floats:
    """By Bayes' rule, each class's chance given a row's label, which is wrong at this `rate`."""
    joint = p * np.where(np.arange(len(p))[:, None] == classes, 1 - rate, rate / (len(p) - 1))
    chances: Floats = joint / joint.sum(axis=0)
    return chances
