"""The `select` function."""

from collections.abc import Callable
from typing import Any

from fuzzyrough._api.large import table_of
from fuzzyrough._api.run import issue, run
from fuzzyrough._base.control import control_for
from fuzzyrough._base.types import Names, Task
from fuzzyrough._result.records import Step
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.measures import Measure, Scoring
from fuzzyrough._settings.options import Groups, Limit, Options, SearchName, Seed, Ties
from fuzzyrough._settings.relations import Relation


def select(
    X: Any,
    y: Any = None,
    method: str | None = None,
    *,
    measure: Measure | Scoring | None = None,
    relation: Relation | None = None,
    search: SearchName | None = None,
    fdr: float = 0.05,
    task: Task | None = None,
    nominal: Names | None = None,
    fuzzy: Groups | None = None,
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
    degree: float | None = None,
    min_gain: float | None = None,
    patience: int | None = None,
    max_features: int | None = None,
    n_features_to_select: int | None = None,
    prune: bool | None = None,
    compact: bool = False,
    ties: Ties = "first",
    bins: int = 4,
    max_rows: Limit = "auto",
    max_pairs: Limit = "auto",
    max_subsets: Limit = "auto",
    n_resamples: int = 0,
    time_limit: float | None = None,
    random_state: Seed = 0,
    callback: Callable[[Step], object] | None = None,
    progress: bool | None = None,
    n_jobs: int | None = None,
    client: Any = None,
) -> Selection:
    """Choose the columns of `X` that matter for `y`.

    Parameters
    ----------
    X : array, frame or path
        A numpy array, a scipy sparse matrix, a pandas, polars, pyarrow or Dask frame, or a file.
        "learned" keeps a sparse table sparse, and streams a large Parquet table. Text, bool and
        category columns are nominal, dates are numbers, and missing cells are allowed.
    y : array-like or label
        The target, matched to the rows by position, or the name of a column of `X`.
        Rows without a target are dropped. "learned" also takes several targets, as a table or
        a list of names.
    method : str, optional
        By default "learned", which `rank` describes; or "loo", if an option is given that only the
        searches over subsets take. Those are presets of measure, relation and search: "loo",
        "quickreduct", "reversereduct", "vqrs", "vprs", "pawlak" [1]_, "wfrs-ar", "wrs-ar" [2]_,
        "f-dbar" and "graf" [3]_. "boundary", "discernibility" and "neighbourhood" are "quickreduct"
        with those measures, and "unsupervised" needs no `y`.
    measure : optional
        Replaces the method's measure: Dependency, OWA, VQRS, ConditionalEntropy, JaccardDistance,
        LeaveOneOut, Boundary, Discernibility or Neighbourhood. Or a function ``f(relation, y)`` of
        a subset's n × n relation and the target's values, higher being better, for up to 5,000
        rows.
    relation : Relation, optional
        Changes the method's relation, for all columns or for some.
    search : {"forward", "backward", "exhaustive", "genetic", "ant-colony"}, optional
        Replaces the method's search. The last three start from the forward search's subset. They
        look for a shortest subset that reaches the degree or, without one, for the best score less
        `min_gain` for each column.
    fdr : float
        For "learned": the false discovery rate, as in `rank`. It does not change the choice.
    task : {"classification", "regression"}, optional
        By default a float target with any fractional value is continuous, and any other is classes.
        "loo" and "learned" also take many distinct whole numbers or dates as continuous.
    nominal : labels, positions or "all", optional
        Numeric columns to take as categories.
    fuzzy : mapping of name to columns, optional
        Fuzzy-valued attributes, each given by its membership columns.
    groups : mapping of name to columns, optional
        Columns that enter together, such as one variable's dummies. A group or a fuzzy-valued
        attribute counts as one towards `max_features` and `n_features_to_select`.
    keep, exclude : labels or positions, optional
        Columns that are always in the subset, and columns that play no part at all. An id is never
        chosen unless it is kept.
    adjust : labels or positions, optional
        For "learned": confounders such as age or batch, which are in every model. Importance and
        skill are what is added to them. A column that a design option names is not a feature.
    row_groups : label or array-like, optional
        For "learned" and "loo": a column, or a value for each row, that says which rows belong
        together, such as the visits of one patient. Rows of one group never vouch for each other.
    time : label, array-like or False, optional
        For "learned": the same for rows that follow each other in time, as numbers or dates. By
        default the rows' order serves if neighbouring rows are alike; False turns that off.
    place : labels or array-like, optional
        For "learned": the rows' coordinates, all in one unit.
    event : label or array-like, optional
        For "learned": 1 where the target is the time to an event, and 0 where it is censored.
    exposure : label or array-like, optional
        For "learned": the years, policies or area over which the target counts.
    sample_weight : array-like, optional
        Relative row weights. Rows of weight 0 are dropped.
    class_weight : "auto", "balanced", mapping, MinorityShare or None
        "auto" balances the classes for "loo", "wfrs-ar" and "wrs-ar". "learned" tests each class on
        its own scale, and weights none. A mapping multiplies the weights of each class's rows.
    degree : float, optional
        Stop at this score; for entropy, distance and skill, at this part of the way from no
        columns' score to all columns'. It is 1 for the methods that do not stop by gain.
    min_gain : float, optional
        Stop before a column that gains less: 0.002 for "loo", 0.0125 for "wfrs-ar" and "wrs-ar".
    patience : int, optional
        Stop a greedy search only after this many steps in a row gain less than `min_gain` (or
        0.001), and take those steps back.
    max_features, n_features_to_select : int, optional
        At most, or exactly, this many columns.
    prune : bool, optional
        Whether to drop, in the order chosen, the columns that the result can do without.
        By default only "f-dbar" does.
    compact : bool
        For "loo": let a chosen column be applied again in place of a new one, for fewer columns.
    ties : {"first", "last"}
        Whether the lowest or the highest position wins among scores within 1e-12.
    bins : int
        For "wrs-ar": the number of equally wide bins of a numeric column.
    max_rows : int, "auto" or None
        Above this many rows, work on a seeded, stratified sample. "auto" is 10,000 for "loo" and
        all rows for the other methods.
    max_pairs : int, "auto" or None
        For "loo": how many pairs of columns a look-ahead may score. "auto" scores all of them if
        that takes a second or two, and otherwise the most promising. 0 turns the look-ahead off.
    max_subsets : int, "auto" or None
        An exhaustive search that could face more subsets is refused. "auto" is the smaller of 2²²
        and 10¹² / rows², and at least 1,024.
    n_resamples : int
        Repeat the selection on this many samples of 80% of the rows, and report how often each
        column is chosen.
    time_limit : float, optional
        Seconds after which to return the best subset so far. The first step is always finished.
    random_state : int, numpy generator or None
        Seeds the sampling, the shuffled copies and the random searches. "learned" needs it only for
        `max_rows` and `n_resamples`.
    callback : callable, optional
        Called with each `Step`. It may raise StopIteration to end the search.
    progress : bool, optional
        Whether to show a progress bar. By default, on long runs in a terminal or a notebook.
    n_jobs : int, optional
        Threads. By default RAYON_NUM_THREADS, else OMP_NUM_THREADS, else all cores.
    client : dask.distributed.Client, optional
        Score subsets, or read a Dask frame or a large Parquet table, on this cluster.

    Returns
    -------
    Selection

    Warns
    -----
    FuzzyRoughWarning
        For each entry of the result's `warnings`.

    References
    ----------
    .. [1] Cornelis and Jensen, "A Noise-Tolerant Approach to Fuzzy-Rough Feature Selection", 2008.
    .. [2] Liu, Zhou and Feng, "A Weighted Fuzzy Rough Sets Model with Hybrid-Attribute Reduction in
       Granular Computing", 2011.
    .. [3] Cao et al., "Fuzzy Distance Based Attribute Reduction in Decision Tables", 2016.

    Examples
    --------
    >>> X = [[0, 1, 0], [2, 1, 1], [1, 2, 1], [2, 0, 1], [0, 2, 0], [0, 0, 0], [0, 1, 0]]
    >>> select(X, [0, 1, 0, 1, 0, 0, 0], method="pawlak").features
    ['x0']
    """
    options, control = Options.among(locals()), control_for(n_jobs, client, progress)
    table = table_of(X, y, sample_weight, options, control)
    selection = run(table, options, control, callback).selection
    issue(selection.warnings)
    return selection
