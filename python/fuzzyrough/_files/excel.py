"""xlsx workbooks, in and out."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import IO, Any

import pandas as pd

from fuzzyrough._base.extras import require

from .columns import infer_frame
from .layout import find_table
from .model import LoadedTable, ReadOptions, flag, quoted
from .numerals import usual_decimal
from .source import check_size

_SheetRow = tuple[int, tuple[object, ...]]
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15
_BATCH_ROWS = 100


def read_xlsx(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    values = _chosen_sheet(data, options, table)
    # Numbers stored as text have their author's decimal mark; true numbers are spelt to match.
    texts = (value for _, row in values for value in row if isinstance(value, str))
    decimal = options.decimal or usual_decimal(texts) or "."
    rows = ((line, [_text(value, decimal) for value in row]) for line, row in values)
    table.cells = find_table(rows, options, table, ragged=True)
    table.frame = infer_frame(options, table, decimal)


def _chosen_sheet(data: bytes, options: ReadOptions, table: LoadedTable) -> list[_SheetRow]:
    openpyxl = require("openpyxl")
    with _reading(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_size(size, options.max_bytes)
    with _reading():
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    listing = ", ".join(map(quoted, sheets))
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise ValueError(f"no sheet is named {options.sheet!r}; there are {listing}")
        return _rows(sheets[options.sheet], options)

    visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    name, rows = "", list[_SheetRow]()
    for candidate in visible:
        found = _rows(sheets[candidate], options)
        # A sheet of notes often comes first, with one cell a row.
        is_table = sum(len(row) - row.count(None) > 1 for _, row in found) > 1
        if is_table or not rows:
            name, rows = candidate, found
        if is_table:
            break
    if rows and len(visible) > 1:
        table.warnings.append(
            f"read sheet {quoted(name)} of {listing}; choose another with {flag('sheet')}"
        )
    return rows


@contextmanager
def _reading() -> Iterator[None]:
    with warnings.catch_warnings():
        # They are about styles and extensions, which are not read.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            yield
        except Exception as error:  # openpyxl has no error type of its own for a damaged file.
            raise ValueError(f"cannot read this as an xlsx workbook: {quoted(error)}") from error


def _rows(sheet: Any, options: ReadOptions) -> list[_SheetRow]:
    # Some programs state a wrong size, which would cut the table short.
    sheet.reset_dimensions()
    first = (options.skip_rows or 0) + 1
    rows: list[_SheetRow] = []
    width = 0
    for line, values in enumerate(_values(sheet, first), first):
        # A cell far from the others costs a few bytes in the file, but a whole grid in memory.
        width = max(width, len(values))
        check_size(8 * width * (line - first + 1), options.max_bytes)
        if any(value is not None and str(value).strip() for value in values):
            rows.append((line, values))
    return rows


def _values(sheet: Any, first_row: int) -> Iterator[tuple[object, ...]]:
    rows = sheet.iter_rows(min_row=first_row, values_only=True)
    while True:
        with _reading():
            batch = list(islice(rows, _BATCH_ROWS))
        if not batch:
            return
        yield from batch


def _text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def write_xlsx(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    openpyxl = require("openpyxl")
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise ValueError(
            f"a sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns; "
            "write .csv or .parquet instead"
        )
    rows = [
        [_sheet_value(value, openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE) for value in row]
        for row in [list(frame.columns), *frame.astype(object).to_numpy().tolist()]
    ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> Any:
        # Left alone, openpyxl takes "=1" for a formula and rounds floats to 16 digits.
        made = openpyxl.cell.WriteOnlyCell(sheet, repr(value) if type(value) is float else value)
        if isinstance(value, str | float):
            made.data_type = "s" if isinstance(value, str) else "n"
        return made

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(stream)


def _sheet_value(value: Any, illegal: re.Pattern[str]) -> object:
    if pd.isna(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, int) and abs(value) < _LARGEST_EXACT:
        return value
    if isinstance(value, Decimal) and Decimal(f"{value:.15g}") == value:
        return float(value)
    if isinstance(value, date) and value.year >= 1900 and not getattr(value, "tzinfo", None):
        return value
    text = str(value)
    if len(text) > _LONGEST_TEXT or illegal.search(text):
        raise ValueError(f"a sheet cannot hold the text {quoted(text)}; write .csv or .parquet")
    return text
