"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from .cells import TEXT
from .model import LoadedTable, flag, quoted

_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?|INF)"
_PLAIN_CHARACTERS = re.compile(r"[-+0-9.eE]*")
_SAMPLE_CELLS = 50_000
_SPACERS = " '’"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[decimal]}{_SPACERS}][0-9]{{3}})+"
    plain = _PLAIN.replace(r"\.", f"[{decimal}]")
    return f"(?:{plain}|[-+]?{grouped}(?:[{decimal}][0-9]*)?)"


def usual_decimal(sample: Iterable[str]) -> str | None:
    """The decimal mark that the cells prove, for columns that cannot tell (1,234)."""
    text = pd.Series(list(islice(sample, _SAMPLE_CELLS)), dtype=TEXT).str.strip()
    point, comma = (text.str.fullmatch(_pattern(mark)) for mark in ".,")
    lead = (point & ~comma).sum() - (comma & ~point).sum()
    return "." if lead > 0 else "," if lead < 0 else None


def plain_numbers(cells: pd.Series, markers: Sequence[str]) -> pd.Series | None:
    """A short cut for the usual column, of nothing but numbers such as -1.5e3 and gaps."""
    text, lines = list(map(str.strip, cells.to_numpy(dtype=object))), cells.index
    if not (gaps := frozenset(markers)).isdisjoint(text):
        lines = lines[[cell not in gaps for cell in text]]
        text = [cell for cell in text if cell not in gaps]
    if not _PLAIN_CHARACTERS.fullmatch("".join(text)):
        return None
    try:
        return _convert(text, lines)
    except ValueError:
        return None


def parse_numbers(
    text: pd.Series, decimal: str | None, usual: str | None, table: LoadedTable
) -> pd.Series:
    """Return the cells that are numbers. `decimal` is an order, `usual` only breaks a tie."""
    text = text[text.str.contains(r"[0-9０-９]|(?i:inf)")]
    if text.empty:
        return pd.Series(dtype="float64")
    text = _respell(text)
    matches = {mark: text[text.str.fullmatch(_pattern(mark))] for mark in ".,"}
    if decimal is None:
        lead = len(matches["."]) - len(matches[","])
        decimal = "." if lead > 0 else "," if lead < 0 else usual
    if decimal is None:
        _refuse_doubtful(matches[","], table)
    decimal = decimal or "."
    if matches[decimal].str.contains(_OTHER_MARK[decimal], regex=False).any():
        table.assume(f"{_OTHER_MARK[decimal]!r} groups thousands")
    numbers = matches[decimal].str.replace(f"[{_OTHER_MARK[decimal]}{_SPACERS}]", "", regex=True)
    if numbers.str.contains(",").any():
        table.assume("decimal commas")
    return _convert(numbers.str.replace(",", ".").tolist(), numbers.index)


def _refuse_doubtful(numbers: pd.Series, table: LoadedTable) -> None:
    # Where semicolons separate cells, a point often groups thousands.
    doubtful = numbers[numbers.str.contains("[.,]" if table.delimiter == ";" else ",")]
    if len(doubtful):
        raise ValueError(
            f"line {doubtful.index[0]}, column {quoted(numbers.name)}: the mark in "
            f"{quoted(doubtful.iloc[0])} may set off decimals or thousands; "
            f"give the decimal mark with {flag('decimal')}"
        )


def _respell(text: pd.Series) -> pd.Series:
    if text.str.contains("[^ -~]").any():
        text = text.str.replace("[\xa0\u2009\u202f]", " ", regex=True)
        text = text.str.translate(str.maketrans("−–－．０１２３４５６７８９", "---.0123456789"))
    # A unit can go only if every cell has it: 12% and 0.12 are not on one scale.
    for unit in "%$€£¥":
        if len(text) and unit in text.iloc[0] and text.str.contains(unit, regex=False).all():
            text = text.str.replace(unit, "", regex=False).str.strip()
    for negative in (r"^\(([0-9.,]+)\)$", r"^([0-9.,]+)-$"):
        text = text.str.replace(negative, r"-\1", regex=True)
    return text


def _convert(text: list[str], lines: pd.Index) -> pd.Series:
    try:
        values = np.fromiter(map(int, text), np.int64, len(text))
    except (ValueError, OverflowError):
        values = np.fromiter(map(float, text), np.float64, len(text))
    return pd.Series(values, index=lines, copy=False)
