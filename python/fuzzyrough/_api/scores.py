"""What one subset of columns is worth."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from fuzzyrough._base.control import thread_count
from fuzzyrough._base.types import Floats, Names
from fuzzyrough._reducts.evaluator import Evaluator, Recipe
from fuzzyrough._reducts.search import evaluator_for
from fuzzyrough._settings.measures import OWA, VQRS, Dependency, MeasureSpec, Neighbourhood
from fuzzyrough._settings.options import Options, ScoringOptions, scoring_options
from fuzzyrough._table.building import read_exact
from fuzzyrough._table.columns import subset_columns
from fuzzyrough._table.table import Table


def score(
    X: Any,
    y: Any,
    features: Names,
    method: str = "loo",
    *,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> float:
    """The measure's value for the columns `features`, on all rows.

    The parameters are those of `select`; `options` may be `measure`, `relation`, `task`, `nominal`,
    `fuzzy`, `groups`, `exclude`, `class_weight` and `bins`.

    Examples
    --------
    >>> score([[0, 0], [0, 1], [1, 0], [1, 0]], [0, 1, 1, 1], ["x0"], method="pawlak")
    0.5
    """
    settings = scoring_options(method, options)
    table = read_exact(X, y, sample_weight, settings)
    evaluator, subset = evaluator_and_subset(table, features, n_jobs, settings)
    return evaluator.score(subset)


def positive_region(
    X: Any,
    y: Any,
    features: Names | None = None,
    method: str = "quickreduct",
    *,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> Floats:
    """Each row's membership in the positive region of `features` (by default, of all columns).

    The measure must be Dependency, OWA, VQRS or Neighbourhood. A row that was dropped, for a
    missing target or a weight of 0, gets NaN. The parameters are those of `score`.

    Examples
    --------
    >>> positive_region([[0], [0], [1], [1]], [0, 1, 1, 1]).tolist()
    [0.0, 0.0, 1.0, 1.0]
    """
    settings = scoring_options(method, options)
    if not isinstance(settings.reduct.measure, Dependency | OWA | VQRS | Neighbourhood):
        raise ValueError("a positive region needs the measure Dependency, OWA or VQRS")
    table = read_exact(X, y, sample_weight, settings)
    evaluator, subset = evaluator_and_subset(table, features, n_jobs, settings)
    region = np.full(table.n_input_rows, np.nan)
    region[table.rows] = evaluator.row_values(subset)
    return region


def entropy(
    X: Any,
    features: Names | None = None,
    method: str = "wfrs-ar",
    *,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> float:
    """H(B), the entropy in bits of the relation of `features` (by default, of all columns).

    There are no classes to balance, so the rows weigh what `sample_weight` says. The parameters are
    those of `score`.

    Examples
    --------
    >>> entropy([["a"], ["a"], ["b"], ["b"]])
    1.0
    """
    settings = replace(scoring_options(method, options), task="classification", class_weight=None)
    table = read_exact(X, None, sample_weight, settings, targets="none")
    evaluator, subset = evaluator_and_subset(table, features, n_jobs, settings, ("entropy", None))
    return evaluator.score(subset)


def joint_entropy(
    X: Any,
    y: Any,
    features: Names | None = None,
    method: str = "wfrs-ar",
    *,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> float:
    """H(B ∪ D), the entropy in bits of `features` and the target together.

    As in `entropy`, classes are not balanced unless `class_weight` says so; under equal weights
    the difference of the two is the conditional entropy. For two sets of columns, pass both to
    `entropy`.

    Examples
    --------
    >>> joint_entropy([["a"], ["a"], ["b"], ["b"]], [0, 1, 0, 1])
    2.0
    """
    settings = scoring_options(method, {"class_weight": None, **options})
    table = read_exact(X, y, sample_weight, settings)
    evaluator, subset = evaluator_and_subset(
        table, features, n_jobs, settings, ("joint-entropy", None)
    )
    return evaluator.score(subset)


def evaluator_and_subset(
    table: Table,
    features: Names | None,
    n_jobs: int | None,
    options: Options,
    measure: MeasureSpec | None = None,
) -> tuple[Evaluator, list[int]]:
    """The evaluator, by the method's measure or by another, and its columns for `features`."""
    runner = thread_count(n_jobs), None
    if measure is None:
        evaluator = evaluator_for(table, options, runner)
    else:
        recipe = Recipe.of(table, options.reduct, options.relation)
        evaluator = Evaluator(replace(recipe, measure=measure), runner)
    if features is None:
        return evaluator, evaluator.candidates.tolist()
    return evaluator, subset_columns(table.columns, table.layout, features)
