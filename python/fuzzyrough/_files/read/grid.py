"""From the cells of a text file or a sheet, either way up, to named and typed columns."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzyrough._base.checks import spell
from fuzzyrough._files.model import LoadedTable

from .cells import Cells, is_blank, unique_names
from .columns import Declaration, typed_column
from .layout import Layout, count_figures
from .row_names import mark_row_names

#: With fewer columns than this, a table is no more likely to hold samples in them than not.
_FEWEST_SAMPLES = 6
_FEATURES = re.compile(r"#?(gene|probe|otu|asv|taxon|metabolite|feature|id_ref)", re.IGNORECASE)
_CLASSES = re.compile(r"class(es)?|labels?|target|group|condition|diagnosis", re.IGNORECASE)


def fill_table(cells: Cells, layout: Layout, table: LoadedTable) -> None:
    if cells.places.empty:
        raise ValueError("the file has column names but no rows of data")
    header, options = layout.header, table.options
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
    names, *others = (column for _, column in table.frame.iloc[:, :50].items())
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
