"""Rows that follow each other in time.

Two series that both drift correlate by accident, however long they are. Their changes from one row
to the next do not, so those are what the tests read.
"""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import GAP

#: With this many groups, each can count as one independent unit, whatever its own course.
ENOUGH_GROUPS = 40
#: Rows are cut into about so many stretches, of at least so many rows, that count as units.
_STRETCHES, _SHORTEST_STRETCH = 250, 6
DRIFT_ERRORS = 2.5
_SLOW_STRETCHES = 16


@dataclass(frozen=True)
class Order:
    #: The row before each row; a first row is its own.
    previous: Indices
    stretches: Indices
    #: Which columns drift.
    drifts: Mask


def order_in_time(
    times: Floats,
    groups: Indices | None,
    cells: Singles,
    targets: Singles,
    rng: np.random.Generator,
) -> Order | None:
    """None if the order can do no harm."""
    if groups is not None and len(np.unique(groups)) >= ENOUGH_GROUPS:
        return None
    series = np.zeros(len(times), dtype=np.intp) if groups is None else groups
    # Rows of one moment may be sorted by the target, which must not pass for time.
    rows = np.lexsort((rng.random(len(times)), times, series))
    if not any(drifts(line[rows]) for line in targets):
        return None
    previous, stretches = np.empty_like(rows), np.empty_like(rows)
    is_first = np.concatenate([[True], np.diff(series[rows]) != 0])
    previous[rows] = np.where(is_first, rows, np.roll(rows, 1))
    stretches[rows] = np.arange(len(rows)) // max(_SHORTEST_STRETCH, len(rows) // _STRETCHES)
    drifting = [any(map(drifts, aspects(line[rows]))) for line in cells]
    return Order(previous, stretches, np.array(drifting, dtype=bool))


def aspects(line: Singles) -> list[Singles]:
    """A column's numbers apart from its gaps, which lie so far off that they would drown them."""
    is_gap = line == GAP
    return [line * ~is_gap, is_gap.astype(np.float32)] if is_gap.any() else [line]


def drifts(series: Singles) -> bool:
    """Whether neighbours are alike, or long stretches differ, by more than chance explains."""
    centred = series - series.mean(dtype=np.float64)
    energy = np.square(centred).sum()
    if (centred[1:] * centred[:-1]).sum() > DRIFT_ERRORS * energy / np.sqrt(len(series)):
        return True
    sums = np.array([part.sum() for part in np.array_split(centred, _SLOW_STRETCHES)])
    return bool(np.square(sums).sum() > (1 + DRIFT_ERRORS * np.sqrt(2 / _SLOW_STRETCHES)) * energy)


_PERIODS = 64


@dataclass(frozen=True)
class Moments:
    #: Each row's place among the distinct times.
    places: Indices
    #: The columns that move alike in all groups, if the target does too.
    is_shared: Mask


def moments_of(times: Floats, groups: Indices, cells: Singles, targets: Singles) -> Moments:
    periods = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
    parts = np.unique(groups * _PERIODS + periods, return_inverse=True)[1]
    bar = 1 + DRIFT_ERRORS * np.sqrt(2 / len(np.unique(periods)))

    def is_shared(line: Singles) -> bool:
        centred = line - line.mean(dtype=np.float64)
        together, apart = (np.square(np.bincount(by, centred)).sum() for by in (periods, parts))
        return bool(together > bar * apart)

    found = np.zeros(len(cells), dtype=bool)
    if any(map(is_shared, targets)):
        found[:] = [any(map(is_shared, aspects(line))) for line in cells]
    return Moments(np.unique(times, return_inverse=True)[1], found)
