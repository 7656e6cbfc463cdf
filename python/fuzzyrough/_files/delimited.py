"""CSV and its kin: lines to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import clevercsv

from .cells import Row
from .model import LoadedTable, ReadOptions, flag

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000


def delimited_rows(lines: Iterator[str], options: ReadOptions, table: LoadedTable) -> Iterator[Row]:
    skipped = sum(1 for _ in islice(lines, options.skip_rows or 0))
    head = list(islice(lines, _SAMPLE_LINES))
    delimiter = "\t" if options.delimiter == r"\t" else options.delimiter
    if head and (excel_hint := re.fullmatch(r'"?sep=([^"\r\n])"?[,;\s]*', head[0])):
        delimiter, head[0] = delimiter or excel_hint[1], ""
    if delimiter is None:
        delimiter = _detect_delimiter([line for line in head if line.strip()])
        if delimiter != ",":
            table.assume(f"separated by {_DELIMITERS.get(delimiter, 'spaces')}")
    table.delimiter = delimiter
    return _split(chain(head, lines), delimiter, skipped)


def _detect_delimiter(lines: list[str]) -> str:
    # Titles would mislead, so a long sample is cut from the top.
    body = [line.rstrip("\r\n") for line in lines]
    while len(body) > 3 and sum(map(len, body)) > _SAMPLE_CHARACTERS:
        del body[0]
    sample = "\n".join(line[:_SAMPLE_CHARACTERS] for line in body).replace("\0", "")
    # Commas between digits may be decimal, so a rarer separator on every line goes first.
    unquoted = re.sub(r'"[^"]*"', "text", sample).split("\n")
    common = [d for d in _DELIMITERS if 2 * sum(d in line for line in unquoted) >= len(unquoted)]
    if len(common) > 1 and not re.search(r"\D,|,\D", unquoted[-1]):
        common = [d for d in common if d != ","]
    if len(common) > 1:
        dialect = clevercsv.Detector().detect(sample, delimiters=common)
        if dialect and dialect.delimiter in common:
            return str(dialect.delimiter)
    if common:
        return common[0]
    widths = {len(line.split()) for line in unquoted[len(unquoted) // 3 :]}
    return " " if len(widths) == 1 and min(widths) > 1 else ","


def _split(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[Row]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines if delimiter != " " else (t.replace("\t", " ").strip() for t in lines)
        ended = True

    # Strict mode would refuse padding after a closing quote, so the end is watched instead.
    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            last_line = skipped + reader.line_num
            if ended or (last_line > line and _swallowed_rows(cells, delimiter)):
                raise csv.Error("a quote is not closed")
            if "".join(cells).strip():
                yield line, cells
            line = last_line + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line}: {error}; check its quotes, or give {flag('delimiter')}"
        ) from error


def _swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is really the rows between two stray quotes."""
    separators = len(cells) - 1
    return delimiter != " " and any(
        len(parts := cell.splitlines()) > 2
        and separators > 1
        and all(part.count(delimiter) == separators for part in parts[1:-1])
        for cell in cells
    )
