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
    while len(weights) > 1:
        columns = [*weights]
        alike = likeness(distances[suspects], distances[columns]) * np.not_equal.outer(
            suspects, columns
        )
        partners = {
            column: columns[line.argmax()]
            for column, line in zip(suspects, alike, strict=True)
            if line.max() > tuning.PARTNER_CORRELATION
        }
        if not partners:
            break
        trials = [_handed_over(weights, *pair, means) for pair in partners.items()]
        losses = learner.losses([weights, *trials], queries, references)
        rises = queries.by_unit(losses[1:] - losses[0])
        costs, errors = rises.sum(axis=1), np.sqrt(np.square(rises).sum(axis=1))
        can_go = costs < np.maximum(tuning.PRUNE_COST, tuning.PRUNE_ERRORS * errors)
        suspects, touched = [], set[int]()
        for k in np.argsort(costs, kind="stable").tolist():
            column, partner = [*partners.items()][k]
            if can_go[k] and touched.isdisjoint((column, partner)):
                weights = _handed_over(weights, column, partner, means)
                touched |= {column, partner}
            elif can_go[k]:
                suspects.append(column)
    return weights


def _handed_over(weights: Weights, column: int, partner: int, means: Singles) -> Weights:
    rest = {other: weight for other, weight in weights.items() if other != column}
    rest[partner] += weights[column] * float(means[column] / means[partner])
    return rest
