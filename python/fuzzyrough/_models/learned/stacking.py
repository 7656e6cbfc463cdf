"""The mix of the parts' out-of-fold predictions.

No part may have a negative slope: one that knows nothing predicts a row from the others' mean,
which is the row's own target with its sign turned.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzyrough._base.types import Floats, Mask
from fuzzyrough._learned.validation import nonnegative
from fuzzyrough._models.learned.predictor import softmax

_NEWTON_STEPS = 25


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
    slopes = nonnegative(sums + force * np.eye(len(sums)), crosses + force * usual)
    return Mix(np.array([level - slopes @ means]), slopes)


def mix_classes(parts: Floats, members: Floats, masses: Floats, usual: Mix) -> Mix:
    """A multinomial logit, drawn towards the `usual` one by a unit normal prior."""
    count = len(members)

    def fit(is_used: Mask) -> Mix:
        used = parts[is_used]
        point = centre = np.r_[usual.constants, usual.slopes[is_used]]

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
