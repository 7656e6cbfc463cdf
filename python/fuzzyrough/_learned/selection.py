"""Rounds of testing every term beside the model, and of forward selection among the best."""

from functools import partial

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import cauchy, chi_squared_at, p_values
from fuzzyrough._learned.products import nominated, product_lines
from fuzzyrough._learned.regression import Candidates, Lines, Regression, Sums
from fuzzyrough._learned.score_test import by_column, screen, test_all, test_goals
from fuzzyrough._learned.study import ROWS_PER_TERM

#: A term reaches the pool from this p-value on, and at least so many do.
_PROMISING, _FEWEST_POOLED = 0.05, 32
#: So many columns' values are tried in pairs.
_PAIRED_VALUES = 8


class Selector:
    """Forward selection trusts the normal curve, which a rare flag does not follow.

    So each term's penalty is raised by its inflation: the factor by which its classical z² lately
    exceeded the square of its deviate in the full test.
    """

    def __init__(self, regression: Regression, kept: list[int]) -> None:
        self.regression, self.terms = regression, regression.study.terms
        #: The lines that are in every model: the fixed ones, and the terms of the kept columns.
        self.base = regression.fixed + self.terms.affordable(
            kept, regression.n_rows // ROWS_PER_TERM
        )
        regression.include(self.base)
        self.level = tuning.ENTRY / max(1, len(self.terms.owners))
        self._inflations, self._pooled = np.ones(len(self.terms.owners)), np.zeros(0, np.intp)
        #: For each product's line: its two columns, the level that it must pass, its inflation.
        self.products: dict[int, tuple[int, int]] = {}
        self._product_level, self._product_inflations = 1.0, np.zeros(0)
        #: The two terms of each product, in the same order.
        self.pairs: Indices = np.zeros((0, 2), dtype=np.intp)
        #: Each product's p-value when it was nominated, and for each column the products tried.
        self.product_p_values, self.n_tried = np.zeros(0), np.ones(len(self.terms.columns))
        #: The selected lines; and the deviates of all terms beside them, as they were last tested.
        self.chosen: list[int] = []
        self.deviates = np.zeros((0, 0))
        #: The columns whose terms passed the test together. A fold cannot know that.
        self._has_passed = np.zeros(len(self.terms.columns), dtype=bool)
        self._update()

    def columns_of(self, lines: Lines) -> list[int]:
        return [*dict.fromkeys(self.owners_of(lines).ravel().tolist())]

    def owners_of(self, lines: Lines) -> Indices:
        """Two columns for each line, which are equal unless it is a product."""
        at = np.array(lines, dtype=np.intp)
        owners = np.repeat(self.terms.owners.take(at, mode="clip"), 2).reshape(-1, 2)
        for k in np.flatnonzero(at >= len(self.terms.owners)).tolist():
            owners[k] = self.products[lines[k]]
        return owners

    def test(self, *, fully: bool = True) -> bool:
        """Tests all terms beside the chosen ones. Returns whether any passes."""
        given = self.base + self.chosen
        classical = screen(self.regression, given)
        found = test_all(self.regression, given, classical) if fully else classical
        self.deviates, p = found, np.nan_to_num(cauchy(p_values(found)), nan=1)
        is_known = np.isfinite(classical).all(axis=0) & np.isfinite(found).all(axis=0)
        inflations = _inflations(classical[:, is_known], found[:, is_known])
        self._inflations[is_known] = np.where(p[is_known] < self.level, 1, inflations)
        self._p, self._p_of_columns = p, by_column(self.terms, np.arange(len(p)), found)
        passes = self._p_of_columns < tuning.COLUMN_ENTRY / max(1, len(self._has_passed))
        self._has_passed |= passes & fully
        return bool((p < self.level).any() or passes.any())

    def grow(self) -> None:
        """Adds the terms that tested best to the pool, and selects anew."""
        p, values = self._p, self.terms.values
        sizes = np.nan_to_num(np.square(self.deviates), posinf=0).sum(axis=0)
        # Far out, p-values are all equal.
        best = np.lexsort((-sizes, p)) if len(p) <= 8 * tuning.POOL else _best_of_many(p, sizes)
        count = np.clip(np.count_nonzero(p[best] < _PROMISING), _FEWEST_POOLED, tuning.POOL)
        self.pool(best[:count].tolist())
        self.chosen = self.select(self.regression.sums)
        if not self.chosen and len(values) > 1:
            # Perhaps only a difference counts. The best value stands for what they all share.
            self.pool(first := [int(values[p[values].argmin()])])
            z = np.nan_to_num(screen(self.regression, self.base + first)[0, values], posinf=0)
            self.pool(values[np.argsort(-np.abs(z), kind="stable")[:_PAIRED_VALUES]].tolist())
            self.chosen = self.select(self.regression.sums)

    def pool(self, terms: Lines) -> None:
        self._pooled = np.union1d(self._pooled, np.array(terms, dtype=np.intp))
        self.regression.include(self._pooled.tolist())
        self._update()

    def add_products(self) -> None:
        """Nominates products of two terms, tests them, and selects anew."""
        regression, given = self.regression, self.base + self.chosen
        strength = np.nan_to_num(self.p_of_columns(), nan=0)
        strength[self.columns_of(self.chosen)] = 0
        pairs, self.n_tried = nominated(regression, given, strength)
        if not len(pairs):
            return
        self.pairs, lines = pairs, regression.rows.add(partial(product_lines, pairs))
        regression.include(lines)
        self.products = {
            line: (a, b)
            for line, (a, b) in zip(lines, self.terms.owners[pairs].tolist(), strict=True)
        }
        [found] = test_goals(regression, [(given, lines)])
        self.product_p_values = p = np.nan_to_num(cauchy(p_values(found)), nan=1)
        self._product_level = tuning.ENTRY / max(1, self.n_tried.sum() / 2)
        _, left = regression.sums.fit(given, [*regression.tested, *lines])
        count, squares = len(regression.tested), left.diagonal().clip(min=1e-300)
        classical = left[:count, count:] / np.sqrt(np.outer(squares[:count], squares[count:]))
        inflations = _inflations(classical * np.sqrt(regression.n_rows), np.nan_to_num(found))
        self._product_inflations = np.where(p < self._product_level, 1, inflations)
        self._update()
        self.chosen = self.select(regression.sums)

    def p_of_columns(self) -> Floats:
        return self._p_of_columns

    def candidates(self, freedom: int, is_allowed: Mask | None = None) -> Candidates:
        """Those whose columns are allowed, for goals with so many degrees of freedom."""
        levels = (self.level, max(self.level, tuning.FURTHER_TERM), self._product_level / 2)
        first, further, product = (chi_squared_at(level, freedom) for level in levels)
        penalties = np.vstack(
            [
                np.outer(self._inflations[self._pooled], [first, further]),
                np.outer(self._product_inflations, [product, product]),
            ]
        )
        found = Candidates(self._lines, self._groups, penalties)
        return found if is_allowed is None else found.only(is_allowed[self._owners].min(axis=1))

    def select(self, sums: Sums, given: Lines = (), is_allowed: Mask | None = None) -> list[int]:
        """`given`, and the lines that forward selection adds for the tested goals."""
        goals, chosen = self.regression.tested, [*given]
        candidates = self.candidates(self.freedom, is_allowed)
        if sums.n_rows == self.regression.n_rows:
            at = np.flatnonzero(candidates.lines < len(self.terms.owners))
            at = at[self._has_passed[candidates.owners[at]]]
            candidates.penalties[at, 0] = candidates.penalties[at, 1]
        most = min(tuning.MOST_TERMS, int(sums.n_rows) // ROWS_PER_TERM + 1)
        chosen += sums.forward(goals, self.base + chosen, candidates, max(0, most - len(chosen)))
        if not chosen and (pair := self._best_pair(sums, candidates)):
            return self.select(sums, pair, is_allowed)
        return chosen

    @property
    def freedom(self) -> int:
        """Of the tested goals. The indicators of all classes add up to a constant."""
        goals = [goal for goal in self.regression.study.goals if goal.is_tested]
        marked = [goal.target for goal in goals if goal.marks]
        return len(goals) - sum(marked.count(target) > 1 for target in {*marked})

    def _update(self) -> None:
        self._lines = np.concatenate([self._pooled, np.array([*self.products], dtype=np.intp)])
        self._owners = self.owners_of(self._lines.tolist())
        is_term = self._lines < len(self.terms.owners)
        self._groups = np.where(is_term, self._owners[:, 0], self._lines + len(self.terms.columns))

    def _best_pair(self, sums: Sums, candidates: Candidates) -> list[int]:
        """Two values that pay for themselves together, as a peak and its baseline do."""
        values = candidates.only(np.isin(candidates.lines, self.terms.values))
        if len(values.lines) < 2:
            return []
        _, left = sums.fit(self.base, [self.regression.tested[0], *values.lines.tolist()])
        scales = 1 / np.sqrt(left.diagonal().clip(min=1e-9 * sums.n_rows))
        correlations = left * scales * scales[:, None]
        r, among = correlations[0, 1:], correlations[1:, 1:]
        shares = (r**2 + r[:, None] ** 2 - 2 * among * r * r[:, None]) / (1 - among**2).clip(1e-8)
        profits = (
            sums.n_rows * np.triu(shares, 1) - values.penalties[:, 0] - values.penalties[:, :1]
        )
        best = np.unravel_index(profits.argmax(), profits.shape)
        return values.lines[[*best]].tolist() if profits[best] > 0 else []


def _inflations(classical: Floats, deviates: Floats) -> Floats:
    ratios: Floats = (np.square(classical).sum(axis=0) + 1) / (np.square(deviates).sum(axis=0) + 1)
    return ratios.clip(min=1)


def _best_of_many(p: Floats, sizes: Floats) -> Indices:
    some = np.flatnonzero(p <= np.partition(p, tuning.POOL)[tuning.POOL])
    return some[np.lexsort((-sizes[some], p[some]))]
