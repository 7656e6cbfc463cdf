"""Warnings about what would spoil a test: leaks, maps, shares of a whole, uneven weights."""

import re

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import earlier_neighbours
from fuzzyrough._table.columns import NUMERIC
from fuzzyrough._table.diagnostics.association import correlation, ranks
from fuzzyrough._table.roles import DURATION, EVENT
from fuzzyrough._table.table import Table

_FEWEST_ROWS, _PROBE_ROWS, _MOST_ROWS, _MOST_COLUMNS = 20, 64, 2000, 200
#: Gaps give the target away if they do so in all but this share of the rows on either side.
_STRAY_SHARE = 0.01
_AXES = (
    re.compile(r"(?i)(lon|lng|long|longitude|easting)"),
    re.compile(r"(?i)(lat|latitude|northing)"),
)
_FOLLOW_UP = re.compile(
    r"(?i)^(time|duration|days|months|years|week)$|futime|surv|follow|time_?to|_time$"
)
#: Nearby rows are alike from this correlation on.
_ALIKE = 0.3
#: Weights are very uneven if they leave less than this share of the rows' worth.
_UNEVEN = 0.1


def about_study(table: Table, varying: Indices) -> list[str]:
    if len(table.rows) < _FEWEST_ROWS:
        return []
    numeric = varying[table.columns.kinds[varying] == NUMERIC]
    probe = table.columns.lines(numeric, np.arange(_PROBE_ROWS) * len(table.rows) // _PROBE_ROWS)
    found = _telling_gaps(table, numeric[np.isnan(probe).any(axis=1)]) + _survival(table, varying)
    return found + _coordinates(table, numeric) + _shares(probe) + _uneven_weights(table)


def effective_rows(weights: Floats) -> float:
    """Kish's."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _telling_gaps(table: Table, columns: Indices) -> list[str]:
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
    return [said] * bool(names)


def _survival(table: Table, varying: Indices) -> list[str]:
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
    time, status = ([target.name], found) if is_time else (found, [target.name])
    return [
        f"If {listing(time)} is the time until {listing(status)} was known, each is a leak of the "
        f"other. Then make the time the target, and give the other as {spell('event')}."
    ] * bool(found)


def _coordinates(table: Table, numeric: Indices) -> list[str]:
    if table.study.places is not None:
        return []
    named = {k: str(table.columns.names[k]) for k in numeric[:_MOST_COLUMNS].tolist()}
    axes = [next((k for k, name in named.items() if axis.fullmatch(name)), None) for axis in _AXES]
    if None in axes:
        return []
    rows = np.random.default_rng(0).permutation(len(table.rows))[:_MOST_ROWS]
    places = table.columns.lines(np.array(axes), rows).T
    is_known = np.isfinite(places).all(axis=1)
    nearest = earlier_neighbours(np.ascontiguousarray(places[is_known]), 2)[:, 0]
    target = ranks(table.target.values[rows[is_known]])
    if len(target) < _FEWEST_ROWS or correlation(target, target[nearest]) < _ALIKE:
        return []
    names = [table.columns.names[k] for k in axes if k is not None]
    return [
        "Nearby rows have alike targets, and any two smooth maps correlate by accident. To "
        "test the "
        f"other columns apart from that, set {spell('place', names)}."
    ]


def _shares(probe: Floats) -> list[str]:
    parts = probe[(probe >= 0).all(axis=1) & (probe <= 100).all(axis=1)]
    totals = parts.sum(axis=0)
    is_whole = any(np.allclose(totals, whole, rtol=1e-3) for whole in (1, 100))
    return [
        "The columns add up to a whole, so one that grows makes all others shrink, and they may be "
        "relevant for that alone. Ratios to a steady column, or log-ratios, avoid that."
    ] * (len(parts) > 2 and is_whole and not np.isin(parts, (0, 1)).all())


def _uneven_weights(table: Table) -> list[str]:
    if (count := effective_rows(table.weights)) >= _UNEVEN * len(table.rows):
        return []
    return [
        f"The weights are so uneven that the {len(table.rows):,} rows are worth about "
        f"{count:,.0f}. "
        "Only a strong column can show."
    ]
