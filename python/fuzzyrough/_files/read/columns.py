"""Give each column of text a type, judged on the whole column."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import Cells, is_text, missing_markers, present, tidy, with_gaps
from .dates import parse_dates
from .numerals import as_array, parse_numbers, plain_numbers, usual_decimal

#: Categories in a column of text, but no argument against a column of numbers.
_PLACEHOLDERS = r"(?i:none|null|nil|na|nan|n/a|n\.a\.|missing|unknown|[-–—.]+|#[a-z/0]+[!?])"
_MOST_STRAY = 0.1
_PROBE_ROWS, _PROBE_COLUMNS = 1000, 500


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


def infer_column(
    column: Any,
    name: str,
    cells: Cells,
    usual: str | None,
    options: ReadOptions,
    table: LoadedTable,
) -> Any:
    if not is_text(column):
        return without_marked(column, options)
    text = with_gaps(column, missing_markers(options))
    numbers = plain_numbers(text, plain_mark(usual, table))
    if numbers is None:
        values = _infer(present(text, cells.places, name), len(text), options, usual, table)
        return aligned(values, cells, options)
    if usual == "," and any("," in cell for cell in column[:_PROBE_ROWS].to_pylist()):
        table.assume("decimal commas")
    return without_marked(as_array(numbers), options)


def aligned(values: pd.Series, cells: Cells, options: ReadOptions) -> Any:
    """A whole column from its present cells."""
    whole = values if len(values) == len(cells.places) else values.reindex(cells.places)
    if whole.dtype.kind in "if":
        return without_marked(whole.to_numpy(copy=True), options)
    return whole.array


def as_text(text: pd.Series) -> pd.Series:
    codes, labels = text.factorize()
    distinct = pd.Series(labels)
    tidied = distinct.to_numpy(dtype=object, copy=True)
    unusual = np.asarray(distinct.str.contains("[^ -~]"), dtype=bool)
    tidied[unusual] = [tidy(value) for value in tidied[unusual]]
    return pd.Series(tidied).take(codes).set_axis(text.index)


def without_marked(numbers: Any, options: ReadOptions) -> Any:
    """Let the marker -999 stand for -999.0 too."""
    if not options.missing:
        return numbers
    marks = pd.to_numeric(pd.Series(missing_markers(options, ()), dtype=object), errors="coerce")
    marked = np.isin(numbers, marks)
    return np.where(marked, np.nan, numbers) if marked.any() else numbers


def stored_without_marked(values: pd.Series, options: ReadOptions) -> pd.Series:
    """The same for a column of any type, from a format that stores types."""
    if not options.missing:
        return values
    if values.dtype.kind in "iuf":
        return pd.Series(without_marked(values.to_numpy(copy=True), options))
    return values[~values.isin(missing_markers(options, ()))].reindex(values.index)


def report_stray(text: pd.Series, values: pd.Series, kind: str, table: LoadedTable) -> None:
    if len(values) < len(text):
        stray = text.drop(values.index)
        table.lossy[str(text.name)] = stray[~stray.str.fullmatch(_PLACEHOLDERS)].unique().tolist()
        table.warnings.append(
            f"column {quoted(text.name)} holds {kind}, so its other text is read as missing: "
            f"{examples(stray)}"
        )


def report_long_codes(columns: dict[str, Any], table: LoadedTable) -> None:
    """Whole numbers that differ only in digits which a float does not hold."""
    for name, values in columns.items():
        if values.dtype.kind != "f" or not np.fmax.reduce(np.abs(values[:_PROBE_ROWS])) >= 2**53:
            continue
        spelt = table.cells[name].str.strip()
        is_code = spelt.str.fullmatch("-?[0-9]{16,}").fillna(False).to_numpy(bool)
        if spelt[is_code].nunique() > len(np.unique(values[is_code])):
            table.warnings.append(
                f"column {quoted(name)} has more digits than a number holds, so some of its "
                "values became equal; the commands keep them apart if --nominal names it"
            )


def examples(text: pd.Series) -> str:
    shown = ", ".join(quoted(value) for value in text.unique()[:3])
    many = "" if len(text) == 1 else f"{len(text):,} cells, from "
    return f"{shown} ({many}{text.index.name} {text.index[0]})"


def _infer(
    text: pd.Series, n_rows: int, options: ReadOptions, usual: str | None, table: LoadedTable
) -> pd.Series:
    numbers = parse_numbers(text, options.decimal, usual, table)
    if _fits(text, numbers):
        report_stray(text, numbers, "numbers", table)
        return numbers
    dates = parse_dates(text[~text.str.fullmatch(_PLACEHOLDERS)], options.date_format, table)
    if _fits(text, dates):
        report_stray(text, dates, "dates", table)
        return dates
    if (lower := text.str.lower()).isin(["true", "false"]).all():
        return (lower == "true").astype("bool" if len(text) == n_rows else "boolean")
    for values, kind in ((numbers, "numbers"), (dates, "dates")):
        if 2 * len(values) >= len(text):
            table.warnings.append(
                f"column {quoted(text.name)} is read as text, since it mixes {kind} with "
                f"{examples(text.drop(values.index))}; name marks for gaps with {spell('missing')}"
            )
    return as_text(text)


def _fits(text: pd.Series, values: pd.Series) -> bool:
    if len(values) in (0, len(text)):
        return len(values) > 0
    stray = text.drop(values.index)
    count = int((~stray.str.fullmatch(_PLACEHOLDERS)).sum())
    return count <= _MOST_STRAY * (count + len(values)) or (count == 1 and len(values) >= 3)
