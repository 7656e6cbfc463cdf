"""The kinds of target. Each gives responses for least squares, and outcomes for a GLM.

Least squares selects and tests, since it holds its error rate on classes and counts. Only a time
to an event needs its own model for that. The GLM gives the effects.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._learned.glm import Outcome, fit_glm
from fuzzyrough._learned.pvalues import special
from fuzzyrough._learned.whitening import codes_of
from fuzzyrough._table.checks.classes import stray_classes
from fuzzyrough._table.checks.outliers import find_wild
from fuzzyrough._table.schema import label_order
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target

#: The commonest classes have a response each, and an effect size each.
_MOST_CLASSES, _MOST_OUTCOMES = 64, 5
#: So many ratios of overdispersion are tried.
_RATIOS = 24
#: For a concordance, each row is compared with at most so many others.
_COMPARED_ROWS = 256
#: Survival is averaged up to this quantile of the times, past which few rows are left.
_HORIZON, _STEPS = 0.9, 64


class Response(NamedTuple):
    #: NaN where the target is missing.
    values: Floats
    #: "ranks" and "values" are two scales of a number, of which the model takes one. A "class" and
    #: the "only" scale are always modelled, an "order" is only tested, and a "score" only scored.
    role: Literal["ranks", "values", "class", "only", "order", "score"]


#: For a prediction of each scored response: each row's loss, and its loss without a model.
Losses = Callable[[Floats | Singles], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Family:
    """One target. It holds an `outcome`, whose rows go with those of the design."""

    outcome: Outcome

    measure: ClassVar[str] = "cross-validated skill"
    #: The score of a guess.
    chance: ClassVar[float] = 0
    #: What least squares models and which GLM gives the effects, for a paragraph of methods.
    words: ClassVar[tuple[str, str]]

    def take(self, rows: Indices) -> Self:
        return replace(self, outcome=self.outcome.take(rows))

    def responses(self) -> list[Response]:
        raise NotImplementedError

    def outcomes(self) -> list[Outcome]:
        return [self.outcome]

    def rival_outcomes(self) -> list[Outcome]:
        """Other scales on which the columns might simply add up."""
        return []

    def precisions(self, weights: Floats) -> Floats | float:
        return 1.0

    def working_response(self, X: Callable[[], Singles], weights: Floats) -> Floats | None:
        """The response near the family's own fit on `X`, if least squares needs that."""
        return None

    def losses(self, folds: Indices, weights: Floats) -> Losses | None:
        """If the score is not one of squared errors."""
        return None


@dataclass(frozen=True)
class Normal(Outcome):
    """`y` lies between 0 and 1, which stand for the halves in `ends`."""

    ends: tuple[float, float] = (0, 0.5)

    ridge, is_linear = 0, True

    def reported(self, difference: Floats) -> Floats:
        return _doubled(difference, self.ends[1] - self.ends[0], 0)

    def inverse_link(self, eta: Floats, weights: Floats) -> Callable[[Floats], Floats]:
        return lambda at: _doubled(at, self.ends[1] - self.ends[0], self.ends[0])


@np.errstate(over="ignore")
def _doubled(shares: Floats, span: float, start: float) -> Floats:
    return np.nan_to_num(2 * (start + span * shares))


@dataclass(frozen=True)
class Gaussian(Family):
    outcome: Normal
    #: Each row's normal score. A series has none, since ranks would bend one that drifts.
    scores: Floats | None

    words = "the target or its normal scores, whichever fitted better", "a linear model"

    @classmethod
    def of(
        cls, values: Floats, name: object, subject: object, is_series: bool, pulls_in: bool = False
    ) -> Self:
        halves, is_known = values / 2, ~np.isnan(values)
        wild = find_wild(halves) if pulls_in else None
        low, high = (wild.low, wild.high) if wild else (np.nanmin(halves), np.nanmax(halves))
        shares = (halves.clip(low, high) - low) / (high - low or 1)
        scores = np.full(len(values), np.nan)
        _, at, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
        scores[is_known] = normal_scores(counts)[at]
        outcome = Normal(shares, subject, f"mean {name}", (float(low), float(high)))
        return cls(outcome, None if is_series else scores)

    def take(self, rows: Indices) -> Self:
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, outcome=self.outcome.take(rows), scores=scores)

    def responses(self) -> list[Response]:
        if self.scores is None:
            return [Response(self.outcome.y, "only")]
        return [Response(self.scores, "ranks"), Response(self.outcome.y, "values")]

    def rival_outcomes(self) -> list[Outcome]:
        low, high = self.outcome.ends
        if low < 0 or high > 2**40:
            return []
        values = 2 * (low + self.outcome.y * (high - low))
        is_count = np.nanmax(np.abs(values - np.round(values))) < 1e-6
        return [Counts(values.round(), exposures=np.ones(len(values)))] if is_count else []


@dataclass(frozen=True)
class Binary(Outcome):
    scale, has_dispersion, has_incidental_bias = "odds ratio", False, True
    longest_step = 30

    def start(self, weights: Floats) -> float:
        return float(special().logit(np.clip(np.average(self.y, weights=weights), 1e-9, 1 - 1e-9)))

    def moments(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        p = special().expit(eta)
        return self.y - p, p * (1 - p)

    def firth(self, eta: Floats) -> tuple[Floats, Floats]:
        p = special().expit(eta)
        return 0.5 - p, p * (1 - p)

    def inverse_link(self, eta: Floats, weights: Floats) -> Callable[[Floats], Floats]:
        link: Callable[[Floats], Floats] = special().expit
        return link


@dataclass(frozen=True)
class Classes(Family):
    """The outcome holds codes. These run from the commonest class on, whatever its name."""

    labels: list[object]
    #: How many are no strays.
    count: int
    #: Each one's place in the order of the labels; whether that means anything; and whether it is
    #: all that matters.
    places: Indices
    has_order: bool
    is_ordinal: bool

    words = "indicators of the target's classes", "a logistic model"

    @classmethod
    def of(cls, target: Target, tiebreak: Callable[[], Floats], subject: object) -> Self:
        labels, is_known = target.labels or [], ~np.isnan(target.values)
        codes = target.values[is_known].astype(np.intp)
        counts = np.bincount(codes, minlength=len(labels))
        keys = [*map(label_order, labels)] if target.order is None else target.order.tolist()
        places = np.argsort(sorted(range(len(labels)), key=lambda k: keys[k]))
        ties: Any = np.zeros(len(labels))
        if len({*counts[counts > 0].tolist()}) < np.count_nonzero(counts):
            ties = np.bincount(codes, tiebreak()[is_known], len(labels))
        order = np.lexsort((places, ties, -counts))[: np.count_nonzero(counts)]
        renumbered = np.full(len(is_known), np.nan)
        renumbered[is_known] = np.argsort(np.r_[order, np.flatnonzero(counts == 0)])[codes]
        present = [labels[k] for k in order]
        is_ordinal = target.order is not None and len(present) > 2
        are_numbers = all(isinstance(label, int | float) for label in present)
        return cls(
            Outcome(renumbered, subject),
            present,
            min(_MOST_CLASSES, int(np.count_nonzero(~stray_classes(counts)[order]))),
            np.argsort(np.argsort(places[order])),
            is_ordinal or (are_numbers and len(present) > 2),
            is_ordinal,
        )

    def _members(self, code: int) -> Floats:
        return np.where(np.isnan(self.outcome.y), np.nan, self.outcome.y == code)

    def responses(self) -> list[Response]:
        codes = range(1, 2) if self.count == 2 else range(self.count)
        role: Literal["score", "class"] = "score" if self.is_ordinal else "class"
        found = [Response(self._members(code), role) for code in codes]
        if self.has_order:
            y = np.nan_to_num(self.outcome.y, nan=len(self.labels)).astype(np.intp)
            counts = np.bincount(y, minlength=len(self.labels))[np.argsort(self.places)]
            scores = np.r_[normal_scores(counts)[self.places], np.nan][y]
            found.append(Response(scores, "only" if self.is_ordinal else "order"))
        return found

    def outcomes(self) -> list[Outcome]:
        """Each class against all others; of two, the later one; of ordered ones, the upper half."""
        if self.is_ordinal:
            y = self.outcome.y
            places = np.r_[self.places, np.nan][np.nan_to_num(y, nan=-1).astype(np.intp)]
            first = min(
                range(1, len(self.labels)),
                key=lambda k: abs((places >= k).sum() - (places < k).sum()),
            )
            upper = f"{self.labels[self.places.tolist().index(first)]} or more"
            return [
                Binary(np.where(np.isnan(y), np.nan, places >= first), upper, f"share of {upper}")
            ]
        codes = sorted(range(min(self.count, _MOST_OUTCOMES)), key=lambda k: self.places[k])
        found = list[Outcome]()
        for code in codes[len(codes) == 2 :]:
            label, subject = self.labels[code], self.outcome.subject
            title = f"share of {label if isinstance(label, str) else f'class {label}'}"
            if len(codes) > 2:
                subject = label if subject is None else f"{subject}: {label}"
            found.append(Binary(self._members(code), subject, title))
        return found


@dataclass(frozen=True, kw_only=True)
class Counts(Outcome):
    exposures: Floats

    scale = "rate ratio"

    def start(self, weights: Floats) -> float:
        return float(np.log((self.y @ weights + 1e-300) / (self.exposures @ weights)))

    def moments(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        means = self.exposures * self.reported(eta)
        return self.y - means, means


@dataclass(frozen=True)
class Poisson(Family):
    outcome: Counts

    words = "the counts per exposure, weighted by exposure", "a quasi-Poisson model"

    def responses(self) -> list[Response]:
        return [Response(self._rates, "only")]

    @property
    def _rates(self) -> Floats:
        counts, exposures = self.outcome.y, self.outcome.exposures
        rates: Floats = counts / (counts.max() or 1) / (exposures / exposures.max())
        return rates

    def precisions(self, weights: Floats) -> Floats:
        """A rate's variance is a / exposure + b, where b is what no exposure averages out.

        The ratio of the two is that of the highest normal likelihood.
        """
        exposures, rates = self.outcome.exposures / self.outcome.exposures.max(), self._rates

        def deviance(precisions: Floats) -> float:
            both = weights * precisions
            squares = both @ np.square(rates - np.average(rates, weights=both))
            return float(np.log(squares + 1e-300) - np.average(np.log(precisions), None, weights))

        ratios = np.geomspace(1 / 16, 16 / exposures.min(), _RATIOS)
        options: list[Floats] = [exposures / (1 + ratio * exposures) for ratio in ratios]
        return min(options, key=deviance)


@dataclass(frozen=True, kw_only=True)
class Survival(Outcome):
    """Cox's model with Breslow's ties: events are counts, and the baseline is their exposure."""

    events: Floats
    #: Each has a baseline of its own.
    strata: Indices | None = None

    scale, direction, has_dispersion, has_baseline = "hazard ratio", -1, False, True

    def within(self, factors: Sequence[Indices]) -> Self:
        return replace(self, strata=max(map(codes_of, factors), key=np.max)) if factors else self

    @lazy
    def _steps(self) -> tuple[Indices, Indices, Indices]:
        """Each row's step, by stratum and time; and where each step's stratum starts and ends."""
        strata = np.zeros(len(self.y), np.intp) if self.strata is None else self.strata
        keys, at = np.unique(strata * len(self.y) + codes_of(self.y), return_inverse=True)
        own = keys // len(self.y)
        return at, np.searchsorted(own, own), np.searchsorted(own, own, side="right")

    def _at_risk(self, values: Floats) -> Floats:
        """At each step, the sum over the rows that have lasted so long."""
        sums = np.append(np.cumsum(np.bincount(self._steps[0], values)[::-1])[::-1], 0.0)
        return np.asarray(sums[:-1] - sums[self._steps[2]])

    def _so_far(self, values: Floats) -> Floats:
        """For each row, the sum over the steps up to its own."""
        (at, starts, _), sums = self._steps, np.cumsum(values, axis=-1)
        return np.asarray((sums - (sums - values)[..., starts])[..., at])

    def _hazards(self, risks: Floats, weights: Floats) -> Floats:
        deaths = np.bincount(self._steps[0], weights * self.events)
        return np.asarray(deaths / self._at_risk(weights * risks).clip(min=1e-100))

    def start(self, weights: Floats) -> float:
        return 0

    def moments(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        risks = self.reported(eta - eta.max())
        means = risks * self._so_far(self._hazards(risks, weights))
        return self.events - means, means

    def centring(self, X: Singles, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        risks, at = self.reported(eta - eta.max()), self._steps[0]
        hazards, totals = self._hazards(risks, weights), self._at_risk(weights * risks)
        means = np.array([self._at_risk(weights * risks * x) for x in X]) / totals.clip(min=1e-100)
        of_rows = self.events * means[:, at] - risks * self._so_far(means * hazards)
        return means * (hazards * totals) @ means.T, (of_rows * weights).astype(np.float32)

    def inverse_link(self, eta: Floats, weights: Floats) -> Callable[[Floats], Floats]:
        """The restricted mean: the area under the survival curve."""
        end, top = horizon(self.y), eta.max()
        cumulative = np.r_[0, np.cumsum(self._hazards(self.reported(eta - top), weights))]
        times = (np.arange(_STEPS) + 0.5) / _STEPS * end
        baseline = cumulative[np.searchsorted(np.unique(self.y), times, side="right")]
        return lambda at: end * np.exp(-self.reported(at - top)[..., None] * baseline).mean(axis=-1)


def horizon(times: Floats) -> float:
    return float(np.quantile(times, _HORIZON))


@dataclass(frozen=True)
class Cox(Family):
    outcome: Survival

    measure, chance = "concordance", 0.5
    words = "the martingale residuals of a Cox model, refitted as terms entered", "a Cox model"

    def responses(self) -> list[Response]:
        zeros = np.zeros(len(self.outcome.y))
        return [Response(self.outcome.moments(zeros, zeros + 1)[0], "only")]

    def working_response(self, X: Callable[[], Singles], weights: Floats) -> Floats:
        """η and a step along the martingale residuals. So T is Cox's score, beside any of `X`."""
        eta = fit_glm(self.outcome, X(), weights).eta
        rate = np.average(self.outcome.events, weights=weights) + 1e-300
        residuals = self.outcome.moments(eta, weights)[0]
        working: Floats = (eta - np.average(eta, weights=weights) + residuals / rate) * rate**0.5
        return working

    def losses(self, folds: Indices, weights: Floats) -> Losses:
        """Harrell's: of a row's pairs in its fold whose order is known, those put wrong."""
        times, events, pairs = self.outcome.y[:, None], self.outcome.events[:, None] > 0, []
        for rows in (np.flatnonzero(folds == fold) for fold in np.unique(folds)):
            others = rows[:: -(-len(rows) // _COMPARED_ROWS)]
            is_tied = times[rows] == times[others].T
            # A time that was censored at the moment of an event is the longer one.
            is_first = events[rows] & (
                (times[rows] < times[others].T) | is_tied & ~events[others].T
            )
            is_last = events[others].T & ((times[rows] > times[others].T) | is_tied & ~events[rows])
            pairs.append((rows, others, is_first.astype(np.int8) - is_last))

        def losses(predictions: Floats | Singles) -> tuple[Floats, Floats]:
            risks, (agreed, known) = predictions[0].astype(np.float32), np.zeros((2, len(folds)))
            for rows, others, order in pairs:
                masses = weights[others].astype(np.float32)
                agreed[rows] = (np.sign(risks[rows, None] - risks[others]) * order) @ masses
                known[rows] = np.abs(order) @ masses
            return (known - agreed) / 2 * weights, known * weights

        return losses


def normal_scores(counts: Indices) -> Floats:
    """Of values in their order, with these counts."""
    scores: Floats = special().ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
    return scores


def families_of(
    table: Table, tiebreak: Callable[[], Floats], pulls_in: bool = False
) -> list[Family]:
    """`tiebreak` gives a number for each row that has nothing to do with the classes' names.
    `pulls_in` is for the wild values of a number.
    """
    study, found = table.study, list[Family]()
    for number, target in enumerate(table.targets):
        name = "target" if target.name is None else target.name
        subject = None if len(table.targets) == 1 else number if target.name is None else name
        if study.events is not None:
            title = f"mean {name} without the event, up to {horizon(target.values):.3g}"
            found.append(Cox(Survival(target.values, subject, title, events=study.events)))
        elif study.exposures is not None:
            title = f"rate of {name}"
            found.append(Poisson(Counts(target.values, subject, title, exposures=study.exposures)))
        elif target.labels is None:
            found.append(
                Gaussian.of(target.values, name, subject, study.times is not None, pulls_in)
            )
        else:
            found.append(Classes.of(target, tiebreak, subject))
    return found


@dataclass(frozen=True, kw_only=True)
class Responses:
    """Those of all targets. Each has mean 0 and variance 1, and is 0 where it is missing."""

    values: Singles
    is_known: Mask | None
    #: The sets of them that a model may be selected for; the first unless another fits better.
    scales: list[list[int]]
    #: Those that are tested beside such a set.
    orders: list[int]
    #: Each one's share in the skill.
    shares: Floats
    is_class: Mask
    #: Whether most of its values are distinct.
    is_continuous: Mask

    @classmethod
    def of(cls, families: list[Family], weights: Floats, titles: list[str]) -> Self:
        values, known, roles, shares = [], [], [], list[float]()
        for family, title in zip(families, titles, strict=True):
            variances = []
            for raw, role in family.responses():
                masses = weights * (is_known := ~np.isnan(raw))
                centred = np.nan_to_num(raw - np.average(np.nan_to_num(raw), weights=masses))
                if np.nanmin(raw) < np.nanmax(raw):
                    variance = np.average(np.square(centred), weights=weights)
                    values.append((centred / np.sqrt(variance)).astype(np.float32))
                    known.append(is_known)
                    roles.append(role)
                    variances.append(0 if role in ("ranks", "order") else variance)
            if not variances:
                raise ValueError(f"{title} has one class or value only")
            # Ordered categories are scored as classes.
            variances[-1] *= "score" not in roles[-len(variances) :]
            shares += [variance / sum(variances) / len(families) for variance in variances]

        def having(*wanted: str) -> list[int]:
            return [k for k, role in enumerate(roles) if role in wanted]

        scales = [having("class", "only", scale) for scale in ("ranks", "values")]
        some = [
            x[is_known][:: -(-len(x) // 1024)] for x, is_known in zip(values, known, strict=True)
        ]
        return cls(
            values=np.array(values),
            is_known=None if all(map(np.all, known)) else np.array(known),
            scales=scales[: 1 + (scales[0] != scales[1])],
            orders=having("order"),
            shares=np.array(shares),
            is_class=np.isin(roles, ["class", "score"]),
            is_continuous=np.array([2 * len(np.unique(x)) > len(x) for x in some]),
        )

    def take(self, rows: Indices) -> Self:
        is_known = None if self.is_known is None else self.is_known[:, rows]
        return replace(self, values=self.values.take(rows, axis=1), is_known=is_known)

    @property
    def scored(self) -> Indices:
        return np.flatnonzero(self.shares)
