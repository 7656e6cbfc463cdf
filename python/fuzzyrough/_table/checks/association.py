"""How plainly the target follows one column, by ranks, which no width or outlier can blur."""

import math

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._table.target import Target


def association(cells: Floats, is_nominal: bool, target: Target) -> tuple[float, float]:
    """The share of variance explained, and its p-value."""
    present = ~np.isnan(cells)
    cells, values = cells[present], target.values[present]
    if len(cells) < 3:
        return 0, 1
    if target.labels is None and not is_nominal:
        return _tested(correlation(mid_ranks(cells), mid_ranks(values)) ** 2, len(cells), 1)
    if target.labels is None:
        return _by_groups(mid_ranks(values), cells.astype(np.intp))
    if not is_nominal:
        return _by_groups(mid_ranks(cells), values.astype(np.intp))
    one, other = (_renumbered(codes.astype(np.intp)) for codes in (cells, values))
    pairs, counts = np.unique(one * (other.max() + 1) + other, return_counts=True)
    rows, columns = np.divmod(pairs, other.max() + 1)
    share = (counts**2 / (np.bincount(one)[rows] * np.bincount(other)[columns])).sum() - 1
    return _tested(float(share), len(cells), int(one.max() * other.max()))


def _renumbered(codes: Indices) -> Indices:
    """Without the codes that no row has."""
    found: Indices = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return found


def mid_ranks(values: Floats) -> Floats:
    """From 1/2 up. Equal values share the mean of their ranks."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    found: Floats = (np.cumsum(counts) - counts / 2)[codes]
    return found


def correlation(ours: Floats, theirs: Floats) -> float:
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return float((ours * theirs).sum() / (math.sqrt((ours**2).sum() * (theirs**2).sum()) or 1))


def _by_groups(values: Floats, groups: Indices) -> tuple[float, float]:
    centred, counts = values - values.mean(), np.bincount(groups)
    between = (np.bincount(groups, centred) ** 2 / counts.clip(min=1)).sum()
    share = float(between / ((centred**2).sum() or 1))
    return _tested(share, len(values), int(np.count_nonzero(counts)) - 1)


def _tested(share: float, rows: int, freedom: int) -> tuple[float, float]:
    from scipy.special import chdtrc

    return (share, float(chdtrc(freedom, max(share, 0) * (rows - 1)))) if freedom else (0, 1)


def is_monotone(steps: Floats | Singles) -> Mask:
    """For each line of differences, whether they never go both ways."""
    return np.asarray((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1))
