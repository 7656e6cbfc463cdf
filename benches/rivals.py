"""What a choice of columns is worth to LightGBM, and LightGBM's own choice."""

from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn import metrics

from tables import Frame

MOST_ROWS, DECOYS = 6000, 20


def prepare(
    load: Callable[[], Frame], regression: bool, seed: int
) -> tuple[pd.DataFrame, Any, int]:
    """Shuffled rows with decoys, which are shuffled columns; the target; and the training rows."""
    X, y = load()
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))[:MOST_ROWS]
    X, target = X.iloc[rows].reset_index(drop=True), y.iloc[rows].to_numpy()
    decoys = {
        f"decoy{number}": X.iloc[rng.permutation(len(X)), column].reset_index(drop=True)
        for number, column in enumerate(rng.integers(X.shape[1], size=DECOYS))
    }
    X = X.assign(**decoys)
    X = X.astype({name: "category" for name in X if not pd.api.types.is_numeric_dtype(X[name])})
    X.columns = [name if name in decoys else f"c{k}" for k, name in enumerate(X)]
    target = target.astype(float) if regression else pd.factorize(target, sort=True)[0]
    return X, target, 2 * len(X) // 3


def booster(regression: bool) -> Any:
    kind = lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier
    options = {"importance_type": "gain", "n_jobs": 1, "verbose": -1}
    return kind(n_estimators=100, learning_rate=0.07, num_leaves=15, **options)


def eliminate(X: pd.DataFrame, y: Any, regression: bool, size: int) -> list[int]:
    """Recursive elimination by LightGBM's gain, 30% at a time."""
    left = np.arange(X.shape[1])
    while len(left) > size:
        gains = booster(regression).fit(X.iloc[:, left], y).feature_importances_
        left = left[np.argsort(-gains)[: max(size, int(0.7 * len(left)))]]
    return left.tolist()


def held_out(model: Any, X: Any, y: Any, cut: int, regression: bool) -> float:
    """R², AUC or balanced accuracy on the rows from `cut` on, in percent."""
    model.fit(X[:cut], y[:cut])
    if regression:
        return 100 * metrics.r2_score(y[cut:], model.predict(X[cut:]))
    if y.max() == 1:
        return 100 * metrics.roc_auc_score(y[cut:], model.predict_proba(X[cut:])[:, 1])
    return 100 * metrics.balanced_accuracy_score(y[cut:], model.predict(X[cut:]))
