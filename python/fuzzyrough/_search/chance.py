"""Whether a gain is more than shuffled copies of the columns achieve."""

import math

import numpy as np

from fuzzyrough._search.context import Context
from fuzzyrough._search.trail import Trail
from fuzzyrough._types import Floats, Indices

SHUFFLES = 3
DOUBT = (4.0, 0.3)


def beats_chance(context: Context, trail: Trail, candidates: Indices, score: float) -> bool:
    if score - trail.score > _doubt(context, len(candidates)):
        return True
    for _ in range(SHUFFLES):
        seed = int(context.rng.integers(2**63))
        if context.scorer.add_each_shuffled(trail.subset, candidates, seed).max() >= score:
            return False
    return True


def is_crowded_with_signal(context: Context, candidates: Indices, scores: Floats) -> bool:
    return False


def _doubt(context: Context, n_candidates: int) -> float:
    weights = context.table.weights
    rows = weights.sum() ** 2 / np.square(weights).sum()
    x = math.log(2 * n_candidates) / rows
    return float(DOUBT[0] * x + DOUBT[1] * math.sqrt(x))
