"""Takes out the columns that add nothing, or nothing once a partner takes over their weight."""

from collections.abc import Collection

import numpy as np

from fuzzyrough._base.types import Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.likeness import likeness
from fuzzyrough._learned.model import Learner, Weights


def pruned(learner: Learner, weights: Weights, kept: Collection[int]) -> Weights:
    queries = learner.sampler.draw(tuning.PRUNE_QUERIES)
    references = learner.sampler.draw(tuning.PRUNE_REFERENCES)
    distances = learner.problem.distances
    means, suspects = distances.mean(axis=1) + 1e-3, [k for k in weights if k not in kept]
    allowance = None
    while len(weights) > 1:
        columns = [*weights]
        alike = likeness(distances[suspects], distances[columns])
        alike *= np.not_equal.outer(suspects, columns)
        closeness = dict(zip(suspects, alike.max(axis=1).tolist(), strict=True))
        pairs = [
            (column, columns[line.argmax()])
            for column, line in zip(suspects, alike, strict=True)
            if closeness[column] > tuning.PARTNER_CORRELATION
        ]
        if not pairs:
            break
        trials = [_handed_over(weights, *pair, means, closeness) for pair in pairs]
        loss, *losses = learner.losses([weights, *trials], queries, references).sum(axis=1).tolist()
        # All removals share one allowance, since many small losses add up.
        allowance = tuning.PRUNE_ALLOWANCE * loss if allowance is None else allowance
        suspects, touched = [], set[int]()
        for cost, (column, partner) in sorted(zip(np.subtract(losses, loss), pairs, strict=True)):
            is_copy = closeness[column] > tuning.COPY_CORRELATION
            if cost > (tuning.COPY_COST * loss if is_copy else allowance):
                continue
            if touched.isdisjoint((column, partner)):
                weights = _handed_over(weights, column, partner, means, closeness)
                touched |= {column, partner}
                allowance -= 0 if is_copy else max(cost, 0)
            else:
                suspects.append(column)
    return weights


def _handed_over(
    weights: Weights, column: int, partner: int, means: Singles, closeness: dict[int, float]
) -> Weights:
    rest = {other: weight for other, weight in weights.items() if other != column}
    rest[partner] += (
        weights[column] * float(means[column] / means[partner]) * closeness[column] ** 0.5
    )
    return rest
