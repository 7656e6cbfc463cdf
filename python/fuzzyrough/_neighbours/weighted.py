"""Prediction under the learned relation, exp(−Σ weight × distance)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fuzzyrough import _core
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._engine.passes import Pass, Passes, Points
from fuzzyrough._engine.threads import Runner
from fuzzyrough._neighbours.space import Pairs
from fuzzyrough._table.weights import stratified_sample

#: A prediction's time goes with the rows kept. At this many, it is a fraction of a millisecond.
MOST_REFERENCES = 50_000
#: Rows are predicted so many at a time, which bounds the memory for many classes.
_BATCH = 16_384
_LISTED_ROWS = 10
#: The caps of `src/learned/scale.rs`.
_NUMERIC_CAP, _NOMINAL_CAP = 3.0, 1.5

#: A numeric column's halved knots and their points; None for a nominal column.
_Scale = tuple[Floats, Floats] | None


@dataclass(frozen=True, kw_only=True)
class Weighted:
    """The fields are plain data, and are stored in pickles."""

    columns: list[int]
    weights: Singles
    scales: list[_Scale]
    caps: Singles
    #: The training rows that are kept, and a line of their points for each of the columns.
    rows: Indices
    cells: Singles
    #: Their class positions, or their numbers from 0 to 1.
    targets: Floats | Indices
    masses: Singles
    #: The mass that stands for knowing nothing, and the prediction that it gives.
    prior: float
    means: Floats
    #: What turns a class's share of the mass back into its share of the rows. None for numbers.
    class_factors: Floats | None

    @classmethod
    def fit(
        cls,
        values: Floats,
        nominal: Collection[int],
        targets: Floats | Indices,
        weights: Mapping[int, float],
    ) -> Self:
        """Whole `targets` are classes."""
        has_classes, columns = targets.dtype.kind == "i", sorted(weights)
        strata = targets.astype(np.intp) if has_classes else np.zeros(len(targets), dtype=np.intp)
        rows = np.arange(len(targets))
        if len(rows) > MOST_REFERENCES:
            rows = np.sort(stratified_sample(strata, MOST_REFERENCES, np.random.default_rng(0)))
        # As in the search, a class's total mass goes with the square root of its size.
        totals = np.sqrt(np.bincount(strata))
        masses = (totals / np.bincount(strata[rows]))[strata[rows]]
        scales = [None if k in nominal else _core.scale_of(values[:, k]) for k in columns]
        return cls(
            columns=columns,
            weights=np.array([weights[k] for k in columns], dtype=np.float32),
            scales=scales,
            caps=np.array([_NUMERIC_CAP if s else _NOMINAL_CAP for s in scales], dtype=np.float32),
            rows=rows,
            cells=_place(values[:, columns][rows], scales),
            targets=targets[rows],
            masses=(masses / masses.mean()).astype(np.float32),
            prior=_core.PRIOR,
            means=totals / totals.sum() if has_classes else targets.mean(keepdims=True),
            class_factors=totals if has_classes else None,
        )

    def class_shares(self, values: Floats, runner: Runner) -> Floats:
        """Each class's probability, by row."""
        indicators = self.targets == np.arange(len(self.means))[:, None]
        shares = np.maximum(0, self._predict(values, indicators - self.means[:, None], runner))
        if self.class_factors is not None:
            shares *= self.class_factors
        probabilities: Floats = shares / shares.sum(axis=1, keepdims=True)
        return probabilities

    def regress(self, values: Floats, runner: Runner) -> Floats:
        return self._predict(values, (self.targets - self.means)[None], runner)[:, 0]

    def nearest(self, values: Floats, k: int | None, runner: Runner) -> tuple[Indices, Floats]:
        """The nearest training rows, and their relations."""
        weights = self.weights.astype(np.float64)
        queries, references = (
            np.ascontiguousarray(cells.T * weights)
            for cells in (_place(values[:, self.columns], self.scales), self.cells)
        )
        pairs = Pairs(queries, references, self.caps * weights, 1)
        found, distances = pairs.nearest(k or _LISTED_ROWS, runner)
        return self.rows[found], np.exp(-distances)

    def _predict(self, values: Floats, centred: Floats, runner: Runner) -> Floats:
        predictions, n_kept = np.tile(self.means, (len(values), 1)), len(self.rows)
        for start in range(0, len(values) if self.columns else 0, _BATCH):
            new = _place(values[start : start + _BATCH, self.columns], self.scales)
            everyone = np.arange(n_kept + new.shape[1], dtype=np.uint32)
            targets = np.zeros((len(centred), len(everyone)), dtype=np.float32)
            targets[:, :n_kept] = centred
            cells = np.ascontiguousarray(np.hstack([self.cells, new]))
            spec = Pass(
                columns=[*range(len(self.columns))],
                weights=self.weights[None],
                by=[],
                queries=everyone[n_kept:],
                references=everyone[:n_kept],
                masses=self.masses,
                prior=self.prior,
            )
            found = Passes(Points(cells, self.caps, targets, everyone), runner).run(spec)
            predictions[start : start + _BATCH] += found[:, : len(centred)]
        return predictions


def _place(values: Floats, scales: list[_Scale]) -> Singles:
    cells = np.empty(values.shape[::-1], dtype=np.float32)
    for line, column, scale in zip(cells, values.T, scales, strict=True):
        line[:] = np.interp(column / 2, *scale) if scale else 2 * column
        line[np.isnan(column)] = _core.GAP
    return cells
