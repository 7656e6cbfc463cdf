from collections.abc import Callable, Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._learned.kernel import Pass, Points, Scale
from fuzzyrough._learned.score_test import Posed
from fuzzyrough._learned.whitening import Stage
from fuzzyrough._models.neighbours import Pairs
from fuzzyrough._table.columns import Columns
from fuzzyrough._table.sparse import Matrix

__all__ = [
    "MAX_CLASSES",
    "MAX_MATRIX_ROWS",
    "PRIOR",
    "TOLERANCE",
    "VERSION",
    "Basis",
    "Block",
    "Evaluator",
    "best_pairs",
    "drop_costs",
    "earlier_neighbours",
    "fit_basis",
    "forward",
    "gains",
    "gram_of",
    "inverse_cholesky",
    "kriging_weights",
    "lower",
    "memberships",
    "nearest",
    "points_of",
    "qualities",
    "quantified",
    "quantify",
    "regress",
    "relation_matrix",
    "run_pass",
    "scales_of",
    "score_test",
    "upper",
    "whiten",
]

_Floats: TypeAlias = NDArray[np.float64]
_Singles: TypeAlias = NDArray[np.float32]
_Quantifier: TypeAlias = tuple[str, list[float]]
_Similarity: TypeAlias = tuple[str, float, str, float, str, bool]
_Relation: TypeAlias = tuple[str, _Similarity, list[tuple[int, _Similarity]]]
_Measure: TypeAlias = tuple[str, _Quantifier | float | None]
_Change: TypeAlias = bool | tuple[NDArray[np.uintp], NDArray[np.uint32] | NDArray[np.uintp] | None]
_Runner: TypeAlias = tuple[int, Callable[[], None] | None]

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
def scales_of(lines: _Floats, runner: _Runner) -> list[tuple[_Floats, _Floats]]: ...
def points_of(
    lines: _Floats, scales: Sequence[Scale], runner: _Runner
) -> tuple[_Singles, _Singles]: ...
def run_pass(points: Points, spec: Pass, runner: _Runner) -> _Singles: ...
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

_Rows: TypeAlias = NDArray[np.uint32]
_Cuts: TypeAlias = Sequence[Sequence[float]]

@final
class Basis:
    def __new__(cls, shapes: _Floats, categories: _Floats) -> Self: ...

@final
class Block:
    @staticmethod
    def of_parts(
        basis: Basis,
        cells: Matrix,
        columns: NDArray[np.uintp],
        parts: Sequence[tuple[_Rows, _Singles]],
        folder: str | None,
        runner: _Runner,
    ) -> list[Block]: ...
    def whitened(self, specs: Sequence[Stage], is_alone: bool) -> Block: ...
    def take(self, rows: _Rows, runner: _Runner) -> Block: ...
    def n_rows(self) -> int: ...
    def n_regressors(self) -> int: ...
    def add(self, variables: _Singles, is_white: bool, runner: _Runner) -> None: ...
    def plain(self, terms: Sequence[int]) -> _Singles: ...
    def combine(self, regressors: Sequence[int], coef: _Floats, runner: _Runner) -> _Floats: ...
    def gram(self, regressors: Sequence[int], known: int, runner: _Runner) -> _Floats: ...
    def cross(
        self, regressors: Sequence[int], coef: _Floats, n_residuals: int, runner: _Runner
    ) -> _Floats: ...

def fit_basis(
    cells: Matrix,
    columns: NDArray[np.uintp],
    is_nominal: NDArray[np.bool_],
    seeds: NDArray[np.uint64],
    runner: _Runner,
) -> tuple[_Floats, _Floats, NDArray[np.uint64]]: ...
def score_test(
    blocks: Sequence[Block],
    specs: Sequence[Posed],
    clusterings: Sequence[_Rows],
    absorbed: float,
    is_sampled: bool,
    runner: _Runner,
) -> _Floats: ...
def forward(
    sums: _Floats,
    responses: Sequence[int],
    given: Sequence[int],
    candidates: tuple[NDArray[np.int64], _Floats],
    rows: float,
    most: int,
) -> list[int]: ...
def gram_of(variables: Sequence[_Singles]) -> _Floats: ...
def inverse_cholesky(sums: _Floats) -> _Floats: ...
def drop_costs(sums: _Floats, owners: NDArray[np.int64], count: int) -> _Floats: ...
def whiten(specs: Sequence[Stage], variables: _Singles) -> _Singles: ...
def earlier_neighbours(coordinates: _Floats, width: int) -> _Rows: ...
def kriging_weights(
    coordinates: _Floats, neighbours: _Rows, model: tuple[float, float, bool], runner: _Runner
) -> _Floats: ...
