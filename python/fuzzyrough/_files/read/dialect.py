"""Which character separates the cells, and lines split by it one at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from fuzzyrough._base.checks import spell
from fuzzyrough._files.model import LoadedTable

from .cells import Row

#: In the order that breaks a tie.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000
#: A cell that needs no further splitting. A comma between digits may be a decimal one.
_WHOLE_CELL = re.compile(r"[^,;\t|]*|[^\w,;\t|]*[\d. ]*\d,\d[\d.]*(?:[eE][-+]?\d+)?[^\w,;\t|]*")


def lines_of(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def delimited_rows(text: bytes, table: LoadedTable) -> Iterator[Row]:
    lines = lines_of(text)
    skipped = sum(1 for _ in islice(lines, table.options.skip_rows or 0))
    head = list(islice(lines, _SAMPLE_LINES))
    delimiter = "\t" if table.options.delimiter == r"\t" else table.options.delimiter
    if head and (excel_hint := re.fullmatch(r'"?sep=([^"\r\n])"?[,;\s]*', head[0])):
        delimiter, head[0] = delimiter or excel_hint[1], ""
    if delimiter is None:
        delimiter = _detect_delimiter([line.rstrip("\r\n") for line in head if line.strip()])
        if delimiter != ",":
            table.assume(f"separated by {_DELIMITERS.get(delimiter, 'spaces')}")
    table.delimiter = delimiter
    return split(chain(head, lines), delimiter, skipped)


def _detect_delimiter(lines: list[str]) -> str:
    """The character that gives most lines one length, and leaves most cells whole."""
    lines = re.sub(r'"[^"]*"', "text", "\n".join(lines)).split("\n")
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
    return max(common, key=merit, default=" " if is_spaced else ",")


def split(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[Row]:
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
        if ended or (last_line > line and swallowed_rows(cells, delimiter, len(cells))):
            raise ValueError(
                f"line {line}: a quote is not closed; mend it, or give {spell('delimiter')}"
            )
        if "".join(cells).strip():
            yield line, cells
        line = last_line + 1


def swallowed_rows(cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell of several lines is really the rows between two stray quotes."""
    return delimiter != " " and any(
        len(parts := cell.splitlines()) > 2
        and width > 2
        and all(part.count(delimiter) == width - 1 for part in parts[1:-1])
        for cell in cells
    )
