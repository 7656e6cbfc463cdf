"""The scikit-learn estimators for cuts and rules."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import ClassifierMixin, OneToOneFeatureMixin, TransformerMixin

from fuzzyrough._api.estimators import TableEstimator
from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Names
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._models.rules import kind_of_rules, no_rule_found
from fuzzyrough._models.rules.cuts import by_column, find_cuts, intervals
from fuzzyrough._models.rules.decision_list import learn_list, probabilities
from fuzzyrough._models.rules.lem2 import coded, kept_columns, learn_lem2, vote
from fuzzyrough._models.rules.weights import repeated_rows
from fuzzyrough._models.rules.wording import thresholds, worded_cuts, worded_list, worded_rules
from fuzzyrough._table.checks.ids import marked_columns
from fuzzyrough._table.sources import open_table, original_columns


class Discretiser(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Cuts numeric columns where they tell the classes apart, by Nguyen's heuristic [1]_.

    A number or date becomes the count of its column's cuts at or below it, and a gap stays a gap.
    Numeric columns without a cut are dropped. Nominal columns pass through unchanged.

    Parameters
    ----------
    max_cuts : int, optional
        At most this many cuts over all columns. By default cuts are added until none separates two
        rows of different classes, and a table that takes more than 2,000 is refused.
    nominal : labels, positions or "all", optional
        Numeric columns to take as categories.

    Attributes
    ----------
    cuts_ : list of (column, cut)
        In the order chosen.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X is a frame whose column names are all strings.

    References
    ----------
    .. [1] Nguyen, On efficient handling of continuous attributes in large data bases,
       Fundamenta Informaticae 48, 2001.

    Examples
    --------
    >>> Discretiser().fit([[1, 5], [2, 7], [4, 6]], ["a", "a", "b"]).cuts_
    [('x0', 3.0)]
    """

    def __init__(self, max_cuts: int | None = None, nominal: Names | None = None) -> None:
        self.max_cuts = max_cuts
        self.nominal = nominal

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the cuts. Rows without a target are left out."""
        schema, values, _, classes = self._read_labelled(X, y, self.nominal)
        cuts = find_cuts(values, schema.numeric, classes, self.max_cuts)
        self._remember(X, schema)
        self._cuts, self.cuts_ = cuts, worded_cuts(cuts, schema)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns in X's order: an array or, after `set_output`, a frame."""
        values, cuts = self._encode(X), by_column(self._cuts)
        original = original_columns(X)
        columns = [
            intervals(values[:, column], cuts[column]) if column in cuts else original(column)
            for column in kept_columns(self._schema, self._cuts)
        ]
        if not columns:
            return np.empty((len(values), 0))
        default = get_config()["transform_output"]
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform", default)
        if wanted == "default":
            is_numeric = all(np.asarray(column).dtype.kind in "iuf" for column in columns)
            kind = np.float64 if is_numeric else object
            return np.column_stack([np.asarray(column, dtype=kind) for column in columns])
        return _as_frame(dict(zip(self.get_feature_names_out(), columns, strict=True)), X, wanted)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the kept columns."""
        return super().get_feature_names_out(input_features)[kept_columns(self._schema, self._cuts)]


class RuleClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """If-then rules in the table's own units: a short list, or the certain rules of LEM2.

    Short rules are a decision list: the first rule that a row meets decides, and the last has no
    conditions. Each has at most three, with round thresholds, and may have exceptions. Columns
    that `read_table` marks as no features are left out.

    LEM2 [1]_ works on the intervals of a `Discretiser`, of all columns. All training rows that meet
    one of its rules have that rule's class. The rules that a new row meets vote with their support
    times their length; if it meets none, partly met rules vote.

    Parameters
    ----------
    max_cuts : int, optional
        For "lem2", as for `Discretiser`. Fewer cuts give fewer rules, which cover fewer rows.
    nominal : labels, positions or "all", optional
        Numeric columns to take as categories.
    method : {"short", "lem2"}, optional
        By default "short", or "lem2" if `max_cuts` is given.
    max_rules : int, optional
        For "short": at most this many rules, counting the last. By default 15 or, with more than
        seven classes, two for each, up to 100.

    Attributes
    ----------
    rules_ : list
        Short rules in the order in which they apply, or LEM2's class by class. A rule prints as a
        sentence, and has a `label`, a `support` and `conditions`, each with a `column` and a
        `value`, or `low` and `high`. A short rule also has an `accuracy`, and its conditions have
        `one_of`, `none_of` and `missing`.
    cuts_ : list of (column, cut)
        The thresholds of short rules, or LEM2's cuts in the order chosen.
    method_ : str
        The method that was used.
    classes_ : array
        Sorted.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X is a frame whose column names are all strings.

    References
    ----------
    .. [1] Grzymala-Busse, A new version of the rule induction system LERS,
       Fundamenta Informaticae 31, 1997.

    Examples
    --------
    >>> ages = [[age] for age in range(20, 90)]
    >>> RuleClassifier().fit(ages, ["low"] * 45 + ["high"] * 25).rules_
    [if x0 >= 65 then 'high' (25 rows, 100% right), else 'low' (45 rows, 100% right)]
    >>> RuleClassifier(method="lem2").fit([[1, 5], [2, 7], [4, 6]], ["a", "a", "b"]).rules_
    [if x0 < 3 then 'a' (2 rows), if x0 >= 3 then 'b' (1 row)]
    """

    _rules: list[Any]
    rules_: list[Any]

    def __init__(
        self,
        max_cuts: int | None = None,
        nominal: Names | None = None,
        method: str | None = None,
        max_rules: int | None = None,
    ) -> None:
        self.max_cuts = max_cuts
        self.nominal = nominal
        self.method = method
        self.max_rules = max_rules

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the rules. Rows without a target are left out.

        Whole numbers in `sample_weight` count as that many rows. Any other weights are relative,
        and only short rules take them.
        """
        method = kind_of_rules("method", self.method, self.max_cuts, self.max_rules)
        if method == "short":
            self._fit_short(X, y, sample_weight)
        else:
            self._fit_lem2(X, y, sample_weight)
        self.method_ = method
        self._word_rules()
        return self

    def _fit_short(self, X: Any, y: Any, sample_weight: Any) -> None:
        schema, values, labels, classes = self._read_with_classes(X, y, self.nominal)
        marked = marked_columns(X, open_table(X))
        rules = learn_list(schema, values, classes, sample_weight, self.max_rules, marked)
        if len(rules) == 1:
            warnings.warn(no_rule_found("method"), FuzzyRoughWarning, stacklevel=3)
        self._remember(X, schema)
        self._rules, self.classes_ = rules, labels

    def _fit_lem2(self, X: Any, y: Any, sample_weight: Any) -> None:
        schema, values, labels, classes = self._read_with_classes(X, y, self.nominal)
        rows = repeated_rows(sample_weight, classes)
        cuts, rules = learn_lem2(schema, values[rows], classes[rows], self.max_cuts)
        if not rules:
            advice = f" Raise {spell('max_cuts')}." if len(cuts) == self.max_cuts else ""
            message = f"No rule is certain, so every row gets the commonest class.{advice}"
            warnings.warn(message, FuzzyRoughWarning, stacklevel=3)
        self._remember(X, schema)
        self._cuts = cuts
        self._class_counts = np.bincount(classes[rows], minlength=len(labels)).tolist()
        self._rules, self.classes_ = rules, labels

    def predict_proba(self, X: Any) -> Floats:
        """The class shares of the short rule that decides, or each class's share of the votes."""
        values = self._encode(X)
        if self.method_ == "short":
            return probabilities(self._rules, values)
        return vote(self._rules, coded(self._schema, self._cuts, values), self._class_counts)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class; on a tie, the first."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _word_rules(self) -> None:
        schema, classes = self._schema, self.classes_.tolist()
        if self.method_ == "short":
            self.rules_ = worded_list(self._rules, schema, classes)
            self.cuts_ = thresholds(self.rules_)
        else:
            self.rules_ = worded_rules(self._rules, schema, self._cuts, classes)
            self.cuts_ = worded_cuts(self._cuts, schema)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "rules_"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle that names no method is from when LEM2 was the only one.
        super().__setstate__({"method": "lem2"} | state)
        if "_rules" in state:
            self.method_ = state.get("method_", "lem2")
            self._word_rules()


def _as_frame(columns: dict[str, Any], X: Any, library: str) -> Any:
    """A frame whose columns keep their own types, which one array of objects would lose."""
    import pandas as pd

    if library == "pandas":
        cells = {name: getattr(column, "array", column) for name, column in columns.items()}
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(cells, index=index).infer_objects()
    import polars as pl

    return pl.DataFrame(
        {
            name: np.where(pd.isna(column), np.array(None), column).tolist()
            for name, column in columns.items()
        },
        strict=False,
    )
