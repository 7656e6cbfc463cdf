"""Find the table among the rows of a text file or a sheet."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from statistics import median_high

import pandas as pd

from .cells import Row, collect, missing_markers, unique_names
from .model import LoadedTable, ReadOptions, flag, quoted

_SAMPLE_ROWS = 100
_MOST_FOOTNOTES = 10
#: Loosely a number or a date: enough to tell it from a name.
_FIGURE = re.compile(r"[-+−($€£]*[.,]?\d[-+−\d\s.．,:/'%$€£)eETZ]*|[-+]?inf(inity)?", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def find_table(
    rows: Iterator[Row], options: ReadOptions, table: LoadedTable, *, ragged: bool = False
) -> pd.DataFrame:
    """Return the named cells. `ragged` rows may omit their last cells, as in a sheet."""
    head = list(islice(rows, _SAMPLE_ROWS))
    if not head:
        raise ValueError("the file has no rows" + (" left" if options.skip_rows else ""))
    gaps = set(missing_markers(options))
    sample = [["" if cell.strip() in gaps else cell.strip() for cell in row] for _, row in head]
    if not ragged and options.header is not False and (names := _uneven_header(sample, table)):
        head[0], sample[0] = (head[0][0], names), names

    start = _count_titles(sample) if options.skip_rows is None else 0
    if start and not ragged and len(head[0][1]) >= len(head[start][1]):
        # Sparse rows of full width may be part of the table, unless a header or a number follows.
        header_follows = len(sample) > start + 1 and _is_header(sample[start:])
        number_follows = not options.header and _count_figures(sample[start][:1])
        start = start if header_follows or number_follows else 0
    header = _is_header(sample[start:]) if options.header is None else options.header
    if start:
        notes = table.assumed if header else table.warnings
        notes.append(f"skipped the text above line {head[start][0]}")
    if not header:
        table.assume("no header")
    first_line, first = head[start]
    if header and options.header is None and 2 * _count_figures(sample[start]) > len(first):
        table.warnings.append(
            f"took line {first_line} for the header although it holds numbers; "
            "if it is data, give --no-header (header=False in Python)"
        )

    body = head[start + header :]
    if header and _is_units_row(sample[start + 1 :]):
        table.warnings.append(f"left out line {body.pop(0)[0]}, which looks like units or names")
    width = max(len(row) for _, row in head[start:]) if ragged else len(first)
    needed = 0 if ragged else _extent(first) if header else min(width, _usual_length(body))
    names = (first if header else []) + [""] * width
    records = _without_footnotes(chain(body, rows), width, table)
    cells = collect(_fit(records, width, needed, first_line), width)

    kept = [i for i in range(width) if names[i].strip() or (cells[i].str.strip() != "").any()]
    cells = cells[kept].set_axis(unique_names((names[i] for i in kept), table), axis="columns")
    return _without_summary_rows(cells, [names[i] for i in kept] if header else None, table)


def _uneven_header(sample: list[list[str]], table: LoadedTable) -> list[str] | None:
    """Mend a header as NumPy writes it (after a #) or as R does (no name over the row names)."""
    names, *body = sample
    if not body or len(names) < 2 or not all(names) or _count_figures(names) or _is_header(body):
        return None
    if names[0] == "#" and len(names) == len(body[0]) + 1:
        return names[1:]
    if names[0].startswith("# "):
        return [names[0][2:], *names[1:]] if len(names) == len(body[0]) else None
    one_short = max(map(_extent, body)) == min(map(len, body)) == len(names) + 1
    if one_short and len({row[0] for row in body}) == len(body):
        table.warnings.append("the header is one name short, so the first column has none")
        return ["", *names]
    return None


def _extent(row: list[str]) -> int:
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _usual_length(rows: list[Row]) -> int:
    return median_high(len(row) for _, row in rows)


def _count_figures(cells: list[str]) -> int:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells)


def _count_titles(sample: list[list[str]]) -> int:
    width = median_high(sum(map(bool, row)) for row in sample[len(sample) // 2 :])
    for count, row in enumerate(sample):
        filled = list(filter(None, row))
        sparse = 2 * len(filled) <= width or _extent(row) <= min(2, width - 1)
        row_labels = not row[0] and len(filled) == width - 1
        if not filled or _FIGURE.fullmatch(filled[0]):
            return count
        if not filled[0].startswith("# ") and (row_labels or not sparse):
            return count
    return 0


def _columns(sample: list[list[str]]) -> Iterator[tuple[str, list[str], bool]]:
    """Each column's top cell, its other values, and whether those are figures."""
    for top, *rest in zip_longest(*sample, fillvalue=""):
        if values := list(filter(None, rest)):
            yield top, values, 2 * _count_figures(values) > len(values)


def _is_header(sample: list[list[str]]) -> bool:
    columns = [column for column in _columns(sample) if column[0]]
    over_figures = [top for top, _, figures in columns if figures]
    labels = [(top, values) for top, values, figures in columns if not figures]
    recurring = sum(top in values for top, values in labels)
    named = len(over_figures) - _count_figures(over_figures)
    if not over_figures:
        return 2 * recurring <= len(labels)
    if 2 * named >= len(over_figures):
        return True
    if recurring:
        return False
    # Names can be numbers too: years, wavelengths, or 0, 1, 2 as pandas writes them.
    numbers = pd.to_numeric(pd.Series(over_figures).str.replace(",", "."), errors="coerce")
    steps = numbers.dropna().diff().dropna()
    return bool(
        (named and ((steps > 0).all() or (steps < 0).all()))
        or (len(steps) > 1 and (steps == 1).all() and "".join(over_figures).isdecimal())
        or any(len(values) >= 5 * len(set(values)) for _, values in labels)
    )


def _is_units_row(sample: list[list[str]]) -> bool:
    columns = [column for column in _columns(sample) if column[0]] if sample else []
    return (
        sum(figures for _, _, figures in columns) >= 2
        and not _count_figures(sample[0])
        and not any(top in values for top, values, _ in columns)
    )


def _without_footnotes(rows: Iterable[Row], width: int, table: LoadedTable) -> Iterator[Row]:
    """Drop the last lines if each is one phrase, such as "Source: the survey"."""
    held: list[Row] = []
    for line, row in rows:
        alone = width > 1 and not any(islice(row, 1, None)) and (len(row) == 1 or width > 2)
        if alone and " " in row[0].strip() and not _FIGURE.fullmatch(row[0].strip()):
            held.append((line, row))
        else:
            yield from held
            held.clear()
            yield line, row
    if len(held) > _MOST_FOOTNOTES:
        yield from held
    elif held:
        line, row = held[0]
        table.warnings.append(f"left out the notes from line {line} on: {quoted(row[0])}")


def _fit(rows: Iterable[Row], width: int, needed: int, first_line: int) -> Iterator[Row]:
    for line, row in rows:
        if len(row) != width:
            if len(row) < needed or _extent(row) > width:
                raise ValueError(
                    f"line {line} has {len(row)} cells, starting {quoted(row[0])}, but line "
                    f"{first_line} has {width}; mend it, or give {flag('delimiter')} "
                    f"or {flag('skip_rows')}"
                )
            row = (row + [""] * width)[:width]
        yield line, row


def _without_summary_rows(
    cells: pd.DataFrame, header: list[str] | None, table: LoadedTable
) -> pd.DataFrame:
    if header and len(header) > 1 and _count_figures(header) < len(header):
        suspects = cells[cells.iloc[:, -1] == header[-1]]
        if len(suspects) and len(repeats := suspects.index[(suspects == header).all(axis=1)]):
            table.warnings.append(f"left out the header's repeats, the first on line {repeats[0]}")
            cells = cells.drop(repeats)
    if len(cells) > 2:
        for name, cell in cells.iloc[-1, :2].items():
            if _TOTAL.fullmatch(cell.strip()) and (cells[name] == cell).sum() == 1:
                table.warnings.append(f"left out line {cells.index[-1]}, which is a row of totals")
                return cells.iloc[:-1]
    return cells
