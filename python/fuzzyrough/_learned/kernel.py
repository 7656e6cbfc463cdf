"""The learned relation, R(i, j) = exp(−Σ wₖ dₖ(i, j)), which finds what no sum of terms can.

It predicts a row by the weighted mean of other rows, in passes that `src/learned/pass.rs` makes. It
has no p-values of its own: that prediction is one more regressor, and faces the same test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import PRIOR, points_of, run_pass, scales_of
from fuzzyrough._learned.design import Design
from fuzzyrough._table.columns import lines_of

#: A numeric column's halved knots and their points; None for a nominal column.
Scale: TypeAlias = tuple[Floats, Floats] | None
Units: TypeAlias = NDArray[np.uint32]

#: The rows on which two relations are compared, and those that are predicted at a time.
COMPARED_ROWS, _BATCH = 256, 65_536


@dataclass(frozen=True)
class Points:
    """Its matrices have a row for each column or target."""

    cells: Singles
    caps: Singles
    targets: Singles
    units: Units


@dataclass(frozen=True, kw_only=True)
class Pass:
    columns: list[int]
    #: A row of weights for each model.
    weights: Singles
    by: list[int]
    queries: NDArray[np.uint32]
    references: NDArray[np.uint32]
    masses: Singles
    prior: float = PRIOR


def fit_scales(cells: Floats, is_nominal: Mask | Sequence[bool], runner: Runner) -> list[Scale]:
    found = iter(scales_of(cells[~np.asarray(is_nominal, dtype=bool)], runner))
    return [None if nominal else next(found) for nominal in is_nominal]


def predicted(
    references: Points,
    masses: Singles,
    models: Singles,
    queries: tuple[Singles, Units],
    runner: Runner,
    prior: float = PRIOR,
) -> Singles:
    """By model, target and query. A query has cells and a unit; a model is a row of weights."""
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


@dataclass(frozen=True)
class Kernel:
    """A fitted relation. Its references hold what the nuisance terms leave of the responses."""

    #: By their numbers among the terms.
    columns: Indices
    weights: Singles
    scales: list[Scale]
    references: Points
    masses: Singles
    #: Whether any column has no term, and so was found by a scan.
    has_own_columns: bool
    _added: dict[bytes, Indices] = field(default_factory=dict)

    def predict(self, design: Design, rows: Indices, masks: Mask) -> Singles:
        """By mask of the columns, response and row. No row is predicted from its own unit."""
        models, found = self.weights * masks, []
        for some in np.array_split(rows, -(-len(rows) // _BATCH)):
            cells = lines_of(design.cells, design.terms.columns[self.columns], design.rows[some])
            points, _ = points_of(cells, self.scales, design.runner)
            queries = points, design.units[some].astype(np.uint32)
            found.append(predicted(self.references, self.masses, models, queries, design.runner))
        return np.concatenate(found, axis=-1)

    def regressors(self, design: Design, masks: Mask) -> Indices:
        """By mask and response, its predictions as regressors of the design it was fitted to."""
        keys = [mask.tobytes() for mask in masks]
        if new := {
            key: mask for key, mask in zip(keys, masks, strict=True) if key not in self._added
        }:
            regression, wanted = design.regression, np.array([*new.values()])
            parts = (self.predict(design, np.r_[rows], wanted) for rows in regression.parts)
            added = regression.add_by_block(map(np.concatenate, parts), is_white=True)
            self._added.update(zip(new, np.reshape(added, (len(new), -1)), strict=True))
        return np.array([self._added[key] for key in keys])

    def losses(self, masks: Mask, runner: Runner) -> Floats:
        """For each mask, the mean squared error on the references: about 1 without columns."""
        points, some = self.references, np.s_[:: -(-len(self.masses) // COMPARED_ROWS)]
        queries = points.cells[:, some], points.units[some]
        found = predicted(points, self.masses, self.weights * masks, queries, runner)
        errors = np.square(found - points.targets[:, some], dtype=np.float64).sum(axis=1)
        losses: Floats = np.average(errors, axis=1, weights=self.masses[some])
        return losses


class Sample(NamedTuple):
    rows: NDArray[np.uint32]
    #: They average 1.
    masses: Singles


class Sampler:
    """Draws evenly from the strata, with masses that make up for that. It needs no seed, since
    the order of `rows` does not depend on the table's.
    """

    def __init__(self, rows: Indices, strata: Indices, masses: Floats | Singles) -> None:
        self._rng, self._masses = np.random.default_rng(0), masses.astype(np.float32)
        shuffled = self._rng.permutation(rows).astype(np.uint32)
        counts = np.bincount(strata[rows])
        self._counts = counts[counts > 0]
        members = shuffled[np.argsort(strata[shuffled], kind="stable")]
        # Each stratum is there twice, so that a run can start anywhere in it.
        ends = np.cumsum(self._counts)
        self._members = np.concatenate([np.tile(part, 2) for part in np.split(members, ends[:-1])])
        self._starts = 2 * (ends - self._counts)
        self._plans: dict[int, tuple[Indices, Indices, Singles]] = {}
        self.all = Sample(rows.astype(np.uint32), _averaging_one(self._masses[rows]))

    def draw(self, size: int) -> Sample:
        return self.draws(size, 1)[0]

    def draws(self, size: int, count: int) -> list[Sample]:
        if size >= len(self.all.rows):
            return [self.all] * count
        if size not in self._plans:
            self._plans[size] = self._plan(size)
        quotas, places, factors = self._plans[size]
        # The members are shuffled, so any run of them is a random sample.
        offsets = (self._rng.random((count, len(quotas))) * self._counts).astype(np.intp)
        rows = self._members.take((self._starts + offsets).repeat(quotas, axis=1) + places)
        return [*map(Sample, rows, _averaging_one(self._masses.take(rows) * factors))]

    def _plan(self, size: int) -> tuple[Indices, Indices, Singles]:
        """Each stratum's quota; and each row's place in its run, and how many it stands for."""
        quotas = np.zeros_like(self._counts)
        for done, stratum in enumerate(np.argsort(self._counts, kind="stable").tolist()):
            quotas[stratum] = min(self._counts[stratum], max(1, size // (len(quotas) - done)))
            size -= quotas[stratum]
        strata = np.repeat(np.arange(len(quotas)), quotas)
        places = np.arange(len(strata)) - (np.cumsum(quotas) - quotas)[strata]
        return quotas, places, (self._counts / quotas).astype(np.float32)[strata]


def _averaging_one(masses: Singles) -> Singles:
    scaled: Singles = masses / masses.mean(axis=-1, keepdims=True).clip(min=1e-30)
    return scaled
