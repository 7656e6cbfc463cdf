"""The rows of a regular delimited file, through Arrow's parser.

It gives what `dialect.split` would, or declines. It declines rows of differing lengths and odd
quoting, which Arrow reads in another way and without line numbers for the message.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .cells import Cells, as_mask, as_one_cell, is_blank, is_text
from .dialect import swallowed_rows
from .layout import Layout, usual_length
from .numerals import as_array

#: Each thread parses a block at a time. Every column of every block has a fixed cost, so the
#: blocks of a wide table are larger.
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN, _LARGEST_BLOCK = 2**21, 2**12, 2**28


@dataclass(frozen=True)
class Body:
    text: memoryview
    first_line: int
    delimiter: str
    #: The number of cells on a line, and the number of columns to make of them.
    length: int
    width: int
    has_quotes: bool

    @classmethod
    def of(cls, text: bytes, span: slice, delimiter: str, layout: Layout) -> "Body | None":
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
            if is_text(columns[i]) or np.isnan(columns[i]).sum() != n_gaps:
                return None
        lines = self._lines(columns)
        if lines is None or not all(is_blank(column).all() for column in columns[self.width :]):
            return None
        blank = pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(lines))])
        return Cells((columns + [blank] * (self.width - self.length))[: self.width], lines)

    def _lines(self, columns: list[Any]) -> pd.Index | None:
        lines: pd.Index = pd.RangeIndex(len(columns[0]), name="line") + self.first_line
        for column in filter(is_text, columns if self.has_quotes else []):
            if pc.any(pc.match_substring_regex(column, r"[\r\n]")).as_py():
                breaks = pc.count_substring_regex(column, r"\r\n?|\n").to_numpy()
                tall = column.filter(breaks > 1).to_pylist()
                if self.delimiter == " " or swallowed_rows(tall, self.delimiter, self.length):
                    return None
                lines = lines + (np.cumsum(breaks) - breaks)
        return lines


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
