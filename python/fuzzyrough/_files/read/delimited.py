"""CSV and its kin."""

import csv
import re
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from fuzzyrough._files.model import LoadedTable, ReadOptions

from .cells import MISSING, Cells, with_gaps
from .columns import decimal_of_rows, plain_mark
from .dialect import delimited_rows, lines_of, split
from .grid import fill_table
from .layout import Layout, find_layout, first_rows, usual_length
from .native import Body, line_start
from .numerals import DECIMAL_COMMAS, merges_codes, plain_numbers
from .odd_rows import gather, may_be_note, may_have_odd_rows, without_notes, without_odd_rows
from .orange import orange_layout

#: The top of a longer file shows which columns to parse straight into numbers.
_TRIAL_BYTES = 2**20
#: Footnotes are looked for in this much of the end.
_TAIL_BYTES = 2**16
_LONGEST_CELL = 2**31 - 1


def read_delimited(text: bytes, options: ReadOptions, table: LoadedTable) -> None:
    # The csv module has one limit for the whole process, and it is lower than real cells.
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = delimited_rows(text, options, table)
        head = first_rows(rows, options)
        if table.delimiter == ";" and head[0][1][-1].endswith(","):
            # A program that took the file for comma-separated has padded its lines.
            text = re.sub(rb"(?<!,),++(?![^\r\n])", b"", text)
            head = first_rows(rows := delimited_rows(text, options, table), options)
        layout = orange_layout(head, options, table) or find_layout(head, options, table)
        if not _read_natively(text, layout, options, table):
            cells = gather(chain(layout.body, rows), layout, options, table)
            fill_table(cells, layout, options, table)
    finally:
        csv.field_size_limit(limit)


def _read_natively(text: bytes, layout: Layout, options: ReadOptions, table: LoadedTable) -> bool:
    if not layout.body or (length := usual_length(layout.body)) < layout.needed:
        return False
    delimiter, first_line = str(table.delimiter), layout.body[0][0]
    start = line_start(text, first_line)
    end = _end_of_data(text, start, delimiter, None if options.all_rows else layout)
    if end and text[end:].strip():
        n_lines = max(text.count(b"\n", 0, end), text.count(b"\r", 0, end))
        if any(without_notes(split(lines_of(text[end:]), delimiter, n_lines), layout, table)):
            return False
    body = end and Body.of(text, slice(start, end), first_line, delimiter, length, layout.width)
    if not body:
        return False
    typed = _with_numbers(text, body, layout, options, table)
    cells = typed[0] if typed else body.parse()
    if cells is None:
        return False
    if typed:
        fill_table(cells, layout, options, table, usual=typed[1], as_text=lambda: _text_of(body))
    else:
        fill_table(without_odd_rows(cells, layout, options, table), layout, options, table)
    return True


def _end_of_data(text: bytes, start: int, delimiter: str, layout: Layout | None) -> int | None:
    """Where the last blank lines begin, and given a layout any notes. None if it is unclear."""
    end, notes = len(text), 0
    tail_start = max(start, end - _TAIL_BYTES)
    lines = text[tail_start:].splitlines(keepends=True)
    # The first line is either a row of data or cut off.
    for line in reversed(lines[1:]):
        try:
            rows = list(split([line.decode()], delimiter, 0))
        except ValueError:
            return end if not notes else None
        if rows and not (layout and may_be_note(rows[0][1], layout)):
            return end
        end, notes = end - len(line), notes + len(rows)
    return None if notes or tail_start == start else end


def _with_numbers(
    text: bytes, body: Body, layout: Layout, options: ReadOptions, table: LoadedTable
) -> tuple[Cells, str | None] | None:
    """The cells of a long file without a text copy of its numbers, and its usual decimal mark."""
    if len(body.text) <= _TRIAL_BYTES or options.transpose or layout.declared:
        return None
    top = bytes(body.text[:_TRIAL_BYTES])
    trial = replace(body, text=body.text[: max(top.rfind(b"\n"), top.rfind(b"\r"), 0)]).parse()
    if trial is None:
        return None
    # Not from the trial: long rows leave it fewer than the other routes judge the mark on.
    above = body.first_line - 1
    rows = split(islice(lines_of(text), above, None), body.delimiter, above)
    usual = decimal_of_rows((row for _, row in rows), options)
    mark, gaps = plain_mark(usual, table), [*MISSING, *options.marks]
    types: dict[int, Any] = {}
    for i, column in enumerate(trial.columns):
        numbers = plain_numbers(spelt := with_gaps(column, gaps), mark)
        is_plain = numbers is not None and numbers.null_count < len(numbers)
        if is_plain and not merges_codes(spelt, numbers):
            types[i] = numbers.type
    has_floats = pa.float64() in types.values()
    cells = body.parse(types, gaps, mark or ".") if types and (mark or not has_floats) else None
    if cells is None or may_have_odd_rows(cells, layout):
        return None
    if mark == "," and has_floats:
        table.assume(DECIMAL_COMMAS)
    return cells, usual


def _text_of(body: Body) -> Cells:
    cells = body.parse()
    assert cells is not None, "what was parsed into numbers can be parsed into text"
    return cells
