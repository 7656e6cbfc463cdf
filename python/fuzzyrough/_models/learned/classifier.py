"""Mixes the parts for classes, as log odds."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._models.learned.predictor import Neighbours, Predictor, log_odds
from fuzzyrough._models.learned.stacking import Mix, mix_classes
from fuzzyrough._models.learned.training import Linear, Training

#: With more classes only the relation predicts.
_MOST_CLASSES = 64
#: Keeps the logarithm of a class's share finite.
_FLOOR = 0.01
#: Near a half, log odds move so many times as far as a probability.
_PER_SHARE = 4


@dataclass(frozen=True)
class Classifier:
    """The parts for classes, before they are mixed."""

    training: Training
    #: Of the training's rows.
    classes: Indices
    shares: Floats
    linears: list[Linear]
    neighbours: Neighbours

    @property
    def usual(self) -> Mix:
        """The neighbours' shares as they are."""
        return Mix(np.log(self.shares), np.array([0, 0, 1.0, 0]))

    def parts(self, at: Indices) -> Floats:
        """On the scale of log odds."""
        parts = self.training.parts(self.linears, self.neighbours, at)
        relation = log_odds(parts[2], self.shares[:, None], _FLOOR)
        return np.array([*(_PER_SHARE * parts[:2]), relation, _PER_SHARE * parts[3]])

    def mixed(self) -> tuple[Mix, Floats, Indices, Floats]:
        """Also the parts, the classes and the masses that it was fitted to."""
        at, masses = self.training.mixed_rows()
        parts, members = self.parts(at), np.arange(len(self.shares))[:, None] == self.classes[at]
        return (
            mix_classes(parts, 1.0 * members, masses, self.usual),
            parts,
            self.classes[at],
            masses,
        )

    def predictor(self, mix: Mix) -> Predictor:
        count, slopes = len(self.shares), _PER_SHARE * mix.slopes
        summed, constants = (
            self.training.summed(self.linears, slopes) if self.linears else (None, 0)
        )
        lines = self.neighbours.lines * np.repeat([1, slopes[3]], count).astype(np.float32)[:, None]
        return Predictor(
            constants=mix.constants + constants,
            sum=vars(summed) if summed else None,
            neighbours=vars(replace(self.neighbours, lines=lines[: count * (1 + bool(slopes[3]))])),
            shares=self.shares,
            dates=self.training.table.columns.dates,
            floor=_FLOOR,
            power=float(mix.slopes[2]),
        )


def classifier_of(training: Training, codes: Indices) -> Classifier:
    """`codes` gives each of the table's class codes its place among the scores."""
    classes = codes[training.table.target.classes]
    members = np.arange(codes.max() + 1)[:, None] == classes
    shares = (members[:, training.rows] @ training.masses / training.masses.sum()).clip(min=1e-12)
    targets = members - shares[:, None]
    linears = training.linears(targets) if len(members) <= _MOST_CLASSES else []
    neighbours = training.neighbours(targets, linears)
    return Classifier(training, classes[training.rows], shares, linears, neighbours)
