"""CSV and its kin: split a line at a time, or by Arrow's parser where the rows are regular."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzyrough._base.checks import spell
from fuzzyrough._files import grid
from fuzzyrough._files.cells import MISSING, Cells, Row, as_mask, is_blank, is_text, with_gaps
from fuzzyrough._files.layout import Layout, find_layout, first_rows, usual_length
from fuzzyrough._files.model import LoadedTable
from fuzzyrough._files.numerals import as_array, plain_types, usual_decimal
from fuzzyrough._files.unpacking import as_one_cell, text_lines

#: The top of a longer file shows which columns to parse straight into numbers.
_TRIAL_BYTES = 2**20
#: Footnotes are looked for in this much of the end.
_TAIL_BYTES = 2**16
#: The top left of the table shows its decimal mark.
_PROBE_ROWS, _PROBE_COLUMNS = 1000, 500
_LONGEST_CELL = 2**31 - 1
#: In the order that breaks a tie.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000
#: A cell that needs no further splitting. A comma between digits may be a decimal one.
_WHOLE_CELL = re.compile(r"[^,;\t|]*|[^\w,;\t|]*[\d. ]*\d,\d[\d.]*(?:[eE][-+]?\d+)?[^\w,;\t|]*")
_NUMBERS = re.compile(r"(?:^|\s)[-+]?(?:\d*\.\d+ |[\d.]+  ) *[-+.]?\d")
#: Or a blank line. A spreadsheet saves a comment in quotes.
_COMMENT = re.compile(r'"?#|\s*$')
#: Each thread parses a block at a time. Every column of every block has a fixed cost, so the
#: blocks of a wide table are larger.
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN, _LARGEST_BLOCK = 2**21, 2**12, 2**28


def read_delimited(text: bytes, table: LoadedTable) -> None:
    # The csv module has one limit for the whole process, and it is lower than real cells.
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = _delimited_rows(text, table)
        head = first_rows(rows, table)
        if table.delimiter == ";" and head[0][1][-1].endswith(","):
            # A program that took the file for comma-separated has padded its lines.
            text = re.sub(rb"(?<!,),++(?![^\r\n])", b"", text)
            head = first_rows(rows := _delimited_rows(text, table), table)
        layout = find_layout(head, table)
        top = chain(layout.body, islice(_delimited_rows(text, table), len(head), _PROBE_ROWS))
        corner = chain.from_iterable(row[:_PROBE_COLUMNS] for _, row in top)
        table.decimal = table.decimal or usual_decimal(corner)
        if not _read_with_arrow(text, layout, table):
            grid.fill_from_rows(chain(layout.body, rows), layout, table)
    finally:
        csv.field_size_limit(limit)


@dataclass(frozen=True)
class _ArrowRows:
    """The rows of data, for Arrow's parser. It gives what `_split_rows` would, or declines.

    It declines rows of differing lengths and odd quoting, which Arrow reads in another way and
    without line numbers for the message.
    """

    text: memoryview
    first_line: int
    delimiter: str
    #: The number of cells on a line, and the number of columns to make of them.
    length: int
    width: int
    has_quotes: bool

    @classmethod
    def of(cls, text: bytes, span: slice, delimiter: str, layout: Layout) -> "_ArrowRows | None":
        view, has_quotes = memoryview(text)[span], text.find(b'"', span.start, span.stop) >= 0
        if delimiter == " ":
            single = _with_single_spaces(bytes(view))
            if has_quotes and single != view:
                return None
            view = memoryview(single)
        if not delimiter.isascii() or (has_quotes and not _is_plainly_quoted(view, delimiter)):
            return None
        length = usual_length(layout.body)
        return cls(view, layout.body[0][0], delimiter, length, layout.width, has_quotes)

    def parse(
        self, types: Mapping[int, Any] | None = None, gaps: Sequence[str] = (), decimal: str = "."
    ) -> Cells | None:
        """The cells as text, but as numbers in the columns that have `types`."""
        types = types or {}
        names = [str(i) for i in range(self.length)]
        block = min(max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * self.length), _LARGEST_BLOCK)
        try:
            columns = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.text)),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=block, use_threads=len(self.text) > block
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=self.has_quotes,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={n: types.get(i, pa.large_string()) for i, n in enumerate(names)},
                    null_values=[padding + gap for gap in gaps for padding in ("", " ")],
                    decimal_point=decimal,
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
        for i in range(self.length):
            # In place, so that each column's chunks are freed as soon as they are joined.
            if i not in types:
                columns[i] = pc.ascii_ltrim(columns[i], " ")
                continue
            n_gaps, columns[i] = columns[i].null_count, as_array(columns[i])
            if is_text(columns[i]) or np.count_nonzero(np.isnan(columns[i])) != n_gaps:
                return None
        lines = self._lines(columns)
        if lines is None or not all(is_blank(column).all() for column in columns[self.width :]):
            return None
        blank = pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(lines))])
        return Cells((columns + [blank] * (self.width - self.length))[: self.width], lines)

    def _lines(self, columns: list[Any]) -> pd.Index | None:
        lines: pd.Index = pd.RangeIndex(len(columns[0]), name="line") + self.first_line
        for column in filter(is_text, columns if self.has_quotes else []):
            # All its characters at once are searched many times as fast as each cell.
            characters = b"".join(chunk.buffers()[2] or b"" for chunk in column.chunks)
            if b"\n" in characters or b"\r" in characters:
                breaks = pc.count_substring_regex(column, r"\r\n?|\n").to_numpy()
                tall = column.filter(breaks > 1).to_pylist()
                if self.delimiter == " " or _swallows_rows(tall, self.delimiter, self.length):
                    return None
                lines = lines + (np.cumsum(breaks) - breaks)
        return lines


def _read_with_arrow(text: bytes, layout: Layout, table: LoadedTable) -> bool:
    if not layout.body or usual_length(layout.body) < layout.needed:
        return False
    delimiter, first_line = str(table.delimiter), layout.body[0][0]
    start = sum(len(line.encode()) for line in islice(text_lines(text), first_line - 1))
    end = _end_of_data(text, start, layout, table)
    body = _ArrowRows.of(text, slice(start, end), delimiter, layout)
    if body is None:
        return False
    if text[end:].strip():
        n_lines = max(text.count(b"\n", 0, end), text.count(b"\r", 0, end))
        tail = _split_rows(text_lines(text[end:]), delimiter, n_lines)
        if any(grid.without_notes(tail, layout, table, n_lines)):
            return False
    cells = _with_numbers(body, layout, table)
    if not cells and (cells := body.parse()):
        cells = grid.without_odd_rows(cells, layout, table)
    if cells:
        grid.fill_from_cells(cells, layout, table)
    return bool(cells)


def _end_of_data(text: bytes, start: int, layout: Layout, table: LoadedTable) -> int:
    """Where the last lines that are blank, or may be notes, begin."""
    end = len(text)
    # The first line is either a row of data or cut off.
    for line in reversed(text[max(start, end - _TAIL_BYTES) :].splitlines(keepends=True)[1:]):
        row = _split_line(line.decode(), str(table.delimiter))
        if "".join(row).strip() and (table.options.all_rows or not grid.may_be_note(row, layout)):
            break
        end -= len(line)
    return end


def _with_numbers(body: _ArrowRows, layout: Layout, table: LoadedTable) -> Cells | None:
    """The cells of a long file without a text copy of its numbers."""
    if len(body.text) <= _TRIAL_BYTES or table.options.transpose or layout.declared:
        return None
    top = bytes(body.text[:_TRIAL_BYTES])
    trial = replace(body, text=body.text[: max(top.rfind(b"\n"), top.rfind(b"\r"), 0)]).parse()
    if trial is None:
        return None
    mark, gaps = table.sure_decimal, [*MISSING, *table.options.marks]
    flat = pa.concat_arrays([chunk for column in trial.columns for chunk in column.chunks])
    types = plain_types(with_gaps(flat, gaps), len(trial.columns), mark)
    has_floats = pa.float64() in types.values()
    cells = body.parse(types, gaps, mark or ".") if types and (mark or not has_floats) else None
    if cells is None or grid.may_have_odd_rows(cells, layout):
        return None
    return replace(cells, as_text=body.parse)


def _delimited_rows(text: bytes, table: LoadedTable) -> Iterator[Row]:
    lines, given = text_lines(text), table.options.skip_rows
    others = (k for k, line in enumerate(text_lines(text)) if not _COMMENT.match(line))
    skipped = next(others, 0) if given is None else given
    above, head = list(islice(lines, skipped)), list(islice(lines, _SAMPLE_LINES))
    delimiter = "\t" if table.options.delimiter == r"\t" else table.options.delimiter
    if head and (excel_hint := re.fullmatch(r'"?sep=([^"\r\n])"?[,;\s]*', head[0])):
        delimiter, head[0] = delimiter or excel_hint[1], ""
    if delimiter is None:
        delimiter = _detect_delimiter([line.rstrip("\r\n") for line in head])
        if delimiter != ",":
            table.assume(f"separated by {_DELIMITERS.get(delimiter, 'spaces')}")
    table.delimiter = delimiter
    if above and given is None and (skipped := _count_comments(above, head[0], delimiter)):
        table.assume(f"skipped the comments above line {skipped + 1}")
    return _split_rows(chain(above[skipped:], head, lines), delimiter, skipped)


def _count_comments(lines: list[str], below: str, delimiter: str) -> int:
    """A line with the table's width may be its header, or a row that starts with #N/A."""
    first = _split_line(below, delimiter)
    for k, line in reversed([*enumerate(lines)]):
        cells = _split_line(line.removeprefix("# "), delimiter)
        if line.strip() and "".join(cells[len(first) :] + first[len(cells) :]).strip():
            return k + 1
        if line.startswith("# "):
            return k
    return 0


def _detect_delimiter(lines: list[str]) -> str:
    """The character that gives most lines one length, and leaves most cells whole."""
    text = re.sub(r'"[^"]*"', "text", "\n".join(line if line.strip() else "" for line in lines))
    # Blank lines set off a legend or a title from the block that holds most of the lines.
    blocks = [block.split("\n") for block in re.split("\n\n+", text.strip("\n"))]
    lines = [*chain.from_iterable(blocks)]
    lines = next((block for block in blocks if 2 * len(block) > len(lines)), lines)
    # Titles would mislead, so a long sample is cut from the top.
    while len(lines) > 3 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
        del lines[0]

    def merit(delimiter: str) -> tuple[int, float]:
        rows = [line.split(delimiter) for line in lines if delimiter in line]
        cells = [cell[:100] for row in rows for cell in row[:100]]
        whole = sum(bool(_WHOLE_CELL.fullmatch(cell)) for cell in cells)
        return max(Counter(map(len, rows)).values()), whole / len(cells)

    common = [d for d in _DELIMITERS if 2 * sum(d in line for line in lines) >= len(lines)]
    words = [line.split() for line in lines[len(lines) // 3 :]]
    is_spaced = len(set(map(len, words))) == 1 and len(words[0]) > 1
    if common == [","] and is_spaced and not any("," in line for line in lines[:1]):
        common = [] if all(_WHOLE_CELL.fullmatch(word[:100]) for word in words[-1]) else common
    if common == ["\t"] and is_spaced:
        # Tabs pad the columns if their number varies, or if they leave numbers side by side.
        tabbed = [line.strip() for line in lines if "\t" in line]
        pads = len({line.count("\t") for line in tabbed}) > 1 or _NUMBERS.search(tabbed[-1])
        common = [] if pads and all(len(t.split()) == len(words[0]) for t in tabbed) else common
    return max(common, key=merit, default=" " if is_spaced else ",")


def _split_line(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _split_rows(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[Row]:
    """The rows that are not blank. `skipped` is the number of lines above these."""
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines if delimiter != " " else (t.replace("\t", " ").strip() for t in lines)
        ended = True

    # Strict mode would refuse padding after a closing quote, so the end is watched instead.
    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    for cells in reader:
        last_line = skipped + reader.line_num
        if ended or (last_line > line and _swallows_rows(cells, delimiter, len(cells))):
            raise ValueError(
                f"line {line}: a quote is not closed; mend it, or give {spell('delimiter')}"
            )
        if "".join(cells).strip():
            yield line, cells
        line = last_line + 1


def _swallows_rows(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell of several lines is really the rows between two stray quotes."""
    return delimiter != " " and any(
        len(parts := cell.splitlines()) > 2
        and width > 2
        and all(part.count(delimiter) == width - 1 for part in parts[1:-1])
        for cell in cells
    )


def _with_single_spaces(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    for end in (b"\n", b"\r"):
        text = text.replace(b" " + end, end).replace(end + b" ", end)
    return text.strip(b" ")


def _is_plainly_quoted(text: memoryview, delimiter: str) -> bool:
    """Whether every opening quote is closed at the end of its cell, with no space next to it."""
    ends = rf"\x{ord(delimiter):02x}\r\n"
    cell = rf'(?:"(?:(?:[^" ]|"")(?:[^"]|"")*)?"| *(?:[^" {ends}][^{ends}]*)?)'
    if delimiter == " ":
        cell = cell.replace("| *", "|")
    pattern = rf"\A{cell}(?:[{ends}]{cell})*\z"
    return bool(as_mask(pc.match_substring_regex(as_one_cell(text), pattern))[0])
