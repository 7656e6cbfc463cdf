"""All reducts of a table, and their core."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from fuzzyrough._base.types import Name
from fuzzyrough._run.by_subsets import context_for
from fuzzyrough._run.naming import columns_of
from fuzzyrough._run.preparation import table_to_search
from fuzzyrough._run.watch import Execution, Watch
from fuzzyrough._search.context import Context
from fuzzyrough._search.exhaustive import all_reducts, core_items
from fuzzyrough._settings.options import Limit, Options, ScoringOptions, scoring_options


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
    return _named(all_reducts, X, y, sample_weight, n_jobs, settings)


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
    return _named(lambda context: [core_items(context)], X, y, sample_weight, n_jobs, settings)[0]


def _named(
    find: Callable[[Context], list[list[int]]],
    X: Any,
    y: Any,
    sample_weight: Any,
    n_jobs: int | None,
    options: Options,
) -> list[list[Name]]:
    table = table_to_search(X, y, sample_weight, options)
    watch = Watch(Execution(n_jobs=n_jobs, progress=False), None)
    with context_for(table, options, watch, np.random.default_rng(0)) as (context, _):
        return [
            [table.columns.names[k] for k in columns_of(table, items)] for items in find(context)
        ]
