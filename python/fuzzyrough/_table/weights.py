"""Row weights, class weights and sampling."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._settings.class_weights import ClassWeight, MinorityShare
from fuzzyrough._table.cells import Categories, flags_as_numbers
from fuzzyrough._table.sources import open_vector
from fuzzyrough._table.target import Target


def read_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Relative weights, the largest being 1."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, str):
        raise ValueError(f"sample_weight takes a number for each row, not {sample_weight!r}")
    cells = flags_as_numbers(open_vector(sample_weight, "sample_weight"))
    if isinstance(cells, Categories):
        raise ValueError("sample_weight must hold numbers")
    weights = cells.astype(np.float64)
    if len(weights) != n_rows:
        raise ValueError(f"sample_weight has {len(weights):,} values for {n_rows:,} rows")
    if (bad := weights[~np.isfinite(weights) | (weights < 0)]).size:
        raise ValueError(f"sample_weight must be finite and not negative, but holds {bad[0]}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    scaled: Floats = weights / weights.max()
    return scaled


def class_factors(class_weight: Mapping[Any, float], target: Target) -> Floats:
    """The factor of each class code. Classes that are not listed have 1."""
    labels = target.labels or []
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a class, so an unknown label is an error only beside a class left unlisted.
    if unknown and any(label not in class_weight for label in labels if label is not None):
        raise ValueError(
            f"{spell('class_weight')} names {listing(unknown)}; the classes are {listing(labels)}"
        )
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    # Weights are relative, and their sums must not overflow.
    scaled: Floats = factors / max(1.0, factors.max())
    return scaled


def with_class_shares(weights: Floats, classes: Indices, shares: Floats) -> Floats:
    """Rescales the weights within each class, so that its total is its entry in `shares`."""
    return weights / np.bincount(classes, weights)[classes] * shares[classes]


def class_shares(class_weight: ClassWeight, classes: Indices) -> Floats | None:
    """The total that each class is to have, if `class_weight` fixes it."""
    counts = np.bincount(classes)
    if isinstance(class_weight, MinorityShare):
        if (present := np.flatnonzero(counts)).size != 2:
            raise ValueError(f"MinorityShare needs two classes, but there are {present.size}")
        shares = np.full(len(counts), 1.0 - class_weight.share)
        shares[present[counts[present].argmin()]] = class_weight.share
        return shares
    return np.ones(len(counts)) if class_weight == "balanced" else None


def stratified_sample(classes: Indices, size: int, rng: np.random.Generator) -> Indices:
    """`size` rows in table order. Half of them are shared out equally, so rare classes stay."""
    counts = np.bincount(classes)
    n_classes = int(np.count_nonzero(counts))
    if size < n_classes:
        raise ValueError(
            f"{spell('max_rows', size)} cannot hold a row of each of {n_classes} classes"
        )
    quotas = np.minimum(counts, max(1, size // (2 * n_classes)))
    spare = np.cumsum(counts - quotas)
    quotas += np.diff(spare * (size - quotas.sum()) // max(1, spare[-1]), prepend=0)
    shuffled = rng.permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    rank = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(by_class[rank < np.repeat(quotas, counts)])


def effective_rows(weights: Floats) -> float:
    """Kish's."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
