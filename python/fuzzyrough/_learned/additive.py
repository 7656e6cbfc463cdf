"""Three simple shapes in which a target can follow a column, and least squares on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats, Mask, Singles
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


#: Keeps the sums invertible when contrasts are empty or repeat each other.
_RIDGE = 1e-4


@dataclass(frozen=True)
class Additive:
    columns: list[int]
    #: Among a constant, the contrasts and the targets, in that order.
    sums: Floats

    def slopes(self) -> Floats:
        """For the constant and each contrast, a value for each target."""
        return self._solved(self.columns)[1]

    def shares(self, columns: Sequence[int]) -> tuple[Floats, float]:
        """With these columns: the share of variance that is lost without each, and that is left."""
        inverse, slopes, left = self._solved(columns)
        at = 1 + np.arange(N_CONTRASTS * len(columns)).reshape(-1, N_CONTRASTS)
        own = np.linalg.solve(inverse[at[:, :, None], at[:, None, :]], slopes[at])
        total = self._solved([])[2] or 1
        return (slopes[at] * own).sum(axis=(1, 2)) / total, left / total

    def _solved(self, columns: Sequence[int]) -> tuple[Floats, Floats, float]:
        """The inverse, the slopes, and the squared error that is left.

        It sweeps by hand, since LAPACK's threads could change a bit.
        """
        starts = (1 + N_CONTRASTS * self.columns.index(column) for column in columns)
        lines = [0, *(start + k for start in starts for k in range(N_CONTRASTS))]
        size, targets = len(lines), range(1 + N_CONTRASTS * len(self.columns), len(self.sums))
        sums = self.sums[np.ix_([*lines, *targets], [*lines, *targets])]
        sums[range(size), range(size)] += _RIDGE * self.sums[0, 0]
        for k in range(size):
            pivot, line = sums[k, k], sums[k] / sums[k, k]
            sums -= sums[:, k, None] * line
            sums[k] = sums[:, k] = line
            sums[k, k] = -1 / pivot
        return -sums[:size, :size], sums[:size, size:], float(sums[size:, size:].trace())
