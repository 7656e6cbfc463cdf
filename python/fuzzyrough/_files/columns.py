"""Give each column of text a type: the one declared, or else judged on the whole column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrough._base.checks import spell
from fuzzyrough._files.cells import MISSING, PLACEHOLDERS, is_text, present_cells, tidy, with_gaps
from fuzzyrough._files.model import LoadedTable, quoted
from fuzzyrough._files.numerals import BOUND, as_array, merges_codes, parse_numbers, plain_numbers

Kind = Literal["numeric", "nominal", "string", "date"]
_MAY_BE_TYPED = r"(?i)[0-9０-９]|inf|^(?:true|false)$"
_MOST_STRAY = 0.1
#: If a cell recurs so often on average, it pays to read the distinct ones alone.
_REPEATS = 4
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


@dataclass(frozen=True)
class Declaration:
    #: None leaves the type to the cells.
    kind: Kind | None = None
    #: The format's marks for a gap.
    missing: Sequence[str] = MISSING
    #: None leaves the categories to the cells.
    categories: list[str] | None = None
    date_pattern: str = "ISO8601"
    roles: set[str] = field(default_factory=set)


def typed_column(
    column: Any, name: str, places: pd.Index, declared: Declaration, table: LoadedTable
) -> Any:
    if not is_text(column):
        return column
    kind = declared.kind
    cells = with_gaps(column, [*(declared.missing if kind else MISSING), *table.options.marks])
    if kind == "nominal":
        return _categories(cells, name, places, declared.categories, table)
    numbers = plain_numbers(cells, table.sure_decimal) if kind in (None, "numeric") else None
    if numbers is not None and (kind or table.options.decimal or not merges_codes(cells, numbers)):
        return as_array(numbers)
    coded = _coded(cells)
    # Most text is quickly seen to be nothing else.
    may_be_typed = pc.match_substring_regex(coded.dictionary, _MAY_BE_TYPED)
    if kind == "string" or not (kind or pc.any(may_be_typed).as_py()):
        return _as_text(coded)
    try:
        text = present_cells(cells, places, name)
        values = _parsed_once_each(text, coded, declared, table)
        values = _parsed(text, declared, table) if values is None else values
    except ValueError as error:
        values, table.faults[name] = None, str(error)
    if values is None:
        return _as_text(coded)
    if len(values) < len(places) and values.dtype.kind in "ib":
        whole = pa.array(values.convert_dtypes().reindex(places))
        return as_array(whole) if values.dtype.kind == "i" else pd.array(whole, "boolean")
    return values.reindex(places).to_numpy(copy=True)


def without_marked(values: pd.Series, table: LoadedTable) -> pd.Series:
    """The marks match by value, so that -999 stands for -999.0 too."""
    kind, meant = values.dtype.kind, list[Any]()
    for mark in table.options.marks:
        with suppress(ValueError):
            if kind == "M" and re.match(r"\d{4}-\d\d-\d\d", mark):
                meant.append(pd.Timestamp(mark, tz=values.dt.tz))
            elif kind != "M":
                meant.append(pd.to_numeric(mark.replace(table.decimal or ".", ".")))
    with np.errstate(over="ignore"):
        # Stata and MATLAB widen single precision, in which -99.9 is another number.
        if kind == "f" and np.array_equal(values.to_numpy(np.float32), values, equal_nan=True):
            meant = np.array(meant, np.float32).tolist()
    if kind not in "iufM":
        meant += table.options.marks
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_categories(values.cat.categories.intersection(meant))
    marked = values.isin(meant).to_numpy(bool)
    if kind in "iu" and marked.any() and values.abs().max() > 2**53:
        values = values.convert_dtypes()
    return values.mask(marked) if marked.any() else values


def _parsed_once_each(
    text: pd.Series, coded: Any, declared: Declaration, table: LoadedTable
) -> pd.Series | None:
    """What `_parsed` gives, if the distinct cells are few and leave nothing to count or warn of."""
    distinct = pd.arrays.ArrowStringArray(coded.dictionary)
    if _REPEATS * len(distinct) > len(text):
        return None
    trial = LoadedTable(None, table.options, delimiter=table.delimiter, decimal=table.decimal)
    try:
        values = _parsed(pd.Series(distinct, name=text.name), declared, trial)
    except ValueError:
        return None
    if values is None or trial.warnings or values.nunique() < len(distinct):
        return None
    for assumption in trial.assumed:
        table.assume(assumption)
    return values.take(coded.indices.drop_null().to_numpy()).set_axis(text.index)


def _parsed(text: pd.Series, declared: Declaration, table: LoadedTable) -> pd.Series | None:
    """The cells that have the column's type, or None if that is text."""
    if declared.kind == "date":
        return _reported(text, _to_dates(text, declared.date_pattern), "dates", table)
    numbers = parse_numbers(text, table)
    if declared.kind or _fits(text, numbers):
        is_told = declared.kind or table.options.decimal
        if is_told or not merges_codes(pa.array(text[numbers.index]), pa.array(numbers)):
            return _reported(text, numbers, "numbers", table)
        table.warnings.append(
            f"column {quoted(text.name)} is read as text, since codes that differ would become "
            f"one number; if they are numbers, give {spell('decimal')}"
        )
        return None
    dates = _parse_dates(text[~text.str.fullmatch(PLACEHOLDERS)], table)
    if _fits(text, dates):
        return _reported(text, dates, "dates", table)
    if (lower := text.str.lower()).isin(["true", "false"]).all():
        return (lower == "true").astype(bool)
    for values, kind in ((numbers, "numbers"), (dates, "dates")):
        if 2 * len(values) >= len(text):
            table.warnings.append(
                f"column {quoted(text.name)} is read as text, since it mixes {kind} with "
                f"{_examples(text.drop(values.index))}; name marks for gaps with {spell('missing')}"
            )
    return None


def _fits(text: pd.Series, values: pd.Series) -> bool:
    if len(values) in (0, len(text)):
        return len(values) > 0
    stray = text.drop(values.index)
    stray = stray[~stray.str.fullmatch(PLACEHOLDERS)]
    if values.dtype.kind == "i" and stray[stray.str.contains("[0-9]")].duplicated().any():
        # Codes, such as 4a among 1, 2 and 3.
        return False
    count = len(stray)
    return count <= _MOST_STRAY * (count + len(values)) or (count == 1 and len(values) >= 3)


def _reported(text: pd.Series, values: pd.Series, kind: str, table: LoadedTable) -> pd.Series:
    """The values, with a warning of whatever they leave out of the text."""
    is_stray = ~text.index.isin(values.index)
    is_limit = ~is_stray & text.str.contains(BOUND).to_numpy(bool)
    readings = {"other text is read as missing": is_stray, "limits are read as numbers": is_limit}
    for what, changed in readings.items():
        if changed.any():
            lost = text[changed][~text[changed].str.fullmatch(PLACEHOLDERS)]
            table.lossy.setdefault(str(text.name), []).extend(lost.unique())
            cells = _examples(text[changed])
            table.warnings.append(f"column {quoted(text.name)} holds {kind}, so {what}: {cells}")
    return values


def _examples(text: pd.Series) -> str:
    shown = ", ".join(quoted(value) for value in text.unique()[:3])
    many = "" if len(text) == 1 else f"{len(text):,} cells, from "
    return f"{shown} ({many}{text.index.name} {text.index[0]})"


def _coded(cells: Any) -> Any:
    return cells.combine_chunks().dictionary_encode()


def _as_text(coded: Any) -> Any:
    labels = np.append(coded.dictionary.to_numpy(zero_copy_only=False), np.nan)
    unusual = np.flatnonzero(pc.match_substring_regex(coded.dictionary, "^'|[^ -~]"))
    labels[unusual] = [tidy(label) for label in labels[unusual]]
    return labels[coded.indices.fill_null(-1).to_numpy()]


def _categories(
    cells: Any, name: str, places: pd.Index, declared: list[str] | None, table: LoadedTable
) -> Any:
    codes, labels = pd.factorize(_as_text(_coded(cells)))
    known = dict.fromkeys(sorted(labels) if declared is None else declared)
    if undeclared := [code for code, label in enumerate(labels) if label not in known]:
        text = pd.Series(labels[codes], places)[np.isin(codes, undeclared)]
        table.warnings.append(
            f"column {quoted(name)} has values that it does not declare, kept as "
            f"categories: {_examples(text)}"
        )
    return pd.Categorical(labels, [*known | dict.fromkeys(labels)]).take(codes, allow_fill=True)


def _to_dates(text: pd.Series, pattern: str) -> pd.Series:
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


def _parse_dates(text: pd.Series, table: LoadedTable) -> pd.Series:
    """Return the cells that are dates."""
    date_format = table.options.date_format
    if date_format and 2 * len(dates := _with_any_time(text, date_format)) > len(text):
        return _with_centuries(text, dates, date_format, table)
    dated = text[text.str.match(_ANY_SHAPE)]
    if 2 * len(dated) < len(text):
        return text.head(0)
    sample = dated.head(20)
    if sample.str.match(_ISO).any():
        return _to_dates(dated[dated.str.match(_ISO)], "ISO8601")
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
    parts = [_to_dates(text, pattern + time) for time in (_TIMES if needs_time else [""])]
    parts = [part for part in parts if len(part)] or parts[:1]
    dates: pd.Series = pd.concat([part.dt.as_unit("us") for part in parts] if parts[1:] else parts)
    return dates.sort_index()
