"""Give each column of text a type, judged on the whole column."""

import numpy as np
import pandas as pd

from .cells import missing_markers, present_cells, tidy
from .dates import parse_dates
from .model import LoadedTable, ReadOptions, flag, quoted
from .numerals import parse_numbers, plain_numbers, usual_decimal

#: Categories in a column of text, but no argument against a column of numbers.
_PLACEHOLDERS = r"(?i:none|null|nil|na|nan|n/a|n\.a\.|missing|unknown|[-–—.]+|#[a-z/0]+[!?])"
_MOST_STRAY = 0.1


def infer_frame(options: ReadOptions, table: LoadedTable, usual: str | None = None) -> pd.DataFrame:
    usual = options.decimal or usual or usual_decimal(table.cells.iloc[:1000, :500].to_numpy().flat)
    markers = missing_markers(options)
    points_are_decimal = usual == "." or (usual is None and table.delimiter != ";")
    columns = {}
    for name, cells in table.cells.items():
        numbers = plain_numbers(cells, markers) if points_are_decimal else None
        columns[str(name)] = (
            _infer(present_cells(cells, markers), options, usual, table)
            if numbers is None
            else without_marked(numbers, options)
        )
    return as_frame(columns, table)


def as_frame(columns: dict[str, pd.Series], table: LoadedTable) -> pd.DataFrame:
    """Line up columns that hold only their present cells."""
    lines = table.cells.index
    aligned = {
        name: (values if len(values) == len(lines) else values.reindex(lines)).array
        for name, values in columns.items()
    }
    return pd.DataFrame(aligned, copy=False)


def as_text(text: pd.Series) -> pd.Series:
    codes, distinct = text.factorize()
    tidied = np.array([tidy(value) for value in distinct], dtype=object)
    return pd.Series(tidied[codes], index=text.index)


def without_marked(numbers: pd.Series, options: ReadOptions) -> pd.Series:
    """Let the marker -999 stand for -999.0 too."""
    if not options.missing:
        return numbers
    marked = pd.to_numeric(pd.Series(missing_markers(options, ()), dtype=object), errors="coerce")
    return numbers[~numbers.isin(marked)]


def report_stray(text: pd.Series, values: pd.Series, kind: str, table: LoadedTable) -> None:
    if len(values) < len(text):
        stray = text.drop(values.index)
        table.lossy.add(str(text.name))
        table.warnings.append(
            f"column {quoted(text.name)} holds {kind}, so its other text is read as missing: "
            f"{examples(stray)}"
        )


def examples(text: pd.Series) -> str:
    shown = ", ".join(quoted(value) for value in text.unique()[:3])
    where = "line" if len(text) == 1 else f"{len(text):,} cells, from line"
    return f"{shown} ({where} {text.index[0]})"


def _infer(
    text: pd.Series, options: ReadOptions, usual: str | None, table: LoadedTable
) -> pd.Series:
    if text.empty:
        return pd.Series(dtype="float64")
    numbers = parse_numbers(text, options.decimal, usual, table)
    if _fits(text, numbers):
        report_stray(text, numbers, "numbers", table)
        return without_marked(numbers, options)
    dates = parse_dates(text, options.date_format, table)
    if _fits(text, dates):
        report_stray(text, dates, "dates", table)
        return dates
    if (lower := text.str.lower()).isin(["true", "false"]).all():
        return (lower == "true").astype("bool" if len(text) == len(table.cells) else "boolean")
    for values, kind in ((numbers, "numbers"), (dates, "dates")):
        if 2 * len(values) >= len(text):
            table.warnings.append(
                f"column {quoted(text.name)} is read as text, since it mixes {kind} with "
                f"{examples(text.drop(values.index))}; name marks for gaps with {flag('missing')}"
            )
    return as_text(text)


def _fits(text: pd.Series, values: pd.Series) -> bool:
    if len(values) in (0, len(text)):
        return len(values) > 0
    stray = text.drop(values.index)
    count = int((~stray.str.fullmatch(_PLACEHOLDERS)).sum())
    return count <= _MOST_STRAY * (count + len(values)) or (count == 1 and len(values) >= 3)
