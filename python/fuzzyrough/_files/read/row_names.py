"""Columns that name or number the rows. In a sorted file they would seem to predict the class."""

import re

import numpy as np
import pandas as pd

from fuzzyrough._files.model import LoadedTable

#: What pandas, R and the tidyverse call an index that they write, or read back without a name.
_INDEX = re.compile(r"|Unnamed: ?0(\.\d+)*|row\.?names|\.\.\.1|__index_level_\d+__")
#: The same, but a measurement could have such a name too.
_MAYBE_INDEX = re.compile(r"index|level_0|X(\.\d+)?")
_SAMPLES = re.compile(r"sample|subject|patient|name|(\b|_)id(\b|_)|gene|probe", re.IGNORECASE)


def mark_row_names(written: list[str], table: LoadedTable, is_transposed: bool) -> None:
    """`written` are the columns' names as the file has them."""
    for position, (spelt, name) in enumerate(zip(written, table.frame.columns, strict=True)):
        is_sample_line = is_transposed and not position
        if not (is_sample_line or _INDEX.fullmatch(spelt) or _MAYBE_INDEX.fullmatch(spelt)):
            continue
        column = table.frame[name]
        is_whole = column.dtype.kind == "i"
        is_leading = position == len(table.not_features) and position < len(written) - 1
        if _INDEX.fullmatch(spelt):
            # Whole numbers may repeat, as they do after pandas has stacked frames.
            is_index = is_leading and bool(spelt or not position)
            holds = _count_rows(column) or (is_index and (is_whole or _are_names(column)))
        elif is_sample_line:
            holds = _are_names(column) and (not is_whole or bool(_SAMPLES.search(spelt)))
        else:
            holds = is_leading and bool(position or spelt[0] != "X") and _count_rows(column)
        if holds:
            held = "numbers" if column.dtype.kind in "if" else "names"
            table.not_features[name] = f"the {held} of the {'samples' if is_transposed else 'rows'}"


def _are_names(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and column.is_unique


def _count_rows(column: pd.Series) -> bool:
    if column.dtype.kind not in "if" or column.min() not in (0, 1):
        return False
    return np.array_equal(np.sort(column), column.min() + np.arange(len(column)))
