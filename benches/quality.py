"""How well the selected columns classify, against other selectors at the same number of columns.

Usage: python benches/quality.py [--repeats N]
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from fast_select import ReliefF, mRMR
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import fuzzyrough as fr
from tables import from_keel, from_sklearn

Array = NDArray[np.float64]

KEEL = ["ionosphere", "heart", "sonar", "vehicle", "segment", "splice", "spambase"]
LOADERS = {"wdbc": partial(from_sklearn, "breast_cancer")} | {
    n: partial(from_keel, n) for n in KEEL
}
CONDITIONS = ("clean", "decoys", "label noise")
DECOYS, NOISE, TEST_SHARE, MOST_ROWS = 50, 0.1, 0.3, 1500


def load(name: str, seed: int) -> tuple[Array, NDArray[np.bool_], NDArray[np.intp]]:
    """Numbers with categories as codes and gaps filled, which columns are nominal, and classes."""
    X, classes = LOADERS[name]()
    frame = X.assign(**{"class": classes})
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=seed)
    y = pd.factorize(frame.pop("class"))[0]
    nominal = np.array([dtype.kind not in "iuf" for dtype in frame.dtypes])
    for column in frame.columns[nominal]:
        frame[column] = pd.factorize(frame[column])[0]
    return frame.fillna(frame.median()).to_numpy(float), nominal, y


def selections(
    X: Array, nominal: NDArray[np.bool_], y: NDArray[np.intp], seed: int
) -> Iterator[tuple[str, list[int]]]:
    """Each selector's columns. Unless its name says otherwise, it takes as many as `loo` did."""
    options = {"nominal": np.flatnonzero(nominal), "n_jobs": 1, "random_state": seed}
    ours = fr.select(X, y, "loo", **options).indices
    k = max(1, len(ours))
    yield "loo", ours
    yield "loo, compact (own size)", fr.select(X, y, compact=True, **options).indices
    for method in ("quickreduct", "vqrs", "wfrs-ar", "f-dbar"):
        yield method, fr.select(X, y, method, n_features_to_select=k, **options).indices

    def top(importances: Array) -> list[int]:
        return list(np.argsort(-importances, kind="stable")[:k])

    information = mutual_info_classif(X, y, discrete_features=nominal, random_state=seed)
    yield "mutual information", top(information)
    # This mRMR takes discrete values only.
    quintiles = np.column_stack(
        [np.searchsorted(np.quantile(x, [0.2, 0.4, 0.6, 0.8]), x) for x in X.T]
    )
    codes = np.where(nominal, X, quintiles).astype(np.int64)
    yield "mRMR", list(mRMR(k, backend="cpu").fit(codes, y).top_features_)
    relief = ReliefF(k, n_neighbors=10, backend="cpu", n_jobs=1).fit(X, y)
    yield "ReliefF", top(relief.feature_importances_)
    forest = RandomForestClassifier(100, random_state=seed).fit(X, y)
    yield "forest importance", top(forest.feature_importances_)
    yield "all columns", list(range(X.shape[1]))


def accuracy(
    X: Array, nominal: NDArray[np.bool_], y: Array, train: Array, test: Array
) -> list[float]:
    """Balanced accuracy in percent of 5-NN and of a forest, on dummies and scaled numbers."""
    parts = [pd.get_dummies(x).to_numpy(float) for x in X.T[nominal]]
    if not nominal.all():
        parts.append(StandardScaler().fit(X[train][:, ~nominal]).transform(X[:, ~nominal]))
    X = np.hstack(parts) if parts else np.zeros((len(y), 1))
    models = (KNeighborsClassifier(5), RandomForestClassifier(50, random_state=0))
    return [
        100 * balanced_accuracy_score(y[test], m.fit(X[train], y[train]).predict(X[test]))
        for m in models
    ]


def trial(name: str, condition: str, seed: int) -> list[dict[str, object]]:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    X, nominal, y = load(name, seed)
    real = X.shape[1]
    train, test = train_test_split(
        np.arange(len(y)), test_size=TEST_SHARE, stratify=y, random_state=seed
    )
    if condition == "decoys":
        sources = rng.integers(real, size=DECOYS)
        X, nominal = (
            np.hstack([X, rng.permuted(X[:, sources], axis=0)]),
            np.r_[nominal, nominal[sources]],
        )
    elif condition == "label noise":
        wrong = rng.choice(train, round(NOISE * len(train)), replace=False)
        y[wrong] = (y[wrong] + rng.integers(1, y.max() + 1, size=len(wrong))) % (y.max() + 1)
    rows = []
    for selector, columns in selections(X[train], nominal, y[train], seed):
        knn, forest = accuracy(X[:, columns], nominal[columns], y, train, test)
        decoys = sum(column >= real for column in columns) if condition == "decoys" else np.nan
        row = {"data": name, "condition": condition, "selector": selector, "columns": len(columns)}
        rows.append(
            row | {"5-NN": knn, "forest": forest, "mean": (knn + forest) / 2, "decoys": decoys}
        )
    return rows


def report(results: pd.DataFrame) -> None:
    by_selector = results.groupby("selector", sort=False)
    summary = by_selector[["columns", "5-NN", "forest", "mean", "decoys"]].mean().round(2)
    by_data = results.pivot_table("mean", "data", "selector", sort=False)
    # The data sets are the independent units, so the interval is taken over them.
    leads = by_data.rsub(by_data["loo"], axis=0)
    margins = stats.t.ppf(0.975, len(leads) - 1) * leads.sem()
    summary["lead of loo, 95% interval"] = [
        f"{leads[s].mean():+.1f} ± {margins[s]:.1f}" for s in summary.index
    ]
    by_condition = results.pivot_table("mean", "condition", "selector", sort=False)
    for table in (summary, by_condition.T.round(1), by_data.T.round(1)):
        print(table.to_string(), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    seeds = range(parser.parse_args().repeats)
    trials = Parallel(n_jobs=-1)(
        delayed(trial)(name, condition, seed)
        for name in LOADERS
        for condition in CONDITIONS
        for seed in seeds
    )
    report(pd.DataFrame([row for rows in trials for row in rows]))


if __name__ == "__main__":
    main()
