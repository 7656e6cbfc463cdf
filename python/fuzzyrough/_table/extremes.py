"""Numeric columns whose spread is set by a few cells: wild values, and long tails."""

import re
from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats, Indices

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


@dataclass(frozen=True)
class Wild:
    """A column's wild cells lie outside `low` to `high`."""

    low: float
    high: float
    count: int
    example: float


def stretched(values: Floats, columns: Indices) -> Indices:
    """Those of `columns` whose range is far wider than their middle. This clears most of them."""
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
