"""The `rank` function."""

import warnings
from collections.abc import Callable
from typing import Any

from fuzzyrough._base.checks import check_number
from fuzzyrough._base.types import Names, Task
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._result.ranking import Ranking
from fuzzyrough._result.selection import Step
from fuzzyrough._run.ranking import ranking_of
from fuzzyrough._run.run import Run
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.options import Groups, Limit, Options, Seed
from fuzzyrough._table.sources import as_frame

DEFAULT_FDR = 0.05


def rank(
    X: Any,
    y: Any,
    fdr: float = DEFAULT_FDR,
    *,
    task: Task | None = None,
    nominal: Names | None = None,
    groups: Groups | None = None,
    keep: Names | None = None,
    exclude: Names | None = None,
    row_groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    class_weight: ClassWeight = "auto",
    max_features: int | None = None,
    n_features_to_select: int | None = None,
    max_rows: Limit = "auto",
    n_resamples: int = 0,
    time_limit: float | None = None,
    random_state: Seed = 0,
    callback: Callable[[Step], object] | None = None,
    progress: bool | None = None,
    n_jobs: int | None = None,
    client: Any = None,
) -> Ranking:
    """Give every column of `X` a verdict: chosen, relevant, or no evidence.

    It learns a width for each column by gradient, much as in [1]_, and tests every column alone and
    beside the chosen ones. Its selection is that of ``select(X, y, "learned")``.

    Parameters
    ----------
    X, y
        As in `select`. `y` may hold several targets.
    fdr : float
        The false discovery rate: the share of the relevant columns that may be there by chance.
        It does not alter which columns are chosen.

    The other parameters are those of `select`.

    Returns
    -------
    Ranking

    Warns
    -----
    FuzzyRoughWarning
        For each entry of the selection's `warnings`.

    References
    ----------
    .. [1] Yang, Wang and Zuo, "Neighborhood Component Feature Selection for High-Dimensional Data",
       2012.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> ranking = rank(np.column_stack([a, b, a + noise / 2, noise[::-1]]), 2 * a + b > 0)
    >>> ranking.table["verdict"].to_dict()
    {'x0': 'chosen', 'x1': 'chosen', 'x2': 'relevant', 'x3': 'no evidence'}
    """
    options = Options.among(locals() | {"method": "learned"})
    execution = Execution(n_jobs=n_jobs, client=client, callback=callback, progress=progress)
    ranking = run_ranking(X, y, sample_weight, fdr, options, execution)
    for message in ranking.selection.warnings:
        warnings.warn(message, FuzzyRoughWarning, stacklevel=2)
    return ranking


def run_ranking(
    X: Any, y: Any, sample_weight: Any, fdr: float, options: Options, execution: Execution
) -> Ranking:
    check_number("fdr", fdr, "between 0 and 1", lambda rate: 0 < rate < 1)
    X = as_frame(X)
    finished = Run(options, execution).select(X, y, sample_weight, with_p_values=True)
    return ranking_of(finished, X, fdr)
