"""How well a rule's class shares predict its rows. Tallies have the classes as their first axis."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices


def tallied(
    classes: Indices, groups: Indices, weights: Floats, n_classes: int, n_groups: int
) -> Floats:
    """The weight of each class in each group."""
    sums = np.bincount(classes * n_groups + groups, weights, n_classes * n_groups)
    return sums.astype(np.float64, copy=False).reshape(n_classes, n_groups)


def class_shares(tallies: Floats) -> Floats:
    """Probabilities. One more row is spread evenly over the classes, so that none is 0."""
    shares: Floats = (tallies + 1 / len(tallies)) / (tallies.sum(axis=0) + 1)
    return shares


def log_shares_left_out(tallies: Floats) -> Floats:
    """The log-probability that the other rows give to a row of each class."""
    others = np.maximum(tallies - 1, 0) + 1 / len(tallies)
    logs: Floats = np.log(others / np.maximum(tallies.sum(axis=0), 1))
    return logs


def log_likelihood(tallies: Floats) -> Floats:
    """Leave-one-out, so that a few rows of one class are weak evidence for a rule."""
    total: Floats = (tallies * log_shares_left_out(tallies)).sum(axis=0)
    return total


def rounded(gains: Floats) -> Floats:
    """Equal gains must tie, in whatever order their rows were summed."""
    return np.round(gains, 7)
