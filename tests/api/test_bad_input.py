"""Bad input raises a plain error that names the column or the option."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fuzzyrough as fr

X = pd.DataFrame({"age": [1.0, 2, 3, 4], "town": list("aabb"), "size": [0.5, 0.1, 2, 0.3]})
Y = [0, 0, 1, 1]


@pytest.mark.parametrize("method", ["loo", "pawlak", "wrs-ar"])
@pytest.mark.parametrize(
    ("table", "y", "message"),
    [
        (X, [1, 1, 1, 1], "only one class, 1"),
        (X, [0.5] * 4, "only one value"),
        (X, [None] * 4, "missing in every row"),
        (X, [0, 1], "y has 2 values, but X has 4 rows"),
        (X, [0, 1, 1, np.inf], "target holds an infinite"),
        (X, np.zeros((4, 2)), "y must have one value a row"),
        (X, "Town", "did you mean 'town'"),
        (X, None, "y is None"),
        (X[:0], [], "no rows"),
        (X[[]], Y, "no columns"),
        (X.assign(size=[0, 1, 2, np.inf]), Y, "'size'.*infinit"),
        (X.assign(size=[0, 1, 2, 1j]), Y, "'size' holds complex"),
        (X.assign(size=pd.Series([0, 1, 2, 10**400], dtype=object)), Y, "'size'"),
        (X.set_axis(["a", "b", "a"], axis=1), Y, "repeat: 'a'"),
        ([1, 2, 3, 4], Y, "2-D"),
        ([[1, 2], [3]], [0, 1], "differ in length"),
        (pl.LazyFrame({"a": Y}), Y, "collect it"),
    ],
)
def test_bad_table(table, y, message, method):
    with pytest.raises(ValueError, match=message):
        fr.select(table, y, method)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[(name, "nonsense") for name in ("method", "measure", "relation", "search", "task")],
        *[(name, "nonsense") for name in ("ties", "class_weight", "callback", "client", "prune")],
        *[(name, ["nonsense"]) for name in ("keep", "exclude", "nominal", "groups", "fuzzy")],
        *[(name, 0) for name in ("degree", "patience", "max_features", "time_limit", "n_jobs")],
        *[(name, -1) for name in ("min_gain", "bins", "max_rows", "max_pairs", "n_resamples")],
        *[("sample_weight", [1, 1, 1, bad]) for bad in (-1, np.nan, np.inf, "a")],
        ("sample_weight", [0, 0, 0, 0]),
        ("sample_weight", [1, 1]),
        *[(name, np.array([1, 2])) for name in ("prune", "compact", "progress")],
        ("random_state", -1),
        ("degree", np.nan),
        ("max_features", 1.5),
        ("n_features_to_select", 4),
        ("keep", [True, False, True]),
        ("keep", [["age"]]),
        ("keep", 3),
        ("groups", {"g": []}),
        ("class_weight", {0: -1}),
        ("class_weight", {"cat": 2}),
        ("relation", fr.Relation(columns={"nonsense": fr.Similarity()})),
    ],
)
def test_bad_option(option, value):
    with pytest.raises(ValueError, match=option):
        fr.select(X, Y, **{option: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.Quantifier(0.5, 0.5), "alpha.*below beta"),
        (lambda: fr.Sigma(0), "width"),
        (lambda: fr.Relation(width=2), "width"),
        (lambda: fr.Relation(mismatch=1), "mismatch"),
        (lambda: fr.VQRS(0.9), "quantifier"),
        (lambda: fr.VQRS(own_class="no"), "own_class"),
        (lambda: fr.MinorityShare(1), "share"),
        (lambda: fr.select(X, Y, keep="age", exclude="age"), "'age' is in both"),
        (lambda: fr.select(X, Y, keep=[0, 1], max_features=1), "max_features is 1"),
        (lambda: fr.select(X, Y, groups={"g": [0, 1], "h": [0]}), "'age' is in more than one"),
        (lambda: fr.select(X, Y, fuzzy={"f": ["town"]}), "'town'.*no numbers"),
        (lambda: fr.select(X, Y, fuzzy={"f": ["size"]}), "'size'"),
        (lambda: fr.select(X, Y, "vqrs", compact=True), "compact"),
        (lambda: fr.select(X, "town", task="regression"), "'town' holds categories"),
        (lambda: fr.select(X, "size", class_weight="balanced"), "class_weight"),
        (lambda: fr.select(X, "age", class_weight=fr.MinorityShare(0.5)), "two classes"),
        (lambda: fr.select([[0], [0], [1], [1]], [0, 1, 0, 1], "quickreduct"), "apart"),
        (lambda: fr.score(X, Y, ["agee"]), "did you mean 'age'"),
        (lambda: fr.positive_region(X, Y, method="loo"), "needs the measure"),
        (lambda: fr.lower_approximation(np.eye(2), [1]), "n × n"),
        (lambda: fr.lower_approximation(2 * np.eye(2), [1, 0]), "relation"),
        (lambda: fr.upper_approximation(np.eye(2), [np.nan, 0]), "fuzzy.set"),
        (lambda: fr.lower_approximation(np.eye(2), [1, 0], implicator="x"), "implicator"),
        (lambda: fr.upper_approximation(np.eye(2), [1, 0], tnorm="x"), "t-?norm"),
    ],
)
def test_bad_call(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("tiny", [1e-200, 5e-324])
@pytest.mark.parametrize("max_rows", [None, 100])
def test_a_vanishing_weight_is_refused_even_if_balancing_rounds_it_to_zero(wine, tiny, max_rows):
    weights = np.where(np.arange(178) % 2, tiny, 1.0)
    with pytest.raises(ValueError, match="at least 1e-100"):
        fr.select(*wine, "loo", sample_weight=weights, class_weight="balanced", max_rows=max_rows)
