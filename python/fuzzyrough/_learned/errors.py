"""Importances and the skill: ratios of sums of squared errors, with their standard errors."""

import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned.regression import Lines, Regression, Sums
from fuzzyrough._learned.rows import Part

#: For a concordance, each row is compared with at most so many others of its fold.
_COMPARED_ROWS = 512


@dataclass(frozen=True)
class Fit:
    lines: list[int]
    #: A row for each goal that counts in the skill.
    slopes: Floats
    #: Errors on the fitted rows are smaller than those on all rows by this factor.
    optimism: float


def scored(regression: Regression) -> list[int]:
    """The places of the goals that count in the skill."""
    return [k for k, goal in enumerate(regression.study.goals) if goal.share]


def fitted(regression: Regression, sums: Sums, terms: Lines, predictions: Lines = ()) -> Fit:
    """Least squares on the `terms` and, for each goal, on the relation's prediction of it.

    That prediction may not have a negative slope. It leaves out the row's own target, so beside
    terms that span it, what is left of it is that very target with its sign turned.
    """
    places = scored(regression)
    goals, count = [regression.goals[k] for k in places], len(places)
    own = [predictions[k] for k in places] if predictions else []
    slopes, left = sums.fit(terms, goals + own)
    optimism = sums.n_rows / max(1, sums.n_rows - len(terms) - bool(own))
    if not own:
        return Fit([*terms], slopes, optimism)
    squares = left.diagonal()[count:] + 1e-9 * sums.n_rows
    shares = (left.diagonal(count) / squares).clip(min=0)
    joint = np.hstack([slopes[:count] - shares[:, None] * slopes[count:], np.diag(shares)])
    return Fit([*terms, *own], joint, optimism)


@dataclass(frozen=True)
class _Losses:
    """Each row's squared error under each of some fits."""

    lines: list[int]
    #: For the goals themselves and then for each fit, a row for each goal.
    slopes: Floats
    shares: Floats
    #: No prediction lies beyond these, unless rows pass a filter.
    ends: Floats

    @classmethod
    def of(cls, regression: Regression, fits: list[Fit]) -> "_Losses":
        places = scored(regression)
        goals = [regression.study.goals[k] for k in places]
        fits = [Fit([regression.goals[k] for k in places], np.eye(len(places)), 1), *fits]
        slots = {line: k for k, line in enumerate({line: 0 for fit in fits for line in fit.lines})}
        slopes = np.zeros((len(fits), len(places), len(slots)))
        for own, fit in zip(slopes, fits, strict=True):
            own[:, [slots[line] for line in fit.lines]] = fit.slopes
        ends = np.array([[goal.levels.min() - goal.drop, goal.levels.max()] for goal in goals])
        return cls([*slots], slopes, np.array([goal.share for goal in goals]), ends.T[..., None])

    def predictions(self, part: Part) -> Floats:
        found = part.combine(self.lines, self.slopes.reshape(-1, len(self.lines)))
        return found.reshape(*self.slopes.shape[:2], -1)

    def __call__(self, part: Part) -> Floats:
        found = self.predictions(part)
        if not part.structure.is_dependent:
            found.clip(*(self.ends * part.roots), out=found)
        errors = found[1:] - found[0]
        losses: Floats = np.einsum("kgn,kgn,g->kn", errors, errors, self.shares)
        return losses


def importances(regression: Regression, fixed: Fit, full: Fit, without: list[Fit]) -> Floats:
    """The rise in the error under each fit `without` something, over the error of the `fixed`
    lines; and its standard error. Errors are on the fitted rows, corrected for the terms fitted.
    """
    fits = [fixed, full, *without]
    optimism = np.array([fit.optimism for fit in fits])[:, None]
    return _ratios(*regression.rows.sum(partial(_rises, _Losses.of(regression, fits), optimism)))


def _rises(losses: _Losses, optimism: Floats, part: Part) -> list[Floats]:
    found = losses(part) * optimism
    return _moments(found[2:] - found[1], found[0], part)


def skill(regression: Regression, fixed: list[Fit], full: list[Fit]) -> tuple[float, float]:
    """1 − error / error of the fixed lines, and its standard error. Each fold has its own fits."""
    losses = _Losses.of(regression, fixed + full)
    [share], [error] = _ratios(*regression.rows.sum(partial(_held_out_moments, losses)))
    return 1 - float(share), float(error)


def _held_out(lines: Floats, part: Part) -> Floats:
    """From a line for each fold, each row's own. Neighbouring folds may have been joined."""
    bounds = itertools.pairwise(part.bounds[:: (len(part.bounds) - 1) // len(lines)])
    return np.concatenate(
        [line[start:end] for line, (start, end) in zip(lines, bounds, strict=True)]
    )


def _held_out_moments(losses: _Losses, part: Part) -> list[Floats]:
    bottom, top = (_held_out(lines, part) for lines in np.split(losses(part), 2))
    return _moments(top[None], bottom, part)


def _moments(tops: Floats, bottom: Floats, part: Part) -> list[Floats]:
    """The sums; and for each clustering of the rows, the sums of products of the clusters' sums."""
    lines = np.vstack([tops, bottom])
    summed = [np.array([np.bincount(by, line) for line in lines]) for by in part.clusterings]
    products = [
        [np.einsum("kn,kn->k", x, x), np.einsum("kn,n->k", x, x[-1])] for x in summed or [lines]
    ]
    return [lines.sum(axis=1), np.array(products)]


def _ratios(sums: Floats, products: Floats) -> Floats:
    """By the delta method; of several clusterings, by the one that gives the larger error."""
    bottom = sums[-1] or 1
    ratios, (squares, crosses) = sums[:-1] / bottom, products.transpose(1, 0, 2)
    variances = squares[:, :-1] - 2 * ratios * crosses[:, :-1] + ratios**2 * squares[:, -1:]
    return np.array([ratios, np.sqrt(variances.max(axis=0).clip(min=0)) / bottom])


def concordance(regression: Regression, plain: Part, full: list[Fit]) -> tuple[float, float]:
    """Harrell's: of the pairs within a fold whose order of events is known, the share put right."""
    losses, pairs = _Losses.of(regression, full), list[Floats]()
    parts = regression.rows.local if len(regression.rows.local) > 1 else [plain]
    for part in parts:
        assert part.structure.events is not None
        lines = np.array(
            [_held_out(losses.predictions(part)[1:, 0], part) / part.roots, part.targets[0]]
        )
        rows = np.vstack([lines, part.structure.events, np.square(part.roots)])
        pairs += map(ordered_pairs, np.split(rows, part.bounds[1:-1], axis=1))
    right, known = np.hstack(pairs)
    moments = _moments(right[None], known, parts[0])
    [share], [error] = _ratios(*moments)
    # Each pair is in two rows' sums.
    return (float(share), 2 * float(error)) if moments[0][-1] else (0.5, 0.0)


def ordered_pairs(rows: Floats) -> Floats:
    """For each row, the weight of its pairs that are put right, and of those whose order is known.

    The lines of `rows` are the scores, the times, the events and the weights.
    """
    score, time, event, weight = rows[:, :, None]
    others = rows[:, :: max(1, -(-rows.shape[1] // _COMPARED_ROWS))]
    # A time that was censored at the moment of an event is the longer one.
    is_first = (event > 0) & ((time < others[1]) | ((time == others[1]) & (others[2] == 0)))
    is_last = (others[2] > 0) & ((time > others[1]) | ((time == others[1]) & (event == 0)))
    order = (1.0 * is_last - is_first) * weight * others[3]
    known = np.abs(order).sum(axis=1)
    return np.array([known / 2 + (order * np.sign(score - others[0])).sum(axis=1) / 2, known])
