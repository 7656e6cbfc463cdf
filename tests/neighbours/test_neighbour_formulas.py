"""The predictors and row selectors against dense twins, and against the published tables."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzyrough as fr

TOLERANCE = 1e-12


def table(seed):
    """Mixed columns with gaps, ties and a constant column, in rows to train on and new ones."""
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([4, 13, 70, 300]), rng.integers(1, 6)
    X = rng.normal(size=(n_rows + 11, n_columns)).round(rng.choice([0, 1, 9]))
    nominal = [k for k in range(n_columns) if rng.random() < 0.3]
    X[:, nominal] = X[:, nominal].round()
    X[rng.random(X.shape) < rng.choice([0, 0.1])] = np.nan
    X[:n_rows, -1] = 1 if seed % 5 == 0 else X[:n_rows, -1]
    X[-1] *= 9
    y = np.digitize(np.nan_to_num(X[:n_rows, 0]) + rng.normal(size=n_rows), [0, 1, 2.5])
    y[:2] = 0, 1
    return X[:n_rows], np.unique(y, return_inverse=True)[1], X[n_rows:], nominal


def column_distances(new, X, nominal):
    for k, (ours, theirs) in enumerate(zip(new.T, X.T, strict=True)):
        if k in nominal:
            ours, theirs = np.nan_to_num(ours, nan=0.5), np.nan_to_num(theirs, nan=0.5)
            yield (ours[:, None] != theirs) * float(np.ptp(theirs) > 0)
        else:
            span = np.fmax.reduce(theirs) - np.fmin.reduce(theirs)
            yield np.nan_to_num(abs(ours[:, None] - theirs) / (span or np.inf))


def distances(new, X, nominal, distance):
    return getattr(np, distance)([*column_distances(new, X, nominal)], axis=0)


def nearest(line, k):
    kth = np.sort(line)[:k][-1]
    tied = np.flatnonzero(abs(line - kth) <= TOLERANCE)
    return np.r_[np.flatnonzero(line < kth - TOLERANCE), tied][:k]


def owa(values, weights):
    ranks = np.arange(1, len(values) + 1)
    return np.average(values, weights=ranks[::-1] if weights == "linear" else 1 / ranks)


def settings(seed):
    return [1, 3, 20][seed % 3], ["linear", "reciprocal"][seed // 2 % 2], ["mean", "max"][seed % 2]


@pytest.mark.parametrize("seed", range(30))
def test_predictors(seed):
    (X, y, new, nominal), (k, weights, distance) = table(seed), settings(seed)
    # Rows without any cell are nobody's neighbours.
    X[np.isnan(X).all(axis=1), 0] = 0
    common = {"k": k, "distance": distance, "nominal": nominal}
    apart, classes = distances(new, X, nominal, distance), np.unique(y)
    related, near = np.maximum(0, 1 - apart), [nearest(line, k) for line in apart]

    def top(masks):
        return np.array([[owa(np.sort(r[m])[::-1][:k], weights) for m in masks] for r in related])

    found = fr.FuzzyRoughClassifier("frnn", weights=weights, **common).fit(X, y).approximations(new)
    expected = 1 - top([y != c for c in classes]), top([y == c for c in classes])
    assert_allclose(found, expected, atol=1e-12)

    model = fr.FuzzyRoughClassifier("vqnn", **common).fit(X, y)
    rows, similarities = model.nearest_rows(new)
    assert np.array_equal(np.sort(rows), np.sort(near))
    assert_allclose(similarities, np.take_along_axis(related, rows, 1), atol=1e-12)
    assert (np.diff(similarities) <= 0).all()
    for line, rows, lower in zip(related, near, model.approximations(new)[0], strict=True):
        sums = np.bincount(y[rows], line[rows] if line[rows].sum() > 1e-12 else None, len(classes))
        assert_allclose(lower, [*map(fr.Quantifier(0.2, 1), sums / sums.sum())], atol=1e-12)

    target = y + np.sin(np.arange(len(y)))
    found = fr.FuzzyRoughRegressor("frnn", **common).fit(X, target).predict(new)
    for line, rows, prediction in zip(related, near, found, strict=True):
        alike = 1 - abs(target[rows, None] - target) / np.ptp(target)
        votes = np.maximum(1 - line, alike).min(axis=1) + np.minimum(line, alike).max(axis=1)
        assert prediction == pytest.approx(np.average(target[rows], weights=votes), abs=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_row_selectors(seed):
    (X, y, _, nominal), (_, weights, distance) = table(seed), settings(seed)
    apart, differs = distances(X, X, nominal, distance), y[:, None] != y
    quality = np.array([owa(np.sort(d[m]), weights) for d, m in zip(apart, differs, strict=True)])
    np.fill_diagonal(apart, np.inf)

    def hits(threshold):
        kept = np.flatnonzero(quality >= threshold - TOLERANCE)
        lines = apart[:, kept]
        winners = (lines <= lines.min(axis=1, keepdims=True) + TOLERANCE).argmax(axis=1)
        return (y[kept[winners]] == y).sum() if len(kept) > 1 else -1

    expected = np.flatnonzero(quality >= max(np.unique(quality), key=hits) - TOLERANCE)
    found = fr.select_rows(X, y, weights=weights, distance=distance, nominal=nominal)
    assert found.tolist() == expected.tolist()

    columns = enumerate(column_distances(X, X, nominal))
    alike = np.array([np.maximum(0, 1 - d * (1 if k in nominal else 2)) for k, d in columns])
    for tnorm, related in [("minimum", alike.min(axis=0)), ("product", alike.prod(axis=0))]:
        expected = np.flatnonzero(1 - (related * differs).max(axis=1) >= 0.1 - TOLERANCE)
        found = fr.select_rows(X, y, "fris", alpha=2, tau=0.1, tnorm=tnorm, nominal=nominal)
        assert found.tolist() == expected.tolist()


def test_published_tables(shared_data):
    cases = json.loads((shared_data / "papers" / "expected_peer_methods.json").read_text())
    methods = ("frnn", "vqnn", "frnn-regression", "frps", "fris")
    cases = [case for case in cases if case["method"] in methods]
    assert len(cases) >= 26
    for case in cases:
        X = pd.read_csv(shared_data / "papers" / case["file"], keep_default_na=False, na_values="")
        y, is_test = X.pop("class"), X.index % 5 == 0
        names = ("nominal", "k", "weights", "distance", "alpha", "tau", "tnorm")
        given = {name: case[name] for name in names if name in case}
        given |= {name: fr.Quantifier(*case[name]) for name in ("lower", "upper") if name in case}
        if "kept" in case:
            assert fr.select_rows(X, y, case["method"], **given).tolist() == case["kept"]
        elif "target" in case:
            y = X.pop(case["target"])
            model = fr.FuzzyRoughRegressor("frnn", **given).fit(X[~is_test], y[~is_test])
            assert_allclose(model.predict(X[is_test]), case["predictions"], rtol=0, atol=1e-9)
        else:
            model = fr.FuzzyRoughClassifier(case["method"], **given).fit(X[~is_test], y[~is_test])
            scores = np.mean(model.approximations(X[is_test]), axis=0)
            assert_allclose(scores[:10], case["scores"], rtol=0, atol=1e-9)
            expected = [case["classes"][position] for position in case["predictions"]]
            assert model.predict(X[is_test]).tolist() == expected
