"""Columns that give the target away.

Each check first looks at a few rows, which clears nearly every column.
"""

import re

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import DURATION, EVENT

_FEWEST_ROWS, _MOST_COLUMNS = 20, 200
_FIRST_ROWS, _PROBE_ROWS = 4, 12
#: Gaps give the target away if they do so in all but this share of the rows on either side.
_STRAY_SHARE = 0.01
_FOLLOW_UP = re.compile(
    r"(?i)^(time|duration|days|months|years|week)$|futime|surv|follow|time_?to|_time$"
)


def leaks(table: Table, numeric: Indices, nominal: Indices) -> list[int]:
    values, target = table.columns.values, table.target.values
    if table.target.labels is None:
        order = np.argsort(target, kind="stable")
        probe = order[np.linspace(0, len(order) - 1, _PROBE_ROWS).astype(np.intp)]
        suspects = numeric[_follows(values[probe], target[probe])[numeric]]
        found = [k for k in suspects.tolist() if _follows(values[order, k], target[order])]
    else:
        classes = table.target.classes
        largest = np.argsort(-np.bincount(classes), kind="stable")[:2]
        probes = [np.flatnonzero(classes == c)[:_PROBE_ROWS] for c in largest]
        suspects = numeric[_are_apart(*(values[rows[:_FIRST_ROWS]] for rows in probes))[numeric]]
        suspects = suspects[_are_apart(*(values[rows[:, None], suspects] for rows in probes))]
        found = [k for k in suspects.tolist() if _separates(values[:, k], classes)]
    return sorted(found + [k for k in nominal.tolist() if _determines(values[:, k], target)])


def _are_apart(one: Floats, other: Floats) -> np.ndarray:
    return np.asarray((one.max(0) < other.min(0)) | (other.max(0) < one.min(0)))


def _follows(cells: Floats, target: Floats) -> np.ndarray:
    """Whether each column only rises or only falls along the sorted target, and moves with it."""
    is_monotone = (cells[1:] >= cells[:-1]).all(0) | (cells[1:] <= cells[:-1]).all(0)
    return np.asarray(is_monotone & (cells[1:] != cells[:-1])[target[1:] != target[:-1]].all(0))


def _separates(cells: Floats, classes: Indices) -> bool:
    """Whether every class has a stretch of the number line to itself."""
    order = np.argsort(cells)
    changes = np.flatnonzero(np.diff(classes[order]))
    is_strict = (cells[order][changes] < cells[order][changes + 1]).all()
    return bool(
        is_strict and len(changes) == len(np.unique(classes)) - 1 and not np.isnan(cells).any()
    )


def _determines(cells: Floats, target: Floats) -> bool:
    codes = cells.astype(np.intp)
    last_seen = np.empty(codes.max() + 1)
    last_seen[codes] = target
    # Categories of one row each agree with themselves, and prove nothing.
    return bool((last_seen[codes] == target).all() and 2 * len(np.unique(codes)) <= len(codes))


def about_telling_gaps(table: Table, columns: Indices) -> list[str]:
    def gives_away(is_gap: Mask) -> bool:
        if min(is_gap.sum(), (~is_gap).sum()) < _FEWEST_ROWS / 2:
            return False
        if table.target.labels is None:
            ends = [
                np.quantile(table.target.values[side], [_STRAY_SHARE, 1 - _STRAY_SHARE])
                for side in (is_gap, ~is_gap)
            ]
            return bool(ends[0][1] < ends[1][0] or ends[1][1] < ends[0][0])
        counts = [
            np.bincount(table.target.classes, side) / side.sum() for side in (is_gap, ~is_gap)
        ]
        return bool(np.minimum(*counts).sum() <= _STRAY_SHARE)

    values = table.columns.values
    names = [
        table.columns.names[k]
        for k in columns[:_MOST_COLUMNS].tolist()
        if gives_away(np.isnan(values[:, k]))
    ]
    said = f"The gaps in {listing(names)} give the target away, which is often a leak."
    return [said] if names else []


def about_survival(table: Table, varying: Indices) -> list[str]:
    """By their names, the target and a column may be the two halves of a time to an event."""
    target = table.target
    is_status = target.n_classes == 2 and EVENT.search(str(target.name))
    is_time = target.labels is None and DURATION.search(str(target.name))
    if table.study.events is not None or not (is_status or is_time):
        return []
    names, values = table.columns.names, table.columns.values
    found = [
        names[k]
        for k in varying[:_MOST_COLUMNS].tolist()
        if (_FOLLOW_UP if is_status else EVENT).search(str(names[k]))
        and (len(np.unique(values[:, k])) == 2) == bool(is_time)
    ]
    if not found:
        return []
    time, status = ([target.name], found) if is_time else (found, [target.name])
    return [
        f"If {listing(time)} is the time until {listing(status)} was known, each is a leak of the "
        f"other. Then make the time the target, and give the other as {spell('event')}."
    ]
