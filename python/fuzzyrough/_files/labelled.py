"""Stata and SPSS files, in which codes have labels and some are declared missing."""

import io
import re
import struct
from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd

from fuzzyrough._base.checks import require
from fuzzyrough._files.cells import tidy, unique_names
from fuzzyrough._files.columns import without_marked
from fuzzyrough._files.model import LoadedTable, refusing
from fuzzyrough._files.numerals import whole_if_possible
from fuzzyrough._files.row_names import mark_row_names


def read_stata(data: bytes, table: LoadedTable) -> None:
    _read(require("pyreadstat", "a Stata file", "stata").read_dta, "Stata", data, table)


def read_spss(data: bytes, table: LoadedTable) -> None:
    parser = require("pyreadstat", "an SPSS file", "spss").read_sav
    types = _read(parser, "SPSS", data, table).readstat_variable_types.values()
    numeric = [name for name, kind in zip(table.frame, types, strict=True) if kind != "string"]
    with refusing("SPSS"):
        if count := _numbers_up_to_weight(data):
            table.set_weight(str(numeric[count - 1]))


def _numbers_up_to_weight(data: bytes) -> int:
    """The header counts the variables' records up to the weight's, and text takes several."""
    order = "<" if data[64] else ">"
    start, count = 176, 0
    for _ in range(struct.unpack_from(f"{order}i", data, 76)[0]):
        width, has_label, n_missing, label = struct.unpack_from(f"{order}4x3i16xi", data, start)
        start += 32 + 8 * abs(n_missing) + (4 + label + -label % 4 if has_label else 0)
        count += width == 0
    return count


def _read(parser: Callable[..., Any], format: str, data: bytes, table: LoadedTable) -> Any:
    def parse(**settings: object) -> Any:
        with refusing(format):
            return parser(io.BytesIO(data), encoding=table.options.encoding, **settings)

    _, meta = parse(metadataonly=True)
    row_bytes = sum(max(8, width) for width in meta.variable_storage_width.values()) or 8
    table.check_size(row_bytes * (meta.number_rows or 0))
    # A compressed file need not state its length.
    stored, meta = parse(row_limit=min(table.options.max_bytes // row_bytes + 1, 2**31 - 1))
    table.check_size(row_bytes * len(stored))
    # pyreadstat would wrap these durations into times of day.
    shown = meta.original_variable_types
    if timed := [name for name in stored if re.match("D?TIME", shown[name] or "")]:
        stored[timed] = parse(usecols=timed, disable_datetime_conversion=True)[0]
        table.assume("durations in seconds")
    columns = {}
    for name, written in zip(unique_names(stored.columns, table), stored.columns, strict=True):
        values = without_marked(_typed(stored[written]), table)
        labels = meta.variable_value_labels.get(written, {})
        columns[name] = _labelled(values, labels, meta.variable_measure.get(written))
    table.frame = pd.DataFrame(columns, copy=False)
    mark_row_names([*stored.columns], table)
    return meta


def _typed(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    if values.dtype.kind == "f":
        return pd.Series(whole_if_possible(values.to_numpy(copy=True)))
    if values.notna().any() and isinstance(values.dropna().iloc[0], date):
        return values.astype("datetime64[us]")
    # Neither program has another way to leave text out.
    return values.mask(values == "")


def _labelled(values: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    found = sorted(values.dropna().unique())
    is_nominal = measure == "nominal" and values.dtype.kind in "if"
    # Labels on a few values, such as the ends of a scale, leave it a column of numbers.
    if not (found and (is_nominal or all(code in labels for code in found))):
        return values
    spelt = {code: str(code).removesuffix(".0") for code in found}
    names = {code: tidy(labels.get(code, spelt[code])) for code in found}
    uses = Counter(names.values())
    names |= {code: f"{name} ({spelt[code]})" for code, name in names.items() if uses[name] > 1}
    return values.map(names).astype(pd.CategoricalDtype([*names.values()], measure == "ordinal"))
