"""A date's weekday, month and hour, as further nominal columns after all of the table's."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.scratch import is_mapped, mapped_matrix
from fuzzyrough._table.sparse import Matrix

_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
#: For each part, the label of each code. The last is for a gap.
PARTS = [(*_WEEKDAYS, None), (*_MONTHS, None), (*(f"{k:02}:00" for k in range(24)), None)]


def with_calendar(cells: Matrix, dates: Sequence[int]) -> Matrix:
    if not dates:
        return cells
    assert isinstance(cells, np.ndarray)
    parts = chain.from_iterable(_codes(cells[:, column]) for column in dates)
    shape = len(cells), cells.shape[1] + len(PARTS) * len(dates)
    if is_mapped(cells):
        return mapped_matrix(shape, enumerate(chain(cells.T, parts)))
    extended = np.empty(shape, order="F")
    extended[:, : cells.shape[1]] = cells
    for column, codes in enumerate(parts, cells.shape[1]):
        extended[:, column] = codes
    return extended


def sources(n_columns: int, dates: Sequence[int]) -> Indices:
    """For each column `with_calendar`, the table's own that it comes from."""
    return np.append(np.arange(n_columns), np.repeat(dates, len(PARTS))).astype(np.intp)


def _codes(seconds: Floats) -> Floats:
    is_known = np.isfinite(seconds)
    hours = (np.where(is_known, seconds, 0) // 3600).astype(np.int64)
    # 1970 began on a Thursday.
    codes = (
        (hours // 24 + 3) % 7,
        hours.astype("M8[h]").astype("M8[M]").astype(int) % 12,
        hours % 24,
    )
    return np.where(is_known, codes, [[len(labels) - 1.0] for labels in PARTS])
