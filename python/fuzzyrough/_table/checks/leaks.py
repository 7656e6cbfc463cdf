"""Columns that give the target away.

Each check first looks at a few rows, which clears nearly every column.
"""

import re

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.checks.association import association, mid_ranks
from fuzzyrough._table.columns import NOMINAL, Columns, about
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import DURATION, EVENT, Target

#: In fewer rows, or with fewer outside the largest class, a perfect predictor may be an accident.
_FEWEST_ROWS, _FEWEST_OTHERS = 20, 10
#: The work: so many pairs of rows clear the columns, and so many suspects are read in so many rows.
_PAIRS, _MOST_COLUMNS, _MOST_ROWS = 32, 200, 2**14
#: A suspect tells at least this share of those pairs apart, in one direction.
_SUSPECT = 0.75
#: A leak is wrong in at most this share of the rows, and of those outside the largest class.
#: The petals of Fisher's irises, which are no leak, are wrong in 4% of the rows.
_WRONG_OF_ALL, _WRONG_OF_OTHERS = 0.02, 0.1
#: For a continuous target, it explains this share of the variance of the ranks.
_EXPLAINED = 0.995
_FOLLOW_UP = re.compile(
    r"(?i)^(time|duration|days|months|years|week)$|futime|surv|follow|time_?to|_time$"
)


def about_leaks(table: Table, varying: Indices) -> list[str]:
    outcomes, found = {"the target": table.target}, []
    if table.study.events is not None:
        outcomes["the event"] = Target(table.study.events, [0, 1])
    for title, outcome in outcomes.items():
        if names := [table.columns.names[k] for k in _leaks(table.columns, varying, outcome)]:
            found.append(
                f"{about(names, 'alone predicts', 'each predict')} {title} perfectly or nearly so, "
                f"which is often a leak: if so, set {spell('exclude')}."
            )
        if names := [
            table.columns.names[k] for k in _leaking_gaps(table.columns, varying, outcome)
        ]:
            found.append(f"The gaps in {listing(names)} give {title} away, which is often a leak.")
    return found


def _leaks(columns: Columns, varying: Indices, target: Target) -> list[int]:
    """The columns whose cells, where they have any, give the target away."""
    low, high = (columns.lines(varying, rows) for rows in _unlike_rows(target))
    is_nominal = columns.kinds[varying] == NOMINAL
    above, below, equal = (each.sum(axis=1) for each in (high > low, high < low, high == low))
    told, known = np.abs(above + np.where(is_nominal, below, -below)), above + below + equal
    order = np.argsort(-told, kind="stable")
    suspects = varying[order[(told > _SUSPECT * known)[order]][:_MOST_COLUMNS]]
    rows = _sample(target)
    return [
        k
        for k in sorted(suspects.tolist())
        if _gives_away(columns.values[rows, k], columns.kinds[k] == NOMINAL, target.take(rows))
    ]


def _leaking_gaps(columns: Columns, varying: Indices, target: Target) -> list[int]:
    """The columns that are filled in for some values of the target only."""
    rows = _sample(target)
    probe = columns.lines(varying, rows[:: max(1, len(rows) // (2 * _PAIRS))])
    values, has_classes = target.values[rows], target.labels is not None
    return [
        k
        for k in varying[np.isnan(probe).any(axis=1)][:_MOST_COLUMNS].tolist()
        if _gives_away(values, has_classes, Target(np.isnan(columns.values[rows, k]) * 1.0, [0, 1]))
    ]


def _sample(target: Target) -> Indices:
    return np.arange(0, len(target.values), -(-len(target.values) // _MOST_ROWS))


def _unlike_rows(target: Target) -> tuple[Indices, Indices]:
    """Pairs of rows from the two largest classes, or from the two ends of the numbers."""
    if target.labels is None:
        order = np.argsort(target.values, kind="stable")[: len(target.values) // 2 * 2]
        low, high = order[: len(order) // 2][:_PAIRS], order[len(order) // 2 :][-_PAIRS:]
        differ = target.values[low] != target.values[high]
        return low[differ], high[differ]
    largest = np.argsort(-np.bincount(target.classes, minlength=2), kind="stable")[:2]
    one, other = (np.flatnonzero(target.classes == code) for code in largest)
    count = min(_PAIRS, len(other))
    return one[np.arange(count) * len(one) // _PAIRS], other[
        np.arange(count) * len(other) // max(1, count)
    ]


def _gives_away(cells: Floats, is_nominal: bool, target: Target) -> bool:
    present = np.flatnonzero(np.isfinite(cells))
    cells, target = cells[present], target.take(present)
    # Categories of one row each agree with themselves, and prove nothing.
    if len(cells) < _FEWEST_ROWS or (is_nominal and 2 * len(np.unique(cells)) > len(cells)):
        return False
    if target.labels is None:
        return association(cells, is_nominal, target)[0] >= _EXPLAINED
    classes = target.classes
    codes = cells.astype(np.intp) if is_nominal else _intervals(cells, classes)
    pairs, counts = np.unique(codes * (classes.max() + 1) + classes, return_counts=True)
    majorities = np.zeros(codes.max() + 1, np.intp)
    np.maximum.at(majorities, pairs // (classes.max() + 1), counts)
    wrong, others = len(cells) - majorities.sum(), len(cells) - np.bincount(classes).max()
    most_wrong = min(_WRONG_OF_ALL * len(cells), _WRONG_OF_OTHERS * others)
    return bool(others >= _FEWEST_OTHERS and wrong <= most_wrong)


def _intervals(cells: Floats, classes: Indices) -> Indices:
    """Each cell's interval, if the number line is cut to give every class as many cells as it has.

    The cells on a cut are an interval of their own, since their ties may belong to either side.
    """
    counts = np.bincount(classes)
    order = np.argsort(np.bincount(classes, mid_ranks(cells)) / counts.clip(min=1))
    cuts = np.sort(cells)[np.cumsum(counts[order][counts[order] > 0]) - 1]
    return np.searchsorted(cuts, cells, "left") + np.searchsorted(cuts, cells, "right")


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
