"""The usual tests, which are told the form of each effect. Each gives a p-value for each column."""

import numpy as np
from scipy import special, stats


def design(X, *more):
    return np.column_stack([X, np.ones(len(X)), *more]).astype(float)


def dummies(labels):
    return np.eye(labels.max() + 1)[labels][:, 1:]


def ols(X, y, *more, weights=None, clusters=None, robust=False):
    """All columns at once. Robust errors are the jackknife's, over rows (HC3) or clusters (CR3)."""
    root = np.sqrt(np.ones(len(y)) if weights is None else weights)
    D, y = design(X, *more) * root[:, None], y * root
    gram = D.T @ D
    inverse = np.linalg.pinv(gram, 1e-11, hermitian=True)
    slopes = inverse @ (D.T @ y)
    left, freedom = y - D @ slopes, len(y) - round(np.trace(inverse @ gram))
    variances = inverse.diagonal() * (left @ left) / freedom
    if robust:
        moves = D @ inverse
        variances = np.square(moves.T * left / (1 - (moves * D).sum(axis=1))).sum(axis=1)
    if clusters is not None:
        parts = [clusters == label for label in np.unique(clusters)]
        ridge, freedom = 1e-9 * np.eye(len(gram)), len(parts) - 1
        moves = [np.linalg.solve(gram - D[k].T @ D[k] + ridge, D[k].T @ left[k]) for k in parts]
        variances = np.square(moves).sum(axis=0) * freedom / len(parts)
    return 2 * stats.t.sf(np.abs(slopes) / np.sqrt(variances + 1e-300), freedom)[: X.shape[1]]


def each(X, y, *more, **options):
    return np.array([ols(x[:, None], y, *more, **options)[0] for x in X.T])


def glm(X, y, *more, counts=False, offset=0):
    """Wald's test in a logistic model, or a quasi-Poisson one."""
    D, mean = design(X, *more), (y + y.mean()) / 2
    line = np.log(mean) if counts else special.logit(mean)
    for _ in range(12):
        variance = (mean if counts else mean * (1 - mean)).clip(1e-9)
        inverse = np.linalg.pinv(D.T * variance @ D, hermitian=True)
        slopes = inverse @ (D.T @ (variance * (line - offset) + y - mean))
        line = D @ slopes + offset
        mean = np.exp(line) if counts else special.expit(line)
    scale = (np.square(y - mean) / variance).sum() / (len(y) - len(slopes)) if counts else 1
    return 2 * stats.norm.sf(np.abs(slopes) / np.sqrt(scale * inverse.diagonal()))[: X.shape[1]]


def cox(X, time, event, *more):
    order = np.argsort(-time)
    D, event = np.column_stack([X, *more])[order], event[order]
    slopes = np.zeros(D.shape[1])
    for _ in range(8):
        risk = np.exp(D @ slopes)
        at_risk = risk.cumsum()
        means = ((D * risk[:, None]).cumsum(axis=0) / at_risk[:, None])[event]
        expected = risk * (event / at_risk)[::-1].cumsum()[::-1]
        inverse = np.linalg.inv(D.T * expected @ D - means.T @ means)
        slopes += inverse @ (D.T @ (event - expected))
    return 2 * stats.norm.sf(np.abs(slopes) / np.sqrt(inverse.diagonal()))[: X.shape[1]]


def moderated(X, y):
    """Smyth's moderated t for two classes, with the prior fitted by moments of log variances."""
    a, b, freedom = X[y == 0], X[y == 1], len(y) - 2
    variances = (a.var(axis=0) * len(a) + b.var(axis=0) * len(b)) / freedom
    logs = np.log(variances) - special.digamma(freedom / 2) + np.log(freedom / 2)
    grid = np.geomspace(0.1, 500, 400)
    excess = logs.var() - special.polygamma(1, freedom / 2)
    half = grid[np.abs(special.polygamma(1, grid) - excess).argmin()]
    prior = np.exp(logs.mean() + special.digamma(half) - np.log(half))
    shrunk = (2 * half * prior + freedom * variances) / (2 * half + freedom)
    t = (b.mean(axis=0) - a.mean(axis=0)) / np.sqrt(shrunk * (1 / len(a) + 1 / len(b)))
    return 2 * stats.t.sf(np.abs(t), freedom + 2 * half)


def mixed(X, y, groups):
    """Random intercepts by likelihood; a column that is steady in groups has their freedom."""
    sizes, D = np.bincount(groups), np.column_stack([design(X), y])
    means = np.array([np.bincount(groups, line) / sizes for line in D.T]).T[groups]

    def fit(ratio):
        W = D - (1 - (1 + sizes * ratio) ** -0.5)[groups, None] * means
        inverse = np.linalg.inv(W[:, :-1].T @ W[:, :-1])
        slopes = inverse @ (W[:, :-1].T @ W[:, -1])
        freedom = len(y) - len(slopes)
        noise = np.square(W[:, -1] - W[:, :-1] @ slopes).sum() / freedom
        misfit = freedom * np.log(noise) + np.log1p(sizes * ratio).sum()
        return misfit - np.linalg.slogdet(inverse)[1], slopes / np.sqrt(noise * inverse.diagonal())

    t = min(map(fit, np.geomspace(0.003, 30, 30)), key=lambda found: found[0])[1]
    steady = np.abs(D - means).max(axis=0)[:-1] < 1e-9
    freedom = np.where(steady, len(sizes) - steady.sum(), len(y) - len(sizes) - (~steady).sum())
    return 2 * stats.t.sf(np.abs(t), freedom)[:-1]


class Boruta:
    """LightGBM's gains against the best shuffled copy, 12 times; the binomial tail of the hits."""

    def __init__(self, X, y):
        self.X, self.y = X, y

    def __call__(self):
        import lightgbm

        rng, hits = np.random.default_rng(0), 0
        settings = {"num_leaves": 12, "learning_rate": 0.15, "max_bin": 31, "verbose": -1}
        for _ in range(12):
            data = lightgbm.Dataset(np.c_[self.X, rng.permuted(self.X, axis=0)], self.y)
            model = lightgbm.train(settings | {"num_threads": 1}, data, 40)
            own, shadows = np.split(model.feature_importance("gain"), 2)
            hits = hits + (own > shadows.max())
        return stats.binom.sf(hits - 1, 12, 0.5)
