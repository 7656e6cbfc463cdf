"""Give each column of text a type: the one declared, or else judged on the whole column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import MISSING, PLACEHOLDERS, Cells, is_text, present, tidy, with_gaps
from .dates import parse_dates, to_dates
from .numerals import (
    BOUND,
    DECIMAL_COMMAS,
    as_array,
    merges_codes,
    parse_numbers,
    plain_numbers,
    usual_decimal,
)

Kind = Literal["numeric", "nominal", "string", "date"]
_MOST_STRAY = 0.1
_PROBE_ROWS, _PROBE_COLUMNS = 1000, 500


@dataclass(frozen=True)
class Declaration:
    #: None leaves the type to the cells.
    kind: Kind | None = None
    #: The format's marks for a gap.
    missing: Sequence[str] = MISSING
    #: None leaves the categories to the cells.
    categories: list[str] | None = None
    date_pattern: str = "ISO8601"
    roles: set[str] = field(default_factory=set)


def decimal_of(cells: Cells, options: ReadOptions) -> str | None:
    tops = (column[:_PROBE_ROWS].to_pylist() for column in cells.columns[:_PROBE_COLUMNS])
    return decimal_of_rows(zip(*tops, strict=True), options)


def decimal_of_rows(rows: Iterable[Sequence[str]], options: ReadOptions) -> str | None:
    """The decimal mark that is given, or that the top left of the table proves."""
    corner = (row[:_PROBE_COLUMNS] for row in islice(rows, _PROBE_ROWS))
    return options.decimal or usual_decimal(chain.from_iterable(corner))


def plain_mark(usual: str | None, table: LoadedTable) -> str | None:
    """The mark that needs no second look. Between semicolons, a point may group thousands."""
    return usual or (None if table.delimiter == ";" else ".")


def typed_column(
    column: Any,
    name: str,
    places: pd.Index,
    declared: Declaration,
    usual: str | None,
    options: ReadOptions,
    table: LoadedTable,
) -> Any:
    if not is_text(column):
        return column
    kind = declared.kind
    cells = with_gaps(column, [*(declared.missing if kind else MISSING), *options.marks])
    if kind == "nominal":
        return _categories(cells, name, places, declared.categories, table)
    usual = (options.decimal or ".") if kind else usual
    numbers = plain_numbers(cells, plain_mark(usual, table)) if kind in (None, "numeric") else None
    if numbers is not None and (kind or options.decimal or not merges_codes(cells, numbers)):
        if usual == "," and any("," in cell for cell in column[:_PROBE_ROWS].to_pylist()):
            table.assume(DECIMAL_COMMAS)
        return as_array(numbers)
    # Most text is quickly seen to be nothing else.
    may_be_typed = pc.match_substring_regex(cells, r"(?i)[0-9０-９]|inf|^(?:true|false)$")
    if kind == "string" or not (kind or pc.any(may_be_typed).as_py()):
        return _as_text(cells)
    text = present(cells, places, name)
    try:
        if kind == "date":
            values = _reported(text, to_dates(text, declared.date_pattern), "dates", table)
        elif kind:
            numbers = parse_numbers(text, options.decimal, usual, table)
            values = _reported(text, numbers, "numbers", table)
        elif (inferred := _infer(text, options, usual, table)) is None:
            return _as_text(cells)
        else:
            values = inferred
    except ValueError as error:
        table.faults[name] = str(error)
        return _as_text(cells)
    if len(values) < len(places) and values.dtype.kind in "ib":
        whole = pa.array(values.convert_dtypes().reindex(places))
        return as_array(whole) if values.dtype.kind == "i" else pd.array(whole, "boolean")
    return values.reindex(places).to_numpy(copy=True)


def _infer(
    text: pd.Series, options: ReadOptions, usual: str | None, table: LoadedTable
) -> pd.Series | None:
    """The cells that have the column's type, or None if that is text."""
    numbers = parse_numbers(text, options.decimal, usual, table)
    if _fits(text, numbers):
        if options.decimal or not merges_codes(pa.array(text[numbers.index]), pa.array(numbers)):
            return _reported(text, numbers, "numbers", table)
        table.warnings.append(
            f"column {quoted(text.name)} is read as text, since codes that differ would become "
            f"one number; if they are numbers, give {spell('decimal')}"
        )
        return None
    dates = parse_dates(text[~text.str.fullmatch(PLACEHOLDERS)], options.date_format, table)
    if _fits(text, dates):
        return _reported(text, dates, "dates", table)
    if (lower := text.str.lower()).isin(["true", "false"]).all():
        return (lower == "true").astype(bool)
    for values, kind in ((numbers, "numbers"), (dates, "dates")):
        if 2 * len(values) >= len(text):
            table.warnings.append(
                f"column {quoted(text.name)} is read as text, since it mixes {kind} with "
                f"{_examples(text.drop(values.index))}; name marks for gaps with {spell('missing')}"
            )
    return None


def _fits(text: pd.Series, values: pd.Series) -> bool:
    if len(values) in (0, len(text)):
        return len(values) > 0
    stray = text.drop(values.index)
    stray = stray[~stray.str.fullmatch(PLACEHOLDERS)]
    are_classes = values.dtype.kind == "i" and values.nunique() ** 2 <= len(values)
    if are_classes and stray[stray.str.match("[0-9]")].duplicated().any():
        # Such as 4a among 1, 2 and 3.
        return False
    count = len(stray)
    return count <= _MOST_STRAY * (count + len(values)) or (count == 1 and len(values) >= 3)


def _reported(text: pd.Series, values: pd.Series, kind: str, table: LoadedTable) -> pd.Series:
    """The values, with a warning of whatever they leave out of the text."""
    is_stray = ~text.index.isin(values.index)
    is_limit = ~is_stray & text.str.contains(BOUND).to_numpy(bool)
    for changed, what in (
        (is_stray, "other text is read as missing"),
        (is_limit, "limits are read as those numbers"),
    ):
        if changed.any():
            lost = text[changed][~text[changed].str.fullmatch(PLACEHOLDERS)]
            table.lossy.setdefault(str(text.name), []).extend(lost.unique())
            table.warnings.append(
                f"column {quoted(text.name)} holds {kind}, so its {what}: {_examples(text[changed])}"
            )
    return values


def _examples(text: pd.Series) -> str:
    shown = ", ".join(quoted(value) for value in text.unique()[:3])
    many = "" if len(text) == 1 else f"{len(text):,} cells, from "
    return f"{shown} ({many}{text.index.name} {text.index[0]})"


def _as_text(cells: Any) -> Any:
    encoded = cells.combine_chunks().dictionary_encode()
    labels = np.append(encoded.dictionary.to_numpy(zero_copy_only=False), np.nan)
    unusual = np.flatnonzero(pc.match_substring_regex(encoded.dictionary, "^'|[^ -~]"))
    labels[unusual] = [tidy(label) for label in labels[unusual]]
    return labels[encoded.indices.fill_null(-1).to_numpy()]


def _categories(
    cells: Any, name: str, places: pd.Index, declared: list[str] | None, table: LoadedTable
) -> Any:
    codes, labels = pd.factorize(_as_text(cells))
    known = dict.fromkeys(sorted(labels) if declared is None else declared)
    if undeclared := [code for code, label in enumerate(labels) if label not in known]:
        text = pd.Series(labels[codes], places)[np.isin(codes, undeclared)]
        table.warnings.append(
            f"column {quoted(name)} has values that it does not declare, kept as "
            f"categories: {_examples(text)}"
        )
    return pd.Categorical(labels, [*known | dict.fromkeys(labels)]).take(codes, allow_fill=True)
