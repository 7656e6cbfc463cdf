"""The target: classes, numbers, or dates and durations, which are read as seconds."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Name, Task
from fuzzyrough._table.cells import Categories, Cells, as_categories, check_finite

#: Whole numbers are classes up to so many distinct values. Up to the second limit they are if each
#: has a few rows, and they count up from 0 or 1 or are scattered, as codes are.
_MOST_PLAIN_CLASSES, _MOST_CODED_CLASSES = 20, 100
_FEWEST_IN_CLASS = 3
#: Counts take at least so many values, and the highest is so many times rarer than the commonest.
_FEWEST_COUNTS, _THIN_TAIL = 4, 10


@dataclass(frozen=True)
class Target:
    #: Class codes or numbers, with NaN where the target is missing.
    values: Floats
    #: The label of each class code; None for a continuous target.
    labels: list[Any] | None
    name: Name | None = None
    #: Each class code's place in the order of the classes, if they have one.
    order: Floats | None = None
    #: The number that was taken as a mark for a gap.
    gap_code: float | None = None

    @property
    def title(self) -> str:
        return target_title(self.name)

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def classes(self) -> Indices:
        """Each row's class code. A continuous target has all rows in one class."""
        return (np.zeros(len(self.values)) if self.labels is None else self.values).astype(np.intp)

    @property
    def cells(self) -> NDArray[Any]:
        """Each row's label or number."""
        return self.values.copy() if self.labels is None else as_array(self.labels)[self.classes]

    @property
    def n_classes(self) -> int:
        """The classes that these rows have, which may be fewer than `labels`."""
        return int(np.count_nonzero(np.bincount(self.classes)))

    def take(self, rows: Indices) -> "Target":
        return replace(self, values=self.values[rows])


def target_title(name: Name | None) -> str:
    return "the target" if name is None else f"the target {name!r}"


def read_target(cells: Cells, task: Task | None, what: str) -> Target:
    if isinstance(cells, Categories):
        if task == "regression":
            raise ValueError(
                f"{spell('task', 'regression')} needs numbers, but {what} holds categories"
            )
    else:
        check_finite(cells, what)
        if task == "regression" or (task is None and _has_fractions(cells)):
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


def _has_fractions(numbers: Any) -> bool:
    return numbers.dtype.kind == "f" and bool((np.floor(numbers) < numbers).any())


def is_quantity(cells: Cells) -> bool:
    """Whether whole numbers, or dates, measure something and do not name classes."""
    if isinstance(cells, Categories) or cells.dtype == object or _has_fractions(cells[:100]):
        return False
    present = cells[np.isfinite(cells)].astype(np.float64)
    if not present.size or np.ptp(present) < _MOST_PLAIN_CLASSES:
        return False
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) <= _MOST_PLAIN_CLASSES or _has_fractions(distinct):
        return False
    span = distinct[-1] - distinct[0]
    counts_up = distinct[0] in (0, 1) and span == len(distinct) - 1
    if counts_up and counts.min() == counts.max():
        # Numbered classes of one size, or an id.
        return False
    steps = np.diff(distinct)
    # Months count as evenly spaced too.
    is_regular = np.isclose(steps, np.median(steps), rtol=0.15).mean() > 0.8
    has_full_classes = counts.min() >= _FEWEST_IN_CLASS and len(distinct) <= _MOST_CODED_CLASSES
    return not (has_full_classes and (counts_up or not is_regular))


def is_count(cells: Cells) -> bool:
    """Whether a few whole numbers seldom repeat, or thin out as counts do. Classes do neither."""
    if isinstance(cells, Categories) or cells.dtype == object or _has_fractions(cells):
        return False
    distinct, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if _FEWEST_COUNTS <= len(distinct) <= _MOST_PLAIN_CLASSES and counts.mean() < _FEWEST_IN_CLASS:
        return True
    if len(distinct) < _FEWEST_COUNTS or distinct[0] < 0 or np.ptp(distinct[:3]) != 2:
        return False
    # Roots of counts have a deviation of a half.
    roots, peak = np.sqrt(counts), counts.argmax()
    is_single_peaked = all(
        (side - np.minimum.accumulate(side) < 2).all() for side in (roots[peak:], roots[peak::-1])
    )
    return is_single_peaked and bool(_THIN_TAIL * counts[-1] <= counts[peak])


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
