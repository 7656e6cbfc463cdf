"""The scikit-learn selector."""

import copy
import inspect
from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzyrough._api.rank import rank
from fuzzyrough._api.select import select
from fuzzyrough._api.signatures import with_parameters_of
from fuzzyrough._base.types import Mask
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.stored import FORMAT_VERSION
from fuzzyrough._settings.options import Options
from fuzzyrough._table.names import Lookup
from fuzzyrough._table.sources import as_frame, open_table

#: The parameters of `select` that hold a value for each row.
FIT_PARAMETERS = ("sample_weight", "row_groups", "time")


class FuzzyRoughSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Feature selection by fuzzy-rough sets, as a scikit-learn transformer.

    The parameters are those of `select`, but `sample_weight`, `row_groups` and `time` go to `fit`,
    also by metadata routing. Frames may hold text, categories and gaps, which pass unchanged.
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
    ) -> Self:
        """Choose the columns. `sample_weight` holds relative weights, not repeat counts."""
        if np.isscalar(y):
            raise ValueError(f"the selector needs the target's values as y, not the name {y!r}")
        # A subclass may have parameters of its own.
        given = {name: getattr(self, name) for name in FuzzyRoughSelector._get_param_names()}
        given |= {"sample_weight": sample_weight, "row_groups": row_groups, "time": time}
        for stale in ("scores_", "pvalues_", "ranking_"):
            self.__dict__.pop(stale, None)
        X = as_frame(X)
        selection = self._rank(X, y, given) if self.method == "learned" else select(X, y, **given)
        validate_data(self, X, skip_check_array=True)
        self.selection_, self.n_features_in_ = selection, selection.n_features
        return self

    def _rank(self, X: Any, y: Any, given: dict[str, Any]) -> Selection:
        # This refuses by name what `rank` has no parameter for.
        Options.among(given | {"random_state": 0})
        taken = inspect.signature(rank).parameters
        ranking = rank(X, y, **{name: value for name, value in given.items() if name in taken})
        names, entries = Lookup(open_table(X).names), ranking._entries
        at, count = [names.one(entry.feature, "X") for entry in entries], len(names.names)
        self.scores_, self.pvalues_ = np.zeros(count), np.ones(count)
        self.ranking_ = np.full(count, len(entries) + 1)
        self.scores_[at] = [entry.importance for entry in entries]
        self.pvalues_[at] = [entry.p_value for entry in entries]
        self.ranking_[at] = np.arange(1, len(entries) + 1)
        return ranking.selection

    def transform(self, X: Any) -> Any:
        """The chosen columns of X: an array or, after `set_output`, a frame with X's dtypes."""
        check_is_fitted(self)
        X = as_frame(X)
        is_pandas = nw.dependencies.is_pandas_dataframe(X)
        frame = None if is_pandas else nw.from_native(X, eager_only=True, pass_through=True)
        if not is_pandas and not isinstance(frame, nw.DataFrame):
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
        tags.target_tags.required = self.method != "unsupervised"
        tags.target_tags.multi_output = self.method == "learned"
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
        stored = {name: value for name, value in state.items() if name != "format_version"}
        super().__setstate__(vars(FuzzyRoughSelector()) | stored)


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
