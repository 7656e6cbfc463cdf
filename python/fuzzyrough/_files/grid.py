"""From the rows of a text file or a sheet to typed columns, without notes, repeats or totals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrough._base.checks import spell
from fuzzyrough._files.cells import MISSING, Cells, Row, as_mask, is_blank, is_text, present_cells
from fuzzyrough._files.columns import Declaration, typed_column
from fuzzyrough._files.layout import FIGURE, Layout, count_figures, report_left_out
from fuzzyrough._files.model import LoadedTable, quoted
from fuzzyrough._files.names import mark_row_names, unique_names
from fuzzyrough._files.numerals import parse_numbers

#: With fewer columns than this, a table is no more likely to hold samples in them than not.
_FEWEST_SAMPLES = 6
_FEATURES = re.compile(r"#?(gene|probe|otu|asv|taxon|metabolite|feature|id_ref)", re.IGNORECASE)
_CLASSES = re.compile(r"class(es)?|labels?|target|group|condition|diagnosis", re.IGNORECASE)
_MOST_NOTES = 50
#: A label, a sign for a footnote, the fence that ends a table in Markdown, or a sentence.
_PROSE = re.compile(r":(?:\s|$)|^(?:[*†#©]|```)|^(?:\S+\s+){3}\S")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def fill_from_rows(rows: Iterable[Row], layout: Layout, table: LoadedTable) -> None:
    if not table.options.all_rows:
        rows = without_notes(rows, layout, table, layout.first_line)
    cells = Cells.of(layout.padded(rows), layout.width)
    fill_from_cells(without_odd_rows(cells, layout, table), layout, table)


def fill_from_cells(cells: Cells, layout: Layout, table: LoadedTable) -> None:
    if cells.places.empty:
        raise ValueError("the file has column names but no rows of data")
    header, options = layout.names or layout.header, table.options
    if options.transpose:
        header, cells = _transposed(cells, named=options.header is not False)
    elif table.delimiter is not None:
        table.lines = cells.places
    written = [name.strip() for name in header or []] + [""] * len(cells.columns)
    kept = [i for i, column in enumerate(cells.columns) if written[i] or not is_blank(column).all()]
    names = dict(zip(kept, unique_names((written[i] for i in kept), table), strict=True))
    declared = layout.declared or [Declaration()] * len(written)
    columns = {
        name: typed_column(cells.columns[i], name, cells.places, declared[i], table)
        for i, name in names.items()
    }
    table.frame, table.spell = pd.DataFrame(columns, copy=False), lambda: cells.frame(names)
    if table.decimal == "," and any(column.dtype.kind == "f" for column in columns.values()):
        table.assume("decimal commas")
    if header is not None:
        mark_row_names([written[i] for i in kept], table)
    for i, name in names.items():
        _give_roles(name, declared[i].roles, table)
    if not (layout.declared or options.transpose):
        _hint_at_transposing(layout, table)


def _give_roles(name: str, roles: set[str], table: LoadedTable) -> None:
    if "weight" in roles:
        table.set_weight(name)
    elif "meta" in roles or "ignore" in roles:
        table.not_features[name] = "what the file marks as no feature"
    elif "class" in roles and table.target is None:
        table.target = name
    elif "class" in roles:
        table.not_features[name] = "a further target"


def _transposed(cells: Cells, *, named: bool) -> tuple[list[str] | None, Cells]:
    """The names, if the first column holds them, and the other cells with rows for columns."""
    filled = [i for i, column in enumerate(cells.columns) if not is_blank(column).all()]
    names = cells.columns[filled.pop(0)].to_pylist() if named else None
    if not filled:
        raise ValueError("the file has a column of names but no column of data")
    flat = pa.concat_arrays([chunk for i in filled for chunk in cells.columns[i].chunks])
    flat = flat.take(np.arange(len(flat)).reshape(len(filled), -1).T.ravel())
    columns = [
        pa.chunked_array([flat.slice(start, len(filled))])
        for start in range(0, len(flat), len(filled))
    ]
    return names, Cells(columns, pd.Index(filled, name="the file's column") + 1)


def _hint_at_transposing(layout: Layout, table: LoadedTable) -> None:
    """Warn of a block of numbers whose rows are named like features, or include one of classes."""
    names, *others = (column for _, column in islice(table.frame.items(), 50))
    is_block = len(others) >= _FEWEST_SAMPLES and all(c.dtype.kind in "if" for c in others)
    if not (is_block and names.dtype.kind == "O" and names.nunique() > 0.9 * len(names)):
        return
    top = layout.header or layout.body[0][1]
    rows = [top, *layout.left_out, *(row for _, row in layout.body)]
    if (
        _FEATURES.match(top[0].strip())
        or any(_CLASSES.fullmatch(row[0].strip()) or _are_classes(row[1:]) for row in rows)
        or all(column.name in table.lossy for column in others)
    ):
        table.warnings.append(
            "each row looks like a feature; if the samples are in the columns, "
            f"give {spell('transpose')}"
        )


def _are_classes(cells: list[str]) -> bool:
    distinct = set(cells)
    return (
        1 < len(distinct) <= len(cells) / 3
        and all(map(str.strip, distinct))
        and not count_figures([*distinct])
    )


def may_be_note(row: list[str], layout: Layout) -> bool:
    """Whether the row is a phrase with at most a number to it, or words that cannot be data."""
    filled = list(islice(filter(None, map(str.strip, row)), 3))
    is_short = 0 < len(filled) < min(3, layout.width) and (len(row) == 1 or layout.width > 2)
    if is_short and _is_phrase(filled[-1]):
        return True
    if layout.fits(row):
        # A legend's line may split into just as many cells.
        cells = ("".join(row[k : k + 1]).strip() for k in layout.figures)
        is_data = not layout.figures or any(c in MISSING or FIGURE.fullmatch(c) for c in cells)
        return not (is_data or row == layout.header)
    return 2 * count_figures(row) <= len(row) and not FIGURE.fullmatch(row[0])


def _is_phrase(cell: str) -> bool:
    return bool(" " in cell or _PROSE.search(cell)) and not FIGURE.fullmatch(cell)


def _opens_notes(row: list[str], layout: Layout, is_set_off: bool) -> bool:
    """A line of full width could be a row of gaps, so it must be unlike its column's first cell."""
    *others, (k, phrase) = ((k, cell.strip()) for k, cell in enumerate(row) if cell.strip())
    top = "".join(layout.body[0][1][k : k + 1]).strip()
    is_unlike = FIGURE.fullmatch(top) or (_PROSE.search(phrase) and not _PROSE.search(top))
    if is_set_off and (is_unlike or not layout.fits(row)):
        return True
    return not others and _is_phrase(phrase) and bool(len(row) == 1 or is_unlike)


def without_notes(
    rows: Iterable[Row], layout: Layout, table: LoadedTable, previous: int
) -> Iterator[Row]:
    """`previous` is the line before the rows."""
    held: list[Row] = []
    for line, row in rows:
        is_set_off, previous = line > previous + 1, line
        if may_be_note(row, layout) and (held or _opens_notes(row, layout, is_set_off)):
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
        report_left_out(f"the notes from line {line} on: {quoted(' '.join(row).strip())}", table)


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
    texts = map(pc.utf8_trim_whitespace, cells.columns)
    numbers = (parse_numbers(present_cells(each, cells.places, ""), scratch) for each in texts)
    ending = [each for each in numbers if cells.places[-1] in each.index]
    return not ending or any(
        abs(each.iloc[-1]) >= 0.99 * abs(each.iloc[:-1].sum()) > 0 for each in ending
    )
