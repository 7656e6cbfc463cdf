"""Passes over pairs of rows, which `src/learned/pass.rs` makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Mask, Singles
from fuzzyrough._core import PRIOR, run_pass, scales_of

#: A numeric column's halved knots and their points; None for a nominal column.
Scale: TypeAlias = tuple[Floats, Floats] | None
Units: TypeAlias = NDArray[np.uint32]


@dataclass(frozen=True)
class Points:
    """Its matrices have a line for each column or target."""

    cells: Singles
    caps: Singles
    targets: Singles
    units: Units


@dataclass(frozen=True, kw_only=True)
class Pass:
    columns: list[int]
    #: A line of weights for each model.
    weights: Singles
    by: list[int]
    queries: NDArray[np.uint32]
    references: NDArray[np.uint32]
    masses: Singles
    prior: float = PRIOR


def fit_scales(lines: Floats, is_nominal: Mask | Sequence[bool], runner: Runner) -> list[Scale]:
    found = iter(scales_of(lines[~np.asarray(is_nominal, dtype=bool)], runner))
    return [None if nominal else next(found) for nominal in is_nominal]


def predicted(
    references: Points,
    masses: Singles,
    models: Singles,
    queries: tuple[Singles, Units],
    runner: Runner,
    prior: float = PRIOR,
) -> Singles:
    """By model, target and query. A query has cells and a unit; a model is a line of weights."""
    (cells, units), known = queries, len(references.units)
    points = Points(
        np.hstack([references.cells, cells]),
        references.caps,
        np.pad(references.targets, [(0, 0), (0, len(units))]),
        np.concatenate([references.units, units]),
    )
    rows = np.arange(known + len(units), dtype=np.uint32)
    spec = Pass(
        columns=[*range(len(cells))],
        weights=np.ascontiguousarray(models),
        by=[],
        queries=rows[known:],
        references=rows[:known],
        masses=masses,
        prior=prior,
    )
    return run_pass(points, spec, runner).T[:-2].reshape(len(models), -1, len(units))
