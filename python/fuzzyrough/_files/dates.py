"""Dates as points in time."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from fuzzyrough._base.checks import spell
from fuzzyrough._files.model import LoadedTable, quoted

_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
#: The shape of a date, and the readings that it allows.
_SHAPES = {
    r"[0-9]{4}-[01][0-9]": ["%Y-%m"],
    r"[0-9]{4}[/.][0-9]{1,2}[/.][0-9]{1,2}": ["%Y/%m/%d", "%Y.%m.%d"],
    r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}": ["%d/%m/%y", "%m/%d/%y"],
    r"[0-9]{1,2}-[0-9]{1,2}-[0-9]{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}": ["%d.%m.%Y"],
    r"[0-9]{1,2} [A-Za-z]{3,9} [0-9]{4}": ["%d %b %Y", "%d %B %Y"],
    r"[0-9]{1,2}-[A-Za-z]{3}-[0-9]{2,4}": ["%d-%b-%Y", "%d-%b-%y"],
    r"[A-Za-z]{3,9} [0-9]{1,2}, [0-9]{4}": ["%b %d, %Y", "%B %d, %Y"],
}
_ISO = r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
_ANY_SHAPE = f"(?:{_ISO}|(?:{'|'.join(_SHAPES)})(?: |$))"
#: Before version 3, pandas parses only the years 1678 to 2261.
_FAR_YEAR = r"(?:^|[-/. ])(?:0[0-9]|1[0-6]|2[2-9]|[3-9][0-9])[0-9]{2}(?:$|[-/. ])"
_FAR_AHEAD = pd.DateOffset(years=10)


def to_dates(text: pd.Series, pattern: str) -> pd.Series:
    """Return the cells that fit the pattern; times with an offset become UTC."""
    # pandas would read the words "now" and "today" as dates.
    text = text[text.str.contains("[0-9]")]
    codes, uniques = text.factorize()
    distinct = pd.Index(uniques)
    try:
        dates = pd.to_datetime(distinct, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"{spell('date_format')} cannot be {pattern!r}: {error}") from error
    found = dates.tz_localize(None).to_numpy()
    if len(far := np.flatnonzero(dates.isna() & np.asarray(distinct.str.contains(_FAR_YEAR)))):
        found = found.astype("datetime64[us]")
        for k, cell in zip(far, distinct[far], strict=True):
            with suppress(ValueError):
                is_iso = pattern == "ISO8601"
                day = datetime.fromisoformat(cell) if is_iso else datetime.strptime(cell, pattern)
                found[k] = pd.Timestamp(day, tz=None if day.tzinfo else "UTC").to_datetime64()
    return pd.Series(found[codes], index=text.index).dropna()


def parse_dates(text: pd.Series, table: LoadedTable) -> pd.Series:
    """Return the cells that are dates."""
    date_format = table.options.date_format
    if date_format and 2 * len(dates := _with_any_time(text, date_format)) > len(text):
        return _with_centuries(text, dates, date_format, table)
    dated = text[text.str.match(_ANY_SHAPE)]
    if 2 * len(dated) < len(text):
        return text.head(0)
    sample = dated.head(20)
    if sample.str.match(_ISO).any():
        return to_dates(dated[dated.str.match(_ISO)], "ISO8601")
    for shape, patterns in _SHAPES.items():
        if sample.str.fullmatch(shape + "(?: .*)?").any():
            return _best_reading(text, patterns, table)
    return text.head(0)


def _best_reading(text: pd.Series, patterns: list[str], table: LoadedTable) -> pd.Series:
    readings = {pattern: _with_any_time(text, pattern) for pattern in patterns}
    best, *others = sorted(readings, key=lambda pattern: -len(readings[pattern]))
    dates = readings[best]
    for other in others:
        rival = readings[other]
        if len(rival) == len(dates) and (differs := dates != rival.reindex(dates.index)).any():
            line = dates.index[differs][0]
            raise ValueError(
                f"{text.index.name} {line}, column {quoted(text.name)}: {quoted(text[line])} "
                f"may be {best} or {other}; say which with {spell('date_format')}"
            )
    if 2 * len(dates) > len(text):
        table.assume(f"dates as {best}")
        return _with_centuries(text, dates, best, table)
    return dates


def _with_centuries(
    text: pd.Series, dates: pd.Series, pattern: str, table: LoadedTable
) -> pd.Series:
    """Two-digit years run from 1969 to 2068, which would put the oldest birthdays last."""
    is_far = dates > pd.Timestamp.now() + _FAR_AHEAD
    if "%y" not in pattern or not is_far.any():
        return dates
    earlier = dates.mask(is_far, dates - pd.DateOffset(years=100))
    dates = min(dates, earlier, key=lambda reading: reading.max().year - reading.min().year)
    line = dates.index[is_far][0]
    table.warnings.append(
        f"column {quoted(text.name)}: {quoted(text[line])} is read as a date in "
        f"{dates[line].year}; if that is wrong, save the years with four digits"
    )
    return dates


def _with_any_time(text: pd.Series, pattern: str) -> pd.Series:
    needs_time = text.str.contains(":").any() and not re.search("%[HIMXc]", pattern)
    parts = [to_dates(text, pattern + time) for time in (_TIMES if needs_time else [""])]
    parts = [part for part in parts if len(part)] or parts[:1]
    dates: pd.Series = pd.concat([part.dt.as_unit("us") for part in parts] if parts[1:] else parts)
    return dates.sort_index()
