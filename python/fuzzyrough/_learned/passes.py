"""The passes of the learned method over pairs of rows, on this machine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Singles
from fuzzyrough._core import run_pass


@dataclass(frozen=True)
class Points:
    """A table as `src/learned/pass.rs` takes it. Its matrices have a line for each column."""

    cells: Singles
    caps: Singles
    targets: Singles
    units: NDArray[np.uint32]


@dataclass(frozen=True, kw_only=True)
class Pass:
    columns: list[int]
    #: A line of weights for each model.
    weights: Singles
    by: list[int]
    queries: NDArray[np.uint32]
    references: NDArray[np.uint32]
    masses: Singles
    prior: float


class Passes:
    def __init__(self, points: Points, runner: Runner) -> None:
        self._points, self._runner = points, runner

    def run(self, spec: Pass) -> Singles:
        """A line for each query: the models' predictions, the derivatives, Σc and Σc²."""
        if poll := self._runner[1]:
            poll()
        return run_pass(self._points, spec, self._runner)

    def close(self) -> None:
        """Releases what is held outside this process."""
