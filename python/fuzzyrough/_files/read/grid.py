"""From the cells of a text file or a sheet to a table of named and typed columns."""

from collections.abc import Callable

import pandas as pd

from fuzzyrough._files.model import LoadedTable, ReadOptions

from .cells import Cells, is_blank, unique_names
from .columns import Declaration, decimal_of, typed_column
from .layout import Layout
from .row_names import mark_row_names
from .transposing import hint_at_transposing, transposed


def fill_table(
    cells: Cells,
    layout: Layout,
    options: ReadOptions,
    table: LoadedTable,
    *,
    usual: str | None = None,
    as_text: Callable[[], Cells] | None = None,
) -> None:
    """Where some of `cells` are numbers already, `as_text` gives the same cells as text."""
    if cells.places.empty:
        raise ValueError("the file has column names but no rows of data")
    header = layout.header
    if options.transpose:
        header, cells = transposed(cells, named=options.header is not False)
    elif table.delimiter is not None:
        table.lines = cells.places
    written = (header or []) + [""] * len(cells.columns)
    kept = [
        i
        for i, column in enumerate(cells.columns)
        if written[i].strip() or not is_blank(column).all()
    ]
    names = unique_names((written[i] for i in kept), table)

    def shown(whole: Cells) -> Cells:
        return Cells([whole.columns[i] for i in kept], whole.places)

    cells = shown(cells)
    if as_text is None:
        usual = usual or decimal_of(cells, options)
    table.spell = lambda: (shown(as_text()) if as_text else cells).frame(names)
    declared = layout.declared or [Declaration()] * len(written)
    columns = {
        name: typed_column(column, name, cells.places, declared[i], usual, options, table)
        for i, name, column in zip(kept, names, cells.columns, strict=True)
    }
    table.frame = pd.DataFrame(columns, copy=False)

    if header is not None:
        mark_row_names([written[i].strip() for i in kept], table, options.transpose)
    if layout.declared:
        for i, name in zip(kept, names, strict=True):
            _give_roles(name, layout.declared[i].roles, table)
    elif not options.transpose:
        hint_at_transposing(layout, table)


def _give_roles(name: str, roles: set[str], table: LoadedTable) -> None:
    if "weight" in roles:
        table.set_weight(name)
    elif "meta" in roles or "ignore" in roles:
        table.not_features[name] = "what the file marks as no feature"
    elif "class" in roles and table.target is None:
        table.target = name
    elif "class" in roles:
        table.not_features[name] = "a further target"
