"""Finds the columns that say the same thing, and takes out those that a partner can replace."""

from collections.abc import Collection

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import products
from fuzzyrough._learned import tuning
from fuzzyrough._learned.additive import N_CONTRASTS, contrasts_of
from fuzzyrough._learned.model import Learner, Weights
from fuzzyrough._learned.problem import Problem

_MOST_ROWS = 2048


def likeness(ours: Singles, theirs: Singles) -> Floats:
    """The correlation of each line of distances in `ours` with each in `theirs`."""

    def unit(lines: Singles) -> Singles:
        centred = lines - lines.mean(axis=1, keepdims=True)
        scaled: Singles = centred / (np.sqrt(np.square(centred).sum(axis=1, keepdims=True)) + 1e-9)
        return scaled

    return products(unit(ours), unit(theirs)).astype(np.float64)


def closest(problem: Problem, columns: Indices, among: Indices) -> dict[int, int]:
    """For each of `columns`, the one of `among` that is most like it."""
    if not (columns.size and among.size):
        return {}
    cells = problem.points.cells[:, :: -(-problem.n_rows // _MOST_ROWS)]
    ours, theirs = (
        contrasts_of(cells[lines], problem.is_nominal[lines]).reshape(-1, cells.shape[1])
        for lines in (columns, among)
    )
    # Contrasts show a loose likeness, and distances one between columns of many categories.
    shared = np.square(products(ours, theirs) / cells.shape[1])
    alike = shared.reshape(len(columns), N_CONTRASTS, len(among), N_CONTRASTS).sum(axis=(1, 3))
    alike = alike + likeness(problem.distances[columns], problem.distances[among]).clip(min=0) ** 2
    return dict(zip(columns.tolist(), among[alike.argmax(axis=1)].tolist(), strict=True))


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
