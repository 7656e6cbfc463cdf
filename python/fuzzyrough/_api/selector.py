"""The scikit-learn selector."""

import copy
import inspect
from collections.abc import Callable, Collection
from typing import Any, Concatenate, ParamSpec, Self

import narwhals as nw
import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzyrough._api.estimators import defaults_of
from fuzzyrough._api.rank import ranked
from fuzzyrough._api.run import issue, run
from fuzzyrough._api.select import select
from fuzzyrough._base.control import control_for
from fuzzyrough._base.types import Mask
from fuzzyrough._result.stored import FORMAT_VERSION, opened
from fuzzyrough._settings.methods import METHODS, Learned
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.sources import as_frame

P = ParamSpec("P")


def with_parameters_of(
    function: Callable[Concatenate[Any, Any, P], Any], without: Collection[str]
) -> Callable[Concatenate[Any, P], None]:
    """An `__init__` that stores the parameters after `X` and `y`, as scikit-learn wants it."""
    taken = [*inspect.signature(function).parameters.values()][2:]
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([own, *(p for p in taken if p.name not in without)])

    def __init__(self: Any, /, *arguments: P.args, **options: P.kwargs) -> None:
        bound = signature.bind(self, *arguments, **options)
        bound.apply_defaults()
        vars(self).update(
            {name: value for name, value in bound.arguments.items() if name != "self"}
        )

    vars(__init__)["__signature__"] = signature
    return __init__


#: The parameters of `select` that hold a value for each row.
FIT_PARAMETERS = ("sample_weight", "row_groups", "time")


class FuzzyRoughSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Feature selection by fuzzy-rough sets, as a scikit-learn transformer.

    The parameters are those of `select`, but `sample_weight`, `row_groups` and `time` go to `fit`,
    also by metadata routing. `place`, `event` and `exposure` go to either: as names here, or as
    values there. Frames may hold text, categories and gaps, which pass unchanged.
    A `client` is shared by clones and left out of pickles.

    Attributes
    ----------
    selection_ : Selection
        The result of `select`. It lists columns in the order chosen; `transform` keeps X's order.
    scores_, pvalues_, ranking_ : arrays with a value for each column
        For "learned": the importances and p-values that `rank` gives, and the places in its table,
        from 1. Excluded columns come last.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X is a frame whose column names are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> FuzzyRoughSelector("quickreduct").fit(X, y).get_support(indices=True).tolist()
    [0, 6, 9, 10, 12]
    """

    __init__ = with_parameters_of(select, without=FIT_PARAMETERS)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        row_groups: Any = None,
        time: Any = None,
        place: Any = None,
        event: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Choose the columns. `sample_weight` holds relative weights, not repeat counts."""
        if np.isscalar(y):
            raise ValueError(f"the selector needs the target's values as y, not the name {y!r}")
        # A subclass may have parameters of its own.
        given = {name: getattr(self, name) for name in FuzzyRoughSelector._get_param_names()}
        given |= {"sample_weight": sample_weight, "row_groups": row_groups, "time": time}
        passed = {"place": place, "event": event, "exposure": exposure}
        given |= {name: value for name, value in passed.items() if value is not None}
        for stale in ("scores_", "pvalues_", "ranking_"):
            self.__dict__.pop(stale, None)
        X, options = as_frame(X), Options.among(given)
        control = control_for(self.n_jobs, self.client, self.progress)
        table = read_selectable(X, y, sample_weight, options)
        finished = run(table, options, control, self.callback, with_tests=True)
        issue(finished.selection.warnings)
        validate_data(self, X, skip_check_array=True)
        self.selection_, self.n_features_in_ = finished.selection, finished.selection.n_features
        if isinstance(options.preset, Learned):
            entries, count = ranked(finished)._entries, self.n_features_in_
            at = [table.layout.lookup.one(entry.feature, "X") for entry in entries]
            self.scores_, self.pvalues_ = np.zeros(count), np.ones(count)
            self.ranking_ = np.full(count, len(entries) + 1)
            self.scores_[at] = [entry.importance for entry in entries]
            self.pvalues_[at] = [entry.p_value for entry in entries]
            self.ranking_[at] = np.arange(1, len(entries) + 1)
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns of X: an array or, after `set_output`, a frame with X's dtypes."""
        check_is_fitted(self)
        X = as_frame(X)
        is_pandas = nw.dependencies.is_pandas_dataframe(X)
        frame = None if is_pandas else nw.from_native(X, eager_only=True, pass_through=True)
        if not is_pandas and not isinstance(frame, nw.DataFrame):
            if fields := getattr(getattr(X, "dtype", None), "names", None):
                X = np.column_stack([X[name] for name in fields])
            if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
                X = np.asarray(X, dtype=object)
            return super().transform(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        columns = self.get_support(indices=True).tolist()
        default = get_config()["transform_output"]
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform", default)
        if frame is None:
            chosen = X.iloc[:, columns]
            if wanted != "polars":
                return chosen if wanted == "pandas" else _as_array(chosen)
            return nw.from_native(chosen.rename(columns=str)).to_polars()
        if not columns:
            # A frame without columns would lose its rows.
            return np.empty((len(frame), 0))
        frame = frame.select([frame.columns[column] for column in columns])
        if wanted == "default":
            return frame.to_numpy()
        return frame.to_pandas() if wanted == "pandas" else frame.to_polars()

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.indices)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        targets = METHODS.get(self.method, Learned()).needs.targets
        tags.target_tags.required = targets != "none"
        tags.target_tags.multi_output = targets == "several"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_clone__(self) -> Any:
        # A deep copy of a connection cannot be made, and one of a callback would report to nobody.
        shared = {name: getattr(self, name) for name in ("client", "callback")}
        detached = copy.copy(self).set_params(**dict.fromkeys(shared))
        return BaseEstimator.__sklearn_clone__(detached).set_params(**shared)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None, "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Options that came after the pickle was made take their defaults.
        super().__setstate__(defaults_of(type(self)) | opened(state, "estimator"))


def _as_array(frame: Any) -> Any:
    """Of a pandas frame. Nullable numbers would come out as objects, which no model takes."""
    array = frame.to_numpy()
    is_nullable = not all(isinstance(dtype, np.dtype) for dtype in frame.dtypes)
    if (
        array.dtype == object
        and is_nullable
        and all(dtype.kind in "iufb" for dtype in frame.dtypes)
    ):
        return frame.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    if array.dtype == object and is_nullable:
        return np.where(frame.isna().to_numpy(), np.nan, array)
    return array
