"""Types used across the package."""

from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

#: A column's label, or its position.
Name: TypeAlias = Hashable
#: One column or several.
Names: TypeAlias = Name | Iterable[Name]

Task: TypeAlias = Literal["classification", "regression"]
Action: TypeAlias = Literal["keep", "add", "repeat", "remove"]
StopReason: TypeAlias = Literal[
    "degree",
    "min_gain",
    "chance",
    "no_evidence",
    "stall",
    "max_features",
    "n_features_to_select",
    "exhausted",
    "minimal",
    "optimal",
    "converged",
    "time_limit",
    "callback",
    "interrupted",
]


class Move(NamedTuple):
    """A step of a search. An item is a column, or a group under the number of its first column."""

    action: Action
    item: int
    score: float
    gain: float
    #: Close runners-up, each with the score that it would give.
    alternatives: tuple[tuple[int, float], ...] = ()
