"""From what the user passed to a table, and from the user's names to its columns."""

from typing import Any

from fuzzyrough._base.types import Names
from fuzzyrough._settings.options import Options, TableOptions
from fuzzyrough._table.columns import Columns
from fuzzyrough._table.table import Layout, Table, build_table


def table_for(
    X: Any, y: Any, sample_weight: Any, options: Options, *, needs_target: bool = True
) -> Table:
    part = options.part(TableOptions)
    return build_table(X, y, sample_weight, part, options.preset, needs_target=needs_target)


def subset_columns(columns: Columns, layout: Layout, features: Names) -> list[int]:
    """The extension's columns for `features`: a fuzzy-valued attribute is at its first column."""
    named = layout.attributes(features, "features")
    if both := [column for column in named if column in layout.excluded]:
        raise ValueError(f"column {columns.names[both[0]]!r} is in both features and exclude")
    first = {column: members[0] for members in columns.fuzzy for column in members}
    return list(dict.fromkeys(first.get(column, column) for column in named))
