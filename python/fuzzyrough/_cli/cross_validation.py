"""How well a model predicts from the columns that a method selects. Needs scikit-learn."""

import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, recall_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fuzzyrough._api.select import run_selection
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._cli.problem import Problem
from fuzzyrough._engine.threads import thread_count
from fuzzyrough._result.selection import Selection
from fuzzyrough._run.preparation import table_for
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options

MODELS = ("knn", "linear", "forest")
_NEIGHBOURS = 5
#: Rarer categories share one dummy, so that an id-like column cannot fill the memory.
_MOST_DUMMIES = 30


@dataclass(frozen=True, kw_only=True)
class Outcome:
    method: str
    #: What the method selects on all rows, and how long that takes.
    features: list[str]
    seconds: float | None
    #: The mean and standard deviation over the folds.
    score: float
    deviation: float
    fold_scores: list[float]
    fold_sizes: list[int]


class CrossValidation:
    def __init__(
        self, problem: Problem, options: Options, folds: int, model: str, n_jobs: int | None
    ) -> None:
        self._problem, self._model, self._seed = problem, model, options.random_state
        self._n_jobs = n_jobs
        self._table = table = table_for(problem.X, problem.y, problem.sample_weight, options)
        self._has_classes = problem.task == "classification"
        self.metric = "balanced accuracy" if self._has_classes else "R²"
        self.warnings: list[str] = []
        if len(table.rows) < 2 * folds:
            raise ValueError(f"{len(table.rows)} rows are too few for --folds {folds}")
        self._splits = _splits(table.target.classes, folds, self._seed)
        self._numbers = np.column_stack([_as_numbers(problem.X[name]) for name in problem.X])

    def of_method(self, options: Options) -> Outcome:
        start = time.perf_counter()
        whole = self._select(options, np.arange(self._table.n_input_rows))
        seconds = time.perf_counter() - start
        self._note(whole.warnings)
        subsets = [
            self._select(options, self._table.rows[train]).indices for train, _ in self._splits
        ]
        return self._outcome(options.method, whole.indices, seconds, subsets)

    def of_all_columns(self) -> Outcome:
        everything = sorted({*range(self._problem.X.shape[1])} - {*self._table.layout.excluded})
        return self._outcome("all columns", everything, None, [everything] * len(self._splits))

    def _note(self, messages: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *messages]))

    def _select(self, options: Options, rows: Indices) -> Selection:
        X, y, weights = self._problem.X, self._problem.y, self._problem.sample_weight
        weights = None if weights is None else weights.iloc[rows]
        execution = Execution(n_jobs=self._n_jobs)
        return run_selection(X.iloc[rows], y.iloc[rows], weights, options, execution)

    def _outcome(
        self, method: str, whole: list[int], seconds: float | None, subsets: list[list[int]]
    ) -> Outcome:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            scores = [
                self._fold_score(subset, *split)
                for subset, split in zip(subsets, self._splits, strict=True)
            ]
        self._note(f"scikit-learn: {str(each.message).splitlines()[0]}" for each in caught)
        return Outcome(
            method=method,
            features=[str(self._problem.X.columns[column]) for column in whole],
            seconds=seconds,
            score=float(np.mean(scores)),
            deviation=float(np.std(scores, ddof=1)),
            fold_scores=scores,
            fold_sizes=[len(subset) for subset in subsets],
        )

    def _fold_score(self, subset: list[int], train: Indices, test: Indices) -> float:
        table = self._table
        y = table.target.classes if self._has_classes else table.target.values
        predictor = self._predictor(subset, len(train))
        predictor.fit(self._numbers[table.rows[train]], y[train])
        predicted = predictor.predict(self._numbers[table.rows[test]])
        if self._has_classes:
            return float(
                recall_score(y[test], predicted, labels=np.unique(y[test]), average="macro")
            )
        return float(r2_score(y[test], predicted))

    def _predictor(self, subset: list[int], n_rows: int) -> Any:
        if not subset:
            return DummyClassifier() if self._has_classes else DummyRegressor()
        nominal = {*self._table.layout.nominal}
        dummies = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MOST_DUMMIES, sparse_output=False
        )
        scaled = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        encoder = ColumnTransformer(
            [
                ("nominal", dummies, sorted(nominal.intersection(subset))),
                ("numeric", scaled, sorted({*subset} - nominal)),
            ]
        )
        return make_pipeline(encoder, self._estimator(n_rows))

    def _estimator(self, n_rows: int) -> Any:
        if self._model == "linear":
            return LogisticRegression(max_iter=1000) if self._has_classes else Ridge()
        if self._model == "forest":
            forest = RandomForestClassifier if self._has_classes else RandomForestRegressor
            return forest(random_state=self._seed, n_jobs=thread_count(self._n_jobs))
        neighbours = KNeighborsClassifier if self._has_classes else KNeighborsRegressor
        return neighbours(min(_NEIGHBOURS, n_rows))


def _splits(classes: Indices, folds: int, seed: int) -> list[tuple[Indices, Indices]]:
    """Stratified folds. Unlike scikit-learn's, they allow classes with fewer rows than folds."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    fold_of = np.empty(len(classes), dtype=np.intp)
    fold_of[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
        np.arange(len(classes)) % folds
    )
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]


def _as_numbers(column: Any) -> Floats:
    """Numbers as they are, times as seconds and categories as codes, with NaN for a gap."""
    if column.dtype.kind in "mM":
        column = (column - column.min()).dt.total_seconds()
    if column.dtype.kind in "iuf":
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, _ = column.factorize()
    return np.where(codes < 0, np.nan, codes)
