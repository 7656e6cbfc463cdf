from collections.abc import Callable, Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._learned.passes import Pass, Points
from fuzzyrough._models.neighbours import Pairs
from fuzzyrough._table.columns import Columns

__all__ = [
    "GAP",
    "MAX_CLASSES",
    "MAX_MATRIX_ROWS",
    "PRIOR",
    "TOLERANCE",
    "VERSION",
    "Evaluator",
    "best_pairs",
    "gains",
    "lower",
    "memberships",
    "nearest",
    "points_of",
    "products",
    "qualities",
    "quantified",
    "quantify",
    "regress",
    "relation_matrix",
    "run_pass",
    "scale_of",
    "upper",
]

_Floats: TypeAlias = NDArray[np.float64]
_Singles: TypeAlias = NDArray[np.float32]
_Quantifier: TypeAlias = tuple[str, list[float]]
_Similarity: TypeAlias = tuple[str, float, str, float, str, bool]
_Relation: TypeAlias = tuple[str, _Similarity, list[tuple[int, _Similarity]]]
_Measure: TypeAlias = tuple[str, _Quantifier | float | None]
_Change: TypeAlias = bool | tuple[NDArray[np.uintp], NDArray[np.uint32] | NDArray[np.uintp] | None]
_Runner: TypeAlias = tuple[int, Callable[[], None] | None]

GAP: float
MAX_CLASSES: int
MAX_MATRIX_ROWS: int
PRIOR: float
TOLERANCE: float
VERSION: str

@final
class Evaluator:
    def __new__(
        cls,
        columns: Columns,
        target: _Floats,
        continuous: bool,
        weights: _Floats,
        relation: _Relation,
        measure: _Measure,
        runner: _Runner,
        units: NDArray[np.uint32] | None = None,
    ) -> Self: ...
    def with_measure(self, measure: _Measure) -> Evaluator: ...
    def higher_is_better(self) -> bool: ...
    def is_relative_to_full_set(self) -> bool: ...
    def candidates(self) -> NDArray[np.uintp]: ...
    def scores(
        self, base: Sequence[int], change: _Change, contenders: int | None, runner: _Runner
    ) -> tuple[_Floats, bool]: ...
    def row_values(
        self, subset: Sequence[int], part: tuple[int, int], runner: _Runner
    ) -> _Floats: ...
    def totals(
        self,
        base: Sequence[int],
        change: _Change,
        contenders: int | None,
        part: tuple[int, int],
        runner: _Runner,
    ) -> tuple[list[int], bool]: ...
    def dependency_of(self, column: int, subset: Sequence[int], runner: _Runner) -> float: ...
    def reference_subset(self) -> list[int] | None: ...
    def finish(self, totals: Sequence[int], reference: int | None) -> _Floats: ...

def relation_matrix(columns: Columns, relation: _Relation, runner: _Runner) -> _Floats: ...
def lower(relation: _Floats, members: _Floats, implicator: str, runner: _Runner) -> _Floats: ...
def upper(relation: _Floats, members: _Floats, tnorm: str, runner: _Runner) -> _Floats: ...
def quantified(
    relation: _Floats, members: _Floats, quantifier: _Quantifier, weights: _Floats, runner: _Runner
) -> _Floats: ...
def quantify(quantifier: _Quantifier, share: float) -> float: ...
def points_of(
    columns: Columns, values: _Floats, wanted: Sequence[tuple[int, bool]], runner: _Runner
) -> tuple[_Singles, _Singles]: ...
def scale_of(values: _Floats) -> tuple[_Floats, _Floats]: ...
def run_pass(points: Points, spec: Pass, runner: _Runner) -> _Singles: ...
def products(left: _Singles, right: _Singles) -> _Singles: ...
def nearest(pairs: Pairs, k: int, runner: _Runner) -> _Floats: ...
def memberships(
    pairs: Pairs, sizes: Sequence[int], k: int, is_linear: bool, runner: _Runner
) -> _Floats: ...
def regress(pairs: Pairs, targets: _Floats, k: int, runner: _Runner) -> _Floats: ...
def qualities(pairs: Pairs, sizes: Sequence[int], is_linear: bool, runner: _Runner) -> _Floats: ...
def best_pairs(
    contrasts: _Floats, responses: _Floats, wanted: int, runner: _Runner
) -> NDArray[np.uintp]: ...
def gains(
    pairs: Pairs, classes: Sequence[int], numbers: Sequence[int], runner: _Runner
) -> list[int]: ...
