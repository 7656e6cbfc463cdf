"""The models that judge a choice of columns, and the usual rivals that make one."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fuzzyrough._base.types import Indices
from fuzzyrough._learned.families import Gaussian, families_of
from fuzzyrough._table.table import Table

MODELS = ("knn", "linear", "forest", "boosting")
RIVALS = ("mutual information", "forest importance")
_NEIGHBOURS = 5
#: Rarer categories share one dummy, so that an id-like column cannot fill the memory.
_MOST_DUMMIES = 30
#: The rivals read at most so many rows, which keeps them to seconds.
_RIVAL_ROWS = 5000


class Models:
    """Rows are those of `table`."""

    def __init__(self, table: Table, seed: int, threads: int) -> None:
        self._seed, self._threads = seed, threads
        self.has_classes, self._nominal = table.target.labels is not None, {*table.layout.nominal}
        values = table.columns.values
        self.X = values.dense() if table.columns.is_sparse else values
        self.y: Any = table.target.classes if self.has_classes else table.target.values
        self.family = families_of(table, lambda: table.weights)[0]
        if not self.has_classes and not isinstance(self.family, Gaussian):
            # The martingale residual, or the rate.
            self.y = self.family.responses()[0].values
        self.usable = sorted({*range(self.X.shape[1])} - {*table.layout.excluded})

    def fitted(self, model: str, subset: list[int], rows: Indices) -> Any:
        if not subset or (self.has_classes and len(np.unique(self.y[rows])) < 2):
            guesser = DummyClassifier() if self.has_classes else DummyRegressor()
            return guesser.fit(self.X[rows], self.y[rows])
        dummies = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MOST_DUMMIES, sparse_output=False
        )
        scaled = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        encoder = ColumnTransformer(
            [
                ("nominal", dummies, sorted(self._nominal.intersection(subset))),
                # Boosting makes use of gaps.
                (
                    "numeric",
                    "passthrough" if model == "boosting" else scaled,
                    sorted({*subset} - self._nominal),
                ),
            ]
        )
        return make_pipeline(encoder, self._estimator(model, len(rows))).fit(
            self.X[rows], self.y[rows]
        )

    def ranked_by(self, rival: str, rows: Indices) -> list[int]:
        """The usable columns, best first."""
        rows = np.random.default_rng(self._seed).permutation(rows)[:_RIVAL_ROWS]
        filled = SimpleImputer(strategy="most_frequent", keep_empty_features=True)
        X, y = filled.fit_transform(self.X[np.ix_(rows, self.usable)]), self.y[rows]
        if rival == "forest importance":
            scores = self._estimator("forest", len(rows)).fit(X, y).feature_importances_
        else:
            # The estimate needs two rows of a value, so a column of names is taken as numbers.
            is_discrete = [
                column in self._nominal and 2 * len(np.unique(cells)) <= len(cells)
                for column, cells in zip(self.usable, X.T, strict=True)
            ]
            information = mutual_info_classif if self.has_classes else mutual_info_regression
            scores = information(
                X, y, discrete_features=np.array(is_discrete), random_state=self._seed
            )
        return [self.usable[k] for k in np.argsort(-scores, kind="stable")]

    def _estimator(self, model: str, n_rows: int) -> Any:
        if model == "linear":
            return LogisticRegression(max_iter=1000) if self.has_classes else Ridge()
        if model == "forest":
            forest = RandomForestClassifier if self.has_classes else RandomForestRegressor
            return forest(random_state=self._seed, n_jobs=self._threads)
        if model == "boosting":
            booster = (
                HistGradientBoostingClassifier
                if self.has_classes
                else HistGradientBoostingRegressor
            )
            return booster(random_state=self._seed, early_stopping=False)
        neighbours = KNeighborsClassifier if self.has_classes else KNeighborsRegressor
        return neighbours(min(_NEIGHBOURS, n_rows))
