"""Rows below the header that are not data: blank ones, its repeats, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrough._files.model import LoadedTable, quoted

from .cells import Cells, Row, as_mask, collect, is_blank, is_text, present
from .layout import FIGURE, Layout, count_figures, report_left_out
from .numerals import parse_numbers

_MOST_NOTES = 50
#: A label, a sign for a footnote, the fence that ends a table in Markdown, or a sentence.
_PROSE = re.compile(r":(?:\s|$)|^(?:[*†#©]|```)|^(?:\S+\s+){3}\S")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def gather(rows: Iterable[Row], layout: Layout, table: LoadedTable) -> Cells:
    if not table.options.all_rows:
        rows = without_notes(rows, layout, table)
    return without_odd_rows(collect(layout.fit(rows), layout.width), layout, table)


def may_be_note(row: list[str], layout: Layout) -> bool:
    """Whether the row is a phrase, such as "Source: the survey", with at most a number to it."""
    filled = list(islice(filter(None, map(str.strip, row)), 3))
    is_short = 0 < len(filled) < min(3, layout.width) and (len(row) == 1 or layout.width > 2)
    is_phrase = is_short and (" " in filled[-1] or _PROSE.search(filled[-1]))
    return bool(is_phrase and not FIGURE.fullmatch(filled[-1]))


def _opens_notes(row: list[str], layout: Layout) -> bool:
    """A line of full width could be a row of gaps, so it must be unlike its column's first cell."""
    (k, phrase), *others = ((k, cell.strip()) for k, cell in enumerate(row) if cell.strip())
    top = "".join(layout.body[0][1][k : k + 1]).strip()
    is_unlike = FIGURE.fullmatch(top) or (_PROSE.search(phrase) and not _PROSE.search(top))
    return not others and bool(len(row) == 1 or is_unlike)


def without_notes(rows: Iterable[Row], layout: Layout, table: LoadedTable) -> Iterator[Row]:
    held: list[Row] = []
    for line, row in rows:
        if may_be_note(row, layout) and (held or _opens_notes(row, layout)):
            held.append((line, row))
            continue
        # The title of a further block need not have the table's width.
        padding = [""] * (len(row) - 1) if held and row == layout.header else []
        yield from ((number, note + padding) for number, note in held)
        held.clear()
        yield line, row
    if len(held) > _MOST_NOTES:
        yield from held
    elif held:
        line, row = held[0]
        report_left_out(f"the notes from line {line} on: {quoted(''.join(row))}", table)


def without_odd_rows(cells: Cells, layout: Layout, table: LoadedTable) -> Cells:
    cells = cells.without(_in_every(map(is_blank, cells.columns), cells))
    if table.options.all_rows:
        return cells
    if (repeats := _repeats(cells, layout.header)).any():
        line = cells.places[repeats][0]
        report_left_out(f"the header's repeats, the first on line {line}, and any titles", table)
        titles = np.append(repeats[1:], False)
        for k in np.flatnonzero(titles):
            filled = [cell for column in cells.columns if (cell := column[k].as_py().strip())]
            titles[k] = len(filled) == 1 and not count_figures(filled)
        units = [_repeats(cells, row) for row in layout.left_out]
        cells = cells.without(np.any([repeats, titles, *units], axis=0))
    if _ends_in_totals(cells) and _adds_up(cells, table):
        report_left_out(f"line {cells.places[-1]}, which looks like a row of totals", table)
        cells = cells.without(as_mask(cells.places == cells.places[-1]))
    return cells


def may_have_odd_rows(cells: Cells, layout: Layout) -> bool:
    """For cells that are partly numbers already, of which only the text could tell for sure."""
    is_odd = _in_every(map(is_blank, cells.columns), cells) | _repeats(cells, layout.header)
    return bool(is_odd.any()) or _ends_in_totals(cells)


def _in_every(masks: Iterable[NDArray[np.bool_]], cells: Cells) -> NDArray[np.bool_]:
    """The first column or two usually settle it."""
    found = np.ones(len(cells.places), dtype=bool)
    for mask in masks:
        if not (found := found & mask).any():
            break
    return found


def _repeats(cells: Cells, header: list[str] | None) -> NDArray[np.bool_]:
    texts = [pair for pair in zip(cells.columns, header or [], strict=False) if is_text(pair[0])]
    can_tell = header and texts and len(header) > 1 and count_figures(header) < len(header)
    return _in_every((as_mask(pc.equal(*pair)) for pair in texts), cells) & bool(can_tell)


def _ends_in_totals(cells: Cells) -> bool:
    filled = (column for column in cells.columns if not is_blank(column).all())
    return len(cells.places) > 2 and any(
        _TOTAL.fullmatch(column[-1].as_py().strip())
        and as_mask(pc.equal(column, column[-1])).sum() == 1
        for column in filter(is_text, islice(filled, 2))
    )


def _adds_up(cells: Cells, table: LoadedTable) -> bool:
    """A firm may be called Total too. Rounding can leave a sum a little short."""
    scratch = LoadedTable(None, replace(table.options, decimal=table.decimal or "."))
    texts = (present(pc.utf8_trim_whitespace(each), cells.places, "") for each in cells.columns)
    numbers = (parse_numbers(each, scratch) for each in texts)
    ending = [each for each in numbers if cells.places[-1] in each.index]
    return not ending or any(
        abs(each.iloc[-1]) >= 0.99 * abs(each.iloc[:-1].sum()) > 0 for each in ending
    )
