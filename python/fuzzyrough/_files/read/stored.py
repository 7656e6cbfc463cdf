"""Columns that have their types: marks for gaps in them, and those that are sparse."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrough._files.model import LoadedTable, ReadOptions

from .numerals import DECIMAL_COMMAS

#: What pandas takes for a sparse column, however empty.
_COLUMN_BYTES = 2**11


def without_marked(values: pd.Series, options: ReadOptions, table: LoadedTable) -> pd.Series:
    """The marks match by value, so that -999 stands for -999.0 too."""
    kind, meant = values.dtype.kind, list[Any]()
    for mark in options.marks:
        with suppress(ValueError):
            if kind == "M" and re.match(r"\d{4}-\d\d-\d\d", mark):
                meant.append(pd.Timestamp(mark, tz=values.dt.tz))
            elif kind != "M":
                has_comma = DECIMAL_COMMAS in table.assumed and "," in mark
                meant.append(pd.to_numeric(mark.replace(",", ".") if has_comma else mark))
    with np.errstate(over="ignore"):
        # Stata and MATLAB widen single precision, in which -99.9 is another number.
        if kind == "f" and np.array_equal(np.float32(values), values, equal_nan=True):
            meant = np.array(meant, np.float32).tolist()
    if kind not in "iufM":
        meant += options.marks
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_categories(values.cat.categories.intersection(meant))
    marked = values.isin(meant).to_numpy(bool)
    if kind in "iu" and marked.any() and values.abs().max() > 2**53:
        values = values.convert_dtypes()
    return values.mask(marked) if marked.any() else values


def sparse_columns(
    values: Any, rows: Any, columns: Any, shape: tuple[int, int], options: ReadOptions
) -> Iterator[Any]:
    """From the cells that are not 0, each with its row and its column, row by row."""
    options.check_size(_COLUMN_BYTES * int(shape[1]))
    order = np.argsort(columns, kind="stable")
    values, rows = values[order], rows[order].astype(np.int32)
    # pandas' own `from_spmatrix` fills with NaN from version 3 on, and it names no index type.
    empty = pd.arrays.SparseArray(values[:0], fill_value=0)
    index_of = type(empty.sp_index)
    for start, end in pairwise(np.searchsorted(columns[order], np.arange(shape[1] + 1)).tolist()):
        index = index_of(shape[0], rows[start:end])
        yield pd.arrays.SparseArray(values[start:end], sparse_index=index, dtype=empty.dtype)
