"""The rows of a study in parts. All that the method knows of them is sums over the parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import Block
from fuzzyrough._table.sparse import Matrix
from fuzzyrough._table.study import Study as Structure


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some rows, ordered by fold."""

    cells: Matrix
    #: Their positions in `cells`.
    rows: Indices
    #: A line for each target.
    targets: Floats
    structure: Structure
    #: The roots of their weights.
    roots: Singles
    #: Where each fold starts, and where the last ends.
    bounds: list[int]
    #: Rows of one unit never predict each other.
    units: NDArray[np.uint32]
    #: Each way in which rows fall into independent clusters.
    clusterings: list[NDArray[np.uint32]] = field(default_factory=list)
    block: Block
    runner: Runner

    def combine(self, lines: Sequence[int], slopes: Floats) -> Floats:
        """For each row of `slopes`, the sum of slope times line."""
        return self.block.combine([*lines], np.ascontiguousarray(slopes), self.runner)


Work: TypeAlias = Callable[[Part], list[Floats]]
Recipe: TypeAlias = Callable[[Part], Singles]


class Rows:
    def __init__(self, parts: list[Part]) -> None:
        #: Those that are in this process. The first is a fair sample.
        self.local = parts

    @property
    def n_lines(self) -> int:
        return self.local[0].block.n_lines()

    def sum(self, work: Work) -> list[Floats]:
        total = work(self.local[0])
        for part in self.local[1:]:
            add_to(total, work(part))
        return total

    def add(self, recipe: Recipe, *, is_filtered: bool = False) -> list[int]:
        """Makes further lines, and returns their numbers."""
        first = self.n_lines
        for part in self.local:
            part.block.add(recipe(part), is_filtered, part.runner)
        return [*range(first, self.n_lines)]

    def refiltered(self, stages: Sequence[Any]) -> "Rows":
        """The same rows under another filter, with the columns' terms only."""
        return Rows([replace(part, block=part.block.refiltered([*stages])) for part in self.local])

    def gathered(self, of_part: Callable[[Part], NDArray[Any]]) -> NDArray[Any]:
        """Lines over the local rows."""
        return np.concatenate([*map(of_part, self.local)], axis=-1)


def add_to(total: list[Floats], more: list[Floats]) -> None:
    for ours, theirs in zip(total, more, strict=True):
        ours += theirs
