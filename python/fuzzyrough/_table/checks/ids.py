"""Columns that name or number the rows. They predict a sorted file's target, and nothing else."""

import re
from typing import Any

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Name
from fuzzyrough._table.cells import Categories
from fuzzyrough._table.columns import UNUSED, Columns, about
from fuzzyrough._table.sources import Source

#: In fewer rows, distinct cells are easily an accident.
_FEWEST_ROWS = 20
_PROBE_ROWS = 12
_DISTINCT_SHARE = 0.9
#: More columns of whole numbers without a tie are ranks.
_MOST_COUNTERS = 2
_NAMED = re.compile(r"(?i:(^|[\W_])id)$|[a-z](Id|ID)$")
_MEASURED = re.compile(r"(?i:(^|[\W_])(date|year|month|week|day|hour|time|age|rank)s?($|[\W_]))")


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
            if is_name and column not in columns.numbers_as_text:
                named.append(column)
        elif source.unit(column, cells) != "numbers":
            continue
        elif _NAMED.search(name):
            if len(np.unique(values[:, column])) == rows:
                named.append(column)
        elif not _MEASURED.search(name) and _counts_rows(cells.astype(float)):
            counters.append(column)
    found = sorted(named + counters if len(counters) <= _MOST_COUNTERS else named)
    return found if len(found) < len(used) else named


def _counts_rows(cells: Floats) -> bool:
    """Some rows may have been dropped, and the rest shuffled."""
    is_dense = len(cells) - 1 <= float(cells.max()) - float(cells.min()) < 2 * len(cells)
    return bool(is_dense and (cells % 1 == 0).all() and len(np.unique(cells)) == len(cells))


def about_identifiers(source: Source, columns: list[int]) -> list[str]:
    """Text is called an id only if its name says so: it may as well be notes, lists or dates."""
    ids, texts = list[Name](), list[Name]()
    for column in columns:
        name = source.names[column]
        is_text = isinstance(source.cells(column), Categories) and not _NAMED.search(str(name))
        (texts if is_text else ids).append(name)
    end = (
        f"with a value of its own in most rows: left out, unless in a selection's {spell('keep')}."
    )
    claims = (ids, "looks like an id", "look like ids"), (texts, "holds text", "hold text")
    return [f"{about(names, one, several)}, {end}" for names, one, several in claims if names]
