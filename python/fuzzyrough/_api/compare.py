"""How well a model predicts from the columns that each method selects."""

import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, recall_score, roc_auc_score

from fuzzyrough._api.judges import MODELS, RIVALS, Models
from fuzzyrough._api.run import issue, run
from fuzzyrough._base.checks import check_choice, check_count, spell
from fuzzyrough._base.control import control_for
from fuzzyrough._base.types import Indices, Name
from fuzzyrough._files import read_table
from fuzzyrough._settings.methods import METHODS, SUPERVISED
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.sources import as_frame
from fuzzyrough._table.table import Table

_DEFAULT_METHODS = {
    "classification": ["learned", "loo", "quickreduct", "vqrs", "wfrs-ar", "f-dbar"],
    "regression": ["learned", "loo", "quickreduct"],
}


def compare(
    X: Any,
    y: Any,
    methods: str | Iterable[str] | None = None,
    cv: int = 5,
    *,
    model: str = "knn",
    sample_weight: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Set methods side by side: their size, their time, and a cross-validated score.

    Each fold selects on its own training rows. Below the methods stand the same model on all
    columns, and on as many as the first method took by mutual information and by forest importance.

    Parameters
    ----------
    X, y, sample_weight, n_jobs
        As in `select`. Weights steer the selection only.
    methods : names, optional
        By default "learned", "loo", "quickreduct" and, for classes, "vqrs", "wfrs-ar" and "f-dbar".
        With `event` or `exposure` it is "learned" alone.
    cv : int
        The number of folds. They are stratified, or follow `row_groups` or `time`.
    model : {"knn", "linear", "forest", "boosting"}
        What predicts from the chosen columns.
    **options
        Those of `select`. Each goes to the methods that take it.

    Returns
    -------
    pandas.DataFrame
        Indexed by method. ``columns``, ``features`` and ``seconds`` are those of a selection on all
        rows. ``score`` is the mean balanced accuracy, R² or concordance of the folds, with its
        ``deviation``, ``least`` and ``most``. Classes have ``auc`` and ``auc_deviation`` too.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> [*compare(*load_wine(return_X_y=True), ["learned", "vqrs"], cv=2).index]
    ['learned', 'vqrs', 'all columns', 'mutual information', 'forest importance']
    """
    if unknown := options.keys() - {row.name for row in fields(Options)}:
        raise TypeError(f"compare() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(X, str | os.PathLike):
        X = read_table(X)
    validation = CrossValidation(as_frame(X), y, sample_weight, options, cv, model, n_jobs)
    outcomes = validation.outcomes([methods] if isinstance(methods, str) else [*(methods or ())])
    issue(validation.warnings)
    frame = pd.DataFrame([*map(_frame_row, outcomes)]).set_index("method")
    frame.attrs["metric"] = validation.metric
    return frame.dropna(axis="columns", how="all")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    method: str
    #: What the method selects on all rows, and how long that takes.
    features: list[Name]
    seconds: float | None
    #: The mean and standard deviation over the folds.
    score: float
    deviation: float
    fold_scores: list[float]
    fold_sizes: list[int]
    #: Of each class against the rest, averaged. None for a continuous target.
    auc: float | None
    auc_deviation: float | None


def _frame_row(outcome: Outcome) -> dict[str, Any]:
    row = {"method": outcome.method, "columns": len(outcome.features)}
    row |= {name: getattr(outcome, name) for name in ("seconds", "score", "deviation")}
    row |= {"least": min(outcome.fold_scores), "most": max(outcome.fold_scores)}
    return row | {name: getattr(outcome, name) for name in ("auc", "auc_deviation", "features")}


class CrossValidation:
    def __init__(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        options: Mapping[str, Any],
        folds: int,
        model: str,
        n_jobs: int | None,
    ) -> None:
        check_choice(spell("model"), model, MODELS)
        check_count("cv", folds, 2)
        self._data, self._given, self._model = (X, y, sample_weight), options, model
        self._control, self.warnings = control_for(n_jobs), list[str]()
        # It has no copies of rows, which would give their test rows away.
        self.table = table = read_selectable(X, y, sample_weight, first := self._options("learned"))
        if len(table.targets) != 1:
            raise ValueError("compare needs one target")
        if len(table.rows) < 2 * folds:
            raise ValueError(f"{len(table.rows)} rows are too few for {folds} folds")
        self._note(table.warnings)
        self._given = {**options, "task": table.target.task, "random_state": first.random_state}
        self._models = Models(table, first.random_state, self._control.threads)
        self.metric = "balanced accuracy" if self._models.has_classes else "R²"
        if table.study.events is not None:
            self.metric = "concordance"
        self._splits = splits_of(table, folds, np.random.default_rng(first.random_state))

    def outcomes(self, methods: list[str]) -> list[Outcome]:
        """Those of the methods, of all columns, and of the rivals."""
        for name in methods:
            check_choice(spell("methods"), name, SUPERVISED)
        usual = [name for name in _DEFAULT_METHODS[self.table.target.task] if self._suits(name)]
        names = dict.fromkeys(methods or usual)
        found, everything = [*map(self._of_method, names)], self._models.usable
        whole = self._outcome("all columns", everything, None, [everything] * len(self._splits))
        return [*found, whole, *(self._of_rival(rival, found[0]) for rival in RIVALS)]

    def _options(self, method: str) -> Options:
        taken = {k: value for k, value in self._given.items() if k in METHODS[method].options}
        if not METHODS[method].needs.has_tests:
            # It cannot allow for the study's design, so it just leaves those columns out.
            names = self.table.columns.names
            taken["exclude"] = [names[column] for column in self.table.layout.excluded] or None
        return Options.among(taken | {"method": method})

    def _suits(self, method: str) -> bool:
        """Whether the method can take the target for what it is."""
        given = {name for name in ("event", "exposure") if self._given.get(name) is not None}
        return given <= METHODS[method].options

    def _of_method(self, method: str) -> Outcome:
        options, start = self._options(method), time.perf_counter()
        table = read_selectable(*self._data, options)
        whole = run(table, options, self._control).selection
        seconds = time.perf_counter() - start
        self._note(whole.warnings)
        folds = (np.isin(table.rows, self.table.rows[train]) for train, _ in self._splits)
        parts = (table.standing_for_all(np.flatnonzero(is_in)) for is_in in folds)
        subsets = [run(part, options, self._control).selection.indices for part in parts]
        return self._outcome(method, whole.indices, seconds, subsets)

    def _of_rival(self, rival: str, like: Outcome) -> Outcome:
        """In each fold it takes as many columns as `like` did."""
        with self._noting_warnings():
            start = time.perf_counter()
            whole = self._models.ranked_by(rival, np.arange(len(self.table.rows)))
            seconds = time.perf_counter() - start
            subsets = [
                self._models.ranked_by(rival, train)[:size]
                for (train, _), size in zip(self._splits, like.fold_sizes, strict=True)
            ]
        return self._outcome(rival, whole[: len(like.features)], seconds, subsets)

    def _note(self, messages: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *messages]))

    @contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
        self._note(f"scikit-learn: {str(each.message).splitlines()[0]}" for each in caught)

    def _outcome(
        self, method: str, whole: list[int], seconds: float | None, subsets: list[list[int]]
    ) -> Outcome:
        with self._noting_warnings():
            found = [*map(self._fold_scores, subsets, self._splits)]
        scores, aucs = [score for score, _ in found], [auc for _, auc in found if auc is not None]
        return Outcome(
            method=method,
            features=[self.table.columns.names[column] for column in whole],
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
        study = self.table.study.take(split[1])
        family = self._models.family.take(split[1])
        if losses := family.losses(np.zeros_like(split[1]), np.ones(len(y))):
            wrong, known = map(np.sum, losses(predictor.predict(X)[None]))
            return float(1 - wrong / known) if known else family.chance, None
        if not self._models.has_classes:
            return float(r2_score(y, predictor.predict(X), sample_weight=study.exposures)), None
        recall = recall_score(y, predictor.predict(X), labels=np.unique(y), average="macro")
        aucs = [
            roc_auc_score(y == label, shares)
            for label, shares in zip(predictor.classes_, predictor.predict_proba(X).T, strict=True)
            if 0 < (y == label).sum() < len(y)
        ]
        return float(recall), float(np.mean(aucs)) if aucs else None


def splits_of(table: Table, folds: int, rng: np.random.Generator) -> list[tuple[Indices, Indices]]:
    """The training and the test rows: of other groups, of the time before, or else stratified."""
    study, classes = table.study, table.target.classes
    if study.groups is None and study.times is not None:
        fold_of = study.folds(folds + 1, rng)
        splits = [(fold_of < k, fold_of == k) for k in range(1, folds + 1)]
    else:
        if study.has_groups_or_times:
            fold_of = study.folds(folds, rng)
        else:
            # Unlike scikit-learn's, these allow classes with fewer rows than folds.
            shuffled, fold_of = rng.permutation(len(classes)), np.empty_like(classes)
            fold_of[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
                np.arange(len(classes)) % folds
            )
        splits = [(fold_of != k, fold_of == k) for k in range(folds)]
    if any(min(train.sum(), test.sum()) < 2 for train, test in splits):
        raise ValueError(f"there are too few groups or times for {folds} folds")
    return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in splits]
