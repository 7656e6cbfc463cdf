"""Workbooks: xlsx, xlsb, xls and ods."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any
from xml.etree import ElementTree

from fuzzyrough._base.checks import listing, require, spell
from fuzzyrough._files.cells import Row
from fuzzyrough._files.grid import fill_from_rows
from fuzzyrough._files.layout import find_layout, first_rows
from fuzzyrough._files.model import LoadedTable, quoted, refusing
from fuzzyrough._files.numerals import usual_decimal

#: The rows that are not blank, by their line.
_Rows = dict[int, list[Any]]
#: calamine holds a sheet as one grid, with this much for each cell, however empty.
_CELL_BYTES = 32
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
#: A formula's column, line, other attributes, text and saved value.
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^<>]*)><f\b[^<>]*(?:/>|>([^<]*)</f>)(?:<v>([^<]*))?')
#: A sheet counts days from here, up to the leap day that it gives 1900.
_DAY_ZERO = datetime(1899, 12, 31)


def read_workbook(data: bytes, table: LoadedTable) -> None:
    sheet, rows = _chosen_sheet(data, table)
    _durations_as_seconds(rows, table)
    # Numbers stored as text have their author's decimal mark; true numbers are spelt to match.
    texts = (value for row in rows.values() for value in row if value and isinstance(value, str))
    decimal = table.decimal = table.decimal or usual_decimal(texts) or "."

    def as_text(lines: Iterable[int]) -> Iterator[Row]:
        return ((line, [_text(value, decimal) for value in rows[line]]) for line in lines)

    head = first_rows(as_text(rows), table)
    layout = find_layout(head, table)
    body = [line for line in rows if layout.body and line >= layout.body[0][0]]
    # A label that repeats is often merged downwards.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if body and top + 1 >= body[0] and top + 1 in rows and column <= sheet.end[1]:
            for line in filter(rows.__contains__, range(top + 2, bottom + 2)):
                rows[line][column] = rows[top + 1][column]
    fill_from_rows(as_text(body), layout, table)


def _chosen_sheet(data: bytes, table: LoadedTable) -> tuple[Any, _Rows]:
    calamine, wanted = require("python_calamine"), table.options.sheet
    with refusing("a workbook"):
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        table.check_size(sum(member.file_size for member in archive.infolist()) if archive else 0)
        book = calamine.load_workbook(io.BytesIO(data))
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    if wanted not in (None, *book.sheet_names):
        raise ValueError(f"no sheet is named {wanted!r}; there are {listing(book.sheet_names, 20)}")
    with refusing("a workbook"):
        found = []
        for name in [wanted] if wanted else visible:
            xml, is_stale = _sheet_xml(archive, name)
            found.append((*_read_sheet(book, name, xml, table), xml, is_stale))
            if _is_table(found[-1][1]):
                break
        sheet, rows, xml, is_stale = max(found, key=lambda each: (_is_table(each[1]), any(each[1])))
    if not wanted and len(visible) > 1:
        advice = f"choose another with {spell('sheet')}"
        table.warnings.append(f"read sheet {sheet.name!r} of {listing(visible)}; {advice}")
    _drop_uncalculated(rows, xml, is_stale, table)
    return sheet, rows


def _is_table(rows: _Rows) -> bool:
    """A sheet of notes often comes first, with one cell a row."""
    return sum(len(row) - row.count("") > 1 for row in rows.values()) > 1


def _read_sheet(book: Any, name: str, xml: bytes, table: LoadedTable) -> tuple[Any, _Rows]:
    # A value far from the others costs a few bytes in the file, but a whole grid in memory.
    if ends := {cell[1]: cell[2] for cell in _FILLED.finditer(xml)}:
        width = 1 + max(map(_column_number, ends))
        table.check_size(_CELL_BYTES * width * max(map(int, ends.values())))
    sheet = book.get_sheet_by_name(name)
    table.check_size(_CELL_BYTES * sheet.height * sheet.width)
    # calamine gives the empty rows above the cells, but not the empty columns beside them.
    lines = enumerate(sheet.iter_rows() if sheet.start else (), 1)
    filled = ((k, row) for k, row in lines if row.count("") < len(row))
    first = table.options.skip_rows or 0
    return sheet, {k: [""] * sheet.start[1] + row for k, row in filled if k > first}


def _sheet_xml(archive: zipfile.ZipFile | None, name: str) -> tuple[bytes, bool]:
    """An xlsx sheet's source, and whether the workbook asks to be calculated when it is opened."""
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return b"", False
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    return archive.read(posixpath.join("/xl", target)[1:]), is_stale


def _drop_uncalculated(rows: _Rows, xml: bytes, is_stale: bool, table: LoadedTable) -> None:
    """Programs that cannot calculate save no value for a formula, or 0 for every one."""
    formulas = _FORMULA.findall(xml)
    are_zeros = is_stale and all(value in (b"", b"0") for *_, value in formulas)
    # The type "str" marks a result, which may be the empty text.
    unsaved = [each for each in formulas if are_zeros or not (each[4] or b'"str"' in each[2])]
    for letters, line, *_ in unsaved:
        if _column_number(letters) < len(row := rows.get(int(line), [])):
            row[_column_number(letters)] = ""
    if unsaved:
        _, line, _, formula, _ = (part.decode() for part in unsaved[0])
        table.warnings.append(
            f"formulas that were never calculated are read as missing, such as "
            f"{quoted('=' + formula)} on line {line}; open and save the workbook to fill them in"
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1


def _durations_as_seconds(rows: _Rows, table: LoadedTable) -> None:
    """A duration shown as mm:ss or h:mm comes as a time of day, and past a day as a date."""
    cells = (cell for row in rows.values() for cell in enumerate(row))
    for column in {column for column, value in cells if isinstance(value, time | timedelta)}:
        table.assume("durations in seconds")
        for row in rows.values():
            if isinstance(value := row[column], time):
                value = datetime.combine(_DAY_ZERO, value) - _DAY_ZERO
            elif isinstance(value, date) and value.year == 1900:
                value = datetime.fromisoformat(str(value)) - _DAY_ZERO + timedelta(value.month > 2)
            row[column] = value.total_seconds() if isinstance(value, timedelta) else value


def _text(value: object, decimal: str) -> str:
    is_number = isinstance(value, float)
    return repr(value).removesuffix(".0").replace(".", decimal) if is_number else str(value)
