"""How plainly the target follows one column, by ranks, which no width or outlier can blur."""

import math

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.target import Target


def association(cells: Floats, is_nominal: bool, target: Target) -> tuple[float, float]:
    """The share of variance explained, and that in standard deviations above chance."""
    present = ~np.isnan(cells)
    cells, values = cells[present], target.values[present]
    if len(cells) < 3:
        return 0, 0
    if target.labels is None and not is_nominal:
        return _tested(correlation(ranks(cells), ranks(values)) ** 2, len(cells), 1)
    if target.labels is None:
        return _by_groups(ranks(values), cells.astype(np.intp))
    if not is_nominal:
        return _by_groups(ranks(cells), values.astype(np.intp))
    one, other = (_renumbered(codes.astype(np.intp)) for codes in (cells, values))
    pairs, counts = np.unique(one * (other.max() + 1) + other, return_counts=True)
    rows, columns = np.divmod(pairs, other.max() + 1)
    share = (counts**2 / (np.bincount(one)[rows] * np.bincount(other)[columns])).sum() - 1
    return _tested(float(share), len(cells), int(one.max() * other.max()))


def _renumbered(codes: Indices) -> Indices:
    """Without the codes that no row has."""
    found: Indices = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return found


def ranks(values: Floats) -> Floats:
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
    """Wilson and Hilferty's normal form of a chi-square."""
    if freedom < 1:
        return 0, 0
    spread = 2 / (9 * freedom)
    return share, ((max(share, 0) * (rows - 1) / freedom) ** (1 / 3) - 1 + spread) / math.sqrt(
        spread
    )
