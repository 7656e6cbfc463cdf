"""Numbers whose spread is set by a few cells: outliers, codes for a gap, and long tails."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.columns import NUMERIC, Columns, about
from fuzzyrough._table.table import Table

_FEWEST_ROWS = 20
_PROBE_ROWS, _SORTED_ROWS, _LONG_ROW = 18, 256, 8192
#: In a bell-shaped column, the range is about five times the span of the middle half.
_SUSPECT_RANGE = 10
#: A wild cell lies so many times the range of the other cells away from them, and together such
#: cells raise the column's deviation by this factor.
_WILD_GAP, _WILD_INFLATION = 10, 1.5
_FLOORED_GAP = 1000
#: More far cells than this share are a cluster of their own, unless they are a code such as −999.
_WILD_SHARE = 0.05
#: A code for a gap lies so many times the range of the other values away from them, and so many
#: times the mean step between them.
_CODE_RANGES, _CODE_STEPS = 2, 30


@dataclass(frozen=True)
class Wild:
    """A column's wild cells lie outside `low` to `high`."""

    low: float
    high: float
    count: int
    example: float


@np.errstate(all="ignore")
def stretched(typed: Columns) -> Indices:
    """The numeric columns whose range is far wider than their middle. This clears most of them."""
    values, columns = typed.values, typed.of_kind(NUMERIC)
    if len(values) < _FEWEST_ROWS or not columns.size:
        return columns[:0]
    low, high = _ends(values)
    # Of three handfuls of rows, one at least will hold nothing wild.
    probe = values[np.arange(_PROBE_ROWS) * len(values) // _PROBE_ROWS].reshape(6, 3, -1)
    middle, span = np.ptp(probe, axis=0).min(axis=0), high - low
    # A frequent code for a gap can be in all three, and shows as a wide step.
    is_split = _has_wide_step(np.sort(probe.reshape(_PROBE_ROWS, -1).T), span)
    is_suspect = (is_split | ~(span <= _SUSPECT_RANGE * middle)) & (span > 0) & np.isfinite(span)
    suspects = columns[is_suspect[columns]]
    lines = np.sort(values[:: -(-len(values) // _SORTED_ROWS), suspects].T, axis=1)
    quarter = lines.shape[1] // 4
    is_plain = span[suspects] <= _SUSPECT_RANGE * (lines[:, -1 - quarter] - lines[:, quarter])
    is_plain &= ~_has_wide_step(lines, span[suspects])
    # Two values, or a few whole numbers, hold nothing wild.
    is_plain |= (span[suspects] <= _WILD_GAP) & (np.floor(lines) == lines).all(axis=1)
    return np.compress(~is_plain, suspects)


def _has_wide_step(ordered: Floats, spans: Floats) -> Mask:
    return np.asarray(np.fmax.reduce(np.diff(ordered), axis=1) > spans / 2)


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


@np.errstate(all="ignore")
def far_limits(columns: Columns) -> tuple[Floats, Floats]:
    """Each column's range, widened by itself on both sides; NaN unless it has varying numbers."""
    low, high = columns.values.ends() if columns.is_sparse else _ends(columns.values)
    span = np.where((columns.kinds == NUMERIC) & (low < high), high - low, np.nan)
    return low - span, high + span


@np.errstate(all="ignore")
def find_wild(cells: Floats) -> Wild | None:
    ordered = _ordered(cells)
    count = len(ordered)
    if count < _FEWEST_ROWS:
        return None
    code = suspected_code(ordered)
    first, last = _inner_ends(ordered, code)
    if (first, last) == (0, count - 1):
        return None
    low, high = ordered[first], ordered[last]
    example = ordered[0] if low - ordered[0] > ordered[-1] - high else ordered[-1]
    scaled = (ordered - low) / abs(example - low)
    # Where most cells lie on a floor, the rest span little, and a real value looks far out.
    is_floored = ordered[count // 2] in (low, high)
    if is_floored and scaled[last] > 1 / _FLOORED_GAP and not (example == code and example < 0):
        return None
    if scaled.std() < _WILD_INFLATION * scaled[first : last + 1].std():
        return None
    return Wild(float(low), float(high), count - (last - first + 1), float(example))


def _ordered(cells: Floats) -> Floats:
    """Without the missing cells, which a sort puts last."""
    ordered = np.sort(cells)
    return ordered[: ordered.searchsorted(np.nan)]


def _inner_ends(ordered: Floats, code: float | None) -> tuple[int, int]:
    """The first and the last position of the cells that are not wild."""
    count, gaps = len(ordered), ordered[1:] - ordered[:-1]
    few = max(1, int(_WILD_SHARE * count))
    most, factors = [few, few], [_WILD_GAP, _WILD_GAP]
    for side, end in enumerate(ordered[[0, -1]].tolist()):
        if end == code and 2 * (copies := int((ordered == end).sum())) < count:
            most[side], factors[side] = max(few, copies), _CODE_RANGES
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


def suspected_code(numbers: Floats) -> float | None:
    """A lowest or highest value that recurs, far from all the others. 0 is an ordinary floor."""
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    for end, rest in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 2 else ():
        code, span = float(distinct[end]), float(rest[-1] / 2 - rest[0] / 2)
        least = span * max(_CODE_RANGES, _CODE_STEPS / (len(rest) - 1))
        if code and counts[end] > 1 and abs(rest[end] / 2 - code / 2) > least:
            return code
    return None


def gap_code(cells: Cells, title: str) -> tuple[float | None, list[str]]:
    """The code for a gap in a target, and the warning of one.

    Only a negative code is taken as such. A high one may as well be a cap or a jackpot.
    """
    if isinstance(cells, Categories) or cells.dtype == object:
        return None, []
    if (code := suspected_code(cells.astype(np.float64))) is None:
        return None, []
    count = np.count_nonzero(cells == code)
    said = f"T{title[1:]} is {code:.10g} in {count:,} of the rows, far from all other values."
    if code < 0:
        return code, [f"{said} That is taken as a code for a gap."]
    return None, [f"{said} It is taken as it is: if it is a code for a gap, make it NaN."]


def _wild_columns(table: Table, suspects: Indices) -> dict[int, Wild]:
    values = table.columns.values
    return {column: wild for column in suspects.tolist() if (wild := find_wild(values[:, column]))}


def _wild_target(table: Table) -> Wild | None:
    return None if table.target.labels else find_wild(table.target.values)


def _describe_wild_columns(found: dict[int, Wild], table: Table) -> str:
    names, wild = [table.columns.names[column] for column in found], next(iter(found.values()))
    count = sum(each.count for each in found.values())
    return f"{about(names, 'has', 'have')} {_outliers(wild, count)}"


def _describe_wild_target(wild: Wild, table: Table) -> str:
    return f"T{table.target.title[1:]} has {_outliers(wild, wild.count)}"


def _outliers(wild: Wild, count: int) -> str:
    values = "an outlier," if count == 1 else f"{count:,} outliers, such as"
    return (
        f"{values} {wild.example:.10g}, where the rest lie from {wild.low:.4g} to {wild.high:.4g}."
    )


def winsorised(table: Table) -> Table:
    said, remedy = [], "It is taken as the nearest ordinary value; a code for a gap should be NaN."
    if found := _wild_columns(table, stretched(table.columns)):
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


@np.errstate(all="ignore")
def about_outliers(table: Table, suspects: Indices) -> list[str]:
    found, advice = [], f"Mend that, or use {spell('method', 'learned')}."
    if columns := _wild_columns(table, suspects):
        said = _describe_wild_columns(columns, table)
        found.append(f"{said} That stretches the width, and can hide a column. {advice}")
    if wild := _wild_target(table):
        found.append(f"{_describe_wild_target(wild, table)} That can hide every column. {advice}")
    return found
