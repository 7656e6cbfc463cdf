"""A short decision list: the first rule that a row meets decides its class.

The search seeks the best leave-one-out log-likelihood, less the cost of the conditions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.rules.bins import (
    Bins,
    CodedCondition,
    Conjunction,
    first_met,
    joined,
    meeting,
)
from fuzzyrough._models.rules.scan import (
    best_conditions,
    best_threshold,
    log_likelihood,
    log_shares_left_out,
    prior_counts,
    rounded,
    tallied,
)
from fuzzyrough._models.rules.weights import as_counts
from fuzzyrough._table.schema import Schema

#: The fields of each `CodedCondition`, then the class weights and the number of the rows decided.
#: The last rule of a list has no conditions.
CodedShortRule: TypeAlias = tuple[list[tuple[Any, ...]], list[float], int]

#: By default a list has room for two rules a class, within these bounds.
_LEAST_ROOM, _MOST_ROOM = 15, 100


def learn_list(
    schema: Schema,
    values: Floats,
    classes: Indices,
    sample_weight: Any,
    max_rules: int | None,
    ignored: Sequence[int] = (),
) -> list[CodedShortRule]:
    """Rows of the class UNSEEN, or of weight 0, play no part."""
    n_classes = int(classes.max()) + 1
    weights = as_counts(sample_weight, classes)
    used = weights > 0
    values, classes, weights = np.asfortranarray(values[used]), classes[used], weights[used]
    bins = Bins(schema, values, classes, weights, ignored)
    prior = prior_counts(np.bincount(classes, weights, n_classes).astype(np.float64))
    search = ListSearch(bins, values, classes, weights, prior)
    room = max_rules or min(max(_LEAST_ROOM, 2 * n_classes), _MOST_ROOM)
    found = search.run(room - 1)
    final = search.listed([search.candidate(conditions) for conditions in found])
    supports = np.bincount(final.deciders)
    # A revision can leave a rule without rows. The last that has some takes all that are left.
    found = [*found[: len(supports) - 1], ()]
    return [
        ([tuple(condition) for condition in _tidied(conditions, values)], tallies, support)
        for conditions, tallies, support in zip(
            found, final.tallies.T.tolist(), supports.tolist(), strict=False
        )
        if support
    ]


def probabilities(rules: Sequence[CodedShortRule], values: Floats) -> Floats:
    """For each row, the class shares of the first rule that it meets."""
    masks = [
        meeting(tuple(CodedCondition(*fields) for fields in conditions), values)
        for conditions, _, _ in rules
    ]
    counts = np.array([tallies for _, tallies, _ in rules])
    # One more row is spread evenly: no class is impossible, and a rule's own stays the likeliest.
    counts += 1 / counts.shape[1]
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares[first_met(masks, len(values))]


def _tidied(conditions: Conjunction, values: Floats) -> list[CodedCondition]:
    """The same training rows in fewer words: one condition a column, naming what it can."""
    tidy = []
    for column, group in groupby(conditions, key=lambda condition: condition.column):
        first, *_ = parts = list(group)
        if first.categories:
            others = np.setdiff1d(values[:, column], first.categories).astype(np.intp).tolist()
            is_shorter = first.excludes and len(others) <= len(first.categories)
            tidy.append(CodedCondition(column, categories=tuple(others)) if is_shorter else first)
        else:
            low, high = max(part.low for part in parts), min(part.high for part in parts)
            low, high = (low, high) if low < high else (np.inf, np.inf)
            tidy.append(CodedCondition(column, low, high, all(part.or_missing for part in parts)))
    return tidy


#: What a reader holds in mind at once. The two ends of a range count as two.
MOST_CONDITIONS = 3
#: A threshold gets no digit that saves less than this share of the loss, however many the rows.
_ROUNDING_SHARE = 0.01
#: Work budgets: the width of the beam, and the rounds of adding rules and revising them.
_BEAM, _MOST_ROUNDS = 3, 4
#: Histograms are made of about this many cells at a time, whose work arrays fit the cache.
_BATCH_CELLS = 2**16


class Candidate(NamedTuple):
    conditions: Conjunction
    met: Mask
    cost: float


class DecisionList(NamedTuple):
    rules: list[Candidate]
    #: The position of each row's first rule. The rows that meet none come last.
    deciders: Indices
    #: Classes by deciders.
    tallies: Floats
    #: Each row's part of the log-likelihood, negated.
    losses: Floats
    score: float


@dataclass(frozen=True)
class ListSearch:
    bins: Bins
    values: Floats
    classes: Indices
    weights: Floats
    #: The `prior_counts` of the classes.
    prior: Floats

    def run(self, most_rules: int) -> list[Conjunction]:
        """Adds rules while they pay, then revises each in the light of the others, in rounds."""
        current = self.listed([])
        for _ in range(_MOST_ROUNDS):
            while len(current.rules) < most_rules:
                if (longer := self._extended(current)).score <= current.score:
                    break
                current = longer
            unrevised = current
            for rule in unrevised.rules:
                if (revised := self._revised(current, rule)).score > current.score:
                    current = revised
            if current is unrevised:
                break
        return [rule.conditions for rule in current.rules]

    def candidate(self, conditions: Conjunction) -> Candidate:
        cost = sum(map(self.bins.cost, conditions))
        return Candidate(conditions, meeting(conditions, self.values), cost)

    def listed(self, rules: list[Candidate]) -> DecisionList:
        deciders = first_met([rule.met for rule in rules], len(self.values))
        tallies = tallied(self.classes, deciders, self.weights, len(self.prior), len(rules) + 1)
        losses = -self.weights * log_shares_left_out(tallies, self.prior)[self.classes, deciders]
        score = rounded(
            log_likelihood(tallies, self.prior).sum() - sum(rule.cost for rule in rules)
        )
        return DecisionList(rules, deciders, tallies, losses, float(score))

    def insertion_gains(self, base: DecisionList, rule: Candidate) -> Floats:
        """How the score changes with the rule at each position."""
        rows = np.flatnonzero(rule.met)
        n_classes, n_deciders = base.tallies.shape
        taken = tallied(
            self.classes[rows], base.deciders[rows], self.weights[rows], n_classes, n_deciders
        )
        # A rule takes its rows from all the later ones, so sums run from the end.
        changes = log_likelihood(base.tallies - taken, self.prior)
        changes -= log_likelihood(base.tallies, self.prior)
        own = log_likelihood(taken[:, ::-1].cumsum(axis=1), self.prior)
        return rounded((own + changes[::-1].cumsum())[::-1] - rule.cost)

    def histogram(self, rows: Indices, losses: Floats) -> tuple[Floats, Floats]:
        """The sums and totals that `best_conditions` takes."""
        n_columns = self.values.shape[1]
        size = len(self.bins.starts) + n_columns
        sums = np.zeros((len(self.prior) + 1, size))
        step = max(_BATCH_CELLS, sums.size) // n_columns
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            codes = self.bins.codes[batch].astype(np.intp).ravel()
            classes = self.classes[batch].repeat(n_columns)
            weights = self.weights[batch].repeat(n_columns)
            sums[:-1] += tallied(classes, codes, weights, len(self.prior), size)
            sums[-1] += np.bincount(codes, losses[batch].repeat(n_columns), size)
        totals = np.bincount(self.classes[rows], self.weights[rows], len(self.prior))
        return sums, np.append(totals, losses[rows].sum())

    def _extended(self, base: DecisionList) -> DecisionList:
        """Grows rules for the first place, the last, and that before the rule that loses most."""
        worst = int(log_likelihood(base.tallies, self.prior).argmin())
        positions = sorted({0, worst, len(base.rules)})
        return self._with_best(base, (rule for at in positions for rule in self._grown(base, at)))

    def _grown(self, base: DecisionList, position: int) -> Iterator[Conjunction]:
        beam: list[Conjunction] = [()]
        for _ in range(MOST_CONDITIONS):
            gains = dict(pair for stem in beam for pair in self._longer(base, position, stem))
            beam = sorted(gains, key=gains.__getitem__, reverse=True)[:_BEAM]
            yield from beam

    def _revised(self, current: DecisionList, rule: Candidate) -> DecisionList:
        """The rule dropped or moved, or with a condition dropped, changed, negated or added."""
        position = [other is rule for other in current.rules].index(True)
        rest = self.listed([other for other in current.rules if other is not rule])
        # What each row would gain by this rule over its next one, at the present class shares.
        logs = log_shares_left_out(current.tallies, self.prior)
        later = logs[self.classes, rest.deciders + 1]
        leads = self.weights * (logs[self.classes, position] - later)
        slack = _ROUNDING_SHARE * float(current.losses.sum())
        stems, shifted = [rule.conditions], []
        for k, condition in enumerate(rule.conditions):
            others = rule.conditions[:k] + rule.conditions[k + 1 :]
            opposite = condition.negated(bool(self.bins.has_gaps[condition.column]))
            stems += [others, joined(others, opposite)]
            reach = meeting(others, self.values) & (rest.deciders >= position)
            cells, unit = self.values[reach, condition.column], self.bins.units[condition.column]
            moved = best_threshold(condition, cells, leads[reach], slack, unit)
            shifted.append(joined(others, moved))
        longer = [
            conditions
            for stem in stems
            if len(stem) < MOST_CONDITIONS
            for conditions, _ in self._longer(rest, position, stem)
        ]
        return self._with_best(rest, [*filter(None, stems), *longer, *shifted])

    def _longer(
        self, base: DecisionList, position: int, stem: Conjunction
    ) -> list[tuple[Conjunction, float]]:
        """The best rules with one more condition, and their gains at this position."""
        rule = self.candidate(stem)
        rows = np.flatnonzero(rule.met & (base.deciders >= position))
        named = {condition.column for condition in stem if condition.categories}
        found = best_conditions(self.bins, *self.histogram(rows, base.losses), self.prior, _BEAM)
        return [
            (joined(stem, condition), gain - rule.cost)
            for gain, condition in found
            if condition.column not in named
        ]

    def _with_best(self, base: DecisionList, candidates: Iterable[Conjunction]) -> DecisionList:
        """The list with the best candidate at its best position, if that gains anything."""
        best, most = base.rules, 0.0
        for rule in map(self.candidate, dict.fromkeys(candidates)):
            gains = self.insertion_gains(base, rule)
            if gains[position := int(gains.argmax())] > most:
                best, most = [*base.rules[:position], rule, *base.rules[position:]], gains[position]
        return base if best is base.rules else self.listed(best)
