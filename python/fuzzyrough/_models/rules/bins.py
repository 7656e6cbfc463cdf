"""What short rules may say: their conditions, the bins that those name, and round thresholds."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._table.cells import Unit
from fuzzyrough._table.schema import Schema


class CodedCondition(NamedTuple):
    """A number meets it if `low <= number < high`, and a gap if `or_missing`.

    If it names `categories`, a cell meets it if it is one of them or, with `excludes`, is none.
    """

    column: int
    low: float = -math.inf
    high: float = math.inf
    or_missing: bool = False
    categories: tuple[int, ...] = ()
    excludes: bool = False

    def met_by(self, values: Floats) -> Mask:
        cells = values[:, self.column]
        if self.categories:
            is_named = np.any([cells == code for code in self.categories], axis=0)
            return np.asarray(is_named != self.excludes)
        met: Mask = (self.low <= cells) & (cells < self.high)
        return met | np.isnan(cells) if self.or_missing else met

    def negated(self, has_gaps: bool) -> "CodedCondition":
        """Of a condition with at most one threshold."""
        if self.categories:
            return self._replace(excludes=not self.excludes)
        low, high = (self.high, math.inf) if self.low == -math.inf else (-math.inf, self.low)
        return CodedCondition(self.column, low, high, has_gaps and not self.or_missing)


Conjunction: TypeAlias = tuple[CodedCondition, ...]


def joined(conditions: Conjunction, condition: CodedCondition) -> Conjunction:
    """In the order of the columns, so that the same rule is found only once."""
    return tuple(sorted((*conditions, condition)))


def meeting(conditions: Conjunction, values: Floats) -> Mask:
    met = np.ones(len(values), dtype=bool)
    for condition in conditions:
        met &= condition.met_by(values)
    return met


def first_met(masks: Sequence[Mask], n_rows: int) -> Indices:
    """The position of each row's first rule. If it meets none, the number of rules."""
    deciders = np.full(n_rows, len(masks))
    for position in reversed(range(len(masks))):
        deciders[masks[position]] = position
    return deciders


#: Of a column. More give longer thresholds, and no more accuracy in benches/rules.py.
MOST_BINS = 64
#: Naming one of m things takes log m nats. Neighbouring choices overlap, and the likelihood leaves
#: each row out already, so a share of that is charged. Chosen on TABLES in benches/rules.py.
COST_SHARE = 0.75


class Bins:
    """The bins of all columns in one sequence, followed by a bin for each column's gaps.

    A numeric column's bins start at round thresholds. A nominal one has a bin for each common
    category, of which the gap may be one, and a last bin for the rest. An ignored one has one bin.
    """

    def __init__(
        self,
        schema: Schema,
        values: Floats,
        classes: Indices,
        weights: Floats,
        ignored: Sequence[int],
    ) -> None:
        n_rows, n_columns = values.shape
        self.is_nominal = np.isin(np.arange(n_columns), list(schema.labels))
        self.units = schema.units
        self.has_gaps = np.zeros(n_columns, dtype=bool)
        # Each class has about as much say in the quantiles, so that a rare one can be cut out.
        totals = np.maximum(np.bincount(classes, weights), 1)
        balanced = np.ceil(weights.sum() / totals)[classes] * weights
        #: The bin of each cell.
        self.codes = np.empty(values.shape, np.min_scalar_type((MOST_BINS + 2) * n_columns))
        starts, n_bins = [], 0
        for column, cells in enumerate(values.T):
            if column in ignored:
                own, codes = np.array([np.nan]), np.zeros(n_rows, dtype=np.intp)
            elif self.is_nominal[column]:
                own, codes = _category_bins(cells.astype(np.intp), weights)
            else:
                own, codes = _number_bins(cells, balanced, schema.units[column])
                self.has_gaps[column] = np.isnan(cells).any()
            self.codes[:, column] = n_bins + codes
            starts.append(own)
            n_bins += len(own)
        for column in np.flatnonzero(self.has_gaps).tolist():
            self.codes[np.isnan(values[:, column]), column] = n_bins + column
        sizes = np.array([len(own) for own in starts])
        #: Each bin's lowest value or its category, which is NaN if it cannot be named.
        self.starts = np.concatenate(starts)
        #: Each bin's column.
        self.columns = np.repeat(np.arange(n_columns), sizes)
        n_usable = max(1, int(((sizes > 1) | self.has_gaps).sum()))
        self._column_nats = math.log(2 * n_usable)
        self._value_nats = np.log(np.maximum(sizes - 1, 1))

    def costs(self, columns: Indices, n_values: Indices, or_missing: Mask | bool) -> Floats:
        """What conditions must add to the log-likelihood, to be worth stating.

        Each names a column and a side, then its threshold or categories, then perhaps the gaps.
        """
        nats = self._column_nats + n_values * self._value_nats[columns] + or_missing * math.log(2)
        return np.asarray(COST_SHARE * nats)

    def cost(self, condition: CodedCondition) -> float:
        column, low, high, or_missing, categories, _ = condition
        starts = self.starts[slice(*self.columns.searchsorted([column, column + 1]))]
        # A threshold inside a bin names the bin, and then a place in it.
        cuts = [1 if cut in starts else 2 for cut in (low, high) if math.isfinite(cut)]
        n_values = len(categories) + sum(cuts)
        return float(self.costs(np.array(column), np.array(n_values), or_missing))


def _number_bins(cells: Floats, weights: Floats, unit: Unit | None) -> tuple[Floats, Indices]:
    present = ~np.isnan(cells)
    marks, positions = np.unique(cells[present], return_inverse=True)
    if len(marks) > MOST_BINS:
        below = np.bincount(positions, weights[present]).cumsum()
        marks = np.unique(marks[below.searchsorted(np.linspace(0, below[-1], MOST_BINS))])
    cuts = [round_cut(low, high, unit) for low, high in pairwise(marks.tolist())]
    return np.array([-np.inf, *cuts]), np.searchsorted(cuts, cells, side="right")


def _category_bins(codes: Indices, weights: Floats) -> tuple[Floats, Indices]:
    sizes = np.bincount(codes, weights)
    # A category of one row, such as an identifier, says nothing about other rows.
    common = np.argsort(-sizes, kind="stable")[: min(MOST_BINS, np.count_nonzero(sizes > 1))]
    bins = np.full(len(sizes), len(common))
    bins[common] = np.arange(len(common))
    return np.append(common, np.nan), bins[codes]


#: A day, an hour, a minute and a second.
_PERIODS = (86_400, 3_600, 60, 1)
#: The relative error of a 32-bit float.
SINGLE_ROUNDING = 2**-23
#: Grids outside this range would leave that of floats.
_FINEST, _WIDEST = 1e-300, 1e307


def round_cut(below: float, above: float, unit: Unit | None) -> float:
    """The roundest value with `below < value <= above`; of several, the nearest to the middle."""
    if unit == "numbers":
        # 2.6 in 32 bits is 2.5999999, and no reader would take it to meet "x < 2.6".
        below += min(SINGLE_ROUNDING * abs(below), above / 4 - below / 4)
    middle = below / 2 + above / 2
    for pair in _neighbours(middle, above - below, unit):
        if inside := [cut for cut in pair if below < cut <= above]:
            return min(inside, key=lambda cut: abs(cut - middle))
    return above


def _neighbours(number: float, width: float, unit: Unit | None) -> Iterator[list[float]]:
    """The values on either side of the number, on ever finer grids."""
    if unit in ("dates", "UTC dates"):
        for period in ("Y", "M"):
            start = np.datetime64(math.floor(number), "s").astype(f"datetime64[{period}]")
            ends = start + np.arange(2).astype(f"timedelta64[{period}]")
            yield ends.astype("datetime64[s]").astype(np.float64).tolist()
    if unit != "numbers":
        for seconds in _PERIODS:
            yield [(number // seconds + k) * seconds for k in (0, 1)]
    # A grid wider than the interval has at most one value in it, so none coarser need be tried.
    top = math.floor(math.log10(min(max(width, _FINEST), _WIDEST))) + 1
    for factor, exponent in ((1, top), (5, top - 1), (1, top - 1), (5, top - 2)):
        steps = math.floor(number / (factor * 10.0**exponent))
        yield [float(f"{(steps + k) * factor}e{exponent}") for k in (0, 1)]
