"""FRNN and VQNN, as Jensen and Cornelis published them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fuzzyrough import _core
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._engine.threads import Runner
from fuzzyrough._neighbours.space import Distance, Owa, Pairs, Ranges


@dataclass(frozen=True)
class Published:
    """The fields are plain data, and are stored in pickles."""

    #: The fields of `Ranges`.
    ranges: dict[str, Any]
    points: Floats
    #: Class positions, or numbers from 0 to 1.
    targets: Floats | Indices
    k: int

    @classmethod
    def fit(
        cls,
        values: Floats,
        nominal: Collection[int],
        targets: Floats | Indices,
        k: int,
        distance: Distance,
    ) -> Self:
        ranges = Ranges.of(values, nominal, distance)
        return cls(vars(ranges), ranges.place(values), targets, min(int(k), len(values)))

    def nearest(self, values: Floats, k: int | None, runner: Runner) -> tuple[Indices, Floats]:
        """The nearest training rows, and their relations."""
        rows, distances = self._pairs(values, self.points).nearest(k or self.k, runner)
        return rows, np.maximum(0, 1 - distances)

    def approximations(self, values: Floats, weights: Owa, runner: Runner) -> tuple[Floats, Floats]:
        """FRNN's lower and upper memberships, by row and class."""
        pairs = self._pairs(values, self.points[np.argsort(self.targets, kind="stable")])
        sizes = np.bincount(self.targets.astype(np.intp)).tolist()
        found = _core.memberships(pairs, sizes, self.k, weights == "linear", runner)
        lower, upper = found.reshape(len(values), 2, -1).swapaxes(0, 1)
        return lower, upper

    def class_shares(self, values: Floats, runner: Runner) -> Floats:
        """Each class's share of the relation to the nearest rows, which VQNN quantifies."""
        rows, related = self.nearest(values, None, runner)
        related[related.sum(axis=1) <= _core.TOLERANCE] = 1
        classes = self.targets.astype(np.intp)
        sums = np.zeros((len(values), classes.max() + 1))
        np.add.at(sums, (np.arange(len(values))[:, None], classes[rows]), related)
        shares: Floats = sums / sums.sum(axis=1, keepdims=True)
        return shares

    def regress(self, values: Floats, runner: Runner) -> Floats:
        targets = self.targets.astype(np.float64)
        return _core.regress(self._pairs(values, self.points), targets, self.k, runner)

    def _pairs(self, values: Floats, references: Floats) -> Pairs:
        ranges = Ranges(**self.ranges)
        return ranges.pairs(ranges.place(values), references)
