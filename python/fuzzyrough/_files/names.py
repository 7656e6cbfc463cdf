"""The names of the columns, and the columns that name or number the rows."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from math import comb

import numpy as np
import pandas as pd

from fuzzyrough._base.checks import listing
from fuzzyrough._files.cells import tidy
from fuzzyrough._files.model import LoadedTable

#: What pandas, R and the tidyverse call an index that they write, or read back without a name.
_INDEX = re.compile(r"|Unnamed: ?0(\.\d+)*|row\.?names?|\.\.\.1|__index_level_\d+__")
#: The same, but a measurement could have such a name too.
_MAYBE_INDEX = re.compile(r"index|level_0|X(\.\d+)?|[XV]1")
#: The next column's name, where such a name is one of a series of measurements.
_NEXT_IN_SERIES = {"X": "Y", "X1": "X2", "V1": "V2"}
#: Whole numbers are distinct by design where chance would make this many pairs of them equal.
_TELLING_PAIRS = 5
_SAMPLES = re.compile(r"sample|subject|patient|name|(\b|_)id(\b|_)|gene|probe", re.IGNORECASE)


def unique_names(written: Iterable[str], table: LoadedTable) -> list[str]:
    wanted = [tidy(name) or f"column_{i}" for i, name in enumerate(written, 1)]
    taken, suffixes = set(wanted), dict[str, Iterator[int]]()
    names = []
    for name in wanted:
        if name in suffixes:
            names.append(next(f"{name}_{k}" for k in suffixes[name] if f"{name}_{k}" not in taken))
        else:
            names.append(name)
            suffixes[name] = count(2)
    if renamed := [new for old, new in zip(wanted, names, strict=True) if old != new]:
        table.warnings.append(f"renamed repeated column names to {listing(renamed)}")
    return names


def mark_row_names(written: list[str], table: LoadedTable) -> None:
    """In a sorted file they would seem to predict the class. `written` is the file's header."""
    is_transposed = table.options.transpose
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
        elif is_leading and _may_be_index(written, position):
            holds = _count_rows(column) or _count_some_rows(column)
        else:
            holds = False
        if holds:
            held = "numbers" if column.dtype.kind in "if" else "names"
            table.not_features[name] = f"the {held} of the {'samples' if is_transposed else 'rows'}"


def _may_be_index(written: list[str], position: int) -> bool:
    spelt, following = written[position : position + 2]
    if spelt not in _NEXT_IN_SERIES or (position and spelt == "X"):
        return True
    return following != _NEXT_IN_SERIES[spelt] and len(written) > position + 2


def _are_names(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and column.is_unique


def _count_rows(column: pd.Series) -> bool:
    if column.dtype.kind not in "if" or column.min() not in (0, 1):
        return False
    return np.array_equal(np.sort(column), column.min() + np.arange(len(column)))


def _count_some_rows(column: pd.Series) -> bool:
    """Row numbers with holes, which a filter leaves."""
    if column.dtype.kind != "i" or column.min() < 0 or not column.is_unique:
        return False
    return comb(len(column), 2) >= _TELLING_PAIRS * (int(column.max()) + 1)
