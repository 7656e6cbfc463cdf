"""A choice by backward elimination on a weighted kernel, with its size from a validated curve.

For numeric columns and classes only. It is a baseline for `wide.py`.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedKFold

KEPT_SHARE, DAMPING, RIDGE, PREDICTION_RIDGE, TOLERANCE = 0.75, 0.3, 1.0, 0.3, 0.05


def standardised(X):
    return (X - X.mean(0)) / np.where(X.std(0) > 0, X.std(0), 1)


def scaled(X):
    return ((standardised(rankdata(X, axis=0)) + standardised(X).clip(-4, 4)) / 2).astype(
        np.float32
    )


def kernel(A, B):
    return np.exp(-0.5 * ((A * A).sum(1)[:, None] + (B * B).sum(1) - 2 * A @ B.T).clip(0))


def usefulness(A, Y):
    """To first order, how much the penalised loss of a kernel ridge rises without each column."""
    K = kernel(A, A)
    dual = cho_solve(cho_factor(K + RIDGE * np.eye(len(K), dtype=K.dtype)), Y - Y.mean(0))
    M = dual @ dual.T * K
    return (((M @ A) * A).sum(0) - M.sum(1) @ (A * A)).clip(0)


def sizes_down_to(least, count):
    sizes = [count]
    while sizes[-1] > least:
        sizes.append(max(least, int(KEPT_SHARE * sizes[-1])))
    return sizes


def path(X, Y, sizes):
    """Yield the columns and their scales at each size. Useful columns gain weight as it goes."""
    columns, weights = np.arange(X.shape[1]), np.ones(X.shape[1], np.float32)
    for size in sizes:
        if size < len(columns):
            gains = usefulness(X[:, columns] * np.sqrt(weights / weights.sum()), Y)
            best = np.argsort(-gains)[:size]
            columns, weights = columns[best], (gains[best] + 1e-9 * gains.max() + 1e-30) ** DAMPING
        yield columns, np.sqrt(weights / weights.sum())


def held_out_losses(X, Y, sizes):
    """Each row's squared error at each size, and that of guessing. Every fold has its own path."""
    predicted, left = np.zeros((len(sizes), *Y.shape)), np.zeros(Y.shape)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, Y.argmax(1)):
        mean = Y[train].mean(0)
        left[test] = Y[test] - mean
        for step, (columns, scales) in enumerate(path(X[train], Y[train], sizes)):
            A, B = X[train][:, columns] * scales, X[test][:, columns] * scales
            K = kernel(A, A) + PREDICTION_RIDGE * np.eye(len(A))
            predicted[step, test] = kernel(B, A) @ np.linalg.solve(K, Y[train] - mean)
    slopes = ((predicted * left).sum((1, 2)) / (predicted**2).sum((1, 2))).clip(0)
    return ((left - slopes[:, None, None] * predicted) ** 2).sum(2), (left**2).sum(1)


def choose(X, y, k=None):
    X, Y = scaled(X), np.eye(y.max() + 1, dtype=np.float32)[y]
    if k is None:
        sizes = sizes_down_to(1, X.shape[1])
        losses, guessing = held_out_losses(X, Y, sizes)
        best = losses[losses.mean(1).argmin()]
        gain, extra, root = guessing - best, losses - best, np.sqrt(len(y))
        if gain.mean() <= gain.std() / root:
            return []
        is_enough = extra.mean(1) <= extra.std(1) / root + TOLERANCE * gain.mean()
        k = np.array(sizes)[is_enough].min()
    return list(path(X, Y, sizes_down_to(k, X.shape[1])))[-1][0]
