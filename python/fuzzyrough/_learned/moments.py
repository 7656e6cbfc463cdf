"""What groups of rows go through together, such as shops in a recession.

Each group counts as one observation, but a movement that they share happens only once.
"""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._learned.order import DRIFT_ERRORS, aspects

_PERIODS = 64


@dataclass(frozen=True)
class Moments:
    #: Each row's place among the distinct times.
    places: Indices
    #: The columns that move alike in all groups, if the target does too.
    is_shared: Mask


def moments_of(times: Floats, groups: Indices, cells: Singles, targets: Singles) -> Moments:
    periods = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
    parts = np.unique(groups * _PERIODS + periods, return_inverse=True)[1]
    bar = 1 + DRIFT_ERRORS * np.sqrt(2 / len(np.unique(periods)))

    def is_shared(line: Singles) -> bool:
        centred = line - line.mean(dtype=np.float64)
        together, apart = (np.square(np.bincount(by, centred)).sum() for by in (periods, parts))
        return bool(together > bar * apart)

    found = np.zeros(len(cells), dtype=bool)
    if any(map(is_shared, targets)):
        found[:] = [any(map(is_shared, aspects(line))) for line in cells]
    return Moments(np.unique(times, return_inverse=True)[1], found)
