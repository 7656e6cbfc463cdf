"""All reducts of a table, and their core."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from fuzzyrough._base.control import thread_count
from fuzzyrough._base.types import Name
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.exhaustive import all_reducts, core_items
from fuzzyrough._reducts.search import context_for, evaluator_for
from fuzzyrough._settings.options import Limit, Options, ScoringOptions, scoring_options
from fuzzyrough._table.building import read_features
from fuzzyrough._table.table import Table, columns_of


def reducts(
    X: Any,
    y: Any,
    method: str = "quickreduct",
    *,
    degree: float = 1.0,
    max_features: int | None = None,
    max_subsets: Limit = "auto",
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> list[list[Name]]:
    """Every subset that reaches `degree` and has no smaller part that does, shortest first.

    The work doubles with each column (under a monotone measure, with each column outside the core),
    so a table that could take more than `max_subsets` subsets is refused at once. `max_features`
    leaves out the longer reducts, and their work. The parameters are those of `select` and `score`.

    Examples
    --------
    >>> X = [[0, 1, 0], [2, 1, 1], [1, 2, 1], [2, 0, 1], [0, 2, 0], [0, 0, 0], [0, 1, 0]]
    >>> reducts(X, [0, 1, 0, 1, 0, 0, 0], method="pawlak")
    [['x0'], ['x1', 'x2']]
    """
    settings = scoring_options(method, options)
    settings = replace(settings, degree=degree, max_features=max_features, max_subsets=max_subsets)
    return reducts_of(read_features(X, y, sample_weight, settings), settings, n_jobs)


def core(
    X: Any,
    y: Any,
    method: str = "quickreduct",
    *,
    degree: float = 1.0,
    max_subsets: Limit = "auto",
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> list[Name]:
    """The columns that are in every reduct.

    Under a monotone measure (Dependency, OWA) this takes one pass at any size. Under the others it
    takes all reducts, and has their limit. The parameters are those of `reducts`.

    Examples
    --------
    >>> X = [[0, 1, 0], [2, 1, 1], [1, 2, 1], [2, 0, 1], [0, 2, 0], [0, 0, 0], [0, 1, 0]]
    >>> core(X, [0, 1, 0, 1, 1, 0, 0], method="pawlak")
    ['x1']
    """
    settings = replace(scoring_options(method, options), degree=degree, max_subsets=max_subsets)
    return core_of(read_features(X, y, sample_weight, settings), settings, n_jobs)


def reducts_of(table: Table, options: Options, n_jobs: int | None) -> list[list[Name]]:
    return [_names(table, items) for items in all_reducts(_context(table, options, n_jobs))]


def core_of(table: Table, options: Options, n_jobs: int | None) -> list[Name]:
    return _names(table, core_items(_context(table, options, n_jobs)))


def _context(table: Table, options: Options, n_jobs: int | None) -> Context:
    evaluator = evaluator_for(table, options, (thread_count(n_jobs), None))
    return context_for(table, options, evaluator, np.random.default_rng(0))


def _names(table: Table, items: list[int]) -> list[Name]:
    return [table.columns.names[column] for column in columns_of(table, items)]
