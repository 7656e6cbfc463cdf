"""The scikit-learn classifier and regressor."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from fuzzyrough._api.estimators import TableEstimator
from fuzzyrough._api.run import issue
from fuzzyrough._base.checks import check_count
from fuzzyrough._base.control import Runner, control_for, one_blas_thread, thread_count
from fuzzyrough._base.types import Floats, Indices, Names, Task
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._core import TOLERANCE
from fuzzyrough._models.learned.classifier import classifier_of
from fuzzyrough._models.learned.predictor import Predictor, constant
from fuzzyrough._models.learned.regressor import regressor_of
from fuzzyrough._models.learned.training import Training
from fuzzyrough._models.neighbours import Distance, Owa, Published, from_shares, to_shares
from fuzzyrough._models.parameters import CLASSIFIERS, REGRESSORS, SOME, settled
from fuzzyrough._models.rules.weights import repeated_rows
from fuzzyrough._settings.logic import MOST, AnyQuantifier
from fuzzyrough._settings.methods import OF_TARGET, Learned
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import prepared, read_rows, read_unrepaired
from fuzzyrough._table.checks.outliers import far_limits
from fuzzyrough._table.columns import about
from fuzzyrough._table.schema import UNSEEN, Schema, schema_of, sorted_schema
from fuzzyrough._table.sources import as_frame, open_table, open_vector
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import as_times, time_type

if TYPE_CHECKING:
    import pandas as pd

_NEEDS = replace(Learned().needs, repairs=Learned().needs.repairs - {"time"}, weighs_copies=True)
_NEEDS_OF_CLASSES = replace(_NEEDS, repairs=_NEEDS.repairs - OF_TARGET)
#: So many rows of each batch are held against the training range.
_PROBE_ROWS = 64
#: A column decides if it has this share of the explanations.
_DECIDING_SHARE = 0.1


class _Predictor(TableEstimator):
    method: str
    nominal: Names | None
    n_jobs: int | None

    def nearest_rows(self, X: Any, k: int | None = None) -> tuple[Indices, Floats]:
        """The training rows that weigh most in each prediction, and how similar they are.

        Both arrays have a line for each row of X, most similar first. The first holds positions in
        the X given to `fit`. `k` is by default the model's own, or 10 for "learned".
        """
        if k is not None:
            check_count("k", k)
        if isinstance(model := self._model, Published):
            rows, similarities = model.nearest(self._encode(X), k, self._runner)
            return self._rows[rows], similarities
        batches = self._encoded(X, is_lenient=True)
        found = [model.nearest(batch, k, self._runner) for batch in batches]
        return np.vstack([rows for rows, _ in found]), np.vstack([related for _, related in found])

    def explain(self, X: Any) -> "pd.DataFrame":
        """Each column's share of each prediction, for "learned".

        The frame has a column for each of X's, and "baseline": the prediction without any. A row
        adds up to the predicted number, with times in seconds; to the probability of the second of
        two classes; or to that of the predicted one of more. Beside a feature of that name, the
        last column is "baseline_".
        """
        import pandas as pd

        if isinstance(model := self._model, Published):
            raise ValueError(f"explain needs method 'learned', not {self._method!r}")
        if sparse := open_table(X := as_frame(X)).sparse:
            sparse[0].check_dense("explain gives", "explain fewer rows at a time")
        shares = [model.explain(batch, self._runner) for batch in self._encoded(X, is_lenient=True)]
        baseline = "baseline"
        while baseline in self._schema.names:
            baseline += "_"
        names = pd.Index([*self._schema.names, baseline], tupleize_cols=False)
        return pd.DataFrame(
            np.vstack(shares), X.index if isinstance(X, pd.DataFrame) else None, names
        )

    def _read(self, X: Any, y: Any, sample_weight: Any, task: Task | None, **design: Any) -> Table:
        """All rows. Without a task, whole numbers are classes."""
        if self.method != "learned":
            for name in (name for name, value in design.items() if value is not None):
                raise ValueError(
                    f"{name} does not apply to method {self.method!r}, only to 'learned'"
                )
            return read_unrepaired(X, y, sample_weight, self.nominal, task)
        options = Options.among(
            {"method": "learned", "task": task, "nominal": self.nominal} | design
        )
        return read_rows(X, y, sample_weight, options, _NEEDS if task else _NEEDS_OF_CLASSES)

    def _prepared(self, table: Table) -> Table:
        table = prepared(table, Options(), _NEEDS)
        issue(table.warnings)
        return table

    def _store(
        self,
        X: Any,
        table: Table,
        schema: Schema,
        model: Predictor | Published,
        parameters: dict[str, Any],
    ) -> None:
        self._remember(X, schema)
        self._limits = far_limits(table.columns)
        self._method, self._parameters, self._fitted = self.method, parameters, vars(model)
        self.__dict__.pop("widths_", None)
        if isinstance(model, Predictor):
            self.widths_ = model.widths(len(schema.names))

    def _fit_published(
        self,
        X: Any,
        table: Table,
        targets: Floats | Indices,
        parameters: dict[str, Any],
        sample_weight: Any,
    ) -> None:
        schema, values = sorted_schema(table.source, table.columns)
        has_target = table.target.is_known
        # A gap is 0 from every cell, so a row of gaps would be everybody's nearest.
        is_gap = np.isnan(values)
        for column, labels in schema.labels.items():
            is_gap[:, column] = values[:, column] == (
                labels.index(None) if None in labels else UNSEEN
            )
        rows = repeated_rows(
            sample_weight, np.where(has_target, 0, UNSEEN), f"method {self.method!r}"
        )
        filled = rows[~is_gap[rows].all(axis=1)]
        is_whole = targets.dtype.kind == "f" or {*targets[filled]} == {*targets[rows]}
        rows = filled if filled.size and is_whole else rows
        model = Published.fit(
            values[rows],
            schema.labels.keys(),
            targets[rows],
            parameters["k"],
            parameters["distance"],
        )
        self._store(X, table, schema, model, parameters)
        self._rows = rows

    def _encoded(self, X: Any, *, is_lenient: bool = False) -> Iterator[Any]:
        """It also warns of deciding columns that are mostly far out of their range."""
        # A model that was stored without limits has none.
        low, high = getattr(self, "_limits", (np.nan, np.nan))
        counts, n_rows, example = np.zeros(1), 0, np.zeros((0, 0))
        for batch in super()._encoded(X, is_lenient=is_lenient):
            yield batch
            probe = batch[:: (step := -(-len(batch) // _PROBE_ROWS))]
            is_far = np.isfinite(probe) & ((probe < low) | (probe > high))
            counts, n_rows = counts + step * is_far.sum(axis=0), n_rows + step * len(probe)
            example = probe if is_far.any() else example
        is_named = counts > n_rows / 2
        if is_named.any() and isinstance(model := self._model, Predictor):
            shares = np.abs(model.explain(example, self._runner)[:, :-1]).sum(axis=0)
            is_named &= shares > _DECIDING_SHARE * shares.sum()
        if names := [self._schema.names[k] for k in np.flatnonzero(is_named)]:
            message = (
                f"{about(names, 'is', 'are')} far outside the training range in most rows, where "
                "the model knows nothing. Check the units."
            )
            warnings.warn(message, FuzzyRoughWarning, stacklevel=4)

    def _outputs(self, model: Predictor, X: Any) -> Floats:
        batches = self._encoded(X, is_lenient=True)
        return np.hstack([model.predict(batch, self._runner) for batch in batches]).T

    @property
    def _model(self) -> Predictor | Published:
        check_is_fitted(self)
        return (
            Predictor(**self._fitted) if "neighbours" in self._fitted else Published(**self._fitted)
        )

    @property
    def _runner(self) -> Runner:
        return thread_count(self.n_jobs), None


class FuzzyRoughClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
    """Classifies a row by its columns' effects, and by the training rows that are similar to it.

    Text, dates, gaps and unseen categories go in as they are, and nothing needs scaling.

    Parameters
    ----------
    method : {"learned", "frnn", "vqnn"}
        "learned" mixes the terms and relation of `rank` with a ridge regression. It takes none of
        the next five parameters. The others are fuzzy-rough and vaguely quantified nearest
        neighbours [1]_, on all columns.
    k : int, optional
        For "frnn", the rows read inside and outside each class: 20, and 1 gives strict FRNN. For
        "vqnn", the rows read in all: 10.
    weights : {"linear", "reciprocal"}, optional
        For "frnn": how the weights fall from the nearest row on; "linear".
    distance : {"mean", "max"}, optional
        How the columns' distances combine; "mean".
    lower, upper : Quantifier, AtLeast or MoreThan, optional
        For "vqnn": ``Quantifier(0.2, 1)`` and ``Quantifier(0.1, 0.6)``.
    nominal : labels, positions or "all", optional
        Numeric columns to take as categories.
    n_jobs : int, optional
        Threads; by default all cores. The results do not depend on it.

    Attributes
    ----------
    classes_ : array
        Sorted.
    widths_ : array
        For "learned": each column's width, in about its standard deviations. It is infinite for a
        column that plays no part in the relation.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X is a frame whose column names are all strings.

    References
    ----------
    .. [1] Jensen and Cornelis, Fuzzy-rough nearest neighbour classification and prediction,
       Theoretical Computer Science 412, 2011.

    Examples
    --------
    >>> model = FuzzyRoughClassifier("frnn").fit([[0], [1], [4]], ["a", "a", "b"])
    >>> model.predict([[3]]).tolist()
    ['b']
    """

    def __init__(
        self,
        method: Literal["learned", "frnn", "vqnn"] = "learned",
        *,
        k: int | None = None,
        weights: Owa | None = None,
        distance: Distance | None = None,
        lower: AnyQuantifier | None = None,
        upper: AnyQuantifier | None = None,
        nominal: Names | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.weights = weights
        self.distance = distance
        self.lower = lower
        self.upper = upper
        self.nominal = nominal
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, row_groups: Any = None, time: Any = None
    ) -> Self:
        """Learn from X. Rows without a target are left out.

        The other parameters are those of `select`, and can come by metadata routing. "frnn" and
        "vqnn" take only whole weights, as repeats of a row.
        """
        parameters, X = settled(self.method, vars(self), CLASSIFIERS), as_frame(X)
        self._check_target(y)
        table = self._read(X, y, sample_weight, None, row_groups=row_groups, time=time)
        labels, classes = self._classes_of(table.target, y)
        is_counted = (classes != UNSEEN) & (table.weights > 0)
        if len(present := np.unique(classes[is_counted])) < 2:
            raise ValueError("only one class has rows with a weight above 0")
        places = np.searchsorted(present, classes)
        if self.method == "learned":
            # For each of the table's class codes, its place in `classes_`.
            codes = np.zeros(len(table.target.labels or ()), dtype=np.intp)
            codes[table.target.values[is_counted].astype(np.intp)] = places[is_counted]
            table = self._prepared(replace(table, targets=[replace(table.target, order=None)]))
            with one_blas_thread():
                parts = classifier_of(Training(table, control_for(self.n_jobs)), codes)
                model = parts.predictor(parts.mixed()[0])
            self._store(X, table, schema_of(table.source, table.columns), model, parameters)
        else:
            self._fit_published(X, table, places, parameters, sample_weight)
        self.classes_ = labels[present]
        return self

    def approximations(self, X: Any) -> tuple[Floats, Floats]:
        """Each row's membership in the lower, and in the upper, approximation of each class.

        The lower says how surely the row belongs to the class, and the upper how possibly. For
        "learned" they are the degrees to which most, and some, of the similar rows have the class:
        VQNN's default quantifiers of the probabilities.
        """
        if isinstance(model := self._model, Predictor):
            shares = self._outputs(model, X)
        elif self._method == "frnn":
            return model.approximations(self._encode(X), self._parameters["weights"], self._runner)
        else:
            shares = model.class_shares(self._encode(X), self._runner)
        lower, upper = self._parameters.get("lower", MOST), self._parameters.get("upper", SOME)
        return _quantified(lower, shares), _quantified(upper, shares)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability; for "frnn" and "vqnn", its share of all the memberships."""
        if isinstance(model := self._model, Predictor):
            return np.ascontiguousarray(self._outputs(model, X))
        scores = np.add(*self.approximations(X)) / 2
        # Rounding must not settle a tie. Where all scores are 0, all tie.
        best = scores.max(axis=1, keepdims=True)
        scores = np.where(scores >= best - TOLERANCE, np.where(best > 0, best, 1), scores)
        probabilities: Floats = scores / scores.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class; on a tie, the first."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


class FuzzyRoughRegressor(RegressorMixin, _Predictor):  # type: ignore[misc]
    """Predicts a number from its columns' effects, and from the training rows that are similar.

    Parameters
    ----------
    method : {"learned", "frnn"}
        As for `FuzzyRoughClassifier`, whose attributes it has too, but for `classes_`.
    k : int, optional
        For "frnn": the rows whose targets are averaged; 10.
    distance : {"max", "mean"}, optional
        For "frnn": "max". Prefer "mean" with nominal columns, where one mismatch is the maximum.
    nominal, n_jobs
        As for `FuzzyRoughClassifier`.

    Examples
    --------
    >>> FuzzyRoughRegressor("frnn", k=2).fit([[0], [2], [8]], [0, 4, 8]).predict([[0]]).round(2)
    array([1.82])
    """

    def __init__(
        self,
        method: Literal["learned", "frnn"] = "learned",
        *,
        k: int | None = None,
        distance: Distance | None = None,
        nominal: Names | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.distance = distance
        self.nominal = nominal
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, row_groups: Any = None, time: Any = None
    ) -> Self:
        """As for `FuzzyRoughClassifier`."""
        parameters, X = settled(self.method, vars(self), REGRESSORS), as_frame(X)
        self._check_target(y)
        table = self._read(X, y, sample_weight, "regression", row_groups=row_groups, time=time)
        targets = table.target.values
        has_target = table.target.is_known
        if self.method != "learned":
            shares, ends = to_shares(np.where(has_target, targets, targets[has_target][0]))
            self._fit_published(X, table, shares, parameters, sample_weight)
            self._ends = ends
        else:
            if len(counted := np.unique(targets[has_target & (table.weights > 0)])) == 1:
                model = constant(counted[0])
            else:
                table = self._prepared(table)
                with one_blas_thread():
                    model = regressor_of(Training(table, control_for(self.n_jobs)))
            self._store(X, table, schema_of(table.source, table.columns), model, parameters)
        self._time_type = time_type(y)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Numbers within the range of those in training; dates or durations, if those were such."""
        numbers, kind = self._numbers(X), getattr(self, "_time_type", None)
        return numbers if kind is None else as_times(numbers, kind)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², also for dates and durations."""
        found = self._numbers(X)
        truth = y if time_type(y) is None else open_vector(y, "y")
        return float(r2_score(truth, found, sample_weight=sample_weight))

    def _numbers(self, X: Any) -> Floats:
        if isinstance(model := self._model, Predictor):
            return self._outputs(model, X)[:, 0]
        return from_shares(model.regress(self._encode(X), self._runner), self._ends)


def _quantified(quantifier: AnyQuantifier, shares: Floats) -> Floats:
    distinct, positions = np.unique(shares.ravel(), return_inverse=True)
    degrees = np.array([quantifier(share) for share in distinct.tolist()])
    return degrees[positions].reshape(shares.shape)
