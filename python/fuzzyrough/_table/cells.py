"""One column's cells, as numbers or as categories."""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.types import Floats, Indices

#: What a column's numbers count. Dates, times and durations are seconds; "UTC dates" had a zone.
Unit: TypeAlias = Literal["numbers", "dates", "UTC dates", "times", "durations"]
DATES = ("dates", "UTC dates")
_EPOCH = dt.datetime(1970, 1, 1)
#: From here on, floats skip whole numbers.
INEXACT = 2**53


@dataclass(frozen=True)
class Categories:
    """Codes in order of first appearance, so that renaming categories changes nothing."""

    codes: Indices
    #: The value of each code. That of missing cells is None.
    labels: list[Any]
    #: The labels from lowest to highest, if their type declares an order.
    order: list[Any] | None = None


#: Numbers have an integer dtype, or a float dtype with NaN for missing cells. Whole numbers that
#: floats would merge are objects, since they may be labels.
Cells: TypeAlias = NDArray[Any] | Categories


def from_array(array: NDArray[Any], what: str) -> Cells:
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray):
        return from_objects(array.tolist(), what)
    if kind in "iuf":
        return array
    if kind == "b":
        return as_categories(array, what)
    if kind in "mM":
        since = array if kind == "m" else array - np.datetime64("1970-01-01")
        if np.datetime_data(since.dtype)[0] in ("Y", "M"):
            since = since.astype("timedelta64[s]")
        seconds: Floats = since / np.timedelta64(1, "s")
        return seconds
    if kind == "c":
        raise ValueError(f"Complex data not supported: {what} holds complex numbers")
    return from_objects(array.tolist(), what)


def from_objects(values: Sequence[Any], what: str) -> Cells:
    """Numbers if every cell that is not missing is a number or a time, otherwise categories."""
    categories = categories_of(values, what)
    if any(isinstance(label, dt.datetime) and label.tzinfo for label in categories.labels):
        # Two instants of a repeated hour compare equal within their zone.
        categories = categories_of([*map(_in_utc, values)], what)
    kinds = {type(label) for label in categories.labels if label is not None}
    if any(issubclass(kind, complex) for kind in kinds):
        raise ValueError(f"Complex data not supported: {what} holds complex numbers")
    if bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds):
        exact = [np.nan if label is None else label for label in categories.labels]
        try:
            numbers = [*map(float, exact)]
        except OverflowError:
            raise ValueError(f"{what} holds a number too large for a 64-bit float") from None
        if all(issubclass(kind, Integral) for kind in kinds) and any(
            abs(number) >= INEXACT for number in numbers
        ):
            return np.array(exact, dtype=object)[categories.codes]
    elif all(issubclass(kind, dt.date | dt.time | dt.timedelta) for kind in kinds):
        numbers = [np.nan if label is None else _seconds(label) for label in categories.labels]
    else:
        return categories
    return np.array(numbers, dtype=np.float64)[categories.codes]


def categories_of(values: Sequence[Any], what: str) -> Categories:
    seen: dict[Any, int] = {}
    try:
        codes = [seen.setdefault(value, len(seen)) for value in values]
    except TypeError as error:
        raise TypeError(
            f"{what} holds a nested value ({error}); each argument must be a string or a number"
        ) from None
    # None, NaN and their kin become one category.
    merged: dict[Any, int] = {}
    recoded = [merged.setdefault(None if _is_missing(x) else x, len(merged)) for x in seen]
    return Categories(np.array(recoded, dtype=np.intp)[np.array(codes, dtype=np.intp)], [*merged])


def as_categories(cells: Cells, what: str) -> Categories:
    if isinstance(cells, Categories):
        return cells
    if cells.dtype == object:
        return categories_of(cells.tolist(), what)
    check_finite(cells, what)
    distinct, first, codes = np.unique(cells, return_index=True, return_inverse=True)
    order = np.argsort(first)
    labels = [None if label != label else label for label in distinct[order].tolist()]
    return Categories(np.argsort(order)[codes], labels)


def flags_as_numbers(cells: Cells) -> Cells:
    """True and False as 1 and 0. Any other cells stay as they are."""
    if isinstance(cells, Categories) and all(
        isinstance(label, bool | np.bool_ | None) for label in cells.labels
    ):
        return np.array(cells.labels, dtype=np.float64)[cells.codes]
    return cells


def wall_clock(seconds: Floats, zone: dt.tzinfo) -> Floats:
    """Instants as the zone's clocks show them, so that hours and weekdays are the local ones."""
    import pandas as pd

    instants = pd.DatetimeIndex(np.floor(seconds).astype("datetime64[s]"))
    local = instants.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return seconds + np.asarray((local - instants).total_seconds(), dtype=np.float64)


def unit_of(cell: Any) -> Unit:
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return "durations"
    if isinstance(cell, Real | Decimal):
        return "numbers"
    if isinstance(cell, dt.time):
        return "times"
    return "UTC dates" if getattr(cell, "tzinfo", None) else "dates"


def has_fractions(numbers: Any) -> bool:
    return numbers.dtype.kind == "f" and bool((np.floor(numbers) < numbers).any())


def check_finite(numbers: NDArray[Any], what: str) -> None:
    if numbers.dtype.kind == "f" and np.isinf(numbers).any():
        raise ValueError(f"{what} holds an infinite value: replace it, or mark it as missing")


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def _in_utc(value: Any) -> Any:
    return value.astimezone(dt.UTC) if isinstance(value, dt.datetime) and value.tzinfo else value


def _seconds(value: dt.date | dt.time | dt.timedelta) -> float:
    if isinstance(value, dt.timedelta):
        # That of pandas has nanoseconds too.
        return value.total_seconds() + int(getattr(value, "nanoseconds", 0)) / 1e9
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value)
    elif not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    return value.timestamp() if value.tzinfo else (value - _EPOCH).total_seconds()
