"""The predictors and the row selectors: their speed, their accuracy, and the wrong labels found.

python benches/prediction.py [frnn] [accuracy] [labels] [rows] [--scale 1]

`frnn` needs fuzzy-rough-learn, and `accuracy` and `labels` what `tables.py` and `rivals.py` do.
Everything runs on one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fuzzyrough as fr

Rows = Iterator[dict[str, Any]]

TURNS = 3
WRONG_SHARE = 0.1
SELECTORS = {
    "frps": {"method": "frps"},
    "fris": {"method": "fris"},
    "fris, minimum, tau 0.3": {"method": "fris", "tnorm": "minimum", "tau": 0.3},
}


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


def accuracy(scale: float) -> Rows:
    """The default predictor against LightGBM and 15-NN, all given all columns."""
    from rivals import both_models, held_out, prepare
    from tables import TABLES

    for name, (is_continuous, load) in shortened(TABLES, scale):
        X, y, cut = prepare(load, is_continuous, 0)
        model = (fr.FuzzyRoughRegressor if is_continuous else fr.FuzzyRoughClassifier)(n_jobs=1)
        score, seconds = timed(partial(held_out, model, X, y, cut, is_continuous))
        boosted, near = both_models(X, y, cut, is_continuous, range(X.shape[1]))
        yield {
            "table": name,
            "learned": score,
            "LightGBM": boosted,
            "15-NN": near,
            "columns": np.isfinite(model.widths_).sum(),
            "seconds": seconds,
        }


def labels(scale: float) -> Rows:
    """A tenth of the labels is changed. Recall and precision of the rows that are not kept."""
    from rivals import prepare
    from tables import TABLES

    classified = {name: entry for name, entry in TABLES.items() if not entry[0]}
    for name, (_, load) in shortened(classified, scale):
        X, y, _ = prepare(load, False, 0)
        X, rng = X.loc[:, ~X.columns.str.startswith("decoy")], np.random.default_rng(0)
        is_wrong = rng.random(len(y)) < WRONG_SHARE
        y = (y + is_wrong * rng.integers(1, y.max() + 1, len(y))) % (y.max() + 1)
        result = {"table": name}
        for title, given in SELECTORS.items():
            dropped = np.delete(is_wrong, fr.select_rows(X, y, n_jobs=1, **given))
            result[f"{title}: recall"] = dropped.sum() / is_wrong.sum()
            result[f"{title}: precision"] = dropped.mean() if dropped.size else np.nan
        yield result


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
    parts = {part.__name__: part for part in (frnn, accuracy, labels, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="By default all.")
    parser.add_argument("--scale", type=float, default=1, help="The share of rows, or of tables.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fr.FuzzyRoughWarning)
    for name in arguments.parts or parts:
        with threadpool_limits(1):
            table = pd.DataFrame(parts[name](arguments.scale)).set_index("table")
        if name in ("accuracy", "labels"):
            table.loc["mean"] = table.mean()
        print(parts[name].__doc__, table.to_string(float_format="{:.4g}".format), "", sep="\n")


if __name__ == "__main__":
    main()
