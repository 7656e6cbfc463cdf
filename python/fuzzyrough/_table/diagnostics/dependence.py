"""Warnings about rows that are not independent, and so make chance look like evidence."""

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.columns import NOMINAL, NUMERIC
from fuzzyrough._table.diagnostics.association import correlation, ranks
from fuzzyrough._table.table import Table

#: A sum over so many groups cannot be enough standard errors from 0, even for a perfect column.
_TOO_FEW_GROUPS, _FEW_GROUPS = 16, 40
#: Two series side by side have half as many times as rows.
_FEWEST_TIMES = 0.6
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 60, 2048, 24
#: Consecutive rows are alike if a chosen column correlates this much from one to the next.
#: `loo` gives no p-values that a little of that would spoil, so it warns of drift only.
_SERIAL, _DRIFTING = 0.6, 0.9
#: A row has a sibling if its nearest row is this much nearer than a tenth of all rows are. That
#: takes several measured columns, since in few dimensions some row is always near.
_SIBLING, _FEWEST_MEASURED, _PROBES = 0.33, 6, 24
_FEWEST_IDS, _LARGEST_GROUP, _MOST_PAIRS = 10, 0.2, 256
#: Past the siblings, the next row is this much further. Correlated columns leave no such gap.
_SIBLING_GAP = 1.6


def about_dependence(
    table: Table, varying: Indices, chosen: list[int], takes_time: bool
) -> list[str]:
    study = table.study
    if study.is_dependent and not study.is_inferred:
        return _too_few_groups(table, bool(chosen)) + _tied_times(table, bool(chosen))
    if len(table.rows) < _FEWEST_ROWS or study.groups is not None:
        return []
    harm = "Rows that belong together vouch for each other, so useless columns may be chosen"
    with np.errstate(invalid="ignore", over="ignore"):
        column = _id_of_groups(table, varying)
    if column is not None:
        name = table.columns.names[column]
        return [f"The rows look grouped by {name!r}. {harm}: set {spell('row_groups', name)}."]
    if not chosen or study.times is not None:
        return []
    if _follow_each_other(table, chosen, _SERIAL if takes_time else _DRIFTING):
        time = spell("time") + ("" if takes_time else f" with {spell('method', 'learned')}")
        return [
            f"Consecutive rows are alike, as if ordered in time or grouped. {harm}: "
            f"set {spell('row_groups')}, or {time}."
        ]
    if _have_siblings(table, varying):
        return [f"The rows look grouped: most have a near twin. {harm}: set {spell('row_groups')}."]
    return []


def _too_few_groups(table: Table, has_chosen: bool) -> list[str]:
    if table.study.groups is None:
        return []
    count = len(np.unique(table.study.groups))
    if count >= _FEW_GROUPS or (
        has_chosen and (count >= _TOO_FEW_GROUPS or table.study.times is not None)
    ):
        return []
    return [
        f"With only {count} group{'s' * (count > 1)} of rows, even a strong column can hardly be "
        "told from chance: "
        "that is too few groups to show much."
    ]


def _tied_times(table: Table, has_chosen: bool) -> list[str]:
    times = table.study.times
    if times is None or table.study.groups is not None or not has_chosen:
        return []
    if (count := len(np.unique(times))) > _FEWEST_TIMES * len(times):
        return []
    return [
        f"The {len(times):,} rows have only {count:,} distinct time{'s' * (count > 1)}, and rows "
        "of one time are taken as independent. If they are several series, such as shops or "
        f"patients, set {spell('row_groups')} too, or useless columns may be chosen."
    ]


def _id_of_groups(table: Table, varying: Indices) -> int | None:
    """A column of many recurring labels, within which most columns are steady.

    If the labels are numbers, the target must be steady too.
    """
    values, target = table.columns.values, table.target.values
    varying = varying[: 16 * _MOST_COLUMNS]
    is_whole = (values[:_PROBES, varying] % 1 == 0).all(axis=0)
    step = -(-len(values) // (16 * _MOST_ROWS))
    candidates = None
    for column in varying[is_whole][: 4 * _MOST_COLUMNS].tolist():
        cells = values[::step, column]
        if not np.fmax.reduce(cells) >= np.fmin.reduce(cells) + (_FEWEST_IDS - 1):
            continue
        order = np.argsort(cells)
        same = np.flatnonzero(cells[order[1:]] == cells[order[:-1]])
        if len(cells) - len(same) < _FEWEST_IDS or 3 * len(same) < len(cells):
            continue
        one, other = order[same] * step, order[same + 1] * step
        if np.unique(cells, return_counts=True)[1].max() > _LARGEST_GROUP * len(cells):
            continue
        step_of_pairs = -(-len(one) // _MOST_PAIRS)
        one, other = one[::step_of_pairs], other[::step_of_pairs]
        is_nominal = table.columns.kinds[column] == NOMINAL
        if not (is_nominal or _agree(target, one, other, table.target.labels is not None)):
            continue
        # An id says nothing by its size, where a count that decides the target does.
        ids = order[np.flatnonzero(cells[order[1:]] != cells[order[:-1]])] * step
        candidates = _measured(table, varying) if candidates is None else candidates
        measured = [k for k in candidates if k != column]
        pairs = table.columns.lines(np.array(measured, np.intp), np.concatenate([one, other]))
        first = np.arange(len(one))
        steady = sum(_agree(line, first, first + len(one), False) for line in pairs)
        is_label = is_nominal or not _agree(
            target, ids[:-1], ids[1:], table.target.labels is not None
        )
        if is_label and measured and 2 * steady > len(measured):
            return int(column)
    return None


def _agree(values: Floats, one: Indices, other: Indices, are_classes: bool) -> bool:
    """Whether the pairs of rows are much more alike than any two rows are."""
    ours, theirs = values[one], values[other]
    if are_classes:
        by_chance = np.square(np.bincount(values.astype(np.intp)) / len(values)).sum()
        return bool((ours != theirs).mean() < (1 - _SERIAL) * (1 - by_chance))
    both = ~np.isnan(ours) & ~np.isnan(theirs)
    return (
        both.sum() >= _PROBES // 2 and correlation(ranks(ours[both]), ranks(theirs[both])) > _SERIAL
    )


def _follow_each_other(table: Table, chosen: list[int], least: float) -> bool:
    target, has_classes = table.target.values[:_MOST_ROWS], table.target.labels is not None
    rows, steps = np.arange(len(target) - 1), np.diff(target / 2)
    # Class codes count up as they first appear, so a file that is sorted by class rises too.
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    if is_sorted or not _agree(target, rows, rows + 1, has_classes):
        return False
    classes = table.target.classes[:_MOST_ROWS]
    for column in chosen[:_MOST_COLUMNS]:
        cells = ranks(np.nan_to_num(table.columns.values[:_MOST_ROWS, column]))
        # Runs of one class are alike for that reason alone, so each class's level goes.
        within = cells - (np.bincount(classes, cells) / np.bincount(classes).clip(min=1))[classes]
        is_serial = correlation(within[1:], within[:-1]) > least
        if is_serial and table.columns.kinds[column] == NUMERIC and (np.diff(cells) < 0).any():
            return True
    return False


def _measured(table: Table, varying: Indices) -> list[int]:
    """Numeric columns with many distinct values."""
    numeric = varying[table.columns.kinds[varying] == NUMERIC][: 4 * _MOST_COLUMNS]
    probe = np.sort(table.columns.values[:: len(table.rows) // _PROBES, numeric], axis=0)
    found: list[int] = numeric[(probe[1:] > probe[:-1]).mean(axis=0) > 0.5].tolist()
    return found[:_MOST_COLUMNS]


def _have_siblings(table: Table, varying: Indices) -> bool:
    if len(measured := _measured(table, varying)) < _FEWEST_MEASURED:
        return False
    cells = table.columns.values[:_MOST_ROWS, measured].T
    places = np.argsort(np.argsort(cells, axis=1), axis=1).astype(np.float32)
    probes = np.arange(_PROBES) * cells.shape[1] // _PROBES
    distances = sum(np.abs(line[probes, None] - line) for line in places)
    assert isinstance(distances, np.ndarray)
    distances[np.arange(_PROBES), probes] = np.inf
    nearby = np.sort(distances, axis=1)[:, : cells.shape[1] // 10 + 1] + 1
    has_gap = (nearby[:, 1:] / nearby[:, :-1]).max(axis=1) > _SIBLING_GAP
    has_sibling = has_gap & (nearby[:, 0] < _SIBLING * nearby[:, -1])
    nearest = distances.argmin(axis=1)
    return bool(has_sibling.mean() > 0.5) and _agree(
        table.target.values, probes, nearest, table.target.labels is not None
    )
