"""Learning the relation's weights: which columns have one, and how large it is.

No constant here enters a p-value. `benches/learned.py` shows what each is for.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._core import PRIOR, points_of, run_pass
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.kernel import (
    COMPARED_ROWS,
    Kernel,
    Pass,
    Points,
    Sample,
    Sampler,
    Scale,
    fit_scales,
)
from fuzzyrough._learned.pvalues import special
from fuzzyrough._learned.regression import Regressors
from fuzzyrough._table.columns import lines_of

#: The weight of each column in the relation: one over its width.
Weights: TypeAlias = dict[int, float]

#: The chance that one scan nominates any useless column.
_NOMINATION = 0.02
#: It is learned on so many rows, and on the columns that tested best: so many, or cells.
_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS = 8192, 1024, 2**21
#: From so many rows on, the fit's cost hardly counts, and it gets so many times the steps.
_LONG_TABLE, _LONG_EFFORT = 16_000, 4
#: Scans beside the fitted columns, and the columns that may enter at a time.
_ROUNDS, MOST_ENTERING = 2, 32
#: The rows that others are predicted from: in a scan or a step of the fit, and elsewhere.
_SCAN_REFERENCES, _REFERENCES = 512, 1024
#: The pairs of rows in a scan. If no term was selected, the joint scan may instead cost so many
#: pairs times columns. Fewer pairs show which columns are alike.
_SCANNED_PAIRS, _THOROUGH_BUDGET, _SAMPLED_PAIRS = 2**21, 2**31, 600
#: In the joint scan every column weighs this over the root of their number: enough for three
#: columns to show a parity, while a row still has more than a few neighbours.
_JOINT_WEIGHT = 2.2
#: On useless binary columns with a rare value, the derivative varied up to 1 + this times as much
#: as its terms suggest.
_TIE_CAUTION = 3
#: Twice the steps or the references chose no better columns.
_START_WEIGHT, _STEP_SIZE, _FIRST_STEPS, _LATER_STEPS = 0.2, 0.2, 24, 16
#: Adam's rates of forgetting. They are fast, since a fit has only a few dozen steps.
_MOMENTUM, _MEMORY = 0.7, 0.95
#: A unit of weight costs a penalty over the number of units plus these, which spare a tiny table.
_PENALTY_ROWS = 300
#: A width of 20 deviations tells hardly any rows apart.
LEAST_WEIGHT = 0.05
#: Columns whose distances correlate above this can stand in for each other. All such exchanges
#: together may raise the loss by this share.
_PARTNER_CORRELATION, _PRUNE_ALLOWANCE = 0.4, 0.001
#: Above this they are near-copies, and each exchange may cost this share.
_COPY_CORRELATION, _COPY_COST = 0.98, 0.05


class Schedule(NamedTuple):
    steps: int
    queries: int = 64
    references: int = _SCAN_REFERENCES
    penalty: float = 7.0


def learn_kernel(
    design: Design,
    responses: Regressors,
    given: Regressors,
    start: list[int],
    ranked: list[int],
    kept: list[int],
    runner: Runner,
) -> Kernel | None:
    """From the columns of `start`, and those of `ranked` that help with what `given` leaves."""
    most = min(_MOST_COLUMNS, _MOST_CELLS // min(len(design), _MOST_ROWS))
    if not (columns := sorted({*start, *ranked[:most]})):
        return None
    learner = replace(Learner.of(design, responses, columns), runner=runner)
    joint = Weights()
    if ranked:
        left = replace(learner.points, targets=_targets(design, given, responses, learner.drawn))
        joint = replace(learner, points=left).joint_nominees(is_thorough=not start)
    entering = dict([*(joint | {k: joint.get(k, 0) for k in start}).items()][:MOST_ENTERING])
    weights, tried = Weights(), {*entering}
    for number in range(_ROUNDS + 1):
        if entering:
            begun = weights | {k: max(weight, _START_WEIGHT) for k, weight in entering.items()}
            fitted = learner.fit(begun, learner.schedule(_LATER_STEPS if weights else _FIRST_STEPS))
            weights = {k: weight for k, weight in fitted.items() if weight >= LEAST_WEIGHT}
        others = [column for column in columns if column not in tried]
        if number == _ROUNDS or not others or (number and not entering):
            break
        entering = dict.fromkeys(learner.screen(weights, others, _SCAN_REFERENCES // 2), 0)
        tried.update(entering)
    if not weights:
        return None
    weights = _pruned(learner, weights, kept)
    return learner.kernel(weights, not {*weights} <= {*start})


def _targets(design: Design, given: Regressors, responses: Regressors, drawn: Sample) -> Singles:
    """What `given` leaves, scaled so that the variances add up to 1."""
    left = design.regression.residuals(given, responses)[:, drawn.rows] / design.roots[drawn.rows]
    left -= (left @ drawn.masses / len(drawn.rows))[:, None]
    total = np.square(left).sum(axis=0) @ drawn.masses / len(drawn.rows)
    return np.ascontiguousarray(left / np.sqrt(total or 1), dtype=np.float32)


@dataclass(frozen=True)
class Learner:
    """A sample of the rows, as points. Columns go by their numbers among the terms."""

    places: dict[int, int]
    scales: list[Scale]
    drawn: Sample
    points: Points
    #: For each column, the distances of some pairs of rows.
    distances: Singles
    sampler: Sampler
    n_rows: int
    n_units: int
    runner: Runner

    @classmethod
    def of(cls, design: Design, responses: Regressors, columns: list[int]) -> Self:
        everyone = Sampler(np.arange(len(design)), design.strata, np.square(design.roots))
        rows, masses = drawn = everyone.draw(_MOST_ROWS)
        cells = lines_of(design.cells, design.terms.columns[columns], design.rows[rows])
        scales = fit_scales(cells, design.terms.is_nominal[columns], design.runner)
        points, caps = points_of(cells, scales, design.runner)
        targets = _targets(design, design.nuisance_regressors, responses, drawn)
        rng, units = np.random.default_rng(0), design.units[rows].astype(np.uint32)
        one = rng.integers(len(rows), size=_SAMPLED_PAIRS)
        other = (one + rng.integers(1, len(rows), size=_SAMPLED_PAIRS)) % len(rows)
        return cls(
            places={column: k for k, column in enumerate(columns)},
            scales=scales,
            drawn=drawn,
            points=Points(points, caps, targets, units),
            distances=np.minimum(np.abs(points[:, one] - points[:, other]), caps[:, None]),
            sampler=Sampler(np.arange(len(rows)), design.strata[rows], masses),
            n_rows=len(design),
            n_units=len(np.unique(units)) if design.clusterings else len(design),
            runner=design.runner,
        )

    def at(self, columns: Collection[int]) -> list[int]:
        return [self.places[column] for column in columns]

    def run(
        self,
        columns: Collection[int],
        weights: Singles,
        queries: Sample,
        references: Sample,
        by: Sequence[int] = (),
        prior: float = PRIOR,
    ) -> Singles:
        """A row over the queries for each model and target, each of `by`, and Σc and Σc²."""
        if poll := self.runner[1]:
            poll()
        spec = Pass(
            columns=self.at(columns),
            weights=weights,
            by=self.at(by),
            queries=queries.rows,
            references=references.rows,
            masses=references.masses,
            prior=prior,
        )
        return run_pass(self.points, spec, self.runner).T

    def losses(self, models: Sequence[Weights], queries: Sample, references: Sample) -> Floats:
        """Each model's mean squared error, which is about 1 without columns."""
        columns = [*dict.fromkeys(column for model in models for column in model)]
        weights = np.array([[model.get(k, 0) for k in columns] for model in models], np.float32)
        targets = self.points.targets.take(queries.rows, axis=1)
        found = self.run(columns, weights, queries, references)[:-2].reshape(-1, *targets.shape)
        errors = np.square(found - targets, dtype=np.float64).sum(axis=1)
        losses: Floats = errors @ queries.masses / len(queries.rows)
        return losses

    def schedule(self, steps: int) -> Schedule:
        if self.n_rows < _LONG_TABLE:
            return Schedule(steps)
        return Schedule(_LONG_EFFORT * steps, references=_REFERENCES)

    def fit(self, start: Weights, schedule: Schedule) -> Weights:
        """Adam on the square roots of the weights. The second half of the steps is averaged."""
        columns, roots, steps = [*start], np.sqrt([*start.values()]), schedule.steps
        first, second, mean = np.zeros((3, len(start)))
        penalty = schedule.penalty / (self.n_units + _PENALTY_ROWS)
        samples = (
            self.sampler.draws(size, steps) for size in (schedule.queries, schedule.references)
        )
        for step, (queries, references) in enumerate(zip(*samples, strict=True), 1):
            weights = np.square(roots, dtype=np.float32)[None]
            slopes = self.run(columns, weights, queries, references, columns)[-2 - len(start) : -2]
            gradient = 2 * roots * (slopes @ queries.masses / len(queries.rows) + penalty)
            first += (1 - _MOMENTUM) * (gradient - first)
            second += (1 - _MEMORY) * (gradient**2 - second)
            size = _STEP_SIZE * (1 - 0.8 * step / steps) / (1 - _MOMENTUM**step)
            roots = np.abs(roots - size * first / (np.sqrt(second / (1 - _MEMORY**step)) + 1e-9))
            if step > steps // 2:
                mean += roots**2 / (steps - steps // 2)
        return dict(zip(columns, mean.tolist(), strict=True))

    def screen(
        self, weights: Weights, by: list[int], references: int, prior: float = PRIOR
    ) -> list[int]:
        """Those of `by` with whose weight the loss falls beyond chance, the fastest first."""
        queries, distances = self.sampler.all, self.distances[self.at(by)]
        model = np.array([[*weights.values()]], dtype=np.float32)
        found = self.run(weights, model, queries, self.sampler.draw(references), by, prior)
        # Any column pushes rows towards the prior. Its mean distance takes that part out.
        terms = found[-2 - len(by) : -2] - distances.mean(axis=1)[:, None] * found[-2]
        terms *= queries.masses
        if self.n_units < len(queries.rows):
            units = self.points.units[queries.rows]
            order = np.argsort(units, kind="stable")
            terms = np.add.reduceat(terms[:, order], np.unique(units[order], True)[1], axis=1)
        # Each pair is in two rows' terms. The second variance is that of a shuffled column.
        observed = 2 * np.einsum("kn,kn->k", terms, terms)
        shuffled = distances.var(axis=1) * (found[-1] * np.square(queries.masses)).sum()
        # Where most cells are equal, the few other rows move all terms at once.
        caution = 1 + _TIE_CAUTION * (distances == 0).mean(axis=1) ** 6
        z = -terms.sum(axis=1) / np.sqrt(caution * np.maximum(observed, shuffled) + 1e-12)
        threshold = -special().ndtri(_NOMINATION / len(self.places))
        best = np.argsort(-z, kind="stable")[:MOST_ENTERING].tolist()
        return [by[k] for k in best if z[k] > threshold]

    def joint_nominees(self, is_thorough: bool) -> Weights:
        """The columns that help while all are in the relation.

        That shows interactions of three or so columns, none of which shows alone. Nor would they
        at small weights, so they come with fitted ones.
        """
        count, rows = len(self.places), len(self.drawn.rows)
        references = max(_SCAN_REFERENCES // 2, _SCANNED_PAIRS // rows)
        if is_thorough:
            references = max(references, _THOROUGH_BUDGET // (count * rows))
        even = dict.fromkeys(self.places, _JOINT_WEIGHT / np.sqrt(count))
        found = self.screen(even, [*even], references, prior=0)
        start = dict.fromkeys(found, _JOINT_WEIGHT / np.sqrt(max(3, len(found))))
        return self.fit(start, self.schedule(_LATER_STEPS)) if start else {}

    def kernel(self, weights: Weights, has_own_columns: bool) -> Kernel:
        (rows, masses), points, at = self.sampler.draw(_REFERENCES), self.points, self.at(weights)
        references = Points(
            points.cells[at].take(rows, axis=1),
            points.caps[at],
            points.targets.take(rows, axis=1),
            points.units[rows],
        )
        own = np.array([*weights]), np.array([*weights.values()], dtype=np.float32)
        return Kernel(*own, [self.scales[k] for k in at], references, masses, has_own_columns)


def _pruned(learner: Learner, weights: Weights, kept: Collection[int]) -> Weights:
    """Without the columns that a partner, which says the same thing, can replace."""
    queries, references = map(learner.sampler.draw, (COMPARED_ROWS, _REFERENCES))
    distances, places = (
        learner.distances[learner.at(weights)],
        {k: i for i, k in enumerate(weights)},
    )
    means = distances.mean(axis=1) + 1e-3
    centred = distances - distances.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    alike = centred @ centred.T * (1 - np.eye(len(places)))

    def closeness(column: int, partner: int) -> float:
        return float(alike[places[column], places[partner]])

    def handed_over(column: int, partner: int) -> Weights:
        rest = {other: weight for other, weight in weights.items() if other != column}
        share = float(means[places[column]] / means[places[partner]])
        rest[partner] += weights[column] * share * closeness(column, partner) ** 0.5
        return rest

    suspects, allowance = [k for k in weights if k not in kept], None
    while len(weights) > 1:
        pairs = [(k, max((closeness(k, other), other) for other in weights)[1]) for k in suspects]
        if not (pairs := [pair for pair in pairs if closeness(*pair) > _PARTNER_CORRELATION]):
            break
        trials = [weights, *(handed_over(*pair) for pair in pairs)]
        loss, *losses = learner.losses(trials, queries, references).tolist()
        # All removals share one allowance, since many small losses add up.
        allowance = _PRUNE_ALLOWANCE * loss if allowance is None else allowance
        suspects, touched = [], set[int]()
        for cost, pair in sorted(zip(np.subtract(losses, loss), pairs, strict=True)):
            is_copy = closeness(*pair) > _COPY_CORRELATION
            if cost > (_COPY_COST * loss if is_copy else allowance):
                continue
            if touched.isdisjoint(pair):
                weights, touched = handed_over(*pair), touched | {*pair}
                allowance -= 0 if is_copy else max(cost, 0)
            else:
                suspects.append(pair[0])
    return weights
