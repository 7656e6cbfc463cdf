"""How well a rule's class shares predict its rows. Tallies have the classes as their first axis."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices

#: A rule's shares are an m-estimate: shrunk towards the table's, as if by this many rows.
#: Chosen on TABLES in benches/rules.py.
PRIOR_ROWS = 4


def tallied(
    classes: Indices, groups: Indices, weights: Floats, n_classes: int, n_groups: int
) -> Floats:
    """The weight of each class in each group."""
    sums = np.bincount(classes * n_groups + groups, weights, n_classes * n_groups)
    return sums.astype(np.float64, copy=False).reshape(n_classes, n_groups)


def prior_counts(class_weights: Floats) -> Floats:
    """What is added to each class of a rule. It is never 0."""
    prior: Floats = PRIOR_ROWS * (class_weights + 1) / (class_weights + 1).sum()
    return prior


def log_shares_left_out(tallies: Floats, prior: Floats) -> Floats:
    """The log-probability that the other rows give to a row of each class."""
    others = np.maximum(tallies - 1, 0) + prior.reshape(-1, *[1] * (tallies.ndim - 1))
    logs: Floats = np.log(others / (np.maximum(tallies.sum(axis=0) - 1, 0) + PRIOR_ROWS))
    return logs


def log_likelihood(tallies: Floats, prior: Floats) -> Floats:
    """Leave-one-out, so that a few rows of one class are weak evidence for a rule."""
    total: Floats = (tallies * log_shares_left_out(tallies, prior)).sum(axis=0)
    return total


def rounded(gains: Floats) -> Floats:
    """Equal gains must tie, in whatever order their rows were summed."""
    return np.round(gains, 7)
