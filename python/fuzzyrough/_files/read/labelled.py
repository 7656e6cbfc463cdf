"""Stata and SPSS files, in which codes have labels and some are declared missing."""

import io
from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd

from fuzzyrough._base.extras import require
from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import tidy, unique_names
from .columns import stored_without_marked
from .numerals import whole_if_possible
from .row_names import mark_row_names


def read_stata(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    _read(require("pyreadstat", "a Stata file", "stata").read_dta, "Stata", data, options, table)


def read_spss(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    _read(require("pyreadstat", "an SPSS file", "spss").read_sav, "SPSS", data, options, table)


def _read(
    parser: Callable[..., Any], format: str, data: bytes, options: ReadOptions, table: LoadedTable
) -> None:
    def parse(**settings: object) -> Any:
        try:
            return parser(io.BytesIO(data), encoding=options.encoding, **settings)
        except Exception as error:  # A damaged file raises errors of many types.
            raise ValueError(f"cannot read this as {format}: {quoted(error)}") from error

    _, meta = parse(metadataonly=True)
    row_bytes = sum(max(8, width) for width in meta.variable_storage_width.values()) or 8
    options.check_size(row_bytes * (meta.number_rows or 0))
    # A compressed file need not state its length.
    stored, meta = parse(row_limit=min(options.max_bytes // row_bytes + 1, 2**31 - 1))
    options.check_size(row_bytes * len(stored))
    columns = {
        name: _typed(stored[written], meta.variable_value_labels.get(written, {}), options)
        for name, written in zip(unique_names(stored.columns, table), stored.columns, strict=True)
    }
    table.frame = pd.DataFrame(columns, copy=False)
    mark_row_names([*stored.columns], table, is_transposed=False)


def _typed(values: pd.Series, labels: dict[Any, str], options: ReadOptions) -> pd.Series:
    values = values.infer_objects()
    if values.dtype.kind == "O":
        # Neither program has another way to leave text out.
        values = values.mask(values == "")
        if values.notna().any() and isinstance(values.dropna().iloc[0], date):
            values = pd.to_datetime(values)
    values = stored_without_marked(values, options)
    found = values.dropna().unique()
    # Labels on a few values, such as the ends of a scale, leave it a column of numbers.
    if len(found) and all(value in labels for value in found):
        uses = Counter(tidy(labels[code]) for code in found)
        names = {
            code: label if uses[label := tidy(labels[code])] == 1 else f"{label} ({code})"
            for code in sorted(found)
        }
        named = values.map(names).astype(pd.CategoricalDtype([*names.values()]))
        return stored_without_marked(named, options)
    return (
        pd.Series(whole_if_possible(values.to_numpy(copy=True)))
        if values.dtype.kind == "f"
        else values
    )
