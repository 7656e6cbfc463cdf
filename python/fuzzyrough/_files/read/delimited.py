"""CSV and its kin."""

import csv
import re
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from fuzzyrough._files.model import LoadedTable

from .cells import MISSING, Cells, with_gaps
from .dialect import delimited_rows, lines_of, split
from .grid import fill_table
from .layout import Layout, find_layout, first_rows, usual_length
from .native import Body
from .numerals import merges_codes, plain_mark, plain_numbers, usual_decimal
from .odd_rows import gather, may_be_note, may_have_odd_rows, without_notes, without_odd_rows
from .orange import orange_layout

#: The top of a longer file shows which columns to parse straight into numbers.
_TRIAL_BYTES = 2**20
#: Footnotes are looked for in this much of the end.
_TAIL_BYTES = 2**16
#: The top left of the table shows its decimal mark.
_PROBE_ROWS, _PROBE_COLUMNS = 1000, 500
_LONGEST_CELL = 2**31 - 1


def read_delimited(text: bytes, table: LoadedTable) -> None:
    # The csv module has one limit for the whole process, and it is lower than real cells.
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = delimited_rows(text, table)
        head = first_rows(rows, table)
        if table.delimiter == ";" and head[0][1][-1].endswith(","):
            # A program that took the file for comma-separated has padded its lines.
            text = re.sub(rb"(?<!,),++(?![^\r\n])", b"", text)
            head = first_rows(rows := delimited_rows(text, table), table)
        layout = orange_layout(head, table) or find_layout(head, table)
        top = chain(layout.body, islice(delimited_rows(text, table), len(head), _PROBE_ROWS))
        corner = chain.from_iterable(row[:_PROBE_COLUMNS] for _, row in top)
        table.decimal = table.decimal or usual_decimal(corner)
        if not _read_natively(text, layout, table):
            fill_table(gather(chain(layout.body, rows), layout, table), layout, table)
    finally:
        csv.field_size_limit(limit)


def _read_natively(text: bytes, layout: Layout, table: LoadedTable) -> bool:
    if not layout.body or usual_length(layout.body) < layout.needed:
        return False
    delimiter, first_line = str(table.delimiter), layout.body[0][0]
    start = sum(len(line.encode()) for line in islice(lines_of(text), first_line - 1))
    end = _end_of_data(text, start, layout, table)
    body = Body.of(text, slice(start, end), delimiter, layout)
    if body is None:
        return False
    if text[end:].strip():
        n_lines = max(text.count(b"\n", 0, end), text.count(b"\r", 0, end))
        if any(without_notes(split(lines_of(text[end:]), delimiter, n_lines), layout, table)):
            return False
    cells = _with_numbers(body, layout, table)
    if not cells and (cells := body.parse()):
        cells = without_odd_rows(cells, layout, table)
    if cells:
        fill_table(cells, layout, table)
    return bool(cells)


def _end_of_data(text: bytes, start: int, layout: Layout, table: LoadedTable) -> int:
    """Where the last lines that are blank, or may be notes, begin."""
    end = len(text)
    # The first line is either a row of data or cut off.
    for line in reversed(text[max(start, end - _TAIL_BYTES) :].splitlines(keepends=True)[1:]):
        [row] = csv.reader([line.decode()], delimiter=str(table.delimiter), skipinitialspace=True)
        if "".join(row).strip() and (table.options.all_rows or not may_be_note(row, layout)):
            break
        end -= len(line)
    return end


def _with_numbers(body: Body, layout: Layout, table: LoadedTable) -> Cells | None:
    """The cells of a long file without a text copy of its numbers."""
    if len(body.text) <= _TRIAL_BYTES or table.options.transpose or layout.declared:
        return None
    top = bytes(body.text[:_TRIAL_BYTES])
    trial = replace(body, text=body.text[: max(top.rfind(b"\n"), top.rfind(b"\r"), 0)]).parse()
    if trial is None:
        return None
    mark, gaps = plain_mark(table), [*MISSING, *table.options.marks]
    types, markers = dict[int, Any](), pa.array(gaps, pa.large_string())
    for i, column in enumerate(trial.columns):
        numbers = plain_numbers(spelt := with_gaps(column, markers), mark)
        is_plain = numbers is not None and numbers.null_count < len(numbers)
        if is_plain and not merges_codes(spelt, numbers):
            types[i] = numbers.type
    has_floats = pa.float64() in types.values()
    cells = body.parse(types, gaps, mark or ".") if types and (mark or not has_floats) else None
    if cells is None or may_have_odd_rows(cells, layout):
        return None
    return replace(cells, as_text=body.parse)
