"""The search for the decision list with the best log-likelihood, less its conditions' cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.rules.short.bins import Bins
from fuzzyrough._models.rules.short.conditions import Conjunction, first_met, joined, meeting
from fuzzyrough._models.rules.short.likelihood import (
    log_likelihood,
    log_shares_left_out,
    rounded,
    tallied,
)
from fuzzyrough._models.rules.short.scan import best_conditions, best_threshold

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
class Search:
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
