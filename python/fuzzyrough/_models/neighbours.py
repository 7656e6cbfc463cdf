"""FRNN and VQNN as Jensen and Cornelis published them, and the distance that they use."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import TOLERANCE, memberships
from fuzzyrough._core import nearest as core_nearest
from fuzzyrough._core import regress as core_regress

Distance: TypeAlias = Literal["mean", "max"]
Owa: TypeAlias = Literal["linear", "reciprocal"]

#: A new row's point is pulled in to so many ranges, so that no sum of distances overflows.
_FARTHEST = 1e150


@dataclass(frozen=True)
class Pairs:
    """What `src/neighbours/lines.rs` takes. Its matrices are in C order, with a line for a row."""

    queries: Floats
    references: Floats
    caps: Floats
    #: The distance is the sum over the columns times this, or without it their maximum.
    factor: float | None

    def nearest(self, k: int, runner: Runner) -> tuple[Indices, Floats]:
        """The positions of each query's nearest references, and their distances."""
        found = core_nearest(self, min(k, len(self.references)), runner)
        rows, distances = found.reshape(len(self.queries), 2, -1).swapaxes(0, 1)
        return rows.astype(np.intp), distances


@dataclass(frozen=True)
class Ranges:
    """The papers' distance: a numeric difference over the column's range, or 1 for a mismatch.

    The fields are plain data, and are stored in pickles.
    """

    #: Those that vary. The others count only in the mean.
    columns: Indices
    #: Halves, whose differences cannot overflow.
    lows: Floats
    spans: Floats
    caps: Floats
    factor: float | None

    @classmethod
    def of(cls, values: Floats, nominal: Collection[int], distance: Distance) -> Self:
        lows = np.fmin.reduce(values) / 2
        spans, caps = np.fmax.reduce(values) / 2 - lows, np.full(len(lows), np.inf)
        columns = np.flatnonzero(spans > 0)
        # Codes stay whole numbers, so any two are at least as far apart as the cap.
        spans[[*nominal]], caps[[*nominal]] = 0.5, 1
        factor = 1 / values.shape[1] if distance == "mean" else None
        return cls(columns, lows[columns], spans[columns], caps[columns], factor)

    def place(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            points = (values[:, self.columns] / 2 - self.lows) / self.spans
        return np.ascontiguousarray(points.clip(-_FARTHEST, _FARTHEST))

    def pairs(self, queries: Floats, references: Floats) -> Pairs:
        return Pairs(queries, references, self.caps, self.factor)


def to_shares(targets: Floats) -> tuple[Floats, list[float]]:
    """Targets scaled to lie from 0 to 1, and the two ends by which `from_shares` undoes that."""
    low, high = float(targets.min()), float(targets.max())
    return (targets / 2 - low / 2) / (high / 2 - low / 2 or 1), [low, high]


def from_shares(shares: Floats, ends: list[float]) -> Floats:
    low, high = ends
    targets: Floats = 2 * (low / 2 + shares.clip(0, 1) * (high / 2 - low / 2))
    return targets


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
        found = memberships(pairs, sizes, self.k, weights == "linear", runner)
        lower, upper = found.reshape(len(values), 2, -1).swapaxes(0, 1)
        return lower, upper

    def class_shares(self, values: Floats, runner: Runner) -> Floats:
        """Each class's share of the relation to the nearest rows, which VQNN quantifies."""
        rows, related = self.nearest(values, None, runner)
        related[related.sum(axis=1) <= TOLERANCE] = 1
        classes = self.targets.astype(np.intp)
        sums = np.zeros((len(values), classes.max() + 1))
        np.add.at(sums, (np.arange(len(values))[:, None], classes[rows]), related)
        shares: Floats = sums / sums.sum(axis=1, keepdims=True)
        return shares

    def regress(self, values: Floats, runner: Runner) -> Floats:
        targets = self.targets.astype(np.float64)
        return core_regress(self._pairs(values, self.points), targets, self.k, runner)

    def _pairs(self, values: Floats, references: Floats) -> Pairs:
        ranges = Ranges(**self.ranges)
        return ranges.pairs(ranges.place(values), references)
