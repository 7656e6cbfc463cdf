"""Each column's two p-values: is it related to the target, and does it add to all the others?"""

from dataclasses import dataclass, field

import numpy as np

from fuzzyrough._base.types import Floats, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import cauchy, p_values
from fuzzyrough._learned.regression import Lines
from fuzzyrough._learned.score_test import Asked, by_column, test, test_goals
from fuzzyrough._learned.selection import Selector
from fuzzyrough._learned.study import ROWS_PER_TERM

#: A column is predicted from the others by so many of its terms, those that tested best.
_PREDICTED_TERMS = 3


@dataclass(frozen=True)
class Predictions:
    """The relation's lines, one for each goal: with all its columns, and without each column's
    item.
    """

    full: list[int] = field(default_factory=list)
    without: dict[int, list[int]] = field(default_factory=dict)


def with_interactions(main: Floats, joint: Floats) -> Floats:
    """Bonferroni's rule for a column's own terms and its interactions.

    An interaction counts only up to INTERACTION_LEVEL, so that is the most that it can cost the
    other test. Under the null hypothesis the result is then uniform, not piled up at 1.
    """
    share, level = tuning.INTERACTION_SHARE, tuning.INTERACTION_LEVEL
    own = np.nan_to_num(main + np.minimum(main * share / (1 - share), level), nan=1)
    return np.minimum(own, np.where(joint <= level, joint / share, 1)).clip(max=1)


def positive(selector: Selector, given: Lines, lines: list[list[int]]) -> Mask:
    """For each set of `lines`, one a goal: whether each has a positive slope beside `given`."""
    goals, regression = selector.regression.goals, selector.regression
    _, left = regression.sums.fit(given, [*goals, *(line for some in lines for line in some)])
    return (
        np.diagonal(left[len(goals) :, : len(goals)].reshape(len(lines), -1, len(goals)), 0, 1, 2)
        > 0
    )


def p_of_predictions(deviates: Floats) -> float:
    """One-sided. Two rows can each be in the other's prediction, which at most doubles T's
    variance.
    """
    halves = p_values(deviates / np.sqrt(2)) / 2
    return float(np.nan_to_num(cauchy(np.where(deviates > 0, halves, 1 - halves)), nan=1))


class Evidence:
    def __init__(
        self, selector: Selector, alone: Floats, kept: list[int], relation: Predictions
    ) -> None:
        self._selector, self._terms, self._relation = selector, selector.terms, relation
        regression, terms = selector.regression, selector.terms
        self._lines = selector.base[len(regression.fixed) :] + selector.chosen
        self._owners = selector.owners_of(self._lines)
        self._places = [regression.goals.index(goal) for goal in regression.tested]
        #: The columns in the model.
        self._modelled = [*dict.fromkeys([*kept, *selector.columns_of(selector.chosen)])]
        #: The deviates of all terms: alone, and beside the model's other columns.
        self.alone, self.beside = alone, selector.deviates.copy()
        asked = [(self._without(column), terms.of([column])) for column in self._modelled]
        for (_, own), found in zip(asked, test_goals(regression, asked), strict=True):
            self.beside[:, own] = found
        everything = np.arange(len(terms.owners))
        self.p_alone, self.p_beside = (
            by_column(terms, everything, z) for z in (alone, self.beside)
        )
        # The second faces less noise, and counts double.
        self.p_main = cauchy([self.p_alone, self.p_beside, self.p_beside])

        #: For each column, the p-value of its best product, and its partner in that.
        self.p_product, self.partners = np.ones(len(terms.columns)), dict[int, int]()
        for k in np.argsort(-selector.product_p_values, kind="stable").tolist():
            for column, other in (pair := [*selector.products.values()][k], pair[::-1]):
                self.p_product[column] = selector.product_p_values[k] * selector.n_tried[column]
                self.partners[column] = other
        self._is_usable: dict[int | None, Mask] = {}
        if relation.full:
            sets = [relation.full, *relation.without.values()]
            signs = positive(selector, selector.base + selector.chosen, sets)
            self._is_usable = dict(zip([None, *relation.without], signs, strict=True))
        self.p_relation = self._of_relation()
        self.p = with_interactions(self.p_main, 2 * np.minimum(self.p_product, self.p_relation))

    def _without(self, column: int) -> list[int]:
        is_other = (self._owners != column).all(axis=1).tolist()
        others = (line for line, other in zip(self._lines, is_other, strict=True) if other)
        return [*self._selector.regression.fixed, *others]

    def _prediction(self, column: int, place: int) -> list[int]:
        """The relation's line for one goal without the column, if it has one that may be given."""
        key = column if column in self._relation.without else None
        lines = self._relation.without.get(column, self._relation.full)
        return [lines[place]] if lines and self._is_usable[key][place] else []

    def _of_relation(self) -> Floats:
        """Does the relation predict better with the column? All terms stay given, its own too."""
        regression, relation = self._selector.regression, self._relation
        given, p = regression.fixed + self._lines, np.ones(len(self._terms.columns))
        asked: list[Asked] = [
            (
                regression.goals[place],
                given + self._prediction(column, place),
                [relation.full[place]],
            )
            for column in relation.without
            for place in self._places
        ]
        if asked:
            found = np.reshape(test(regression, asked), (len(relation.without), -1))
            p[[*relation.without]] = [*map(p_of_predictions, found)]
        return p

    def conditional(self, has_stand_in: Mask) -> Floats:
        """Beside all other columns, by post-double-selection (Belloni, Chernozhukov and Hansen).

        The test is held beside the terms that predict the target without the column, and beside
        those that predict the column. The relation's evidence counts unless a column
        `has_stand_in`.
        """
        selector, terms, regression = self._selector, self._terms, self._selector.regression
        main = self.p_beside.copy()
        suspects = np.flatnonzero(
            (main < tuning.SECOND_LOOK) | (self.p_product < tuning.INTERACTION_LEVEL)
        )
        best = suspects[np.argsort(np.fmin(main, self.p_product)[suspects], kind="stable")]
        # Past the budget, a column is not shown to be needed.
        main[suspects] = np.fmax(main[suspects], tuning.SECOND_LOOK)
        columns = [*dict.fromkeys([*self._modelled, *best[: tuning.MOST_SECOND_LOOKS].tolist()])]
        sizes = np.nan_to_num(np.square(self.beside)).sum(axis=0)
        own = [terms.of([column]) for column in columns]
        telling = [sorted(some, key=lambda term: -sizes[term])[:_PREDICTED_TERMS] for some in own]
        selector.pool([term for some in telling for term in some])
        products = [[k for k, pair in selector.products.items() if c in pair] for c in columns]

        asked, is_allowed = list[Asked](), np.ones(len(main), dtype=bool)
        most = min(tuning.MOST_TERMS // 2, regression.n_rows // ROWS_PER_TERM)
        for column, some, goals, more in zip(columns, own, telling, products, strict=True):
            given, is_allowed[column] = self._without(column), False
            if column in self._modelled:
                candidates = selector.candidates(selector.freedom, is_allowed)
                given += regression.sums.forward(regression.tested, given, candidates, most)
            if goals := goals + more[:_PREDICTED_TERMS]:
                candidates = selector.candidates(len(goals), is_allowed)
                given += regression.sums.forward(goals, given, candidates, most)
            is_allowed[column] = True
            asked += [
                (regression.goals[place], given + self._prediction(column, place), some + more)
                for place in self._places
            ]
        answers, count = test(regression, asked), len(self._places)
        found, joint = np.full_like(self.beside, np.nan), np.where(has_stand_in, 1, self.p_relation)
        for k, (column, some) in enumerate(zip(columns, own, strict=True)):
            deviates = np.array(answers[k * count : (k + 1) * count])
            found[:, some] = deviates[:, : len(some)]
            of_products = np.nan_to_num(cauchy(p_values(deviates[:, len(some) :])), nan=1)
            joint[column] = min(
                joint[column], of_products.min(initial=1) * selector.n_tried[column]
            )
        tested = np.array([term for some in own for term in some], dtype=np.intp)
        main[columns] = by_column(terms, tested, found[:, tested], jointly=False)[columns]
        return with_interactions(main, 2 * joint)
