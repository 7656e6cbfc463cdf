"""Row weights as numbers of rows: rules count their evidence, so the scale matters."""

from typing import Any

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.schema import UNSEEN
from fuzzyrough._table.sources import open_vector
from fuzzyrough._table.weights import read_weights

#: The copies that weights may add to a table, which must fit in memory.
MOST_COPIES = 10**6


def as_counts(sample_weight: Any, classes: Indices) -> Floats:
    """Whole numbers are counts. Any others are relative, and sum to Kish's effective size.

    A row of the class UNSEEN counts 0.
    """
    weights = read_weights(sample_weight, len(classes)) * (classes != UNSEEN)
    if not weights.any():
        raise ValueError("sample_weight is zero for every row that has a target")
    given = None if sample_weight is None else open_vector(sample_weight, "sample_weight")
    # Past 2**53 every float is whole.
    if isinstance(given, np.ndarray) and given.max() < 2**53 and not (given % 1).any():
        return np.where(weights > 0, given, 0).astype(np.float64)
    weights /= weights.max()
    counts: Floats = weights * (weights.sum() / np.square(weights).sum())
    return counts


def repeated_rows(sample_weight: Any, classes: Indices, method: str = "LEM2") -> Indices:
    """Each row as often as it counts, for a method that knows no weights."""
    counts = as_counts(sample_weight, classes)
    if (counts % 1).any() or counts.sum() > len(counts) + MOST_COPIES:
        raise ValueError(
            f"{method} repeats each row by its sample_weight, which must be whole numbers "
            f"that add at most {MOST_COPIES:,} rows; the default method takes any weights"
        )
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))
