"""The scikit-learn estimators that predict from similar rows."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from fuzzyrough._api.estimators import TableEstimator
from fuzzyrough._base.checks import check_count
from fuzzyrough._base.control import Control, Runner, thread_count
from fuzzyrough._base.types import Floats, Indices, Names, Task
from fuzzyrough._core import TOLERANCE
from fuzzyrough._learned.fitting import weights_to_predict
from fuzzyrough._models.neighbours import Distance, Owa, Published, from_shares, to_shares
from fuzzyrough._models.parameters import CLASSIFIERS, REGRESSORS, SOME, settled
from fuzzyrough._models.weighted import Weighted
from fuzzyrough._settings.logic import MOST, AnyQuantifier
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.schema import UNSEEN, Schema, read_numbers, read_schema


class _Predictor(TableEstimator):
    method: str
    n_jobs: int | None

    def nearest_rows(self, X: Any, k: int | None = None) -> tuple[Indices, Floats]:
        """The training rows that weigh most in each prediction, and how similar they are.

        Both arrays have a line for each row of X, most similar first. The first holds positions in
        the X given to `fit`. `k` is by default the model's own, or 10 for "learned".
        """
        if k is not None:
            check_count("k", k)
        values = self._encode(X)
        rows, similarities = self._model.nearest(values, k, self._runner)
        return self._rows[rows], similarities

    def _fit(
        self,
        X: Any,
        schema: Schema,
        values: Floats,
        rows: Indices,
        targets: Floats | Indices,
        task: Task,
        parameters: dict[str, Any],
    ) -> None:
        """`values` and `targets` are those of the `rows` that have a target."""
        threads, nominal = thread_count(self.n_jobs), schema.labels.keys()
        model: Weighted | Published
        if self.method == "learned":
            weights = {}
            if targets.min() < targets.max():
                table = read_selectable(
                    values, targets, None, Options(task=task, nominal=[*nominal])
                )
                weights = weights_to_predict(table, Control(threads=threads))
            model = Weighted.fit(values, nominal, targets, weights, (threads, None))
        else:
            model = Published.fit(values, nominal, targets, parameters["k"], parameters["distance"])
        self._remember(X, schema)
        self._method, self._parameters = self.method, parameters
        self._rows, self._fitted = rows, vars(model)
        if isinstance(model, Weighted):
            self.widths_ = np.full(values.shape[1], np.inf)
            self.widths_[model.columns] = 1 / model.weights
        elif hasattr(self, "widths_"):
            del self.widths_

    @property
    def _model(self) -> Weighted | Published:
        return Weighted(**self._fitted) if self._method == "learned" else Published(**self._fitted)

    @property
    def _runner(self) -> Runner:
        return thread_count(self.n_jobs), None


class FuzzyRoughClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
    """Classifies a row by the training rows that are similar to it.

    Text, dates, gaps and unseen categories go in as they are, and nothing needs scaling.

    Parameters
    ----------
    method : {"learned", "frnn", "vqnn"}
        "learned" fits a width for each column, and takes none of the next five parameters. The
        others are fuzzy-rough and vaguely quantified nearest neighbours [1]_, on all columns.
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
        column that plays no part.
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

    def fit(self, X: Any, y: Any) -> Self:
        """Store the rows and, for "learned", fit the widths. Rows without a target are left out."""
        parameters = settled(self.method, vars(self), CLASSIFIERS)
        schema, values, labels, classes = self._read_with_classes(X, y, self.nominal)
        rows = np.flatnonzero(classes != UNSEEN)
        self._fit(X, schema, values[rows], rows, classes[rows], "classification", parameters)
        self.classes_ = labels
        return self

    def approximations(self, X: Any) -> tuple[Floats, Floats]:
        """Each row's membership in the lower, and in the upper, approximation of each class.

        The lower says how surely the row belongs to the class, and the upper how possibly. For
        "learned" they are the degrees to which most, and some, of the similar rows have the class:
        VQNN's default quantifiers of the probabilities.
        """
        values, model = self._encode(X), self._model
        if isinstance(model, Published) and self._method == "frnn":
            return model.approximations(values, self._parameters["weights"], self._runner)
        shares = model.class_shares(values, self._runner)
        lower, upper = self._parameters.get("lower", MOST), self._parameters.get("upper", SOME)
        return _quantified(lower, shares), _quantified(upper, shares)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability; for "frnn" and "vqnn", its share of all the memberships."""
        if getattr(self, "_method", None) == "learned":
            scores = self._model.class_shares(self._encode(X), self._runner)
        else:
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
    """Predicts a number from the training rows that are similar.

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

    def fit(self, X: Any, y: Any) -> Self:
        """Store the rows and, for "learned", fit the widths. Rows without a target are left out."""
        parameters = settled(self.method, vars(self), REGRESSORS)
        self._check_target(y)
        schema, values = read_schema(X, self.nominal)
        targets = read_numbers(y, len(values))
        rows = np.flatnonzero(~np.isnan(targets))
        shares, ends = to_shares(targets[rows])
        self._fit(X, schema, values[rows], rows, shares, "regression", parameters)
        self._ends = ends
        return self

    def predict(self, X: Any) -> Floats:
        """A weighted mean of the similar rows' targets; for dates, in seconds since 1970."""
        values = self._encode(X)
        return from_shares(self._model.regress(values, self._runner), self._ends)


def _quantified(quantifier: AnyQuantifier, shares: Floats) -> Floats:
    distinct, positions = np.unique(shares.ravel(), return_inverse=True)
    degrees = np.array([quantifier(share) for share in distinct.tolist()])
    return degrees[positions].reshape(shares.shape)
