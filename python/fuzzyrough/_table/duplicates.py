"""Columns that say the same thing: copies, other units, renamed categories."""

import numpy as np

from fuzzyrough._base.types import Floats, Mask
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns

#: Of a column's range. It absorbs a conversion of units in 32-bit floats.
_TOLERANCE = 1e-6
#: Where the bulk of a column spans less than one part in so many, the tolerance shrinks with it.
_BULK_SLACK = 1000
_PROBE_ROWS = 12
#: Among more columns than this, it pays to try one of those rows first.
_MANY_COLUMNS = 500


def duplicates_of(columns: Columns, column: int) -> list[int]:
    """The other columns with the relation of `column`, which must not be constant."""
    # It is read several times, which is slow across the rows of a table.
    ours = np.ascontiguousarray(columns.values[:, column])
    if columns.kinds[column] == UNUSED or (ends := _ends(ours)) is None:
        return []
    # A few rows rule out nearly every column, so that few are compared in full.
    probe = np.concatenate([ends, np.arange(_PROBE_ROWS) * len(ours) // _PROBE_ROWS])
    is_nominal, suspects = columns.kinds == NOMINAL, columns.kinds != UNUSED
    suspects[column] = False
    # Only a column of two values can be a copy of one of the other kind.
    is_strict = is_nominal.any() and not ((ours == ours[ends[0]]) | (ours == ours[ends[1]])).all()
    if is_strict:
        suspects &= is_nominal == is_nominal[column]
    if is_nominal[column] and is_strict:
        cells = columns.values[probe]
        suspects &= (
            (cells[1:] == cells[:-1]) == (ours[probe][1:] == ours[probe][:-1])[:, None]
        ).all(0)
        found = [k for k in np.flatnonzero(suspects) if _same_groups(ours, columns.values[:, k])]
    else:
        if len(suspects) > _MANY_COLUMNS:
            suspects &= _same_positions(ours[probe[:3]], columns.values[probe[:3]])
        others = np.flatnonzero(suspects)
        others = others[_same_positions(ours[probe], columns.values[probe[:, None], others])]
        if not others.size:
            return []
        rows = np.concatenate([ends, np.arange(len(ours))])
        tolerance = _tolerances(ours[rows])[:, None]
        found = [
            k
            for k in others
            if _same_positions(ours[rows], columns.values[rows, k][:, None], tolerance)[0]
        ]
    similarity = columns.similarities.get
    return [k for k in map(int, found) if similarity(k) == similarity(column)]


def _ends(cells: Floats) -> list[np.intp] | None:
    """The rows of the lowest and the highest cell, unless all are missing."""
    if not np.isnan(cells[lowest := cells.argmin()]):
        return [lowest, cells.argmax()]
    return None if np.isnan(cells).all() else [np.nanargmin(cells), np.nanargmax(cells)]


def _tolerances(ours: Floats) -> Floats:
    """For each row. One far cell stretches the range, and must not make all others look equal."""
    with np.errstate(all="ignore"):
        positions = (ours[2:] - ours[0]) / (ours[1] - ours[0])
        distinct = np.unique(positions[~np.isnan(positions)])
    if len(distinct) < 3:
        return np.full(len(positions), _TOLERANCE)
    gaps = np.sort(np.diff(distinct))
    bulk, middle = gaps[(len(gaps) - 1) // 2] * len(gaps), distinct[len(distinct) // 2]
    tolerances: Floats = _TOLERANCE * np.fmin(1, _BULK_SLACK * bulk + np.abs(positions - middle))
    return tolerances


def _same_positions(ours: Floats, theirs: Floats, tolerance: Floats | float = _TOLERANCE) -> Mask:
    """Whether each column of `theirs` maps linearly onto `ours`, which starts with its ends."""
    with np.errstate(all="ignore"):
        ours, positions = (
            (ours[2:] - ours[0]) / (ours[1] - ours[0]),
            (theirs[2:] - theirs[0]) / (theirs[1] - theirs[0]),
        )
        agree = np.abs(positions - ours[:, None]) <= tolerance
    same: Mask = (agree | (np.isnan(ours)[:, None] & np.isnan(theirs[2:]))).all(axis=0)
    return same


def _same_groups(ours: Floats, theirs: Floats) -> bool:
    pairs = np.unique(ours * (theirs.max() + 1) + theirs)
    return len(pairs) == len(np.unique(ours)) == len(np.unique(theirs))
