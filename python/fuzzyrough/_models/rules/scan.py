"""The likelihood of a short rule, its best next conditions, and the best place for a threshold.

Tallies have the classes as their first axis.
"""

import math

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._models.rules.bins import Bins, CodedCondition, round_cut
from fuzzyrough._table.cells import Unit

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


#: A longer list of categories is not read at a glance.
MOST_NAMED = 4
#: Categories are ordered for this many classes, the largest: the work grows with the square.
_MOST_ORDERS = 8


def best_conditions(
    bins: Bins, sums: Floats, totals: Floats, prior: Floats, most: int
) -> list[tuple[float, CodedCondition]]:
    """The best condition of each of the `most` best columns, with its gain.

    `sums` has a column for each bin: a row for the weight of each class, and a last row for the
    rows' present losses. `totals` has the same over all bins. A gain is the log-likelihood of the
    rows that meet the condition, plus their losses, less its cost.
    """
    order, lengths = _runs(bins, sums[:-1, : len(bins.starts)])
    running = np.zeros((len(sums), len(order) + 1))
    np.cumsum(sums.take(order, axis=1), axis=1, out=running[:, 1:])

    # A condition takes the head of a run or its tail, with or without the gaps.
    columns = bins.columns[order]
    is_whole, is_nominal = np.roll(lengths, -1) == 1, bins.is_nominal[columns]
    is_short = ~is_nominal | (lengths <= MOST_NAMED)
    ends = np.flatnonzero(np.where(is_whole, bins.has_gaps[columns], is_short))
    n_values = np.where(is_whole, 0, np.where(is_nominal, lengths, 1))[ends]
    columns = columns[ends]
    heads = running.take(ends + 1, axis=1) - running.take(ends + 1 - lengths[ends], axis=1)
    gaps = sums.take(len(bins.starts) + columns, axis=1)
    sides = np.stack([heads, totals[:, None] - gaps - heads], axis=1)
    gains = np.full((4, len(ends)), -np.inf)
    gains[:2] = _gains(sides, prior) - bins.costs(columns, n_values, False)
    gappy = np.flatnonzero(bins.has_gaps[columns])
    with_gaps = sides.take(gappy, axis=2) + gaps.take(gappy, axis=1)[:, None]
    gains[2:, gappy] = _gains(with_gaps, prior) - bins.costs(columns, n_values, True)[gappy]
    # The tail of a whole run has no rows, and its head with the gaps has all.
    gains[1:3, is_whole[ends]] = -np.inf

    gains = rounded(gains)
    found: list[tuple[float, CodedCondition]] = []
    best_gains = gains.max(axis=0)
    while len(found) < most and np.isfinite(best_gains).any():
        best = int(best_gains.argmax())
        or_missing, is_tail = map(bool, divmod(int(gains[:, best].argmax()), 2))
        column, end = int(columns[best]), ends[best]
        if is_nominal[end]:
            codes = sorted(map(int, bins.starts[order[end + 1 - lengths[end] : end + 1]]))
            condition = CodedCondition(column, categories=tuple(codes), excludes=is_tail)
        else:
            # Of the thresholds that part these rows alike, the middle one.
            cut = math.inf if is_whole[end] else bins.starts[(order[end : end + 2].sum() + 1) // 2]
            low, high = (cut, math.inf) if is_tail else (-math.inf, cut)
            condition = CodedCondition(column, float(low), float(high), or_missing)
        found.append((float(best_gains[best]), condition))
        best_gains[columns == column] = -np.inf
    return found


def best_threshold(
    condition: CodedCondition, cells: Floats, leads: Floats, slack: float, unit: Unit | None
) -> CodedCondition:
    """Its threshold moved, whatever the bins, to where the cells that meet it sum most `leads`.

    It takes the roundest value in the span of the places that come within `slack` of the best.
    """
    is_lower = math.isfinite(condition.low)
    present = ~np.isnan(cells)
    marks, positions = np.unique(cells[present], return_inverse=True)
    if len(marks) < 2 or not (is_lower or math.isfinite(condition.high)):
        return condition
    below = np.bincount(positions, leads[present]).cumsum()[:-1].astype(np.float64)
    gains = rounded(-below if is_lower else below)
    near = np.flatnonzero(gains >= gains.max() - slack)
    cut = round_cut(float(marks[near[0]]), float(marks[near[-1] + 1]), unit)
    return condition._replace(low=cut) if is_lower else condition._replace(high=cut)


def _runs(bins: Bins, tallies: Floats) -> tuple[Indices, Indices]:
    """The bins that hold rows, in runs, and each one's place in its run, from 1.

    A numeric column is one rising run. A nominal one has a run for each class, with the categories
    first in which that class is most in excess.
    """
    filled = np.flatnonzero(tallies.any(axis=0))
    is_nominal = bins.is_nominal[bins.columns[filled]]
    runs, nominal = [filled[~is_nominal]], filled[is_nominal]
    if nominal.size:
        tallies = tallies[:, nominal]
        sizes, shares = tallies.sum(axis=0), tallies.sum(axis=1) / tallies.sum()
        for label in np.argsort(-shares, kind="stable")[:_MOST_ORDERS]:
            excess = (tallies[label] - sizes * shares[label]) / np.sqrt(sizes)
            excess[np.isnan(bins.starts[nominal])] = -np.inf
            runs.append(nominal[np.lexsort((-excess, bins.columns[nominal]))])
    columns = [bins.columns[run] for run in runs]
    places = [np.arange(len(each)) - each.searchsorted(each) + 1 for each in columns]
    return np.concatenate(runs), np.concatenate(places)


def _gains(sums: Floats, prior: Floats) -> Floats:
    gains: Floats = log_likelihood(sums[:-1], prior) + sums[-1]
    return gains
