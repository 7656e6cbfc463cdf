"""Numbers as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrough._base.checks import spell
from fuzzyrough._files.model import TEXT, LoadedTable, quoted

_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?|INF)"
_WHOLE, _SHORT_WHOLE = "[-+]?[0-9]+", "[-+]?[0-9]{1,18}"
#: What makes a number a limit: <0.2, ≥5 or 65+.
BOUND = r"^(?:[<>]=?|[≤≥]) *|\+$"
_CODE = r"^[0-9]+(?:[.,][0-9]+)?\+?$"
_SAMPLE_CELLS, _CODE_ROWS = 50_000, 10_000
#: A cast that fails is slow on every cell, so it is first tried on this many.
_TRIAL_CELLS = 500
_SPACERS = " '’"
_LOOKALIKES = dict(
    zip("\xa0\u2009\u202f−–－．０１２３４５６７８９", "   ---.0123456789", strict=True)
)
#: A sign comes before any that is a part of it.
_SIGNS = ("R$", "US$", *"%$€£¥₹₩₽₺₪₴", "zł", "Kč")
#: No number starts with any other letter.
_START = "(?:" + "|".join(["[^A-Za-z]", "[iI]", *map(re.escape, _SIGNS)]) + ")"
_AMOUNT = "[-+−<>≤≥]? ?[.,]?[0-9][0-9.,' \xa0\u202f]*"
_QUANTITY = re.compile(rf"{_AMOUNT}((?![eE]\d)(?:[^\W\d_]|[°‰])\D{{0,15}}[23]?)")
_MOST_LEVELS = 10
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


def plain_numbers(text: Any, decimal: str | None) -> Any:
    """The usual column, of nothing but gaps and numbers such as -1.5e3, as Arrow's numbers.

    None for any other column, and for all but whole numbers if the decimal mark is unknown.
    """
    if len(text) > _TRIAL_CELLS and plain_numbers(text[:_TRIAL_CELLS], decimal) is None:
        return None
    if decimal != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    try:
        numbers = as_numbers(pc.replace_substring(text, ",", ".") if decimal == "," else text)
    except pa.ArrowInvalid:
        return None
    return None if pc.any(pc.is_nan(numbers)).as_py() else numbers


def plain_types(text: Any, n_columns: int, decimal: str | None) -> dict[int, Any]:
    """The types of the columns that `plain_numbers` reads without merging codes, all at once.

    `text` has one column after another. It leaves out those with nothing but gaps, or with whole
    numbers that may overflow.
    """

    def by_column(values: Any) -> NDArray[Any]:
        return np.asarray(values).reshape(n_columns, -1)

    def matches(pattern: str) -> Any:
        return pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(True)

    is_number = matches(_PLAIN.replace(r"\.", f"[{decimal}]") if decimal else _WHOLE)
    is_whole, is_short = np.array([by_column(matches(x)).all(1) for x in (_WHOLE, _SHORT_WHOLE)])
    spelt = pc.if_else(is_number, pc.replace_substring(text, ",", "."), None)
    numbers = by_column(pc.cast(spelt, pa.float64()))
    is_plain = by_column(is_number).all(axis=1) & ~np.isnan(numbers).all(axis=1)
    types, rows = dict[int, Any](), numbers.shape[1]
    # Only a number with two spellings can be two codes.
    spellings = by_column(text.dictionary_encode().indices.fill_null(-1))
    order = np.argsort(numbers, axis=1)
    ours, theirs = (np.take_along_axis(x, order, axis=1) for x in (numbers, spellings))
    may_merge = ((ours[:, 1:] == ours[:, :-1]) & (theirs[:, 1:] != theirs[:, :-1])).any(axis=1)
    for k in np.flatnonzero(is_plain & (is_short | ~is_whole)).tolist():
        if not (
            may_merge[k]
            and merges_codes(own := text.slice(k * rows, rows), plain_numbers(own, decimal))
        ):
            types[k] = pa.int64() if is_whole[k] else pa.float64()
    return types


def merges_codes(text: Any, numbers: Any) -> bool:
    """Whether codes such as 038 and 38, or 1.1 and 1.10, became one number.

    Both spellings must recur, since a slip of the hand makes no code, unless they are so long that
    they differ in digits which a float does not hold.
    """
    text, numbers = text[:_CODE_ROWS], numbers[:_CODE_ROWS]
    n_numbers = len(pc.unique(numbers))
    if n_numbers == len(numbers) or n_numbers == len(pc.unique(text)):
        return False
    cells = pa.table({"text": text, "number": numbers}).drop_null().to_pandas()
    cells = cells[cells.duplicated() | (cells["number"].abs() >= 2**53)].drop_duplicates()
    codes = cells[cells["text"].str.match(_CODE)].replace({"text": r"[.,]0+$"}, "", regex=True)
    return bool(codes["text"].nunique() > codes["number"].nunique())


def as_array(numbers: Any) -> Any:
    """Floats if there are gaps and floats are exact. Never a read-only view of Arrow's memory."""
    values = np.asarray(numbers.to_numpy(zero_copy_only=False))
    has_gaps = numbers.null_count and pa.types.is_integer(numbers.type)
    if has_gaps and np.fmax.reduce(np.abs(values)) >= 2**53:
        return pd.arrays.IntegerArray(np.array(numbers.fill_null(0)), np.isnan(values))
    return values if values.flags.writeable else values.copy()


def whole_if_possible(floats: NDArray[Any]) -> NDArray[Any]:
    """Integers where a format that stores only floats holds whole numbers, as a CSV would."""
    is_whole = (floats == np.round(floats)).all() and (np.abs(floats) < 2**53).all()
    return floats.astype(np.int64) if is_whole else floats


def parse_numbers(text: pd.Series, table: LoadedTable) -> pd.Series:
    """Return the cells that are numbers."""
    if not text.str.match(_START).any():
        return pd.Series(dtype="float64")
    figures = text[text.str.contains(r"[0-9０-９]|(?i:inf)")]
    text = _respell(_without_unit(figures, len(text), table))
    if text.empty:
        return pd.Series(dtype="float64")
    matches = {mark: text[text.str.fullmatch(_pattern(mark))] for mark in ".,"}
    lead, given = len(matches["."]) - len(matches[","]), table.options.decimal
    decimal = "." if lead > 0 else given or ("," if lead else table.decimal or ".")
    marks = "" if given or lead > 0 else _doubtful_marks(bool(lead), table)
    if marks and len(doubtful := matches[","][matches[","].str.contains(f"[{marks}]")]):
        raise ValueError(
            f"{doubtful.index.name} {doubtful.index[0]}, column {quoted(text.name)}: the mark in "
            f"{quoted(doubtful.iloc[0])} may or may not set off decimals; give {spell('decimal')}"
        )
    if matches[decimal].str.contains(_OTHER_MARK[decimal], regex=False).any():
        table.assume(f"{_OTHER_MARK[decimal]!r} groups thousands")
    numbers = matches[decimal].str.replace(f"[{_OTHER_MARK[decimal]}{_SPACERS}]", "", regex=True)
    if numbers.str.contains(",").any():
        table.assume("decimal commas")
    values = as_numbers(pa.array(numbers.str.replace(",", ".")))
    return pd.Series(as_array(values), index=numbers.index)


def _doubtful_marks(needs_commas: bool, table: LoadedTable) -> str:
    """The marks that neither the column nor its file explains. "1,2" may be a list of answers."""
    if needs_commas:
        return "," if table.decimal == "." else ""
    if table.decimal is None:
        return ".," if table.delimiter == ";" else ","
    # Such lists may be all that speaks for commas, unless a spreadsheet chose the delimiter.
    return "." if table.decimal == "," and table.delimiter not in (";", None) else ""


def _without_unit(text: pd.Series, n_cells: int, table: LoadedTable) -> pd.Series:
    """The numbers of cells such as 103.52 kW, if all have the same unit."""
    match = _QUANTITY.fullmatch(text.iloc[0]) if len(text) else None
    if not (match and text.str.fullmatch(_AMOUNT + re.escape(match[1])).all()):
        return text
    # 1A and 2A may be codes, and 5 mg and 10 mg beside "none" the arms of a trial.
    may_be_levels = len(text) < n_cells or re.search("[0-9][A-Za-z]$", match[0])
    if may_be_levels and text.nunique() <= _MOST_LEVELS:
        return text
    table.assume(f"{quoted(text.name)} in {quoted(match[1])}")
    return text.str.removesuffix(match[1]).str.strip()


def _respell(text: pd.Series) -> pd.Series:
    if text.str.contains("[^ -~]").any():
        for lookalike, meant in _LOOKALIKES.items():
            text = text.str.replace(lookalike, meant, regex=False)
    # A sign can go only if every cell has it: 12% and 0.12 are not on one scale.
    for sign in _SIGNS:
        if len(text) and sign in text.iloc[0] and text.str.contains(sign, regex=False).all():
            text = text.str.replace(sign, "", regex=False).str.strip()
    if text.str.endswith((")", "-")).any():
        for negative in (r"^\(([0-9.,]+)\)$", r"^([0-9.,]+)-$"):
            text = text.str.replace(negative, r"-\1", regex=True)
    if (is_limit := text.str.contains(BOUND)).any():
        # Where they outnumber the numbers, as <30 and >30 do, limits name classes.
        numbers = text[~is_limit & text.str.fullmatch("[-+0-9.,eE]+")]
        if text[is_limit].nunique() <= numbers.nunique():
            return text.str.replace(BOUND, "", regex=True)
    return text


def as_numbers(text: Any) -> Any:
    # Floats first, since the cast to integers would also take 0x1F.
    floats = pc.cast(text, pa.float64())
    if floats.equals(pc.floor(floats)):
        with suppress(pa.ArrowInvalid):
            return pc.cast(pc.ascii_ltrim(text, "+"), pa.int64())
    return floats
