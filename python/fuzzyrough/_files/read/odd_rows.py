"""Rows below the header that are not data: blank ones, its repeats, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import Cells, Row, as_mask, collect, is_blank, is_text
from .layout import FIGURE, KEEP_ROWS, Layout, count_figures

MOST_FOOTNOTES = 10
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def gather(rows: Iterable[Row], layout: Layout, options: ReadOptions, table: LoadedTable) -> Cells:
    if not options.all_rows:
        rows = without_footnotes(rows, layout.width, table)
    return without_odd_rows(collect(layout.fit(rows), layout.width), layout, options, table)


def is_footnote(row: list[str], width: int) -> bool:
    """Whether the row is one phrase, such as "Source: the survey"."""
    alone = width > 1 and not any(islice(row, 1, None)) and (len(row) == 1 or width > 2)
    phrase = row[0].strip()
    # Backticks end a table that was copied out of Markdown.
    return alone and (" " in phrase or phrase == "```") and not FIGURE.fullmatch(phrase)


def without_footnotes(rows: Iterable[Row], width: int, table: LoadedTable) -> Iterator[Row]:
    held: list[Row] = []
    for line, row in rows:
        if is_footnote(row, width):
            held.append((line, row))
        else:
            yield from held
            held.clear()
            yield line, row
    if len(held) > MOST_FOOTNOTES:
        yield from held
    elif held:
        line, row = held[0]
        table.warnings.append(
            f"left out the notes from line {line} on: {quoted(row[0])}; {KEEP_ROWS}"
        )


def without_odd_rows(
    cells: Cells, layout: Layout, options: ReadOptions, table: LoadedTable
) -> Cells:
    cells = cells.without(_blank_rows(cells))
    if options.all_rows:
        return cells
    if (repeats := _repeats(cells, layout.header)).any():
        table.warnings.append(
            f"left out the header's repeats, the first on line {cells.places[repeats][0]}; "
            f"{KEEP_ROWS}"
        )
        cells = cells.without(repeats)
    if _ends_in_totals(cells):
        table.warnings.append(
            f"left out line {cells.places[-1]}, which looks like a row of totals; {KEEP_ROWS}"
        )
        cells = cells.without(as_mask(cells.places == cells.places[-1]))
    return cells


def may_have_odd_rows(cells: Cells, layout: Layout) -> bool:
    """For cells that are partly numbers already, of which only the text could tell for sure."""
    return bool(
        _blank_rows(cells).any() or _repeats(cells, layout.header).any() or _ends_in_totals(cells)
    )


def _blank_rows(cells: Cells) -> NDArray[np.bool_]:
    blank = np.ones(len(cells.places), dtype=bool)
    for column in cells.columns:
        blank &= is_blank(column)
        if not blank.any():
            break
    return blank


def _repeats(cells: Cells, header: list[str] | None) -> NDArray[np.bool_]:
    texts = [pair for pair in zip(cells.columns, header or [], strict=False) if is_text(pair[0])]
    can_tell = header and texts and len(header) > 1 and count_figures(header) < len(header)
    repeats = np.full(len(cells.places), bool(can_tell))
    for column, name in texts:
        if not repeats.any():
            break
        repeats &= as_mask(pc.equal(column, name))
    return repeats


def _ends_in_totals(cells: Cells) -> bool:
    filled = (column for column in cells.columns if not is_blank(column).all())
    return len(cells.places) > 2 and any(
        _TOTAL.fullmatch(column[-1].as_py().strip())
        and as_mask(pc.equal(column, column[-1])).sum() == 1
        for column in filter(is_text, islice(filled, 2))
    )
