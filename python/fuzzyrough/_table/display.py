"""Cells as their owner would recognise them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzyrough._base.types import Name
from fuzzyrough._table.cells import Categories
from fuzzyrough._table.sources import Source, as_frame


def cell_reader(X: Any, source: Source, name: Name) -> Callable[[int], object]:
    """Gives a row's cell in one column, with None for a gap."""
    cells = source.cells(position := source.names.index(name))
    if isinstance(cells, Categories):
        return lambda row: cells.labels[cells.codes[row]]
    if hasattr(X, "iloc"):
        # narwhals would refuse columns with several levels.
        if (series := X.iloc[:, position]).dtype.kind in "mM":
            return lambda row: None if np.isnan(cells[row]) else series.iloc[row]
    elif source.matrix is None:
        import narwhals as nw

        frame = nw.from_native(as_frame(X), pass_through=True)
        # The table holds times as seconds, so those are looked up in the frame.
        if isinstance(frame, nw.DataFrame) and (column := frame[:, position]).dtype.is_temporal():
            return lambda row: None if np.isnan(cells[row]) else column.item(row)
    return lambda row: None if cells[row] != cells[row] else cells.item(row)
