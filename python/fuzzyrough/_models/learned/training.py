"""Fits a predictor. Four parts predict each row without it, and are then mixed.

They are the selected terms; a ridge regression on all columns; the relation's mean of the target;
and the relation's mean of what the first two leave.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
from fuzzyrough._models.learned.predictor import Neighbours, Predictor, Sum, log_odds
from fuzzyrough._models.learned.ridge import ridge
from fuzzyrough._models.learned.stacking import Mix, mix_classes, mix_numbers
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
#: With more classes only the relation predicts.
_MOST_CLASSES = 64
#: Keeps the logarithm of a class's share finite.
_FLOOR = 0.01
#: Near a half, log odds move so many times as far as a probability.
_PER_SHARE = 4
#: The link from normal scores keeps predictions apart, so it serves unless it errs this much more.
_LINK_ALLOWANCE = 1.02
_LINK_POINTS, _SMEARED = 257, 32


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
class _Linear:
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

    def regressor(self) -> Predictor:
        goals, part = self._search.study.goals, self._part
        targets = np.array([goal.line(part.targets, part.structure)[self._at] for goal in goals])
        targets -= (levels := np.average(targets, axis=1, weights=self.masses))[:, None]
        linears, neighbours = self._linears(targets), self._neighbours(targets)
        at, masses = self.mixed_rows()
        parts, found = self.parts(linears, neighbours, at), []
        truth = np.interp(targets[-1, at] + levels[-1], goals[-1].levels, [0, 1])
        for k, goal in enumerate(goals):
            own, target = parts[:, k : k + 1], targets[k, at] + levels[k]
            mix = mix_numbers(own, target, masses, np.array([0, 0, 1.0, 0]))
            scores = mix.scores(own)[0]
            link = _link(goal, goals[-1], target - scores)
            loss = np.square(np.interp(scores, *link) - truth) @ masses
            found.append((loss * _LINK_ALLOWANCE**k, k, mix, link))
        _, k, mix, (scores, shares) = min(found, key=lambda each: each[0])
        (low, high), lines = goals[-1].knots, neighbours.lines[[k, len(goals) + k]]
        mixed = (mix.slopes[2:] @ lines)[None].astype(np.float32)
        summed, constants = self.summed(linears, mix.slopes)
        return Predictor(
            constants=mix.constants + constants[k],
            sum=summed and vars(replace(summed, slopes=summed.slopes[k : k + 1])),
            neighbours=vars(replace(neighbours, lines=mixed)),
            link=(scores, low + shares * (high - low)),
        )

    def classifier(self, codes: Indices) -> "Classifier":
        """`codes` gives each of the table's class codes its place among the scores."""
        classes = codes[self.classes]
        members = np.arange(codes.max() + 1)[:, None] == classes
        shares = (members @ self.masses / self.masses.sum()).clip(min=1e-12)
        targets = members - shares[:, None]
        linears = self._linears(targets) if len(members) <= _MOST_CLASSES else []
        return Classifier(self, classes, shares, linears, self._neighbours(targets))

    def mixed_rows(self) -> tuple[Indices, Floats]:
        strata = self._search.study.strata[self._at]
        rows, masses = Sampler(np.arange(len(self.rows)), strata, self.masses).draw(_MIXED_ROWS)
        return rows.astype(np.intp), masses.astype(np.float64)

    def _linears(self, targets: Floats) -> list[_Linear]:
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
            _Linear(selector.chosen, slopes[:, 1:], slopes[:, 0], held_out),
            self._ridge(targets),
        ]

    def _ridge(self, targets: Floats) -> _Linear:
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
        return _Linear(lines, found, -found @ means, held_out)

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

    def summed(self, linears: list[_Linear], slopes: Floats) -> tuple[Sum | None, Floats]:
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
        """A longer fit against more neighbours, of the model's columns and the other relevant ones."""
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

    def _neighbours(self, targets: Floats) -> Neighbours:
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

    def parts(self, linears: list[_Linear], neighbours: Neighbours, at: Indices) -> Floats:
        """By part, target and row of `at`. It also fills in the neighbours' lines of residuals."""
        count, units = len(neighbours.lines) // 2, self._part.units[self._at]
        means = np.zeros((2, count, len(at)))
        held_out = np.array(
            [linear.held_out for linear in linears] or np.zeros((2, count, len(units)))
        )
        neighbours.lines[count:] = (neighbours.lines[:count] - held_out.mean(axis=0)) * bool(
            linears
        )
        if neighbours.columns:
            references = Points(neighbours.cells, neighbours.caps, neighbours.lines, units)
            queries = neighbours.cells.take(at, axis=1), units[at]
            found = predicted(
                references, neighbours.masses, neighbours.weights[None], queries, self._runner
            )
            means[:] = found.reshape(means.shape)
        return np.concatenate([held_out[..., at], means])


def _link(goal: Goal, itself: Goal, residuals: Floats) -> tuple[Floats, Floats]:
    """From a goal's scale to the target's, as a share of its range.

    From normal scores it is the mean over the residuals: Duan's smearing estimate.
    """
    if goal is itself:
        return goal.levels, np.array([0.0, 1.0])
    noise = np.sort(residuals)[
        ((np.arange(_SMEARED) + 0.5) * len(residuals) // _SMEARED).astype(int)
    ]
    scores = np.linspace(goal.levels[0] - noise[-1], goal.levels[-1] - noise[0], _LINK_POINTS)
    shares = np.interp(goal.knots, itself.knots, [0, 1])
    return scores, np.interp(scores[:, None] + noise, goal.levels, shares).mean(axis=1)


@dataclass(frozen=True)
class Classifier:
    """The parts for classes, before they are mixed."""

    training: Training
    #: Of the training's rows.
    classes: Indices
    shares: Floats
    linears: list[_Linear]
    neighbours: Neighbours

    @property
    def usual(self) -> Mix:
        """The neighbours' shares as they are."""
        return Mix(np.log(self.shares), np.array([0, 0, 1.0, 0]))

    def parts(self, at: Indices) -> Floats:
        """On the scale of log odds."""
        parts = self.training.parts(self.linears, self.neighbours, at)
        relation = log_odds(parts[2], self.shares[:, None], _FLOOR)
        return np.array([*(_PER_SHARE * parts[:2]), relation, _PER_SHARE * parts[3]])

    def mixed(self) -> tuple[Mix, Floats, Indices, Floats]:
        """Also the parts, the classes and the masses that it was fitted to."""
        at, masses = self.training.mixed_rows()
        parts, members = self.parts(at), np.arange(len(self.shares))[:, None] == self.classes[at]
        return (
            mix_classes(parts, 1.0 * members, masses, self.usual),
            parts,
            self.classes[at],
            masses,
        )

    def predictor(self, mix: Mix) -> Predictor:
        count, slopes = len(self.shares), _PER_SHARE * mix.slopes
        summed, constants = (
            self.training.summed(self.linears, slopes) if self.linears else (None, 0)
        )
        lines = self.neighbours.lines * np.repeat([1, slopes[3]], count).astype(np.float32)[:, None]
        return Predictor(
            constants=mix.constants + constants,
            sum=summed and vars(summed),
            neighbours=vars(replace(self.neighbours, lines=lines[: count * (1 + bool(slopes[3]))])),
            shares=self.shares,
            floor=_FLOOR,
            power=float(mix.slopes[2]),
        )
