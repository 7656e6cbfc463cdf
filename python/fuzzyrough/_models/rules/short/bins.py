"""The thresholds and categories that rules may name, and what naming them costs."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.rules.short.conditions import CodedCondition
from fuzzyrough._models.rules.short.rounding import round_cut
from fuzzyrough._table.schema import Schema, Unit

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
