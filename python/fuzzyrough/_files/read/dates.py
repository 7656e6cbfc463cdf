"""Dates as points in time."""

import re

import pandas as pd

from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, quoted

_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
#: The shape of a date, and the readings that it allows.
_SHAPES = {
    r"[0-9]{4}-[01][0-9]": ["%Y-%m"],
    r"[0-9]{4}/[0-9]{1,2}/[0-9]{1,2}": ["%Y/%m/%d"],
    r"[0-9]{4}\.[0-9]{1,2}\.[0-9]{1,2}": ["%Y.%m.%d"],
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
_FAR_AHEAD = pd.DateOffset(years=10)


def to_dates(text: pd.Series, pattern: str) -> pd.Series:
    """Return the cells that fit the pattern; times with an offset become UTC."""
    # pandas would read the words "now" and "today" as dates.
    text = text[text.str.contains("[0-9]")]
    codes, distinct = text.factorize()
    try:
        dates = pd.to_datetime(distinct, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"{spell('date_format')} cannot be {pattern!r}: {error}") from error
    return pd.Series(dates.tz_localize(None)[codes], index=text.index).dropna()


def parse_dates(text: pd.Series, date_format: str | None, table: LoadedTable) -> pd.Series:
    """Return the cells that are dates."""
    if date_format and 2 * len(dates := _with_any_time(text, date_format)) > len(text):
        _report_century(text, dates, date_format, table)
        return dates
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
        _report_century(text, dates, best, table)
    return dates


def _report_century(text: pd.Series, dates: pd.Series, pattern: str, table: LoadedTable) -> None:
    """Two-digit years run from 1969 to 2068, which puts the oldest birthdays last."""
    if "%y" in pattern and dates.max() > pd.Timestamp.now() + _FAR_AHEAD:
        line = dates.index[int(dates.argmax())]
        table.warnings.append(
            f"column {quoted(text.name)}: {quoted(text[line])} is read as a date in "
            f"{dates.max().year}; if that is wrong, save the years with four digits"
        )


def _with_any_time(text: pd.Series, pattern: str) -> pd.Series:
    times = (
        _TIMES
        if text.str.contains(":").any() and not re.search("%[HIMXc]", pattern)
        else _TIMES[:1]
    )
    parts = [to_dates(text, pattern + time) for time in times]
    dates: pd.Series = pd.concat([part for part in parts if len(part)] or parts[:1])
    return dates.sort_index()
