"""The `rank` function."""

from collections.abc import Callable
from typing import Any

from fuzzyrough._api.large import table_of
from fuzzyrough._api.run import Finished, issue, run
from fuzzyrough._base.control import control_for
from fuzzyrough._base.types import Names, Task
from fuzzyrough._learned.choice import LearnedChoice
from fuzzyrough._result.ranking import Ranking
from fuzzyrough._result.records import Step
from fuzzyrough._result.verdicts import ranking_of
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.options import Groups, Limit, Options, Seed


def rank(
    X: Any,
    y: Any,
    fdr: float = 0.05,
    *,
    task: Task | None = None,
    nominal: Names | None = None,
    groups: Groups | None = None,
    keep: Names | None = None,
    exclude: Names | None = None,
    adjust: Names | None = None,
    row_groups: Any = None,
    time: Any = None,
    place: Any = None,
    event: Any = None,
    exposure: Any = None,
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

    It fits one regression, on shapes of single columns and on the prediction of a learned fuzzy
    relation, and asks of each column whether it is related to the target, and whether it adds
    something to all the others. Its selection is that of ``select(X, y)``.

    Parameters
    ----------
    X, y
        As in `select`. `y` may hold several targets.
    fdr : float
        The false discovery rate: the share of the relevant, or of the needed, columns that may be
        there by chance. It does not change the choice.

    The other parameters are those of `select`.

    Returns
    -------
    Ranking

    Warns
    -----
    FuzzyRoughWarning
        For each entry of the selection's `warnings`.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> ranking = rank(np.column_stack([a, b, a + noise / 2, noise[::-1]]), 2 * a + b > 0)
    >>> ranking.table["verdict"].to_dict()
    {'x0': 'chosen', 'x1': 'chosen', 'x2': 'relevant', 'x3': 'no evidence'}
    """
    options, control = Options.among(locals()), control_for(n_jobs, client, progress)
    table = table_of(X, y, sample_weight, options, control)
    ranking = ranked(run(table, options, control, callback, with_tests=True))
    issue(ranking.selection.warnings)
    return ranking


def ranked(finished: Finished) -> Ranking:
    assert isinstance(finished.choice, LearnedChoice)
    assert finished.choice.findings
    return ranking_of(finished.table, finished.choice.findings, finished.selection)
