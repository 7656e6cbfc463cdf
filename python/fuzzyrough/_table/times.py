"""Targets that are dates or durations, and are read as seconds."""

import datetime as dt
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.types import Floats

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
