"""The one test, as `src/regression/score_test.rs` describes it, and a column's p-value from it.

A result is a deviate: the point of the normal curve that has the test's p-value, with the sign of
the effect. It is NaN for a line that the given ones explain.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._core import deviates
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import cauchy, cauchy_by, chi_squared_tail, p_values
from fuzzyrough._learned.regression import Lines, Regression
from fuzzyrough._learned.rows import Part
from fuzzyrough._learned.terms import Terms

#: So many lines are tested at a time, which bounds the memory for their histograms.
_BATCH = 4096
#: Below this share of its variance, what is left of a term is lost in the screen's rounding.
_FAINT = 1e-5

#: A goal, the given lines and the lines to test.
Asked = tuple[int, Lines, Lines]


@dataclass(frozen=True)
class Question:
    #: The given lines and then the goal, and their sums of products.
    lines: list[int]
    gram: Floats
    tested: list[int]


def test(regression: Regression, asked: Sequence[Asked]) -> list[Floats]:
    """For each question, the deviates of its tested lines."""
    found, batch, size = [np.zeros(0)], list[Question](), 0
    for goal, given, tested in asked:
        lines = [*given, goal]
        for start in range(0, len(tested), _BATCH):
            batch.append(Question(lines, regression.sums.among(lines), [*tested[start:][:_BATCH]]))
            if (size := size + len(batch[-1].tested)) >= _BATCH:
                found.append(_answers(regression, batch))
                batch, size = [], 0
    found += [_answers(regression, batch)] if batch else []
    return np.split(np.concatenate(found), np.cumsum([len(each[2]) for each in asked]))[:-1]


def test_goals(regression: Regression, asked: Sequence[tuple[Lines, Lines]]) -> list[Floats]:
    """The same for every tested goal: each result has a row for each."""
    goals = regression.tested
    found = test(regression, [(goal, *each) for each in asked for goal in goals])
    return [
        np.array(found[start : start + len(goals)]) for start in range(0, len(found), len(goals))
    ]


def _answers(regression: Regression, questions: list[Question]) -> Floats:
    study, rows, first = regression.study, regression.rows, regression.rows.local[0]
    cuts = [each.tolist() for each in first.block.cuts(questions, first.runner)]
    crosses = rows.sum(partial(_crosses, questions, cuts))
    scores = rows.sum(partial(_scores, questions, cuts, crosses, study.is_sampled))
    is_class = {line: goal.marks for line, goal in zip(regression.goals, study.goals, strict=True)}
    cautions = [
        (
            first.structure.is_dependent or study.is_weighted or not is_class[each.lines[-1]],
            study.is_sampled,
        )
        for each in questions
    ]
    return deviates(questions, cuts, crosses, scores, cautions, first.runner)


def _crosses(questions: list[Question], cuts: list[list[float]], part: Part) -> list[Floats]:
    return part.block.crosses(questions, cuts, part.runner)


def _scores(
    questions: list[Question],
    cuts: list[list[float]],
    crosses: list[Floats],
    is_sampled: bool,
    part: Part,
) -> list[Floats]:
    return part.block.scores(questions, cuts, crosses, (part.clusterings, is_sampled), part.runner)


def screen(regression: Regression, given: Lines) -> Floats:
    """By tested goal and term: the classical z beside `given`, T over its usual standard error.

    It is infinite where it cannot be told, and NaN for the given terms.
    """
    sums, goals = regression.sums, regression.tested
    lines, of_errors = regression.residuals(given, goals)
    axes = sums.orthonormaliser(given)
    axes = np.pad(axes[axes.diagonal() > 0], [(0, 0), (0, len(goals))])
    [found] = regression.rows.sum(partial(_cross, lines, np.vstack([of_errors, axes])))
    along, squares = found[:, len(goals) : -1], found[:, -1]
    left = squares - np.einsum("kj,kj->k", along, along)
    variances = sums.fit(given, goals)[1].diagonal() / max(1, sums.n_rows - len(axes))
    spread = np.sqrt(np.outer(variances, left).clip(min=1e-12))
    z = np.where(left > _FAINT * squares, found[:, : len(goals)].T / spread, np.inf)
    z[:, [line for line in given if line < z.shape[1]]] = np.nan
    return z


def _cross(lines: list[int], slopes: Floats, part: Part) -> list[Floats]:
    return [part.block.cross(lines, slopes, part.runner)]


def test_all(regression: Regression, given: Lines, classical: Floats) -> Floats:
    """The deviates of all terms. Those with a small `classical` z keep it, to save work."""
    (low, high), sizes = tuning.FULL_TEST_FROM, np.nan_to_num(np.abs(classical))
    affordable = tuning.FULL_TEST_CELLS // min(regression.n_rows, tuning.BLOCK_ROWS) * len(sizes)
    if affordable < sizes.size:
        low = min(high, max(low, np.partition(sizes.ravel(), -affordable)[-affordable]))
    suspects, found = [np.flatnonzero(line > low) for line in sizes], classical.copy()
    asked = [
        (goal, given, some.tolist()) for goal, some in zip(regression.tested, suspects, strict=True)
    ]
    for line, some, answers in zip(found, suspects, test(regression, asked), strict=True):
        line[some] = answers
    return found


def by_column(terms: Terms, tested: Indices, found: Floats, *, jointly: bool = True) -> Floats:
    """Each column's p-value from the deviates of its `tested` terms; NaN if there are none.

    With `jointly`, many categories are also tested all at once, by Pearson's chi-squared.
    """
    owners, count = terms.owners[tested], len(terms.columns)
    singly = cauchy_by(owners, count, cauchy(p_values(found)), terms.weights[tested])
    sizes = np.bincount(owners, ~np.isnan(found).any(axis=0), count)
    if jointly and (at := np.flatnonzero(terms.is_nominal & (sizes > 2))).size:
        squares = np.array([np.bincount(owners, np.nan_to_num(z) ** 2, count)[at] for z in found])
        together = chi_squared_tail(squares * (1 - 1 / sizes[at]), (sizes[at] - 1).astype(float))
        singly[at] = cauchy([singly[at], cauchy(together)])
    return singly
