"""xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from fuzzyrough._base.extras import require
from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import Row
from .grid import fill_table
from .layout import find_layout, first_rows
from .merged import SheetRow, filled_down
from .numerals import usual_decimal
from .odd_rows import gather
from .orange import orange_layout

_BATCH_ROWS = 100
#: A cell with a formula and no value. One of type "str" has a value, the empty text.
_UNSAVED = re.compile(
    rb'<c (?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_xlsx(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    require("openpyxl")
    with _reading():
        archive = zipfile.ZipFile(io.BytesIO(data))
    options.check_size(sum(member.file_size for member in archive.infolist()))
    book = _open(data, values=True)
    name, values = _chosen_sheet(book, options, table)
    with _reading():
        sheets = (path for path in archive.namelist() if "worksheets/" in path)
        has_unsaved = any(_UNSAVED.search(archive.read(path)) for path in sheets)
    if name and has_unsaved:
        _report_unsaved(_rows(_open(data, values=False)[name], options), dict(values), table)
    if any(isinstance(value, timedelta) for _, row in values for value in row):
        table.assume("durations in seconds")
    # Numbers stored as text have their author's decimal mark; true numbers are spelt to match.
    texts = (value for _, row in values for value in row if isinstance(value, str))
    decimal = options.decimal or usual_decimal(texts) or "."

    def as_text(rows: Iterable[SheetRow]) -> Iterator[Row]:
        return ((line, [_text(value, decimal) for value in row]) for line, row in rows)

    head = first_rows(as_text(values), options)
    layout = orange_layout(head, options, table) or find_layout(head, options, table, ragged=True)
    with _reading():
        xml = archive.read(book[name]._worksheet_path)
    above = head[-1][0] if not layout.body else layout.body[0][0] - 1
    body = filled_down((row for row in values if row[0] > above), xml)
    cells = gather(as_text(body), layout, options, table)
    fill_table(cells, layout, options, table, usual=decimal)


def _open(data: bytes, *, values: bool) -> Any:
    openpyxl = require("openpyxl")
    with _reading():
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)


def _report_unsaved(
    formulas: list[SheetRow], values: dict[int, tuple[object, ...]], table: LoadedTable
) -> None:
    for line, row in formulas:
        for formula, value in zip(row, values.get(line, [None] * len(row)), strict=False):
            if formula is not None and value is None:
                table.warnings.append(
                    f"formulas without a saved value are read as missing, such as "
                    f"{quoted(formula)} on line {line}; open and save the workbook to fill them in"
                )
                return


def _chosen_sheet(
    book: Any, options: ReadOptions, table: LoadedTable
) -> tuple[str, list[SheetRow]]:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    listing = ", ".join(map(quoted, sheets))
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise ValueError(f"no sheet is named {options.sheet!r}; there are {listing}")
        return options.sheet, _rows(sheets[options.sheet], options)

    visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    name, rows = "", list[SheetRow]()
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
            f"read sheet {quoted(name)} of {listing}; choose another with {spell('sheet')}"
        )
    return name, rows


@contextmanager
def _reading() -> Iterator[None]:
    with warnings.catch_warnings():
        # They are about styles and extensions, which are not read.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            yield
        except Exception as error:  # openpyxl has no error type of its own for a damaged file.
            raise ValueError(f"cannot read this as an xlsx workbook: {quoted(error)}") from error


def _rows(sheet: Any, options: ReadOptions) -> list[SheetRow]:
    # Some programs state a wrong size, which would cut the table short.
    sheet.reset_dimensions()
    first = (options.skip_rows or 0) + 1
    rows: list[SheetRow] = []
    width = 0
    for line, values in enumerate(_values(sheet, first), first):
        # A cell far from the others costs a few bytes in the file, but a whole grid in memory.
        width = max(width, len(values))
        options.check_size(8 * width * (line - first + 1))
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
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
