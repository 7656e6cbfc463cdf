"""Relations, approximations and measures, against their formulas on dense matrices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzyrough as fr

N = 30
_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.random((N, 4)), columns=["a", "b", "low", "high"])
X["gaps"] = np.where(_rng.random(N) < 0.2, np.nan, _rng.normal(size=N))
X["kind"] = _rng.choice(np.array(["p", "q", None]), N)
CLASSES, QUANTITY, WEIGHTS = _rng.integers(3, size=N), _rng.normal(size=N), _rng.random(N) + 0.1
P = WEIGHTS / WEIGHTS.sum()
MOST = fr.Quantifier(0.2, 1)


def distances(values):
    return np.abs(np.subtract.outer(np.asarray(values), np.asarray(values)))


def triangular(values, width):
    return np.nan_to_num(np.maximum(0, 1 - distances(values) / width), nan=1)


def closed(relation):
    for k in range(len(relation)):
        relation = np.maximum(relation, np.minimum.outer(relation[:, k], relation[k]))
    return relation


def most(share):
    t = np.clip((share - 0.2) / 0.8, 0, 1)
    return np.where(t <= 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-9)


A, B = triangular(X.a, X.a.std()), triangular(X.b, X.b.std())
SAME_KIND = distances(pd.factorize(X.kind)[0]) == 0


@pytest.mark.parametrize(
    ("features", "options", "expected"),
    [
        ([], {}, np.ones((N, N))),
        ("gaps", {}, triangular(X.gaps, X.gaps.std())),
        ("a", {"width": fr.Range(0.3)}, triangular(X.a, 0.3 * np.ptp(X.a))),
        ("a", {"shape": "gaussian"}, np.exp(-((distances(X.a) / X.a.std()) ** 2) / 2)),
        ("a", {"closure": True}, closed(A)),
        ("kind", {"mismatch": 0.25}, np.where(SAME_KIND, 1, 0.25)),
        (["a", "b"], {}, np.maximum(0, A + B - 1)),
        (["a", "b"], {"tnorm": "minimum"}, np.minimum(A, B)),
        (
            ["a", "b"],
            {"tnorm": "product", "columns": {"b": fr.Similarity(width=fr.Sigma(2))}},
            A * triangular(X.b, 2 * X.b.std()),
        ),
    ],
)
def test_relation_matrix(features, options, expected):
    assert_close(fr.relation_matrix(X, features, relation=fr.Relation(**options)), expected)


@pytest.mark.parametrize("closure", [False, True])
@pytest.mark.parametrize("overlap", ["hamming", "max-min"])
def test_fuzzy_valued_attribute(overlap, closure):
    cells = X[["low", "high"]].to_numpy()
    lesser, greater = np.minimum(cells[:, None], cells), np.maximum(cells[:, None], cells)
    hamming, max_min = 1 - (greater - lesser).mean(2), lesser.sum(2) / greater.sum(2)
    expected = hamming if overlap == "hamming" else max_min
    relation = fr.Relation(overlap=overlap, closure=closure)
    found = fr.relation_matrix(X, "level", fuzzy={"level": ["low", "high"]}, relation=relation)
    assert_close(found, closed(expected) if closure else expected)


def test_approximations_under_an_asymmetric_relation():
    R, F = np.random.default_rng(1).random((N, N)).T, X.a.to_numpy()
    assert_close(fr.lower_approximation(R, F), np.minimum(1, 1 - R + F).min(1))
    kleene_dienes = fr.lower_approximation(R, F, implicator="kleene-dienes")
    assert_close(kleene_dienes, np.maximum(1 - R, F).min(1))
    assert_close(fr.upper_approximation(R, F), np.maximum(0, R + F - 1).max(1))
    assert_close(fr.upper_approximation(R, F, tnorm="minimum"), np.minimum(R, F).max(1))
    assert_close(fr.upper_approximation(R, F, tnorm="product"), (R * F).max(1))
    for approximate in (fr.lower_approximation, fr.upper_approximation):
        found = approximate(R, F, quantifier=MOST, sample_weight=WEIGHTS)
        assert_close(found, most(np.minimum(R, F) @ P / (R @ P)))


def test_crisp_quantifiers_give_pawlaks_approximations():
    F = (X.kind == "p") | ((X.kind == "q") & (CLASSES == 0))
    lower = fr.lower_approximation(SAME_KIND, F, quantifier=fr.AtLeast(1))
    upper = fr.upper_approximation(SAME_KIND, F, quantifier=fr.MoreThan(0))
    assert (lower.tolist(), upper.tolist()) == ([*X.kind.isin(["p"])], [*X.kind.isin(["p", "q"])])


def test_positive_region_keeps_the_rows_of_the_input():
    assert_close(fr.positive_region(X, CLASSES, "a"), 1 - (A * (distances(CLASSES) > 0)).max(1))
    region = fr.positive_region([[0], [0], [0], [1]], [0, None, 1, 1], sample_weight=[1, 1, 0, 1])
    assert_close(region, [1, np.nan, np.nan, 1])


def test_entropies():
    R = triangular(X.a, np.ptp(X.a) / 4)
    alone = fr.entropy(X, "a", sample_weight=WEIGHTS)
    joint = fr.joint_entropy(X, CLASSES, "a", sample_weight=WEIGHTS)
    assert_close(alone, -P @ np.log2(R @ P))
    assert_close(joint, -P @ np.log2((R * (distances(CLASSES) == 0)) @ P))
    conditional = fr.score(X, CLASSES, "a", "wfrs-ar", sample_weight=WEIGHTS, class_weight=None)
    assert_close(conditional, joint - alone)


def ordered_means(terms):
    weights = np.diff(most(P[np.argsort(terms)].cumsum(1)), prepend=0)
    return (np.sort(terms) * weights).sum(1)


def loo_loss(R):
    z, others = QUANTITY - P @ QUANTITY, N * (R - np.eye(N)) * P
    return P @ (others @ z / (others.sum(1) + 1) - z) ** 2


def test_every_measure_on_a_continuous_target():
    D, full = triangular(QUANTITY, QUANTITY.std(ddof=1)), np.maximum(0, A + B - 1)

    def share(R):
        return np.minimum(R, D) @ P / (R @ P)

    def relative(region):
        return min(1, (P @ region(A)) / (P @ region(full)))

    expected = {
        fr.Dependency(): relative(lambda R: np.minimum(1, 1 - R + D).min(1)),
        fr.Dependency("kleene-dienes"): relative(lambda R: np.maximum(1 - R, D).min(1)),
        fr.OWA(): relative(lambda R: ordered_means(np.minimum(1, 1 - R + D))),
        fr.VQRS(): relative(lambda R: most(share(R))),
        fr.ConditionalEntropy(): -P @ np.log2(share(A)),
        fr.JaccardDistance(): 1 - P @ share(A),
        fr.LeaveOneOut(): 1 - loo_loss(A) / loo_loss(np.ones((N, N))),
    }
    for measure, value in expected.items():
        options = {"measure": measure, "sample_weight": WEIGHTS}
        found = fr.score(X[["a", "b"]], QUANTITY, "a", "quickreduct", **options)
        assert found == pytest.approx(value, abs=1e-9), measure
