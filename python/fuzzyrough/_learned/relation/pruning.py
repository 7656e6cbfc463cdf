"""Finds the columns that say the same thing, and takes out those that a partner can replace."""

from collections.abc import Collection

import numpy as np

from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._core import products
from fuzzyrough._learned.relation import tuning
from fuzzyrough._learned.relation.widths import Learner, Weights


def correlations(ours: Singles, theirs: Singles) -> Floats:
    """The correlation of each line of distances in `ours` with each in `theirs`."""

    def unit(lines: Singles) -> Singles:
        centred = lines - lines.mean(axis=1, keepdims=True)
        scaled: Singles = centred / (np.sqrt(np.square(centred).sum(axis=1, keepdims=True)) + 1e-9)
        return scaled

    return products(unit(ours), unit(theirs)).astype(np.float64)


def pruned(learner: Learner, weights: Weights, kept: Collection[int]) -> Weights:
    queries, references = map(learner.sampler.draw, (tuning.COMPARED_ROWS, tuning.REFERENCES))
    distances = learner.distances
    means, suspects = distances.mean(axis=1) + 1e-3, [k for k in weights if k not in kept]
    allowance = None
    while len(weights) > 1:
        columns = [*weights]
        alike = correlations(distances[suspects], distances[columns])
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
        loss, *losses = learner.losses([weights, *trials], queries, references).tolist()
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
