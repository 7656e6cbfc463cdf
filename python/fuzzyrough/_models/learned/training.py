"""The four parts of a predictor, each of which predicts every training row without that row.

They are the selected terms; a ridge regression on all columns; the relation's mean of the target;
and the relation's mean of what the first two leave.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import PRIOR, points_of
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import q_values
from fuzzyrough._learned.goals import Goal
from fuzzyrough._learned.relation import tuning as relation_tuning
from fuzzyrough._learned.relation.passes import Points, fit_scales, predicted
from fuzzyrough._learned.relation.samples import Sampler
from fuzzyrough._learned.relation.widths import Schedule, Weights
from fuzzyrough._learned.score_test import by_column
from fuzzyrough._learned.search import Search
from fuzzyrough._models.learned.predictor import Neighbours, Sum
from fuzzyrough._models.learned.ridge import ridge
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table

#: A prediction's time goes with the rows kept. The mix is fitted on fewer.
MOST_REFERENCES, _MIXED_ROWS = 32_768, 3000
#: The ridge takes the columns that tested best: so many or, on few rows, so many cells.
_RIDGE_COLUMNS, _FEW_ROWS, _RIDGE_CELLS = 512, 1500, 2**24
#: The last fit of the widths, which so many relevant columns join; and the least weight that stays.
_LAST_FIT, _MOST_JOINING, _LEAST_WEIGHT = Schedule(48, 128, 1536, 4.0), 32, 0.01
#: With fewer rows no test can pass, so every column joins. Fewer gaps in a column say nothing.
_FEWEST_TESTABLE, _FEWEST_GAPS = 40, 10


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The number of its threads could change a bit."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@dataclass(frozen=True)
class Linear:
    """Slopes on some lines of the regression, and each row's prediction from the other folds."""

    lines: list[int]
    slopes: Floats
    constants: Floats
    held_out: Floats


class Training:
    def __init__(self, table: Table, control: Control) -> None:
        self._table, self._search = table, Search(table, Options(), control, is_filtered=False)
        self._search.run()
        study, self._runner = self._search.study, control.runner
        self._terms, self._part = study.terms, self._search.regression.rows.local[0]
        part, everything = self._part, np.arange(len(study.terms.owners))
        self._p = np.nan_to_num(by_column(study.terms, everything, self._search.alone), nan=1)
        self._at, masses = self._sampled()
        #: The kept rows' positions in the table, and their classes or 0.
        self.rows, self.masses = part.rows[self._at], masses.astype(np.float64)
        self.classes = table.target.classes[self.rows]
        self._folds = np.searchsorted(part.bounds, self._at, side="right") - 1

    def _sampled(self) -> tuple[Indices, Singles]:
        count = len(self._part.rows)
        sampler = Sampler(np.arange(count), self._search.study.strata, np.square(self._part.roots))
        rows, masses = sampler.draw(MOST_REFERENCES)
        return rows.astype(np.intp), masses

    def goals(self) -> tuple[list[Goal], Floats]:
        goals, part = self._search.study.goals, self._part
        return goals, np.array(
            [goal.line(part.targets, part.structure)[self._at] for goal in goals]
        )

    def mixed_rows(self) -> tuple[Indices, Floats]:
        strata = self._search.study.strata[self._at]
        rows, masses = Sampler(np.arange(len(self.rows)), strata, self.masses).draw(_MIXED_ROWS)
        return rows.astype(np.intp), masses.astype(np.float64)

    def linears(self, targets: Floats) -> list[Linear]:
        selector, regression = self._search.selector, self._search.regression
        lines = [selector.select(regression.without([fold])) for fold in range(tuning.FOLDS)]
        pool = [*dict.fromkeys(line for some in (selector.chosen, *lines) for line in some)]
        design = np.vstack([np.ones(len(self.rows)), self._design(pool)])
        weighted, held_out = design * self.masses, np.zeros_like(targets)
        sums, crosses = weighted @ design.T, weighted @ targets.T

        def solved(lines: list[int], is_out: Any) -> tuple[list[int], Floats]:
            at = [0, *(1 + pool.index(line) for line in lines)]
            own = weighted[:, is_out][at]
            matrix = (
                sums[np.ix_(at, at)]
                - own @ design[:, is_out][at].T
                + 1e-9 * len(self.rows) * np.eye(len(at))
            )
            return at, np.linalg.solve(matrix, crosses[at] - own @ targets[:, is_out].T).T

        for fold, some in enumerate(lines):
            at, slopes = solved(some, is_out := self._folds == fold)
            held_out[:, is_out] = slopes @ design[:, is_out][at]
        _, slopes = solved(selector.chosen, slice(0))
        return [
            Linear(selector.chosen, slopes[:, 1:], slopes[:, 0], held_out),
            self._ridge(targets),
        ]

    def _ridge(self, targets: Floats) -> Linear:
        terms, rows = self._terms, len(self.rows)
        is_slope = terms.is_nominal[terms.owners] | (terms.places == 0)
        is_slope[terms.values], is_slope[terms.values - 1] = True, False
        slopes = np.flatnonzero(is_slope)
        most = _RIDGE_CELLS // rows if rows <= _FEW_ROWS else _RIDGE_COLUMNS
        lines = np.sort(
            slopes[np.argsort(self._p[terms.owners[slopes]], kind="stable")[:most]]
        ).tolist()
        design = self._design(lines)
        design -= (means := design @ self.masses / self.masses.sum())[:, None]
        found, held_out = ridge(design, targets, self.masses, self._folds)
        return Linear(lines, found, -found @ means, held_out)

    def _factors(self, lines: list[int]) -> Indices:
        selector = self._search.selector
        pairs = dict(zip(selector.products, selector.pairs.tolist(), strict=True))
        return np.array([pairs.get(line, [line, -1]) for line in lines], np.intp).reshape(-1, 2)

    def _design(self, lines: list[int]) -> Floats:
        factors, plain = self._factors(lines), self._part.block.plain
        design = plain(factors[:, 0].tolist()).take(self._at, axis=1)
        is_product = factors[:, 1] >= 0
        design[is_product] *= plain(factors[is_product, 1].tolist()).take(self._at, axis=1)
        return design.astype(np.float64)

    def summed(self, linears: list[Linear], slopes: Floats) -> tuple[Sum | None, Floats]:
        """The linear parts as one, with only the columns that it needs; and its constants."""
        used = [(linear, slope) for linear, slope in zip(linears, slopes, strict=False) if slope]
        constants = sum(
            (slope * each.constants for each, slope in used), np.zeros(len(linears[0].constants))
        )
        if not (lines := [line for linear, _ in used for line in linear.lines]):
            return None, constants
        factors, terms = self._factors(lines), self._terms
        columns = np.unique(terms.owners[factors[factors >= 0]])
        fewer = terms.only(columns)
        renumbered = fewer.starts[
            np.searchsorted(columns, terms.owners[factors]).clip(max=len(columns) - 1)
        ]
        return Sum(
            terms=fewer.__getstate__(),
            factors=np.where(factors < 0, -1, renumbered + terms.places[factors]),
            slopes=np.hstack([slope * linear.slopes for linear, slope in used]),
        ), constants

    def _weights(self) -> Weights:
        """A longer fit against more neighbours, of the model's and the relevant columns."""
        search, order = self._search, np.argsort(self._p, kind="stable")
        order = order[self._terms.sizes[order] > 0]
        if len(self._table.rows) >= _FEWEST_TESTABLE:
            order = order[q_values(self._p)[order] <= Options().fdr]
        start = (
            dict.fromkeys(order[:_MOST_JOINING].tolist(), relation_tuning.LEAST_WEIGHT)
            | search.weights
        )
        if not start:
            return {}
        space = search.space_with([*start])
        fitted = space.outer(space.learner().fit(space.inner(start), _LAST_FIT))
        return {
            column: weight for column, weight in sorted(fitted.items()) if weight >= _LEAST_WEIGHT
        }

    def neighbours(self, targets: Floats) -> Neighbours:
        weights, terms = self._weights(), self._terms
        lines = self._table.columns.lines(terms.columns[[*weights]], self.rows)
        scales = fit_scales(lines, terms.is_nominal[[*weights]], self._runner)
        cells, caps = points_of(lines, scales, self._runner)
        return Neighbours(
            columns=terms.columns[[*weights]].tolist(),
            weights=np.array([*weights.values()], dtype=np.float32),
            scales=scales,
            caps=caps,
            lacks_gaps=(~np.isfinite(lines)).sum(axis=1) < _FEWEST_GAPS,
            rows=self._table.rows[self.rows],
            cells=cells,
            masses=self.masses.astype(np.float32),
            prior=PRIOR,
            lines=np.vstack([targets, targets], dtype=np.float32),
        )

    def parts(self, linears: list[Linear], neighbours: Neighbours, at: Indices) -> Floats:
        """By part, target and row of `at`. It also fills in the neighbours' lines of residuals."""
        count, units = len(neighbours.lines) // 2, self._part.units[self._at]
        means = np.zeros((2, count, len(at)))
        held_out = np.array(
            [linear.held_out for linear in linears] or np.zeros((2, count, len(units)))
        )
        neighbours.lines[count:] = (neighbours.lines[:count] - held_out.mean(axis=0)) * bool(
            linears
        )
        neighbours.lines[count:] -= np.average(neighbours.lines[count:], 1, self.masses)[:, None]
        if neighbours.columns:
            references = Points(neighbours.cells, neighbours.caps, neighbours.lines, units)
            queries = neighbours.cells.take(at, axis=1), units[at]
            found = predicted(
                references, neighbours.masses, neighbours.weights[None], queries, self._runner
            )
            means[:] = found.reshape(means.shape)
        return np.concatenate([held_out[..., at], means])
