"""How far a selection holds up on resamples of the rows."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np

from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table

#: A resample draws this share of the rows, without replacement: a copy of a row would vouch for it.
_RESAMPLE_SHARE = 0.8


def resample_of(table: Table, rng: np.random.Generator) -> Table:
    if table.structure.is_given:
        # Whole groups go, or one stretch of time.
        count = round(1 / (1 - _RESAMPLE_SHARE))
        folds = table.structure.folds(count, rng)
        return table.take(np.flatnonzero(folds != rng.choice(np.unique(folds))))
    size = max(2, table.target.n_classes, round(_RESAMPLE_SHARE * len(table.rows)))
    return table.sampled(size, rng)


def with_stability(selection: Selection, subsets: list[set[int]], table: Table) -> Selection:
    """`selection` with each column's frequency in the resamples' `subsets`, and their overlap."""
    if not subsets:
        return selection
    counts = Counter(column for subset in subsets for column in subset)
    ranked = sorted({*counts, *selection.indices}, key=lambda column: (-counts[column], column))
    overlaps = [
        len(a & b) / len(a | b) if a | b else 1.0 for a, b in itertools.combinations(subsets, 2)
    ]
    return replace(
        selection,
        frequencies={table.columns.names[k]: counts[k] / len(subsets) for k in ranked},
        overlap=float(np.mean(overlaps)) if overlaps else None,
    )
