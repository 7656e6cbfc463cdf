"""Numbers whose spread is set by a few cells: outliers, codes for a gap, and long tails."""

import re
from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.columns import NUMERIC, Columns
from fuzzyrough._table.table import Table

_FEWEST_ROWS = 20
_PROBE_ROWS, _SORTED_ROWS, _LONG_ROW = 18, 256, 8192
#: In a bell-shaped column, the range is about five times the span of the middle half.
_SUSPECT_RANGE = 10
#: A wild cell lies so many times the range of the other cells away from them, and together such
#: cells raise the column's deviation by this factor.
_WILD_GAP, _WILD_INFLATION = 10, 1.5
#: A code such as −999 needs less of a gap.
_CODE_GAP = 3
_FLOORED_GAP = 1000
#: More far cells than this share are a cluster of their own, unless they are a code such as −999.
_WILD_SHARE = 0.05
_LEAST_CODE = 99
_CODE = re.compile(r"-?9{2,}(\.9*|\.0)?")
_GAP_CODE = re.compile(r"-?\d?9{3,}(\.9+)?|-99(\.9+)?")
#: A code lies so many times the range of the other values away; or so many, if it is any number.
_CODE_DISTANCE, _WILD_DISTANCE = 3, 10
_FEWEST_VALUES = 10


@dataclass(frozen=True)
class Wild:
    """A column's wild cells lie outside `low` to `high`."""

    low: float
    high: float
    count: int
    example: float


def stretched(typed: Columns) -> Indices:
    """The numeric columns whose range is far wider than their middle. This clears most of them."""
    values, columns = typed.values, typed.of_kind(NUMERIC)
    if len(values) < _FEWEST_ROWS or not columns.size:
        return columns[:0]
    low, high = _ends(values)
    with np.errstate(all="ignore"):
        # Of three handfuls of rows, one at least will hold nothing wild.
        probe = values[np.arange(_PROBE_ROWS) * len(values) // _PROBE_ROWS].reshape(6, 3, -1)
        middle, span = np.ptp(probe, axis=0).min(axis=0), high - low
        # A frequent code for a gap can be in all three.
        has_code = np.zeros(len(span), dtype=bool)
        for end in (np.abs(low), np.abs(high)):
            has_code[end >= _LEAST_CODE] |= end[end >= _LEAST_CODE] % 100 // 1 == _LEAST_CODE
        is_suspect = (
            (has_code | ~(span <= _SUSPECT_RANGE * middle)) & (span > 0) & np.isfinite(span)
        )
        suspects = columns[is_suspect[columns]]
        lines = np.sort(values[:: -(-len(values) // _SORTED_ROWS), suspects].T, axis=1)
        quarter = lines.shape[1] // 4
        is_plain = span[suspects] <= _SUSPECT_RANGE * (lines[:, -1 - quarter] - lines[:, quarter])
        # Two values, or a few whole numbers, hold nothing wild.
        is_plain |= (span[suspects] <= _WILD_GAP) & (np.floor(lines) == lines).all(axis=1)
    return np.compress(has_code[suspects] | ~is_plain, suspects)


def _ends(values: Floats) -> tuple[Floats, Floats]:
    """Each column's lowest and highest cell, from one pass through memory."""
    if values.flags.f_contiguous:
        return np.fmin.reduce(values), np.fmax.reduce(values)
    # Numpy is slow over many short rows, so neighbouring rows are taken as one long one.
    width, together = values.shape[1], max(1, _LONG_ROW // values.shape[1])
    low, high = np.full((2, together, width), np.nan)
    for start in range(0, len(values), together):
        part = values[start : start + together]
        np.fmin(low[: len(part)], part, out=low[: len(part)])
        np.fmax(high[: len(part)], part, out=high[: len(part)])
    return np.fmin.reduce(low), np.fmax.reduce(high)


def find_wild(cells: Floats) -> Wild | None:
    ordered = _ordered(cells)
    count = len(ordered)
    if count < _FEWEST_ROWS:
        return None
    first, last = _inner_ends(ordered)
    if (first, last) == (0, count - 1):
        return None
    low, high = ordered[first], ordered[last]
    example = ordered[0] if low - ordered[0] > ordered[-1] - high else ordered[-1]
    scaled = (ordered - low) / abs(example - low)
    # Where most cells lie on a floor, the rest span little, and a real value looks far out.
    is_floored = ordered[count // 2] in (low, high)
    if is_floored and scaled[last] > 1 / _FLOORED_GAP and not _CODE.fullmatch(str(float(example))):
        return None
    if scaled.std() < _WILD_INFLATION * scaled[first : last + 1].std():
        return None
    return Wild(float(low), float(high), count - (last - first + 1), float(example))


def _ordered(cells: Floats) -> Floats:
    """Without the missing cells, which a sort puts last."""
    ordered = np.sort(cells)
    return ordered[: ordered.searchsorted(np.nan)]


def _inner_ends(ordered: Floats) -> tuple[int, int]:
    """The first and the last position of the cells that are not wild."""
    count, gaps = len(ordered), ordered[1:] - ordered[:-1]
    few = max(1, int(_WILD_SHARE * count))
    most, factors = [few, few], [_WILD_GAP, _WILD_GAP]
    for side, end in enumerate(ordered[[0, -1]].tolist()):
        if _CODE.fullmatch(str(end)) and 2 * (copies := int((ordered == end).sum())) < count:
            most[side], factors[side] = max(few, copies), _CODE_GAP
    # Each side is cut at its innermost gap that dwarfs all that could be left between.
    first, last = 0, count - 1
    lows, highs = slice(1, most[0] + 1), slice(count - 1 - most[1], count - 1)
    below, above = gaps[: most[0]] / factors[0], gaps[highs] / factors[1]
    for top, bottom in ((highs.start, most[0]), (None, None)):
        span = ordered[last if top is None else top] - ordered[lows]
        cuts = ((span > 0) & (below > span)).nonzero()[0]
        first = int(cuts[-1]) + 1 if cuts.size else 0
        span = ordered[highs] - ordered[first if bottom is None else bottom]
        cuts = ((span > 0) & (above > span)).nonzero()[0]
        last = highs.start + int(cuts[0]) if cuts.size else count - 1
    return first, last


def bulk_share(cells: Floats) -> float:
    """The span of the middle half over the deviation: 1.35 for a bell, near 0 for a long tail.

    The commonest value counts once, so that a column of mostly zeros is judged by the rest.
    """
    ordered = _ordered(cells)
    # The last position of each value.
    ends = np.append((ordered[1:] != ordered[:-1]).nonzero()[0], len(ordered) - 1)
    if len(ends) < _FEWEST_ROWS:
        return np.inf
    counts = ends + 1
    counts[1:] -= ends[:-1] + 1
    counts[counts.argmax()] = 1
    reached = counts.cumsum()
    scaled = ordered / max(-ordered[0], ordered[-1])
    low, high = scaled[ends[reached.searchsorted([reached[-1] * 0.25, reached[-1] * 0.75])]]
    return float((high - low) / scaled.std())


def gap_code(cells: Cells) -> float | None:
    """A number far from all others that is written as such codes are, or is wild and recurs."""
    if isinstance(cells, Categories) or cells.dtype == object:
        return None
    distinct, counts = np.unique(cells[np.isfinite(cells)].astype(np.float64), return_counts=True)
    for end, rest in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 2 else ():
        code = float(distinct[end])
        distance = np.abs(rest / 2 - code / 2).min() / (rest[-1] / 2 - rest[0] / 2)
        if _GAP_CODE.fullmatch(f"{code:.10g}") and distance > _CODE_DISTANCE:
            return code
        if (
            code < 0
            and counts[end] > 1
            and len(rest) > _FEWEST_VALUES
            and distance > _WILD_DISTANCE
        ):
            return code
    return None


def _wild_columns(table: Table) -> dict[int, Wild]:
    values = table.columns.values
    suspects = stretched(table.columns).tolist()
    return {column: wild for column in suspects if (wild := find_wild(values[:, column]))}


def _wild_target(table: Table) -> Wild | None:
    return None if table.target.labels else find_wild(table.target.values)


def _describe_wild_columns(found: dict[int, Wild], table: Table) -> str:
    names, wild = [table.columns.names[column] for column in found], next(iter(found.values()))
    subject = f"Column {names[0]!r} has" if len(names) == 1 else f"Columns {listing(names)} have"
    return f"{subject} {_outliers(wild, sum(each.count for each in found.values()))}"


def _describe_wild_target(wild: Wild, table: Table) -> str:
    return f"T{table.target.title[1:]} has {_outliers(wild, wild.count)}"


def _outliers(wild: Wild, count: int) -> str:
    values = "an outlier," if count == 1 else f"{count:,} outliers, such as"
    return (
        f"{values} {wild.example:.10g}, where the rest lie from {wild.low:.4g} to {wild.high:.4g}."
    )


def winsorised(table: Table) -> Table:
    said, remedy = [], "It is taken as the nearest ordinary value; a code for a gap should be NaN."
    if found := _wild_columns(table):
        values = table.columns.values.copy(order="K")
        for column, each in found.items():
            values[:, column] = values[:, column].clip(each.low, each.high)
        said.append(f"{_describe_wild_columns(found, table)} {remedy}")
        table = replace(table, columns=replace(table.columns, values=values))
    if wild := _wild_target(table):
        said.append(f"{_describe_wild_target(wild, table)} {remedy}")
        clipped = replace(table.target, values=table.target.values.clip(wild.low, wild.high))
        table = replace(table, targets=[clipped])
    return replace(table, warnings=table.warnings + said)


def about_outliers(table: Table, advice: str) -> list[str]:
    found = []
    if columns := _wild_columns(table):
        said = _describe_wild_columns(columns, table)
        found.append(f"{said} That stretches the width, and can hide a column. {advice}")
    if wild := _wild_target(table):
        found.append(f"{_describe_wild_target(wild, table)} That can hide every column. {advice}")
    return found
