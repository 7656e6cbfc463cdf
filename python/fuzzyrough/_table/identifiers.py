"""Columns that name or number the rows. They predict a sorted file's target, and nothing else."""

import re

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._table.cells import Categories
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns
from fuzzyrough._table.sources import Source

#: In fewer rows, distinct cells are easily an accident.
_FEWEST_ROWS = 20
_PROBE_ROWS = 12
_DISTINCT_SHARE = 0.9
#: More columns of whole numbers without a tie are ranks.
_MOST_COUNTERS = 2
_NAMED = re.compile(r"(?i:(^|[\W_])id)$|[a-z](Id|ID)$")
_MEASURED = re.compile(r"(?i:(^|[\W_])(year|month|week|day|hour|time|age|rank)s?($|[\W_]))")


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
        elif not (source.times(column) or _MEASURED.search(name)):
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
