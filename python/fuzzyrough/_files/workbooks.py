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
#: An ods file's sheet, row or cell, and its attributes.
_ODS_TAG = re.compile(rb"<\w+:(?:covered-)?table(?:-(row|cell))?(\s[^<>]*|/?)>")
_ODS_REPEATS = re.compile(rb"-repeated=.(\d+)")
_ODS_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
#: A workbook counts days from one of two years. It gives 1900 a leap day.
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}


def read_workbook(data: bytes, table: LoadedTable) -> None:
    rows, merged = _chosen_sheet(data, table)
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
    for (top, column), (bottom, _) in merged:
        if body and top + 1 >= body[0] and column < len(rows.get(top + 1, ())):
            for line in filter(rows.__contains__, range(top + 2, bottom + 2)):
                rows[line][column] = rows[top + 1][column]
    fill_from_rows(as_text(body), layout, table)


def _chosen_sheet(data: bytes, table: LoadedTable) -> tuple[_Rows, list[Any]]:
    """With the corners of its merged cells, which calamine does not read from ods."""
    calamine, wanted = require("python_calamine"), table.options.sheet
    with refusing("a workbook"):
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        table.check_size(sum(member.file_size for member in archive.infolist()) if archive else 0)
        is_ods = archive is not None and "content.xml" in archive.namelist()
        if archive and is_ods:
            table.check_size(_CELL_BYTES * _count_ods_cells(archive.read("content.xml")))
        book = calamine.load_workbook(io.BytesIO(data))
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    if wanted not in (None, *book.sheet_names):
        raise ValueError(f"no sheet is named {wanted!r}; there are {listing(book.sheet_names, 20)}")
    with refusing("a workbook"):
        found = []
        for name in [wanted] if wanted else visible:
            xml, is_stale = _sheet_xml(archive, name)
            found.append((*_read_sheet(book, name, xml, is_ods, table), xml, is_stale))
            if all(_likeness(found[-1][1])):
                break
        sheet, rows, xml, is_stale = max(found, key=lambda each: _likeness(each[1]))
    if not wanted and len(visible) > 1:
        advice = f"choose another with {spell('sheet')}"
        table.warnings.append(f"read sheet {sheet.name!r} of {listing(visible)}; {advice}")
    _drop_uncalculated(rows, xml, is_stale, table)
    return rows, [] if is_ods else sheet.merged_cell_ranges


def _likeness(rows: _Rows) -> tuple[bool, ...]:
    """To a table. A cover sheet has one cell a row, or no column of numbers or recurring words."""
    wide = [row for row in rows.values() if len(row) - row.count("") > 1]
    columns = ([value for value in column if value != ""] for column in zip(*wide, strict=True))
    full = (column for column in columns if 2 * len(column) > len(wide) > 1)
    has_data = any(2 * len({v for v in each if isinstance(v, str)}) <= len(each) for each in full)
    return has_data, len(wide) > 1, bool(rows)


def _count_ods_cells(xml: bytes) -> int:
    """Up to the last value of each sheet. calamine builds all their grids on opening the file."""
    total = line = column = height = width = 0
    for kind, attributes in map(re.Match.groups, _ODS_TAG.finditer(xml)):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"row":
            line, column = line + count, 0
        elif kind == b"cell":
            column += count
            if b"value" in attributes or b"formula" in attributes:
                height, width = line, max(width, column)
        else:
            total, line, height, width = total + height * width, 0, 0, 0
    return total + height * width


def _read_sheet(
    book: Any, name: str, xml: bytes, is_ods: bool, table: LoadedTable
) -> tuple[Any, _Rows]:
    # A value far from the others costs a few bytes in the file, but a whole grid in memory.
    if ends := {cell[1]: cell[2] for cell in _FILLED.finditer(xml)}:
        width = 1 + max(map(_column_number, ends))
        table.check_size(_CELL_BYTES * width * max(map(int, ends.values())))
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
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
    for column in {column for column, value in cells if _seconds(value) is not value}:
        table.assume("durations in seconds")
        for row in rows.values():
            if isinstance(value := row[column], date) and value.year in _DAY_ZERO:
                leap_day = timedelta(value.year == 1900 and value.month > 2)
                value = datetime.fromisoformat(str(value)) - _DAY_ZERO[value.year] + leap_day
            row[column] = _seconds(value)


def _seconds(value: object) -> object:
    """Anything but a duration stays as it is. In ods, one of a day or more comes as text."""
    if isinstance(value, str) and (parts := _ODS_DURATION.fullmatch(value)):
        span = timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
        value = -span if parts[1] else span
    elif isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    return value.total_seconds() if isinstance(value, timedelta) else value


def _text(value: object, decimal: str) -> str:
    is_number = isinstance(value, float)
    return repr(value).removesuffix(".0").replace(".", decimal) if is_number else str(value)
