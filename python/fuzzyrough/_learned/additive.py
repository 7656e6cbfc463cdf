"""Least squares on the contrasts of some columns, from their sums of products."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned.contrasts import N_CONTRASTS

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
