"""What the scikit-learn estimators that predict or transform new rows share."""

import inspect
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Floats, Indices, Names
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._result.stored import FORMAT_VERSION, migrated, opened
from fuzzyrough._table.building import read_unrepaired
from fuzzyrough._table.schema import UNSEEN, Schema, sorted_classes, sorted_schema
from fuzzyrough._table.sources import as_frame, batches, open_table
from fuzzyrough._table.target import Target, as_array, has_several_columns, time_type

_MANY_CLASSES = 20
_BATCH_ROWS = 8192


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that takes mixed tables as they are.

    A subclass keeps its fitted state as plain data, so that its pickles outlive any private class.
    It calls `_remember` once nothing can fail, so that a refused fit leaves the last one whole.
    """

    _schema: Schema

    def _check_target(self, y: Any) -> None:
        name = type(self).__name__
        if y is None:
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        if np.isscalar(y):
            raise ValueError(f"{name} needs the target's values as y, not the name {y!r}")
        if has_several_columns(y):
            raise ValueError(f"y must have one value a row: {name} takes one target")
        if tuple(getattr(y, "shape", ()))[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)

    def _read_labelled(
        self, X: Any, y: Any, nominal: Names | None
    ) -> tuple[Schema, Floats, NDArray[Any], Indices]:
        """The schema, the rows that have a target, the sorted classes and each row's position."""
        schema, values, labels, classes = self._read_with_classes(X, y, nominal)
        has_target = classes != UNSEEN
        return schema, values[has_target], labels, classes[has_target]

    def _read_with_classes(
        self, X: Any, y: Any, nominal: Names | None
    ) -> tuple[Schema, Floats, NDArray[Any], Indices]:
        """The same for all rows: one without a target has the class UNSEEN."""
        self._check_target(y)
        table = read_unrepaired(X, y, None, nominal, None)
        return *sorted_schema(table.source, table.columns), *self._classes_of(table.target, y)

    def _classes_of(self, target: Target, y: Any) -> tuple[NDArray[Any], Indices]:
        """The sorted classes in the type that `y` has, and each row's position among them."""
        (labels, classes), n_rows = sorted_classes(target), len(target.values)
        if len(labels) > max(_MANY_CLASSES, n_rows / 4):
            message = (
                f"y has {len(labels):,} classes in {n_rows:,} rows. "
                "If it is a quantity, use FuzzyRoughRegressor."
            )
            warnings.warn(message, FuzzyRoughWarning, stacklevel=4)
        if time_type(y) is None:
            return as_array(labels), classes
        # They were read as seconds.
        present, firsts = np.unique(classes, return_index=True)
        return np.asarray(y).ravel()[firsts[present != UNSEEN]], classes

    def _remember(self, X: Any, schema: Schema) -> None:
        validate_data(self, X, skip_check_array=True)
        self._schema, self.n_features_in_ = schema, len(schema.names)

    def _encode(self, X: Any) -> Floats:
        return np.vstack([*self._encoded(X)])

    def _encoded(self, X: Any, *, is_lenient: bool = False) -> Iterator[Any]:
        """X in batches, which bounds the memory. It warns of columns that are mostly unseen."""
        check_is_fitted(self)
        X, schema, rows = as_frame(X), self._schema, 0
        if not hasattr(X, "shape") or len(X.shape) != 2 or hasattr(X, "compute"):
            # Its message for a wrong shape or a lazy frame is clearer than scikit-learn's.
            open_table(
                X := X if hasattr(X, "__getitem__") or hasattr(X, "collect") else np.asarray(X)
            )
        # scikit-learn cannot count the columns of a structured array.
        if not (isinstance(X, np.ndarray) and X.dtype.names):
            validate_data(self, X, skip_check_array=True, reset=False)
        unseen = dict.fromkeys(schema.labels, 0)
        for batch in batches(X, _BATCH_ROWS):
            yield (values := schema.encode(batch, is_lenient=is_lenient))
            rows += len(values)
            for column in unseen:
                unseen[column] += int((values[:, column] == UNSEEN).sum())
        if names := [schema.names[k] for k, count in unseen.items() if count > max(1, rows / 2)]:
            message = (
                f"In most rows, {listing(names)} hold{'s' * (len(names) == 1)} a category that was "
                "not seen in training, which says nothing. Check its spelling and letter case."
            )
            warnings.warn(message, FuzzyRoughWarning, stacklevel=3)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {**super().__getstate__(), "format_version": FORMAT_VERSION}
        return state | ({"_schema": vars(self._schema)} if "_schema" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored = migrated(opened(state, "estimator"), state.get("format_version", 1))
        if "_schema" in stored:
            stored["_schema"] = Schema(**stored["_schema"])
        # Options that came after the pickle was made take their defaults.
        super().__setstate__(defaults_of(type(self)) | stored)


def defaults_of(kind: type) -> dict[str, Any]:
    """Of the parameters of an estimator, and of those that its bases take."""
    signatures = (
        inspect.signature(base) for base in kind.__mro__[::-1] if "__init__" in vars(base)
    )
    return {
        name: parameter.default
        for signature in signatures
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty
    }
