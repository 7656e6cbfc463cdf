"""Columns that name or number the rows. They predict a sorted file's target, and nothing else."""

import re
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._table.cells import Categories
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns
from fuzzyrough._table.sources import Source
from fuzzyrough._table.table import Table

#: In fewer rows, distinct cells are easily an accident.
_FEWEST_ROWS = 20
_PROBE_ROWS, _SERIAL_ROWS = 12, 64
_DISTINCT_SHARE = 0.9
#: More columns of whole numbers without a tie are ranks.
_MOST_COUNTERS = 2
_NAMED = re.compile(r"(?i:(^|[\W_])id)$|[a-z](Id|ID)$")
_MEASURED = re.compile(r"(?i:(^|[\W_])(year|month|week|day|hour|time|age|rank)s?($|[\W_]))")


def marked_columns(X: Any, source: Source) -> list[int]:
    """Those that the file's reader found to be no features."""
    marks = getattr(X, "attrs", None)
    marked = marks.get("fuzzyrough", {}).get("not_features", []) if isinstance(marks, dict) else []
    return [source.names.index(name) for name in marked if name in source.names]


def identifiers(source: Source, columns: Columns) -> list[int]:
    """Text that differs in nearly every row, and whole numbers that count the rows or say so."""
    values, rows = columns.values, source.n_rows
    if rows < _FEWEST_ROWS:
        return []
    used = np.flatnonzero(columns.kinds != UNUSED)
    probe = np.sort(columns.lines(used, np.arange(_PROBE_ROWS) * rows // _PROBE_ROWS), axis=1)
    is_varied = (probe[:, 1:] > probe[:, :-1]).sum(axis=1) >= _PROBE_ROWS - 3
    named, counters = [], []
    for column in used[
        is_varied & ((np.floor(probe) == probe) & np.isfinite(probe)).all(axis=1)
    ].tolist():
        if not np.isfinite(values[:, column]).all():
            continue
        # Codes are dense, and whole numbers without a tie span as much.
        if not _DISTINCT_SHARE * rows - 1 <= 2 * min(np.ptp(values[:, column] / 2), rows):
            continue
        cells, name = source.cells(column), str(source.names[column])
        if isinstance(cells, Categories):
            is_name = len(cells.labels) >= _DISTINCT_SHARE * rows
            named += [column] * (is_name and column not in columns.numbers_as_text)
        elif _NAMED.search(name):
            named += [column] * (len(np.unique(values[:, column])) == rows)
        elif not (source.unit(column, cells) != "numbers" or _MEASURED.search(name)):
            is_coded = columns.kinds[column] == NOMINAL
            counters += [column] * _counts_rows(
                cells.astype(float) if is_coded else values[:, column]
            )
    found = sorted(named + counters * (len(counters) <= _MOST_COUNTERS))
    return found if len(found) < len(used) else named


def _counts_rows(cells: Floats) -> bool:
    """Some rows may have been dropped, and the rest shuffled."""
    is_dense = len(cells) - 1 <= float(cells.max()) - float(cells.min()) < 2 * len(cells)
    return bool(is_dense and (cells % 1 == 0).all() and len(np.unique(cells)) == len(cells))


def about_identifiers(names: list[Name]) -> str:
    subject = (
        f"Column {names[0]!r} looks like an id"
        if len(names) == 1
        else f"Columns {listing(names)} look like ids"
    )
    return f"{subject}, with a value of its own in most rows: left out, unless in {spell('keep')}."


def suspected_ids(table: Table, numeric: Indices, nominal: Indices) -> list[int]:
    """Among the columns that were not left out."""
    values, rows = table.columns.values, len(table.weights)
    # Codes are dense, so a low largest code means few categories.
    many = [k for k in nominal.tolist() if values[:, k].max() >= _DISTINCT_SHARE * rows - 1]
    found = [k for k in many if len(np.unique(values[:, k])) >= _DISTINCT_SHARE * rows]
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


def serial_columns(columns: Columns) -> Indices:
    """Those that number or name the rows. Codes count up as categories first appear."""
    last = min(_SERIAL_ROWS, len(values := columns.values) - 1)
    suspects = np.flatnonzero((values[last] == values[0] + last) & (columns.kinds != UNUSED))
    return np.compress((values[1:, suspects] > values[:-1, suspects]).all(axis=0), suspects)
