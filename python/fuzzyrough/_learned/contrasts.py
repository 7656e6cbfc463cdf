"""Three simple shapes in which a target can follow a column."""

import numpy as np

from fuzzyrough._base.types import Mask, Singles
from fuzzyrough._core import GAP

N_CONTRASTS = 3
#: What is left of a shape beside the earlier ones must be more than rounding.
_LEAST_DEVIATION = 1e-3


def contrasts_of(cells: Singles, is_nominal: Mask) -> Singles:
    """By column, shape and row; uncorrelated, with mean 0 and variance 1, or all 0.

    A number has a slope, a bend, and its gaps or else a second bend. Categories are split in three
    ways by the bits of their rank in frequency, so that every one counts however many there are.
    """
    shapes = np.empty((len(cells), N_CONTRASTS, cells.shape[1]), dtype=np.float32)
    slope, bend, third = shapes.transpose(1, 0, 2)
    is_gap = cells == GAP
    np.multiply(cells, ~is_gap, out=slope)
    np.square(slope, out=bend)
    np.multiply(slope, bend, out=third)
    has_gaps = is_gap.any(axis=1)
    third[has_gaps] = is_gap[has_gaps]
    for column in np.flatnonzero(is_nominal).tolist():
        codes = (cells[column] / 2).astype(np.intp)
        ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        shapes[column] = (ranks >> np.arange(N_CONTRASTS)[:, None] & 1).take(codes, axis=1)

    earlier: list[Singles] = []
    for shape in (slope, bend, third):
        shape -= shape.mean(axis=1, keepdims=True)
        for other in earlier:
            shape -= other * _mean_product(shape, other)
        deviation = np.sqrt(_mean_product(shape, shape))
        shape *= (deviation > _LEAST_DEVIATION) / np.maximum(deviation, _LEAST_DEVIATION)
        earlier.append(shape)
    return shapes


def _mean_product(ours: Singles, theirs: Singles) -> Singles:
    sums: Singles = np.einsum("kn,kn->k", ours, theirs)
    sums /= ours.shape[1]
    return sums[:, None]
