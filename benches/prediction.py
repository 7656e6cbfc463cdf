"""The predictors and the row selectors: their speed, their accuracy, and the wrong labels found.

`weak` reads colon.csv.gz and gasoline.csv under the folder given as --data. All runs on one thread.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fuzzyrough as fr
from tables import OTHER_TABLES, TABLES, from_sklearn

Rows = Iterator[dict[str, Any]]

DATA = Path("data")
TURNS = 3
WRONG_SHARE = 0.1


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def blobs(n_rows: int, n_columns: int, n_classes: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    return rng.normal(size=(n_classes, n_columns))[y] / 2 + rng.normal(size=(n_rows, n_columns)), y


def frnn(scale: float) -> Rows:
    """Seconds to fit on 10,000 rows and to score 2,000 more."""
    from frlearn.classifiers import FRNN

    def ours(X: Any, y: Any, new: Any) -> Any:
        model = fr.FuzzyRoughClassifier("frnn", n_jobs=1).fit(X, y)
        return np.mean(model.approximations(new), axis=0)

    def theirs(X: Any, y: Any, new: Any) -> Any:
        return FRNN()(X, y)(new)

    cut = int(10_000 * scale)
    for n_columns, n_classes in [(4, 2), (10, 2), (16, 10), (30, 2), (60, 3)]:
        X, y = blobs(cut + cut // 5, n_columns, n_classes)
        calls = [partial(call, X[:cut], y[:cut], X[cut:]) for call in (ours, theirs)]
        turns = [[timed(call) for call in calls] for _ in range(TURNS)]
        our_time, their_time = np.median([[seconds for _, seconds in turn] for turn in turns], 0)
        (our_scores, _), (their_scores, _) = turns[0]
        yield {
            "table": f"{n_columns} columns, {n_classes} classes",
            "fuzzyrough": our_time,
            "fuzzy-rough-learn": their_time,
            "ratio": their_time / our_time,
            "largest difference": abs(our_scores - their_scores).max(),
        }


def _accuracy(tables: list[tuple[str, Any]], seeds: range, most_rows: int | None = None) -> Rows:
    from rivals import booster, held_out, prepare

    for name, (is_continuous, load) in tables:
        for seed in seeds:
            X, y, cut = prepare(load, is_continuous, seed)
            start = max(0, cut - (most_rows or cut))
            X, y, cut = X[start:], y[start:], cut - start
            ours = (fr.FuzzyRoughRegressor if is_continuous else fr.FuzzyRoughClassifier)(n_jobs=1)
            models = {"ours": ours, "LightGBM": booster(is_continuous)}
            times = [timed(partial(model.fit, X[:cut], y[:cut]))[1] for model in models.values()]
            scores = {title: held_out(x, X, y, cut, is_continuous) for title, x in models.items()}
            yield {"table": name, **scores, "log2 of fits": np.log2(times[0] / times[1])}


def accuracy(scale: float) -> Rows:
    """R², AUC or balanced accuracy with all columns and 20 decoys, on the tables tuned on."""
    return _accuracy(shortened(TABLES, scale), range(2))


def untuned(scale: float) -> Rows:
    """The same on other tables, with at most 2,000 training rows."""
    return _accuracy(shortened(OTHER_TABLES, scale), range(2, 4), 2000)


def weak(scale: float) -> Rows:
    """Many weak columns (AUC) and spectra (R²), by repeated five-fold cross-validation."""
    from sklearn import cross_decomposition, linear_model, model_selection

    from rivals import booster

    colon = fr.read_table(next(DATA.rglob("colon.csv.gz")))
    gasoline = fr.read_table(next(DATA.rglob("gasoline.csv"))).select_dtypes("float")
    pls = model_selection.GridSearchCV(
        cross_decomposition.PLSRegression(scale=False), {"n_components": range(1, 11)}
    )
    problems = {
        "colon": (colon, "class", fr.FuzzyRoughClassifier(), linear_model.LogisticRegression()),
        "gasoline": (gasoline, "octane", fr.FuzzyRoughRegressor(), pls),
    }
    for name, (table, target, ours, linear) in problems.items():
        is_number = name == "gasoline"
        kind = (
            model_selection.RepeatedKFold if is_number else model_selection.RepeatedStratifiedKFold
        )
        options = {
            "cv": kind(n_repeats=3, random_state=0),
            "scoring": "r2" if is_number else "roc_auc",
        }
        X, y = table.drop(columns=target).to_numpy(float), table[target]
        models = {
            "ours": ours.set_params(n_jobs=1),
            "logistic or PLS": linear,
            "LightGBM": booster(is_number),
        }
        yield {"table": name} | {
            title: model_selection.cross_val_score(model, X, y, **options).mean()
            for title, model in models.items()
        }


def labels(scale: float) -> Rows:
    """A tenth of the labels is changed: precision and recall of the rows that are doubted.

    cleanlab gets LightGBM's out-of-fold probabilities. `clean` is the share that we doubt if none
    is.
    """
    from cleanlab.filter import find_label_issues
    from sklearn.model_selection import cross_val_predict

    from rivals import booster, prepare

    tables = {"wdbc": (False, partial(from_sklearn, "breast_cancer"))} | TABLES
    for name, (_, load) in shortened({k: x for k, x in tables.items() if not x[0]}, scale):
        X, true, _ = prepare(load, False, 0)
        X, rng = X.loc[:, ~X.columns.str.startswith("decoy")], np.random.default_rng(0)
        is_wrong = rng.random(len(true)) < WRONG_SHARE
        y = (true + is_wrong * rng.integers(1, true.max() + 1, len(true))) % (true.max() + 1)
        shares = cross_val_predict(booster(False), X, y, method="predict_proba")
        doubted = {
            "ours": np.delete(is_wrong, fr.select_rows(X, y, n_jobs=1)),
            "cleanlab": is_wrong[find_label_issues(y, shares, n_jobs=1)],
            "frps": np.delete(is_wrong, fr.select_rows(X, y, "frps", n_jobs=1)),
        }
        result = {"table": name, "clean": 1 - len(fr.select_rows(X, true, n_jobs=1)) / len(y)}
        for title, found in doubted.items():
            result |= {
                f"{title} P": found.sum() / max(1, len(found)),
                f"{title} R": found.sum() / is_wrong.sum(),
            }
        yield result


def memory(scale: float) -> Rows:
    """The megabytes that a prediction takes beyond its input and twice its result."""
    X, y = blobs(2000, 20, 2)
    frame = pd.DataFrame(X).add_prefix("x").assign(k=np.where(y, "a", "b"))
    model = fr.FuzzyRoughClassifier(n_jobs=1).fit(frame, y)
    for n_rows in (20_000, 200_000):
        new = pd.DataFrame(blobs(n_rows, 20, 2)[0]).add_prefix("x").assign(k="a")
        tracemalloc.start()
        size = model.predict_proba(new).nbytes
        yield {
            "table": f"{n_rows:,} rows",
            "MB": (tracemalloc.get_traced_memory()[1] - 2 * size) / 1e6,
        }
        tracemalloc.stop()


def rows(scale: float) -> Rows:
    """Seconds to select from 50,000 rows."""
    for n_columns in (10, 60):
        X, y = blobs(int(50_000 * scale), n_columns, 3)
        seconds = {
            m: timed(partial(fr.select_rows, X, y, m, n_jobs=1))[1] for m in ("frps", "fris")
        }
        yield {"table": f"{n_columns} columns"} | seconds


def shortened(tables: dict[str, Any], scale: float) -> list[tuple[str, Any]]:
    return [*tables.items()][: max(1, int(len(tables) * scale))]


def main() -> None:
    global DATA
    parts = {part.__name__: part for part in (frnn, accuracy, untuned, weak, labels, memory, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="By default all.")
    parser.add_argument("--scale", type=float, default=1, help="The share of rows, or of tables.")
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    DATA = arguments.data
    warnings.simplefilter("ignore")
    for name in arguments.parts or parts:
        with threadpool_limits(1):
            table = pd.DataFrame(parts[name](arguments.scale)).groupby("table", sort=False).mean()
        if name in ("accuracy", "untuned", "labels"):
            table.loc["mean"] = table.mean()
        print(parts[name].__doc__, table.to_string(float_format="{:.4g}".format), "", sep="\n")


if __name__ == "__main__":
    main()
