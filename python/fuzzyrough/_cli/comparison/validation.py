"""How well a model predicts from the columns that a method selects."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import r2_score, recall_score, roc_auc_score

from fuzzyrough._api.select import run_selection
from fuzzyrough._base.types import Indices
from fuzzyrough._cli.comparison.models import Models
from fuzzyrough._cli.problem import Problem
from fuzzyrough._result.selection import Selection
from fuzzyrough._run.preparation import table_for
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options
from fuzzyrough._table.repairs import copied_rows, describe_copies
from fuzzyrough._table.table import Table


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
    #: Of each class against the rest, averaged. None for a continuous target.
    auc: float | None
    auc_deviation: float | None


class CrossValidation:
    def __init__(
        self, problem: Problem, options: Options, folds: int, model: str, n_jobs: int | None
    ) -> None:
        self._problem, self._model, self._n_jobs = problem, model, n_jobs
        table = table_for(problem.X, problem.y, problem.sample_weight, options)
        self.warnings: list[str] = []
        if (copies := copied_rows(table)).size:
            # A copy in the training rows would give its test row away.
            self.warnings.append(f"{describe_copies(copies, table)} Each counts once.")
            table = table.take(np.delete(np.arange(len(table.rows)), copies))
        self._table, self._models = table, Models(problem, table, options.random_state, n_jobs)
        self.metric = "balanced accuracy" if self._models.has_classes else "R²"
        if len(table.rows) < 2 * folds:
            raise ValueError(f"{len(table.rows)} rows are too few for --folds {folds}")
        self._splits = _splits(table, folds, np.random.default_rng(options.random_state))

    def of_method(self, options: Options) -> Outcome:
        start = time.perf_counter()
        whole = self._select(options, np.arange(self._table.n_input_rows))
        seconds = time.perf_counter() - start
        self._note(whole.warnings)
        subsets = [
            self._select(options, self._table.rows[train]).indices for train, _ in self._splits
        ]
        return self._outcome(options.method, whole.indices, seconds, subsets)

    def of_rival(self, rival: str, like: Outcome) -> Outcome:
        """In each fold it takes as many columns as `like` did."""
        with self._noting_warnings():
            start = time.perf_counter()
            whole = self._models.ranked_by(rival, np.arange(len(self._table.rows)))
            seconds = time.perf_counter() - start
            subsets = [
                self._models.ranked_by(rival, train)[:size]
                for (train, _), size in zip(self._splits, like.fold_sizes, strict=True)
            ]
        return self._outcome(rival, whole[: len(like.features)], seconds, subsets)

    def of_all_columns(self) -> Outcome:
        everything = self._models.usable
        return self._outcome("all columns", everything, None, [everything] * len(self._splits))

    def _note(self, messages: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *messages]))

    @contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
        self._note(f"scikit-learn: {str(each.message).splitlines()[0]}" for each in caught)

    def _select(self, options: Options, rows: Indices) -> Selection:
        X, y, weights = self._problem.X, self._problem.y, self._problem.sample_weight
        weights = None if weights is None else weights.iloc[rows]
        execution = Execution(n_jobs=self._n_jobs)
        return run_selection(X.iloc[rows], y.iloc[rows], weights, options, execution)

    def _outcome(
        self, method: str, whole: list[int], seconds: float | None, subsets: list[list[int]]
    ) -> Outcome:
        with self._noting_warnings():
            found = [*map(self._fold_scores, subsets, self._splits)]
        scores, aucs = [score for score, _ in found], [auc for _, auc in found if auc is not None]
        return Outcome(
            method=method,
            features=[str(self._problem.X.columns[column]) for column in whole],
            seconds=seconds,
            score=float(np.mean(scores)),
            deviation=float(np.std(scores, ddof=1)),
            fold_scores=scores,
            fold_sizes=[len(subset) for subset in subsets],
            auc=float(np.mean(aucs)) if len(aucs) > 1 else None,
            auc_deviation=float(np.std(aucs, ddof=1)) if len(aucs) > 1 else None,
        )

    def _fold_scores(
        self, subset: list[int], split: tuple[Indices, Indices]
    ) -> tuple[float, float | None]:
        predictor = self._models.fitted(self._model, subset, split[0])
        X, y = self._models.X[split[1]], self._models.y[split[1]]
        if not self._models.has_classes:
            return float(r2_score(y, predictor.predict(X))), None
        recall = recall_score(y, predictor.predict(X), labels=np.unique(y), average="macro")
        aucs = [
            roc_auc_score(y == label, shares)
            for label, shares in zip(predictor.classes_, predictor.predict_proba(X).T, strict=True)
            if 0 < (y == label).sum() < len(y)
        ]
        return float(recall), float(np.mean(aucs)) if aucs else None


def _splits(table: Table, folds: int, rng: np.random.Generator) -> list[tuple[Indices, Indices]]:
    """The training and the test rows: of other groups, of the time before, or else stratified."""
    structure, classes = table.structure, table.target.classes
    if structure.groups is None and structure.times is not None:
        fold_of = structure.folds(folds + 1, rng)
        splits = [(fold_of < k, fold_of == k) for k in range(1, folds + 1)]
    else:
        if structure.is_given:
            fold_of = structure.folds(folds, rng)
        else:
            # Unlike scikit-learn's, these allow classes with fewer rows than folds.
            shuffled, fold_of = rng.permutation(len(classes)), np.empty_like(classes)
            fold_of[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
                np.arange(len(classes)) % folds
            )
        splits = [(fold_of != k, fold_of == k) for k in range(folds)]
    if any(min(train.sum(), test.sum()) < 2 for train, test in splits):
        raise ValueError(f"there are too few groups or times for --folds {folds}")
    return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in splits]
