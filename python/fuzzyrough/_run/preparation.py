"""From what the user passed to a table, and from the user's names to its columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Names
from fuzzyrough._settings.options import Options, TableOptions
from fuzzyrough._table.building import build_table
from fuzzyrough._table.columns import Columns
from fuzzyrough._table.layout import Layout
from fuzzyrough._table.names import Lookup
from fuzzyrough._table.roles import split_targets
from fuzzyrough._table.sources import open_table
from fuzzyrough._table.table import Table


def table_for(X: Any, y: Any, sample_weight: Any, options: Options, **flags: bool) -> Table:
    """The `flags` are those of `build_table`."""
    if options.method == "unsupervised":
        if sample_weight is not None:
            raise ValueError("sample_weight does not apply to method 'unsupervised'")
        flags["needs_target"] = False
    return build_table(X, y, sample_weight, options.part(TableOptions), options.preset, **flags)


def table_to_search(X: Any, y: Any, sample_weight: Any, options: Options, **flags: bool) -> Table:
    """As `table_for`, without the columns that the file's reader found to be no features."""
    marked = getattr(X, "attrs", None)
    marked = (
        marked.get("fuzzyrough", {}).get("not_features", []) if isinstance(marked, dict) else []
    )
    if not marked:
        return table_for(X, y, sample_weight, options, **flags)
    lookup = Lookup(split_targets(open_table(X), y)[0].names if y is not None else [*X.columns])
    grouped = [*(options.groups or {}).values(), *(options.fuzzy or {}).values()]
    wanted = {name for names in (options.keep, *grouped) for name in lookup.listed(names)}
    wanted |= {lookup.names[k] for k in wanted if isinstance(k, int) and abs(k) < len(lookup.names)}
    wanted |= {name for name in (options.row_groups, options.time) if np.isscalar(name)}
    excluded = lookup.listed(options.exclude)
    left_out = [
        name for name in marked if name in lookup.names and name not in {*wanted, *excluded}
    ]
    table = table_for(X, y, sample_weight, replace(options, exclude=excluded + left_out), **flags)
    note = f"Left out as the rows' names, numbers or notes: {listing(left_out)}."
    return replace(table, notes=[note] * bool(left_out) + table.notes)


def subset_columns(columns: Columns, layout: Layout, features: Names) -> list[int]:
    """The extension's columns for `features`: a fuzzy-valued attribute is at its first column."""
    named = layout.attributes(features, "features")
    if both := [column for column in named if column in layout.excluded]:
        raise ValueError(f"column {columns.names[both[0]]!r} is in both features and exclude")
    first = {column: members[0] for members in columns.fuzzy for column in members}
    return list(dict.fromkeys(first.get(column, column) for column in named))
