"""Short rules against LEM2 and a tree of 8 leaves, by stratified cross-validation.

python benches/rules.py [TABLE ...] [--folds 5] [--rows N]

It needs what `tables.py` does. Short rules were tuned on TABLES only. A cell holds the accuracy,
then the number of rules or leaves and their mean number of conditions, averaged over the folds.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

import fuzzyrough as fr
from tables import OTHER_TABLES, TABLES

#: The accuracy in percent, the rules, and the conditions of a rule.
Result = tuple[float, int, float]


def rules(method: str, X: pd.DataFrame, y: pd.Series, train: Any, test: Any) -> Result:
    model = fr.RuleClassifier(method=method).fit(X.iloc[train], y.iloc[train])
    lengths = [len(rule.conditions) for rule in model.rules_ if rule.conditions]
    return 100 * model.score(X.iloc[test], y.iloc[test]), len(model.rules_), np.mean(lengths or [0])


def tree(X: pd.DataFrame, y: pd.Series, train: Any, test: Any) -> Result:
    cells = pd.get_dummies(X).to_numpy(float)
    model = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0)
    model.fit(cells[train], y.iloc[train])
    depths = model.tree_.compute_node_depths()[model.tree_.children_left < 0] - 1
    return 100 * model.score(cells[test], y.iloc[test]), len(depths), depths.mean()


MODELS: dict[str, Callable[..., Result]] = {
    "Short rules": partial(rules, "short"),
    "Tree": tree,
    "LEM2": partial(rules, "lem2"),
}


def compare(title: str, loaders: dict[str, Any], n_folds: int, n_rows: int | None) -> None:
    print(f"\n{title}\n\n| Table | Classes | {' | '.join(MODELS)} | Short − tree |")
    print("|---" * (len(MODELS) + 3) + "|")
    results, losses = [], []
    for name, load in loaders.items():
        X, y = load()
        if n_rows and n_rows < len(y):
            X, _, y, _ = train_test_split(X, y, train_size=n_rows, stratify=y, random_state=0)
        folds = list(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(X, y))
        means = np.mean([[model(X, y, *fold) for model in MODELS.values()] for fold in folds], 0)
        show(name, y.nunique(), means)
        results.append((y.nunique(), means))
        if (lead := round(means[0, 0] - means[1, 0], 1)) < 0:
            losses.append(f"{name} ({lead})")
    if binary := [means for n_classes, means in results if n_classes == 2]:
        show("Mean", 2, np.mean(binary, axis=0))
    show("Mean", "any", np.mean([means for _, means in results], axis=0))
    print(f"\nShort rules lose to the tree on: {', '.join(losses) or 'none'}.")


def show(name: str, n_classes: object, means: Any) -> None:
    cells = (f"{accuracy:.1f} ({count:.0f} × {length:.1f})" for accuracy, count, length in means)
    lead = means[0, 0] - means[1, 0]
    print(f"| {name} | {n_classes} | {' | '.join(cells)} | {lead:+.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TABLE")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--rows", type=int, help="a stratified sample of each table")
    given = parser.parse_args()
    warnings.simplefilter("ignore", fr.FuzzyRoughWarning)
    for title, tables in (("Tuned on", TABLES), ("Not tuned on", OTHER_TABLES)):
        loaders = {
            name: load
            for name, (is_continuous, load) in tables.items()
            if not is_continuous and (name in given.names or not given.names)
        }
        if loaders:
            compare(title, loaders, given.folds, given.rows)


if __name__ == "__main__":
    main()
