"""Takes the targets, the groups of rows and the times out of what the user passed."""

import re
from typing import Any

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Name
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.layout import Lookup
from fuzzyrough._table.sources import Source, open_table, open_vector

EVENT = re.compile(r"event|status|censor|dead|death|died", re.IGNORECASE)
DURATION = re.compile(r"time|duration|surviv|days|months|years", re.IGNORECASE)


def split_targets(source: Source, y: Any) -> tuple[Source, list[tuple[Name | None, Cells]]]:
    """The table without the targets, and each target with its name."""
    if y is None:
        raise ValueError("selection requires y to be passed, but the target y is None")
    if names := _names_in(source, y):
        positions = Lookup(source.names).many(names, "y")
        targets: list[tuple[Name | None, Cells]]
        targets = [(source.names[k], source.cells(k)) for k in positions]
        for position in sorted(positions, reverse=True):
            source = source.without(position)
    elif _has_several_columns(y):
        table = open_table(y)
        is_named = hasattr(y, "columns") or bool(getattr(getattr(y, "dtype", None), "names", None))
        targets = [
            (name if is_named else None, table.cells(k)) for k, name in enumerate(table.names)
        ]
    else:
        name = getattr(y, "name", None)
        targets = [(name if isinstance(name, str) and name else None, open_vector(y, "y"))]
    if _is_survival(y, targets):
        raise ValueError(
            "y looks like a survival target, an event with a time: give the time as the target, "
            f"and whether it ended in the event as {spell('event')}"
        )
    return source, targets


def column_or_values(source: Source, given: Any, option: str) -> tuple[Cells, list[int]]:
    """The cells of a column that is named or passed, and its position if it is named."""
    if _is_name(source, given):
        position = Lookup(source.names).one(given, option)
        return source.cells(position), [position]
    if _names_in(source, given):
        raise ValueError(f"{option} takes one column, not a list: join them into one first")
    cells = open_vector(given, option)
    if (count := len(cells.codes if isinstance(cells, Categories) else cells)) != source.n_rows:
        raise ValueError(f"{option} has {count:,} values, but X has {source.n_rows:,} rows")
    return cells, []


def several_columns(source: Source, given: Any, option: str) -> tuple[list[Cells], list[int]]:
    """The same for a list of names, or for a table with a line for each row."""
    if _has_several_columns(given):
        table = open_table(given)
        if table.n_rows != source.n_rows:
            raise ValueError(f"{option} has {table.n_rows:,} rows, but X has {source.n_rows:,}")
        return [*map(table.cells, range(len(table.names)))], []
    is_list = isinstance(given, list | tuple) and 0 < len(given) < source.n_rows
    found = [column_or_values(source, each, option) for each in (given if is_list else [given])]
    return [cells for cells, _ in found], [k for _, position in found for k in position]


def check_order(X: Any, **passed: Any) -> None:
    """Refuses a series with the labels of X's index in another order, which pairs in two ways."""

    def differs(values: Any) -> bool:
        ours, theirs = getattr(X, "index", None), getattr(values, "index", None)
        if (
            ours is None
            or theirs is None
            or not (hasattr(ours, "isin") and hasattr(theirs, "isin"))
        ):
            return False
        is_alike = len(ours) == len(theirs) and ours.nlevels == theirs.nlevels
        return is_alike and not ours.equals(theirs) and theirs.isin(ours).all()

    for name in (name for name, values in passed.items() if differs(values)):
        raise ValueError(
            f"the index of {name} is that of X in another order: pass {name}.loc[X.index] to pair "
            f"the rows by label, or {name}.to_numpy() to pair them by position"
        )


def _is_name(source: Source, value: Any) -> bool:
    is_tuple = isinstance(value, tuple) and len(value) < source.n_rows
    return np.isscalar(value) or (is_tuple and value in source.names)


def _names_in(source: Source, y: Any) -> list[Name]:
    if _is_name(source, y):
        return [y]
    is_short = isinstance(y, list | tuple) and len(y) < min(source.n_rows, len(source.names))
    return (
        [*y]
        if is_short and all(isinstance(name, str) for name in y) and y[:1] and y[0] in source.names
        else []
    )


def _has_several_columns(y: Any) -> bool:
    if isinstance(y, list | tuple):
        return bool(y) and isinstance(y[0], list | tuple | np.ndarray) and len(y[0]) > 1
    shape: Any = getattr(y, "shape", ())
    fields = getattr(getattr(y, "dtype", None), "names", None) or ()
    return (len(shape) == 2 and shape[1] > 1) or len(fields) > 1


def _is_survival(y: Any, targets: list[tuple[Name | None, Cells]]) -> bool:
    """As scikit-survival has it, as pairs of the same, or as two columns named that way."""
    if len(targets) == 1:
        labels = cells.labels if isinstance(cells := targets[0][1], Categories) else [None]
        pairs = [label for label in labels if isinstance(label, tuple) and len(label) == 2]
        return len(pairs) == len(labels) > 20 and any(
            {pair[side] for pair in pairs} <= {0, 1}
            and all(isinstance(pair[1 - side], int | float) for pair in pairs)
            for side in (0, 1)
        )
    if len(targets) != 2:
        return False
    is_paired = isinstance(y, list | tuple) or bool(getattr(getattr(y, "dtype", None), "names", ()))
    return any(
        _n_values(event) <= 2 < _n_values(duration)
        and not isinstance(duration, Categories)
        and not (duration < 0).any()
        and (is_paired or bool(EVENT.search(str(first)) and DURATION.search(str(second))))
        for (first, event), (second, duration) in (targets, targets[::-1])
    )


def _n_values(cells: Cells) -> int:
    return len(cells.labels if isinstance(cells, Categories) else np.unique(cells))
