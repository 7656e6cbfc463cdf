"""The choice on wide tables: `python wide.py FOLDER [METHOD...]`, for a folder of .mat files.

A method sees 70% of the rows. Its figure is the accuracy on the rest, in percent, as the mean of
extra trees and a Gaussian SVM. Tables under 1,000 rows get three splits, and the others one.
In place of a method, `speed` gives our time over that of a ridge elimination in NumPy.
"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import fuzzyrough as fr
import kernel_elimination
from sections import in_turns, seconds

BUDGETS = 10, 50


def splits(path):
    mat = loadmat(path)
    X = (mat["X"].toarray() if sparse.issparse(mat["X"]) else mat["X"]).astype(float)
    y = np.unique(mat["Y"].ravel(), return_inverse=True)[1]
    for seed in range(3 if len(y) < 1000 else 1):
        A, B, a, b = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        mean, scale = A.mean(0), np.where(A.std(0) > 0, A.std(0), 1)
        yield (A - mean) / scale, a, (B - mean) / scale, b


def fuzzyrough(X, y, k=None):
    return list(fr.select(X, y, task="classification", n_features_to_select=k, n_jobs=1).indices)


def anova(X, y, k):
    return np.argsort(-np.nan_to_num(f_classif(X, y)[0]))[:k]


def mrmr(X, y, k):
    """The F statistic over the summed correlation with what is chosen."""
    F = np.nan_to_num(f_classif(X, y)[0], posinf=1e9)
    chosen, overlap = [int(F.argmax())], np.zeros(len(F))
    while len(chosen) < k:
        overlap += np.abs(X[:, chosen[-1]] @ X / len(X)).clip(0.001)
        quotient = F / overlap
        quotient[chosen] = -1
        chosen.append(int(quotient.argmax()))
    return chosen


def ridge_elimination(X, y, k):
    left = np.arange(X.shape[1])
    while len(left) > k:
        slopes = np.atleast_2d(RidgeClassifier(alpha=0.1 * len(X)).fit(X[:, left], y).coef_)
        left = left[np.argsort(-(slopes**2).sum(0))[: max(k, int(0.7 * len(left)))]]
    return left


def extra_trees(X, y, k):
    return np.argsort(-ExtraTreesClassifier(200, random_state=0).fit(X, y).feature_importances_)[:k]


SIZING = {"fuzzyrough": fuzzyrough, "kernel_elimination": kernel_elimination.choose}
METHODS = SIZING | {f.__name__: f for f in (anova, mrmr, ridge_elimination, extra_trees)}


def accuracy(columns, A, a, B, b):
    if not len(columns):
        return 100 * np.mean(b == np.bincount(a).argmax())
    models = ExtraTreesClassifier(100, random_state=0), SVC(C=10)
    return 100 * np.mean([m.fit(A[:, columns], a).score(B[:, columns], b) for m in models])


def figures(name, A, a, B, b):
    row = {f"best {k}": accuracy(METHODS[name](A, a, k), A, a, B, b) for k in BUDGETS}
    if name in SIZING:
        start = time.process_time()
        chosen = SIZING[name](A, a)
        row |= {
            "seconds": time.process_time() - start,
            "columns": len(chosen),
            "empty": not len(chosen),
        }
        row |= {
            "own size": accuracy(chosen, A, a, B, b),
            "all": accuracy(np.arange(A.shape[1]), A, a, B, b),
        }
        if len(a) < 700:
            row["false alarm"] = (
                len(SIZING[name](A, np.random.default_rng(len(chosen)).permutation(a))) > 0
            )
    if name == "fuzzyrough":
        row["predictor"] = 100 * fr.FuzzyRoughClassifier(n_jobs=1).fit(A, a).score(B, b)
        row["ridge"] = 100 * RidgeClassifierCV(np.logspace(0, 5, 8)).fit(A, a).score(B, b)
    return row


def measure(name, paths):
    rows = {
        p.stem: pd.DataFrame([figures(name, *split) for split in splits(p)], dtype=float).mean()
        for p in paths
    }
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.agg(["mean", "median"])])


def speed(paths):
    """Our time over that of `kernel_elimination`, on the tables of under 1,000 rows."""
    ratios = {}
    for path in paths:
        A, a, B, _ = next(splits(path))
        if len(A) + len(B) < 1000:
            ours, theirs = in_turns(
                *(partial(seconds, partial(choose, A, a)) for choose in SIZING.values()), rounds=3
            )
            ratios[path.stem] = np.median(ours / theirs)
    return pd.Series(ratios | {"geometric mean": np.exp(np.log([*ratios.values()]).mean())})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    paths = sorted(Path(sys.argv[1]).glob("*.mat"))
    for name in sys.argv[2:] or ["fuzzyrough"]:
        found = speed(paths) if name == "speed" else measure(name, paths)
        print(name, found.round(2).to_string(), sep="\n", flush=True)
