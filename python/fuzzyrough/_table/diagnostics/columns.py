"""Warnings about single columns: constants, ids and leaks.

Each check first looks at a few rows, which clears nearly every column, so that it costs little
beside the search.
"""

from collections.abc import Iterable

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.columns import NOMINAL, NUMERIC, UNUSED
from fuzzyrough._table.table import Table

#: In fewer rows, an id or a perfect predictor is easily an accident.
_FEWEST_ROWS = 20
_FIRST_ROWS, _PROBE_ROWS = 4, 12
_ID_SHARE = 0.9


def about_columns(table: Table, varying: Indices) -> list[str]:
    """`varying` lists the columns that are not constant."""
    columns, found = table.columns, []

    def report(positions: Iterable[int], one: str, several: str, advice: str) -> None:
        if names := [columns.names[position] for position in positions]:
            subject, claim = ("Column", one) if len(names) == 1 else ("Columns", several)
            found.append(f"{subject} {listing(names)} {claim}{advice}.")

    is_constant = columns.kinds != UNUSED
    is_constant[[members[0] for members in columns.fuzzy]] = True
    is_constant[varying] = False
    constant = np.flatnonzero(is_constant).tolist()
    closed = [k for k in constant if not columns.is_sparse and _has_spread(columns.values[:, k])]
    report(
        sorted({*constant} - {*closed}),
        "is constant",
        "are constant",
        ", or empty, and cannot be chosen",
    )
    report(
        closed, "relates all rows", "relate all rows", ": a missing cell joins them in the closure"
    )
    report(
        columns.numbers_as_text,
        "holds numbers as text",
        "hold numbers as text",
        ", taken as categories",
    )

    if len(table.weights) >= _FEWEST_ROWS:
        numeric, nominal = (varying[columns.kinds[varying] == kind] for kind in (NUMERIC, NOMINAL))
        ids = _ids(table, numeric, nominal)
        report(
            ids,
            "looks like an id",
            "look like ids",
            ", with a value of its own in nearly every row: exclude ids",
        )
        has_target = table.target.labels is None or table.target.n_classes > 1
        leaks = (
            _leaks(table, numeric, np.setdiff1d(nominal, ids).astype(np.intp)) if has_target else []
        )
        report(
            leaks, "alone predicts", "each predict", " the target perfectly, which is often a leak"
        )
    return found


def _has_spread(cells: Floats) -> bool:
    return bool(np.fmin.reduce(cells) < np.fmax.reduce(cells))


def _ids(table: Table, numeric: Indices, nominal: Indices) -> list[int]:
    values, rows = table.columns.values, len(table.weights)
    # Codes are dense, so a low largest code means few categories.
    many = [k for k in nominal.tolist() if values[:, k].max() >= _ID_SHARE * rows - 1]
    found = [k for k in many if len(np.unique(values[:, k])) >= _ID_SHARE * rows]
    whole = numeric[(np.floor(values[0]) == values[0])[numeric]]
    probe = np.sort(values[:_PROBE_ROWS, whole], axis=0)
    for column in whole[((probe % 1 == 0).all(0) & (probe[1:] > probe[:-1]).all(0))].tolist():
        cells = values[:, column]
        if np.ptp(cells) < rows - 1 or not (cells % 1 == 0).all():
            continue
        # Distinct whole numbers may be prices. An id also counts up, has few holes, or says so.
        name = str(table.columns.names[column])
        is_named = name.casefold() == "id" or name.endswith(("_id", "_ID", " id", " ID", "Id"))
        is_serial = np.ptp(cells) < 2 * table.n_input_rows or (np.diff(cells) > 0).all()
        if (is_named or is_serial) and len(np.unique(cells)) == rows:
            found.append(column)
    return sorted(found)


def _leaks(table: Table, numeric: Indices, nominal: Indices) -> list[int]:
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
