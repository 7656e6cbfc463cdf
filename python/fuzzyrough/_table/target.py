"""The target: classes, numbers, or dates and durations, which are read as seconds."""

import datetime as dt
import re
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Mask, Name, Task
from fuzzyrough._core import MAX_CLASSES
from fuzzyrough._table.cells import Categories, Cells, as_categories, check_finite, has_fractions
from fuzzyrough._table.columns import Lookup
from fuzzyrough._table.sources import Source, open_table, open_vector

EVENT = re.compile(r"event|status|censor|dead|death|died", re.IGNORECASE)
DURATION = re.compile(r"time|duration|surviv|days|months|years", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    #: Class codes or numbers, with NaN where the target is missing.
    values: Floats
    #: The label of each class code; None for a continuous target.
    labels: list[Any] | None
    name: Name | None = None
    #: Each class code's place in the order of the classes, if they have one.
    order: Floats | None = None

    @property
    def title(self) -> str:
        return target_title(self.name)

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def is_known(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def classes(self) -> Indices:
        """Each row's class code; a continuous target has one. Rows without a class get the next."""
        if self.labels is None:
            return np.zeros(len(self.values), dtype=np.intp)
        return np.where(self.is_known, self.values, len(self.labels)).astype(np.intp)

    @property
    def cells(self) -> NDArray[Any]:
        """Each row's label or number."""
        return (
            self.values.copy()
            if self.labels is None
            else as_array(self.labels if self.is_known.all() else [*self.labels, None])[
                self.classes
            ]
        )

    @property
    def n_classes(self) -> int:
        """The classes that these rows have, which may be fewer than `labels`."""
        return int(np.count_nonzero(np.bincount(self.classes[self.is_known])))

    def take(self, rows: Indices) -> "Target":
        return replace(self, values=self.values[rows])


def target_title(name: Name | None) -> str:
    return "the target" if name is None else f"the target {name!r}"


def split_targets(source: Source, y: Any) -> tuple[Source, list[tuple[Name | None, Cells]]]:
    """The table without the targets, and each target with its name."""
    if y is None:
        raise ValueError("selection requires y to be passed, but the target y is None")
    if names := column_names_in(source, y):
        positions = Lookup(source.names).many(names, "y")
        targets: list[tuple[Name | None, Cells]]
        targets = [(source.names[k], source.cells(k)) for k in positions]
        for position in sorted(positions, reverse=True):
            source = source.without(position)
    elif has_several_columns(y):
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


def is_column_name(source: Source, value: Any) -> bool:
    is_tuple = isinstance(value, tuple) and len(value) < source.n_rows
    return np.isscalar(value) or (is_tuple and value in source.names)


def column_names_in(source: Source, y: Any) -> list[Name]:
    if is_column_name(source, y):
        return [y]
    is_short = isinstance(y, list | tuple) and len(y) < min(source.n_rows, len(source.names))
    return (
        [*y]
        if is_short and all(isinstance(name, str) for name in y) and y[:1] and y[0] in source.names
        else []
    )


def has_several_columns(y: Any) -> bool:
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


def read_target(cells: Cells, task: Task | None, what: str) -> Target:
    if isinstance(cells, Categories):
        if task == "regression":
            raise ValueError(f"regression needs numbers, but {what} holds categories")
    else:
        check_finite(cells, what)
        if task == "regression" or (task is None and has_fractions(cells)):
            return Target(cells.astype(np.float64), None)
    categories = as_categories(cells, what)
    values = categories.codes.astype(np.float64)
    if None in categories.labels:
        values[categories.codes == categories.labels.index(None)] = np.nan
    if categories.order is None:
        return Target(values, categories.labels)
    places = {label: place for place, label in enumerate(categories.order)}
    order = np.array([places.get(label, 0.0) for label in categories.labels], dtype=np.float64)
    return Target(values, categories.labels, order=order)


def check_target(target: Target) -> None:
    """Of the rows that count."""
    what, target = target.title, target.take(np.flatnonzero(target.is_known))
    if not len(target.values):
        raise ValueError("no row has both a target and a weight above 0")
    if target.values.min() == target.values.max():
        only = f"one class, {target.labels[target.classes[0]]!r}" if target.labels else "one value"
        raise ValueError(f"{what} has only {only}, so there is nothing to tell apart")
    if (classes := target.n_classes) > MAX_CLASSES:
        raise ValueError(
            f"{what} has {classes:,} classes, past the limit of {MAX_CLASSES:,}: "
            f"if it is a quantity, set {spell('task', 'regression')}; if it is an id, choose "
            "another target"
        )


def as_array(labels: list[Any]) -> NDArray[Any]:
    """Labels as an array, of objects wherever numpy would change one."""
    objects = np.fromiter(labels, dtype=object)
    if {type(label) for label in labels} not in ({bool}, {int}, {float}, {str}):
        return objects
    typed = np.array(labels)
    return typed if typed.tolist() == labels else objects


#: Whether they are dates, and their zone.
TimeType: TypeAlias = tuple[bool, dt.tzinfo | None]


def time_type(y: Any) -> TimeType | None:
    cells = np.asarray(y).ravel()
    if cells.dtype.kind in "mM":
        zone = getattr(getattr(y, "dtype", None), "time_zone", None)
        return cells.dtype.kind == "M", dt.UTC if zone else None
    dates = (
        cell for cell in cells[:100] if isinstance(cell, dt.date | dt.timedelta) and cell == cell
    )
    if cells.dtype != object or (first := next(dates, None)) is None:
        return None
    return isinstance(first, dt.date), getattr(first, "tzinfo", None)


def as_times(seconds: Floats, kind: TimeType) -> NDArray[Any]:
    """To the microsecond. Dates with a zone are timestamps of pandas."""
    is_date, zone = kind
    times = np.round(seconds * 1e6).astype(np.int64).astype("M8[us]" if is_date else "m8[us]")
    if zone is None:
        return times
    import pandas as pd

    return pd.DatetimeIndex(times).tz_localize("UTC").tz_convert(zone).to_numpy(dtype=object)
