"""Repeats the experiments of the three papers, and prints published beside measured as Markdown.

Wherever a classifier is scored, the selection sees the training rows only.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fuzzyrough as fr
from sections import run
from tables import from_keel, from_sklearn, from_uci

Integers = NDArray[np.intp]
Floats = NDArray[np.float64]

SEED = 0
SOURCES = {
    "wine": partial(from_sklearn, "wine"),
    "wdbc": partial(from_sklearn, "breast_cancer"),
    "heart": partial(from_keel, "heart"),
    "breast": partial(from_keel, "wisconsin"),
    "german": partial(from_keel, "german"),
    "cleveland": partial(from_uci, "cleveland/cleveland.dat"),
    "cleveland_0_vs_4": partial(from_uci, "cleveland-0_vs_4/cleveland-0_vs_4.dat"),
    "ionosphere": partial(from_uci, "ionosphere/ionosphere.dat"),
    "ionosphere230": partial(from_uci, "ionosphere/ionosphere.dat"),
    "zoo": partial(from_uci, "zoo/zoo.dat"),
    "ecoli": partial(from_uci, "ecoli/ecoli.data.txt", sep=r"\s+"),
    "fertility": partial(from_uci, "fertility/fertility_Diagnosis.txt"),
}
#: Columns of numbers that are categories.
NOMINAL = {
    "hepatitis": [*range(1, 13), 18],
    "german": [0, 2, 3, 5, 6, 8, 9, 11, 13, 14, 16, 18, 19],
    "cleveland_0_vs_4": [1, 2, 5, 6, 8, 10, 12],
}
QUANTIFIERS = {
    "≥ 0.9": fr.AtLeast(0.9),
    "Q(0, 0.8)": fr.Quantifier(0, 0.8),
    "Q(0.2, 1)": fr.Quantifier(0.2, 1),
}
CORNELIS_MEASURES = {
    "Dependency": fr.Dependency(),
    **{name: fr.VQRS(quantifier) for name, quantifier in QUANTIFIERS.items()},
    **{f"{name}, own class": fr.VQRS(quantifier, True) for name, quantifier in QUANTIFIERS.items()},
}
#: The published subset sizes, in the order of CORNELIS_MEASURES.
CORNELIS_SIZES = {
    "wine": (5, 5, 5, 5, 5, 5, 5),
    "heart": (7, 7, 8, 8, 7, 7, 8),
    "cleveland": (8, 7, 8, 8, 8, 7, 9),
    "ionosphere230": (8, 8, 7, 7, 7, 6, 7),
    "zoo": (5, 6, 4, 5, 5, 5, 5),
    "breast": (4, 4, 5, 4, 4, 4, 4),
}
NOISE_LEVELS = (0.0, 0.05, 0.1, 0.2, 0.3)
NOISE_METHODS = {"quickreduct": "Dependency", "vprs": "VPRS ≥ 0.9", "vqrs": "VQRS Q(0.2, 1)"}
LIU_DATA = ("hepatitis", "german", "cleveland_0_vs_4")
LIU_METHODS = ("wfrs-ar", "wrs-ar")
LIU_SHARES = tuple(k / 20 for k in range(1, 20))
LIU_CLAIM = 0.119
CAO_METHODS = ("f-dbar", "graf")
#: The published subset sizes, in the order of CAO_METHODS.
CAO_SIZES = {
    "ecoli": (6, 6),
    "fertility": (8, 7),
    "wdbc": (15, 17),
    "ionosphere": (11, 12),
}


@dataclass(frozen=True)
class Data:
    X: pd.DataFrame
    y: Integers
    nominal: list[int]

    def select(self, method: str, **options: Any) -> list[int]:
        return fr.select(
            self.X, self.y, method, nominal=self.nominal, n_jobs=1, progress=False, **options
        ).indices

    def take(self, rows: Integers) -> "Data":
        return Data(self.X.iloc[rows], self.y[rows], self.nominal)

    def folds(self, count: int) -> Iterator["Fold"]:
        for train, test in StratifiedKFold(count, shuffle=True, random_state=SEED).split(
            self.X, self.y
        ):
            encoded = [self._encoded(column, train) for column in range(self.X.shape[1])]
            yield Fold(self.take(train), self.y[test], [(e[train], e[test]) for e in encoded])

    def _encoded(self, column: int, train: Integers) -> Floats:
        """Dummies, or numbers scaled to the training range with its median for missing cells."""
        cells = self.X.iloc[:, column]
        if column in self.nominal:
            return pd.get_dummies(cells, dummy_na=bool(cells.isna().any())).to_numpy(np.float64)
        seen = cells.iloc[train]
        scaled = (cells.fillna(seen.median()) - seen.min()) / (seen.max() - seen.min() or 1)
        values: Floats = scaled.to_numpy(np.float64)[:, None]
        return values


@dataclass(frozen=True)
class Fold:
    train: Data
    test_y: Integers
    #: For each column, its training and test rows as a classifier takes them.
    encoded: list[tuple[Floats, Floats]]

    def matrices(self, subset: Iterable[int]) -> tuple[Floats, Floats]:
        train, test = zip(*(self.encoded[column] for column in sorted(subset)), strict=True)
        return np.hstack(train), np.hstack(test)

    def tree_accuracy(self, subset: Iterable[int], labels: Integers) -> float:
        train, test = self.matrices(subset)
        tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=SEED)
        return float(np.mean(tree.fit(train, labels).predict(test) == self.test_y))

    def svm_auc(self, subset: Iterable[int], share: float) -> tuple[float, float]:
        """The AUC of the decision values and of the predicted labels, with p⁻ = `share`."""
        train, test = self.matrices(subset)
        counts = np.bincount(self.train.y)
        shares = np.where(np.arange(2) == counts.argmin(), share, 1 - share)
        svm = SVC(kernel="rbf", class_weight=dict(enumerate(shares * counts.sum() / counts)))
        values = svm.fit(train, self.train.y).decision_function(test)
        return roc_auc_score(self.test_y, values), roc_auc_score(self.test_y, values > 0)


def read(name: str) -> Data:
    if name == "hepatitis":
        # Its class comes first.
        rest, last = from_uci("hepatitis/hepatitis.data.txt")
        X, y = rest.iloc[:, 1:].assign(last=last), rest.iloc[:, 0]
    else:
        X, y = SOURCES[name]()
    if name == "ionosphere230":
        X, y = X[:230], y[:230]
    X = X.iloc[:, 1:] if name == "ecoli" else X
    nominal = range(X.shape[1]) if name in ("zoo", "breast") else NOMINAL.get(name, [])
    return Data(X, pd.factorize(y)[0], [*nominal])


def print_table(title: str, note: str, header: Sequence[str], rows: Iterable[list[str]]) -> None:
    print(f"## {title}\n\n{note}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print(flush=True)


def subset_sizes() -> None:
    rows, matches = [], 0
    for name, published in CORNELIS_SIZES.items():
        data, cells = read(name), []
        for measure, expected in zip(CORNELIS_MEASURES.values(), published, strict=True):
            size = len(data.select("quickreduct", measure=measure, ties="last"))
            matches += size == expected
            cells.append(f"{expected} / {size}" if size == expected else f"**{expected} / {size}**")
        rows.append([name, *cells])
    print_table(
        "Cornelis and Jensen: subset sizes",
        f"Published / measured. {matches} of {len(rows) * len(CORNELIS_MEASURES)} match; "
        "the rest are bold.",
        ["Data", *CORNELIS_MEASURES],
        rows,
    )


def with_noise(data: Data, level: float, rng: np.random.Generator) -> Data:
    """`data` with the share `level` of its rows moved to another class."""
    y, classes = data.y.copy(), data.y.max() + 1
    rows = rng.choice(len(y), round(level * len(y)), replace=False)
    y[rows] = (y[rows] + rng.integers(1, classes, len(rows))) % classes
    return Data(data.X, y, data.nominal)


def label_noise() -> None:
    rng = np.random.default_rng(SEED)
    folds = [fold for name in CORNELIS_SIZES for fold in read(name).folds(5)]
    rows = []
    for level in NOISE_LEVELS:
        results: dict[str, list[tuple[int, float]]] = {key: [] for key in ("all", *NOISE_METHODS)}
        for fold in folds:
            noisy = with_noise(fold.train, level, rng)
            for method, found in results.items():
                everything = range(len(fold.encoded))
                subset = everything if method == "all" else noisy.select(method, ties="last")
                found.append((len(subset), fold.tree_accuracy(subset, noisy.y)))
        means = (np.mean(found, axis=0) for found in results.values())
        rows.append([f"{level:.0%}", *(f"{size:.1f} / {right:.1%}" for size, right in means)])
    print_table(
        "Cornelis and Jensen: label noise",
        "Subset size / decision-tree accuracy, measured only: means over 5 folds of each of the "
        f"{len(CORNELIS_SIZES)} data sets above. Only training labels are changed.",
        ["Labels changed", "All columns", *NOISE_METHODS.values()],
        rows,
    )


def minority_sweep(data: Data) -> Floats:
    """For each share and method: the mean size, AUC of decision values and AUC of labels."""
    folds = list(data.folds(5))

    def result(fold: Fold, share: float, method: str) -> tuple[float, ...]:
        subset = fold.train.select(method, class_weight=fr.MinorityShare(share))
        return len(subset), *fold.svm_auc(subset, share)

    results = [[[result(f, p, m) for f in folds] for m in LIU_METHODS] for p in LIU_SHARES]
    means: Floats = np.mean(results, axis=2)
    return means


def imbalance() -> None:
    sweeps = {name: minority_sweep(read(name)) for name in LIU_DATA}
    print_table(
        "Liu, Zhou and Feng: AUC by minority share",
        "`wfrs-ar` / `wrs-ar`: the AUC of the decision values of an RBF SVM (C = 1) over 5 folds. "
        "The selection and the SVM give the minority the same share p⁻ of the weight.",
        ["p⁻", *LIU_DATA],
        (
            [f"{share:.2f}", *(f"{s[k, 0, 1]:.3f} / {s[k, 1, 1]:.3f}" for s in sweeps.values())]
            for k, share in enumerate(LIU_SHARES)
        ),
    )
    means = {name: sweep.mean(axis=0) for name, sweep in sweeps.items()}
    means["mean"] = np.mean(list(means.values()), axis=0)
    rows = []
    for name, (fuzzy, crisp) in means.items():
        row = [name, f"{fuzzy[0]:.1f} / {crisp[0]:.1f}"]
        for ours, theirs in zip(fuzzy[1:], crisp[1:], strict=True):
            row += [f"{ours:.3f} / {theirs:.3f}", f"{ours / theirs - 1:+.1%}"]
        rows.append([*row, f"{LIU_CLAIM:+.1%}" if name == "mean" else ""])
    print_table(
        "Liu, Zhou and Feng: mean over all shares",
        "`wfrs-ar` / `wrs-ar`. A gain is relative to `wrs-ar`. The AUC of predicted labels is the "
        "mean of the two classes' recalls.",
        ["Data", "Size", "AUC of decision values", "Gain", "AUC of labels", "Gain", "Published"],
        rows,
    )


def distance() -> None:
    rows = []
    for name, published in CAO_SIZES.items():
        data = read(name)
        folds = list(data.folds(10))
        sizes, times, accuracies = [], [], []
        for method in CAO_METHODS:
            seconds = []
            for _ in range(5):
                start = time.perf_counter()
                subset = data.select(method)
                seconds.append(time.perf_counter() - start)
            accuracy = np.mean([f.tree_accuracy(f.train.select(method), f.train.y) for f in folds])
            sizes.append(str(len(subset)))
            times.append(f"{1000 * min(seconds):.1f}")
            accuracies.append(f"{accuracy:.1%}")
        pairs = ([str(size) for size in published], sizes, times, accuracies)
        rows.append([name, str(data.X.shape[1]), *(" / ".join(pair) for pair in pairs)])
    print_table(
        "Cao et al.: distance against gain ratio",
        "`f-dbar` / `graf`. Sizes and times (the best of 5 runs, one thread) are for all rows; "
        "accuracy is a decision tree's over 10 folds.",
        ["Data", "Columns", "Published size", "Measured size", "Time (ms)", "Accuracy"],
        rows,
    )


if __name__ == "__main__":
    run(__doc__, subset_sizes, label_noise, imbalance, distance)
