"""Prediction under the learned relation, exp(−Σ weight × distance)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import GAP, PRIOR, scale_of
from fuzzyrough._learned.passes import Pass, Passes, Points
from fuzzyrough._models.neighbours import Pairs
from fuzzyrough._table.weights import stratified_sample

#: A prediction's time goes with the rows kept. At this many, it is a fraction of a millisecond.
MOST_REFERENCES = 50_000
#: Rows are predicted so many at a time, which bounds the memory for many classes.
_BATCH = 16_384
_LISTED_ROWS = 10
#: The sharpness is the best of these for so many rows, each predicted from the others.
_STRETCHES, _POWERS = np.linspace(1, 1.5, 26), np.geomspace(1, 5, 17)
_CALIBRATION_ROWS = 2048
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
    #: Each class's share of the rows. None for numbers.
    frequencies: Floats | None
    #: Averaging pulls predictions towards the mean. This stretches them back: as a factor for
    #: numbers, and for classes as a power of their odds against the prior.
    sharpness: float = 1.0

    @classmethod
    def fit(
        cls,
        values: Floats,
        nominal: Collection[int],
        targets: Floats | Indices,
        weights: Mapping[int, float],
        runner: Runner,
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
        scales = [None if k in nominal else scale_of(values[:, k]) for k in columns]
        model = cls(
            columns=columns,
            weights=np.array([weights[k] for k in columns], dtype=np.float32),
            scales=scales,
            caps=np.array([_NUMERIC_CAP if s else _NOMINAL_CAP for s in scales], dtype=np.float32),
            rows=rows,
            cells=_place(values[:, columns][rows], scales),
            targets=targets[rows],
            masses=(masses / masses.mean()).astype(np.float32),
            prior=PRIOR,
            means=totals / totals.sum() if has_classes else targets.mean(keepdims=True),
            frequencies=np.bincount(strata) / len(strata) if has_classes else None,
        )
        return replace(model, sharpness=model._best_sharpness(runner)) if columns else model

    def class_shares(self, values: Floats, runner: Runner) -> Floats:
        """Each class's probability, by row."""
        return self._probabilities(self._predict(values, runner), self.sharpness)

    def regress(self, values: Floats, runner: Runner) -> Floats:
        stretched: Floats = self.means + self.sharpness * self._predict(values, runner)[:, 0]
        return stretched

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

    def _probabilities(self, deviations: Floats, sharpness: float) -> Floats:
        assert self.frequencies is not None
        shares = np.maximum(0, 1 + deviations / self.means) ** sharpness * self.frequencies
        probabilities: Floats = shares / shares.sum(axis=1, keepdims=True)
        return probabilities

    def _best_sharpness(self, runner: Runner) -> float:
        rows = np.arange(0, len(self.rows), -(-len(self.rows) // _CALIBRATION_ROWS))
        found, truth = self._deviations(self.cells, rows, runner), self.targets[rows]
        if self.frequencies is None:
            errors = np.square(self.means + _STRETCHES[:, None] * found[:, 0] - truth)
            return float(_STRETCHES[errors.sum(axis=1).argmin()])
        # The rows that are kept may hold more of a rare class than the table did.
        is_true = truth[:, None] == np.arange(len(self.means))
        counts = (is_true * self.frequencies / is_true.sum(axis=0).clip(min=1)).sum(axis=1)
        losses = [
            (counts * np.square(self._probabilities(found, power) - is_true).sum(axis=1)).sum()
            for power in _POWERS
        ]
        return float(_POWERS[np.argmin(losses)])

    def _predict(self, values: Floats, runner: Runner) -> Floats:
        """By row: how far the weighted mean of each class's indicator, or the number, is moved."""
        deviations = np.zeros((len(values), len(self.means)))
        for start in range(0, len(values) if self.columns else 0, _BATCH):
            new = _place(values[start : start + _BATCH, self.columns], self.scales)
            queries = len(self.rows) + np.arange(new.shape[1])
            found = self._deviations(np.hstack([self.cells, new]), queries, runner)
            deviations[start : start + _BATCH] = found
        return deviations

    def _deviations(self, cells: Singles, queries: Indices, runner: Runner) -> Floats:
        """`cells` start with those of the training rows."""
        everyone, n_kept = np.arange(cells.shape[1], dtype=np.uint32), len(self.rows)
        is_class = np.arange(len(self.means))[:, None] == self.targets
        targets = np.zeros((len(self.means), len(everyone)), dtype=np.float32)
        targets[:, :n_kept] = (self.targets if self.frequencies is None else is_class) - self.means[
            :, None
        ]
        spec = Pass(
            columns=[*range(len(self.columns))],
            weights=self.weights[None],
            by=[],
            queries=everyone[queries],
            references=everyone[:n_kept],
            masses=self.masses,
            prior=self.prior,
        )
        points = Points(np.ascontiguousarray(cells), self.caps, targets, everyone)
        return Passes(points, runner).run(spec)[:, : len(targets)].astype(np.float64)


def _place(values: Floats, scales: list[_Scale]) -> Singles:
    cells = np.empty(values.shape[::-1], dtype=np.float32)
    for line, column, scale in zip(cells, values.T, scales, strict=True):
        line[:] = np.interp(column / 2, *scale) if scale else 2 * column
        line[np.isnan(column)] = GAP
    return cells
