"""Rows that are alike by their order, group or place, and so make chance look like evidence."""

import re
from dataclasses import replace
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import earlier_neighbours
from fuzzyrough._table.checks.association import correlation, is_monotone, mid_ranks
from fuzzyrough._table.checks.copies import groups_of_equals
from fuzzyrough._table.columns import NOMINAL, NUMERIC, UNUSED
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
#: The order is judged by at least so many rows, at most so many, and so many columns.
_FEWEST_IN_SERIES, _SERIES_ROWS, _SERIES_COLUMNS = 30, 2000, 64
#: Neighbours count as alike from so many standard errors on.
_CLEAR = 4.0
_STRONG = 0.5
_LEVELS = 16
#: Numbers are sorted, perhaps in batches, if fewer than this share of their steps go the other way.
_FEW_TURNS = 0.02
_AXES = (
    re.compile(r"(?i)(lon|lng|long|longitude|easting)"),
    re.compile(r"(?i)(lat|latitude|northing)"),
)
#: Nearby rows are alike from this correlation on.
_ALIKE = 0.3
_FEWEST_PLACES, _MOST_PLACES, _NAMED_COLUMNS = 20, 2000, 200


def with_inferred_groups(table: Table) -> Table:
    if table.study.is_dependent or (groups := groups_of_equals(table)) is None:
        return table
    note = "Most rows equal another in every column, and such rows are taken as a group."
    study = replace(table.study, is_inferred=True, groups=groups)
    return replace(table, study=study, notes=[*table.notes, note])


def with_inferred_time(table: Table) -> Table:
    if table.study.is_dependent or not _follows_in_time(table):
        return table
    note = (
        "Neighbouring rows are alike, so their order is taken as time. "
        f"{spell('time', False)} takes them as independent."
    )
    study = replace(table.study, is_inferred=True, times=table.rows.astype(np.float64))
    return replace(table, study=study, notes=[*table.notes, note])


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
        both.sum() >= _PROBES // 2
        and correlation(mid_ranks(ours[both]), mid_ranks(theirs[both])) > _SERIAL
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
        cells = mid_ranks(np.nan_to_num(table.columns.values[:_MOST_ROWS, column]))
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


def about_places(table: Table, numeric: Indices) -> list[str]:
    if table.study.places is not None:
        return []
    named = {k: str(table.columns.names[k]) for k in numeric[:_NAMED_COLUMNS].tolist()}
    axes = [next((k for k, name in named.items() if axis.fullmatch(name)), None) for axis in _AXES]
    if None in axes:
        return []
    rows = np.random.default_rng(0).permutation(len(table.rows))[:_MOST_PLACES]
    places = table.columns.lines(np.array(axes), rows).T
    is_known = np.isfinite(places).all(axis=1)
    nearest = earlier_neighbours(np.ascontiguousarray(places[is_known]), 2)[:, 0]
    target = mid_ranks(table.target.values[rows[is_known]])
    if len(target) < _FEWEST_PLACES or correlation(target, target[nearest]) < _ALIKE:
        return []
    names = [table.columns.names[k] for k in axes if k is not None]
    return [
        "Nearby rows have alike targets, and any two smooth maps correlate by accident. To "
        "test the "
        f"other columns apart from that, set {spell('place', names)}."
    ]


def _follows_in_time(table: Table) -> bool:
    """Whether neighbouring rows are alike in the target, and in a column, for reasons of their own.

    It takes both to make chance look like evidence. That a file is sorted by some of its columns is
    no such reason, and nor is a column's following the target.
    """
    target, count = table.target, min(len(table.rows), _SERIES_ROWS)
    changes = np.diff(target.values / 2)
    if count < _FEWEST_IN_SERIES or (
        target.labels and np.count_nonzero(changes) < 2 * target.n_classes
    ):
        return False
    line = scaled = _ranks(target.values[None, :count])
    if target.labels:
        classes = target.classes[:count]
        line = 1.0 * (classes == np.argsort(-np.bincount(classes), kind="stable")[:2, None])
    if not _is_serial(line, _span([], count), _CLEAR):
        return False
    used, adjusted = np.flatnonzero(table.columns.kinds != UNUSED), table.study.covariates
    used = used[:: max(1, -(-len(used) // _SERIES_COLUMNS))]
    lines = _ranks(table.columns.lines(np.array([*used, *adjusted], np.intp), np.arange(count)))
    is_nominal = [*(table.columns.kinds[used] == NOMINAL), *adjusted.values()]
    keys = _sort_keys(np.vstack([lines, scaled]), np.array([*is_nominal, bool(target.labels)]))
    is_sorted = len(lines) in keys or bool(
        not target.labels and min((changes > 0).mean(), (changes < 0).mean()) < _FEW_TURNS
    )
    keys = [key for key in keys if key < len(lines)]
    # It is known to have a memory, so less evidence will do that the sorting is not the cause.
    if not _is_serial(line, _span([*lines[keys]], count), _CLEAR / 2):
        return False
    is_free = ~is_monotone(np.diff(lines))
    is_free[keys] = False
    found = _likeness(lines[is_free], _span([*lines[keys], scaled[0]], count))
    if is_sorted:
        # A series that only grows looks sorted too.
        return bool((found > _STRONG).sum() > len(found) / 2)
    return bool(found.max(initial=0) * np.sqrt(count) > _CLEAR)


def _sort_keys(lines: Floats, is_nominal: Mask) -> list[int]:
    """The lines that the rows are sorted by, each within the blocks that the earlier ones make."""
    keys, blocks = list[int](), np.zeros(lines.shape[1], dtype=np.intp)
    while True:
        steps = np.diff(lines) * (np.diff(blocks) == 0)
        counts, is_sorted = np.count_nonzero(steps, axis=1), is_monotone(steps)
        # Categories may come in any order, each in one run.
        for k in np.flatnonzero(is_nominal & (counts <= _LEVELS * (blocks[-1] + 1))).tolist():
            runs = np.unique(blocks + lines[k] / 2)
            is_sorted[k] = len(runs) == blocks[-1] + 1 + counts[k]
        # A line that is constant in most blocks is in order by chance.
        if not (found := np.flatnonzero(is_sorted & (2 * counts > blocks[-1]))).size:
            return keys
        keys.append(int(found[counts[found].argmin()]))
        blocks = np.cumsum(np.r_[False, (np.diff(blocks) != 0) | (steps[keys[-1]] != 0)])


def _span(keys: list[Floats], count: int) -> Floats:
    """An orthonormal basis of the keys' additive effects: a mean for each level, or a curve."""
    parts: list[ArrayLike] = [np.ones((count, 1))]
    for key in keys:
        is_coarse = len(levels := np.unique(key)) <= _LEVELS
        curve = np.polynomial.legendre.legvander(2 * key - 1, isqrt(count) // 2)
        parts.append(key[:, None] == levels if is_coarse else curve)
    basis, sizes, _ = np.linalg.svd(np.hstack(parts), full_matrices=False)
    return np.asarray(basis[:, sizes > 1e-8 * sizes[0]])


def _is_serial(lines: Floats, span: Floats, deviate: float) -> bool:
    """Whether any line has a memory, short or long, apart from the `span`."""
    short = _likeness(lines, span).max() * np.sqrt(len(span))
    return bool(max(short, _drift(lines - lines @ span @ span.T).max()) >= deviate)


def _drift(lines: Floats) -> Floats:
    """How far long stretches of each line differ, as a z-score."""
    from scipy.special import chdtrc, ndtri

    centred = lines - lines.mean(axis=1, keepdims=True)
    parts = np.array_split(centred, _LEVELS, axis=1)
    between = sum(part.sum(axis=1) ** 2 / part.shape[1] for part in parts)
    return np.asarray(-ndtri(chdtrc(_LEVELS - 1, between / (centred.var(axis=1) + 1e-12))))


def _ranks(lines: Floats) -> Floats:
    """From 0 to 1, with gaps in the middle."""
    found = np.full(lines.shape, 0.5)
    for scaled, line in zip(found, lines, strict=True):
        present = np.isfinite(line)
        scaled[present] = mid_ranks(line[present]) / max(1, present.sum())
    return found


def _likeness(lines: Floats, span: Floats) -> Floats:
    """Each line's correlation from row to row apart from the `span`, less its mean by chance.

    That mean is Durbin and Watson's. The denominator allows for a few far rows, which can be
    neighbours by chance.
    """
    left = lines - lines @ span @ span.T
    products = left[:, 1:] * left[:, :-1]
    spread = np.sqrt(len(span) * np.square(products).sum(axis=1))
    found: Floats = products.sum(axis=1) / (np.maximum(np.square(left).sum(axis=1), spread) + 1e-9)
    return found + float((span[1:] * span[:-1]).sum()) / max(1, len(span) - span.shape[1])
