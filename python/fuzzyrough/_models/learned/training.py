"""The four parts of a predictor, each of which predicts every training row without that row.

They are the fit's selected terms; a ridge regression on all columns; the relation's mean of the
target; and the relation's mean of what the first two leave.
"""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import PRIOR, points_of
from fuzzyrough._learned.building import designed
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.kernel import Points, Sampler, fit_scales, predicted
from fuzzyrough._learned.path import Fit, fit_path
from fuzzyrough._learned.pvalues import q_values, special
from fuzzyrough._learned.regression import singly
from fuzzyrough._learned.stepwise import largest
from fuzzyrough._learned.widths import LEAST_WEIGHT, MOST_ENTERING, Learner, Schedule, Weights
from fuzzyrough._models.learned.predictor import Neighbours, Sum
from fuzzyrough._models.learned.ridge import ridge
from fuzzyrough._settings.options import Options
from fuzzyrough._table.columns import lines_of
from fuzzyrough._table.table import Table

#: A prediction's time goes with the rows kept. The mix is fitted on fewer.
MOST_REFERENCES, _MIXED_ROWS = 32_768, 3000
#: The ridge takes the slopes that screened best: so many or, on few rows, so many cells.
_RIDGE_SLOPES, _FEW_ROWS, _RIDGE_CELLS, _RIDGE_FOLDS = 512, 1500, 2**24, 10
#: The last fit of the widths, and the least weight that stays.
_LAST_FIT, _LEAST_WEIGHT = Schedule(48, 128, 1536, 4.0), 0.01
#: With fewer rows no test can pass, so every column joins. Fewer gaps in a column say nothing.
_FEWEST_TESTABLE, _FEWEST_GAPS = 40, 10


@dataclass(frozen=True)
class Linear:
    """Coefficients of some terms, and each row's prediction from the other folds."""

    terms: Indices
    coef: Floats
    constants: Floats
    held_out: Floats


@dataclass(frozen=True)
class _Fold:
    terms: Indices
    weights: Weights
    #: The rows of the design that it was fitted to, and the kept rows that it predicts.
    training: Indices
    held_out: Indices


class Training:
    def __init__(self, table: Table, control: Control) -> None:
        self.table, self.design = table, designed(table, control.runner)
        design, everyone = self.design, np.arange(len(table.rows))
        at, masses = Sampler(everyone, design.strata, np.square(design.roots)).draw(MOST_REFERENCES)
        self._at = np.sort(at).astype(np.intp)
        #: The rows that are kept as neighbours: their design, masses, and positions in the table.
        self.kept, self.masses = design.take(self._at), masses[np.argsort(at)].astype(np.float64)
        self.rows = self.kept.rows

        self._fit = fit_path(design, [], control)
        self._whole = _Fold(
            self._fit.least_squares.terms, _weights(design, self._fit), everyone, everyone[:0]
        )
        self._folds = list[_Fold]()
        for training, held_out in design.splits():
            fit = fit_path(own := design.take(training), [], control, self._fit)
            places = np.flatnonzero(np.isin(self._at, held_out))
            self._folds.append(_Fold(fit.least_squares.terms, _weights(own, fit), training, places))

    def mixed_rows(self) -> tuple[Indices, Floats]:
        held_out = np.sort(
            np.concatenate([self._whole.held_out, *(x.held_out for x in self._folds)])
        )
        rows = held_out if held_out.size else np.arange(len(self.rows))
        at, masses = Sampler(rows, self.kept.strata, self.masses).draw(_MIXED_ROWS)
        return at.astype(np.intp), masses.astype(np.float64)

    def linears(self, targets: Floats) -> list[Linear]:
        """`targets` are by row of the table."""
        targets = targets[:, self.design.rows]

        def fitted(fold: _Fold) -> tuple[Floats, Floats]:
            """The constants and the coefficients; and the predictions of all kept rows."""
            own = self.design.take(fold.training)
            regressors = own.nuisance_regressors + own.regression.regressors(fold.terms)
            coef = own.regression.fit(
                regressors, own.regression.add(targets[:, fold.training])
            ).coef
            return coef, coef[:, :1] + coef[:, 1:] @ self.kept.values(fold.terms)

        # The first rows of a series, and most of a huge table, are in no fold.
        coef, held_out = fitted(self._whole)
        for fold in self._folds:
            held_out[:, fold.held_out] = fitted(fold)[1][:, fold.held_out]
        selected = Linear(self._whole.terms, coef[:, 1:], coef[:, 0], held_out)
        return [selected, self._ridge(targets[:, self._at])]

    def _ridge(self, targets: Floats) -> Linear:
        slopes, rows = np.flatnonzero(self.design.terms.is_slope), len(self.rows)
        screen = self._fit.selected.marginal
        most = _RIDGE_CELLS // rows if rows <= _FEW_ROWS else _RIDGE_SLOPES
        terms = singly(
            np.sort(slopes[largest((screen.chi_squared / screen.inflations)[slopes], most)])
        )
        values = self.kept.values(terms).astype(np.float64)
        values -= (means := values @ self.masses / self.masses.sum())[:, None]
        coef, held_out = ridge(values, targets, self.masses, self.kept.units % _RIDGE_FOLDS)
        return Linear(terms, coef, -coef @ means, held_out)

    def summed(self, linears: list[Linear], slopes: Floats) -> tuple[Sum | None, Floats]:
        """The linear parts as one, with only the columns that it needs; and its constants."""
        used = [(linear, slope) for linear, slope in zip(linears, slopes, strict=False) if slope]
        constants = sum((slope * x.constants for x, slope in used), 0 * linears[0].constants)
        factors, terms = np.vstack([singly([]), *(x.terms for x, _ in used)]), self.design.terms
        if not factors.size:
            return None, constants
        owners = self.design.columns_of(factors)
        fewer = terms.only(columns := np.unique(owners))
        renumbered = fewer.starts[np.searchsorted(columns, owners)] + terms.places[factors]
        return Sum(
            terms=fewer.__getstate__(),
            factors=np.where(factors < 0, -1, renumbered),
            slopes=np.hstack([slope * linear.coef for linear, slope in used]),
        ), constants

    def neighbours(self, targets: Floats, linears: list[Linear]) -> Neighbours:
        """They average the `targets`, and then what the `linears` leave of those."""
        own = targets[:, self.rows]
        left = own - np.mean([each.held_out for each in linears], axis=0) if linears else 0 * own
        left -= np.average(left, 1, self.masses)[:, None]
        return self._related(self._whole.weights, np.vstack([own, left]))

    def _related(self, weights: Weights, averaged: Floats | Singles) -> Neighbours:
        terms, runner = self.design.terms, self.design.runner
        cells = lines_of(self.design.cells, terms.columns[[*weights]], self.rows)
        scales = fit_scales(cells, terms.is_nominal[[*weights]], runner)
        points, caps = points_of(cells, scales, runner)
        return Neighbours(
            columns=terms.columns[[*weights]].tolist(),
            weights=np.array([*weights.values()], dtype=np.float32),
            scales=scales,
            caps=caps,
            lacks_gaps=(~np.isfinite(cells)).sum(axis=1) < _FEWEST_GAPS,
            rows=self.table.rows[self.rows],
            cells=points,
            masses=self.masses.astype(np.float32),
            prior=PRIOR,
            lines=averaged.astype(np.float32),
        )

    def parts(self, linears: list[Linear], neighbours: Neighbours, at: Indices) -> Floats:
        """By part, target and row of `at`. A row's relation was learned without its fold."""
        count, units = len(neighbours.lines) // 2, self.kept.units.astype(np.uint32)
        found, numbers = np.zeros((4, count, len(at))), np.zeros(len(units), dtype=np.intp)
        for part, linear in zip(found, linears, strict=False):
            part[:] = linear.held_out[:, at]
        for number, fold in enumerate(self._folds, 1):
            numbers[fold.held_out] = number
        for number, fold in enumerate([self._whole, *self._folds]):
            if fold.weights and (some := np.flatnonzero(numbers[at] == number)).size:
                own = self._related(fold.weights, neighbours.lines)
                references = Points(own.cells, own.caps, own.lines, units)
                queries = own.cells.take(at[some], axis=1), units[at[some]]
                means = predicted(
                    references, own.masses, own.weights[None], queries, self.design.runner
                )
                found[2:, :, some] = means.reshape(2, count, -1)
        return found


def _weights(design: Design, fit: Fit) -> Weights:
    """A longer fit, of the relation's columns and of those that screened well."""
    screen, terms, kernel = fit.selected.marginal, design.terms, fit.candidate_kernel
    strengths = screen.of_columns(terms)
    best = largest(strengths, MOST_ENTERING)
    if len(design) >= _FEWEST_TESTABLE:
        p = special().chdtrc(max(1, screen.freedom), (strengths + screen.freedom).clip(min=0))
        best = best[q_values(p * terms.sizes.clip(min=1))[best] <= Options().fdr]
    start = dict.fromkeys(best[terms.sizes[best] > 0].tolist(), LEAST_WEIGHT)
    if kernel:
        start |= zip(kernel.columns.tolist(), kernel.weights.tolist(), strict=True)
    if not start or len(design) < 2:
        return {}
    fitted = Learner.of(design, design.responses_beside([]), [*start]).fit(start, _LAST_FIT)
    return {k: weight for k, weight in sorted(fitted.items()) if weight >= _LEAST_WEIGHT}
