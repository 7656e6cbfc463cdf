"""Rows that are alike by their order, group or place, and so make chance look like evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import earlier_neighbours
from fuzzyrough._table.checks.association import association, correlation, is_monotone, mid_ranks
from fuzzyrough._table.checks.copies import groups_of_equals
from fuzzyrough._table.columns import NOMINAL, NUMERIC, UNUSED
from fuzzyrough._table.table import Table

#: A sum over so many groups cannot be enough standard errors from 0, even for a perfect column.
_TOO_FEW_GROUPS, _FEW_GROUPS = 16, 40
#: Two series side by side have half as many times as rows.
_FEWEST_TIMES = 0.6
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 60, 2048, 24
#: The order is judged in tables of at least so many rows, by at most so many columns.
_FEWEST_IN_SERIES, _SERIES_COLUMNS = 30, 64
#: A row follows the one before from this z-score on. For the residuals of a target that does, the
#: 1% level is enough: a fit on other series takes much of a short one's memory away.
_CLEAR, _STILL_CLEAR = 4.0, 2.33
#: Numbers have few ties if two rows are equal by at most this chance.
_FEW_TIES = 0.05
#: Numbers are sorted if fewer than this share of their steps go the other way.
_FEW_TURNS = 0.02
#: The ordinary fit has a curve of this degree in each column, and so many rows for each term.
_DEGREE, _ROWS_PER_TERM = 2, 4
#: Pairs of rows are alike from this correlation on.
_ALIKE_PAIRS = 0.6
#: A row has a sibling if its nearest row is this much nearer than a tenth of all rows are. That
#: takes several measured columns, since in few dimensions some row is always near.
_SIBLING, _FEWEST_MEASURED, _PROBES = 0.33, 6, 24
_FEWEST_IDS, _LARGEST_GROUP, _MOST_PAIRS = 10, 0.2, 256
#: Past the siblings, the next row is this much further. Correlated columns leave no such gap.
_SIBLING_GAP = 1.6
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
    """Only where the order can hardly mean anything else. `about_dependence` words the rest."""
    target, study = table.target, table.study
    may_be_series = target.labels is None and study.events is None and not study.is_dependent
    if not (may_be_series and _is_series(table.with_first_target(), is_sure=True)):
        return table
    note = (
        "Neighbouring rows are alike, so their order is taken as time. "
        f"{spell('time', False)} takes them as independent."
    )
    study = replace(table.study, is_inferred=True, times=table.rows.astype(np.float64))
    return replace(table, study=study, notes=[*table.notes, note])


@np.errstate(all="ignore")
def about_dependence(
    table: Table, varying: Indices, chosen: list[int], takes_time: bool
) -> list[str]:
    study = table.study
    if study.is_dependent and not study.is_inferred:
        return _too_few_groups(table, bool(chosen)) + _tied_times(table, bool(chosen))
    if study.groups is not None:
        return []
    table = table.with_first_target()
    is_large = len(table.rows) >= _FEWEST_ROWS
    harm = "Rows that belong together vouch for each other, so useless columns may be chosen"
    if is_large and (column := _id_of_groups(table, varying)) is not None:
        name = table.columns.names[column]
        return [f"The rows look grouped by {name!r}. {harm}: set {spell('row_groups', name)}."]
    if not chosen or study.times is not None:
        return []
    if _is_series(table):
        time = spell("time") + ("" if takes_time else f" with {spell('method', 'learned')}")
        return [
            f"Consecutive rows are alike, as if ordered in time or grouped. {harm}: "
            f"set {spell('row_groups')}, or {time}."
        ]
    if is_large and _have_siblings(table, varying):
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
        f"With only {count} group{'s' * (count > 1)} of rows, a column that describes the groups "
        "can hardly be told from chance: that is too few groups to show much."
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
        return bool((ours != theirs).mean() < (1 - _ALIKE_PAIRS) * (1 - by_chance))
    both = ~np.isnan(ours) & ~np.isnan(theirs)
    return (
        both.sum() >= _PROBES // 2
        and correlation(mid_ranks(ours[both]), mid_ranks(theirs[both])) > _ALIKE_PAIRS
    )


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


def _is_series(table: Table, *, is_sure: bool = False) -> bool:
    """Whether rows follow the one before, in the residuals of the target and in a column.

    It takes both to make chance look like evidence. With `is_sure`, a target that has many ties or
    is sorted never counts: tables are often filed by their outcome.
    """
    if len(table.rows) < _FEWEST_IN_SERIES:
        return False
    rows = np.arange(min(len(table.rows), _MOST_ROWS))
    target, has_classes = table.target.take(rows), table.target.labels is not None
    ranked = _centred_ranks(target.values)
    if _serial_z(ranked[None], _basis([], len(rows)))[0] < _CLEAR:
        return False
    used, adjusted = np.flatnonzero(table.columns.kinds != UNUSED), table.study.covariates
    used = used[:: max(1, -(-len(used) // _SERIES_COLUMNS))]
    cells = table.columns.lines(np.array([*used, *adjusted], np.intp), rows)
    is_nominal = np.array([*(table.columns.kinds[used] == NOMINAL), *adjusted.values()], bool)
    is_sorted = _is_sorted(target.values, cells)
    if is_sure and (is_sorted or not _has_few_ties(target.values)):
        return False

    # The keys by which a table is sorted are serial too, and so is all that follows the target.
    measured = [
        _centred_ranks(column)
        for column in cells[~is_nominal & ~is_monotone(np.diff(cells / 2))]
        if _has_few_ties(column)
    ]
    if not measured:
        return False
    found = _serial_z(np.array(measured), _basis([(target.values, has_classes)], len(rows)))
    # A series that only grows looks sorted, but then most of its columns are strongly serial.
    if is_sorted and np.median(found) < _ALIKE_PAIRS * np.sqrt(len(rows)):
        return False
    if found.max() < _CLEAR:
        return False
    columns = sorted(
        zip(cells, is_nominal, strict=True), key=lambda x: -association(x[0], x[1], target)[0]
    )
    return bool(_serial_z(ranked[None], _basis(columns, len(rows), ranked))[0] >= _STILL_CLEAR)


def _has_few_ties(values: Floats) -> bool:
    _, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return bool((counts * (counts - 1)).sum() < _FEW_TIES * counts.sum() ** 2)


def _is_sorted(values: Floats, keys: Floats) -> bool:
    """Throughout, or within the runs of equal cells in one of the `keys`."""
    steps = np.diff(values / 2)
    is_within = np.vstack([np.ones(len(steps), bool), keys[:, 1:] == keys[:, :-1]])
    ups, downs = (np.count_nonzero(is_within & way, axis=1) for way in (steps > 0, steps < 0))
    has_most_steps = 2 * (ups + downs) >= np.count_nonzero(steps)
    return bool((has_most_steps & (np.minimum(ups, downs) <= _FEW_TURNS * (ups + downs))).any())


def _centred_ranks(values: Floats) -> Floats:
    """From −1 to 1, with gaps at 0."""
    found, present = np.zeros(len(values)), np.isfinite(values)
    found[present] = 2 * mid_ranks(values[present]) / max(1, present.sum()) - 1
    return found


def _basis(
    columns: Sequence[tuple[Floats, bool]], n_rows: int, target: Floats | None = None
) -> Floats:
    """An orthonormal basis of the additive effects of the first columns that the rows can afford.

    Each comes with whether it is nominal. With a `target`, only those count that add to its fit.
    """
    basis = np.full((n_rows, 1), n_rows**-0.5)
    for cells, is_nominal in columns:
        levels = np.unique(cells)[1:] if is_nominal else np.arange(1, _DEGREE + 1)
        if (basis.shape[1] + len(levels)) * _ROWS_PER_TERM > n_rows or not len(levels):
            continue
        terms = (
            1.0 * (cells[:, None] == levels)
            if is_nominal
            else _centred_ranks(cells)[:, None] ** levels
        )
        axes, sizes, _ = np.linalg.svd(terms - basis @ (basis.T @ terms), full_matrices=False)
        axes = axes[:, sizes > 1e-6]
        if target is not None:
            noise = np.square(target - basis @ (basis.T @ target)).mean()
            if np.square(target @ axes).sum() <= noise * (axes.shape[1] ** 0.5 + _STILL_CLEAR) ** 2:
                continue
        basis = np.hstack([basis, axes])
    return basis


def _serial_z(series: Floats, basis: Floats) -> Floats:
    """For each series, the z-score of its residuals' correlation from row to row.

    The mean by chance is Durbin and Watson's. The denominator allows for a few far rows, which can
    be neighbours by chance.
    """
    (n_rows, n_terms), residuals = basis.shape, series - series @ basis @ basis.T
    products = residuals[:, 1:] * residuals[:, :-1]
    spread = np.sqrt(n_rows * np.square(products).sum(axis=1))
    found = products.sum(axis=1) / (np.maximum(np.square(residuals).sum(axis=1), spread) + 1e-9)
    by_chance = -(basis[1:] * basis[:-1]).sum() / (n_rows - n_terms)
    return np.asarray((found - by_chance) * np.sqrt(n_rows))
