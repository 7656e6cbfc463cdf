"""The learned method on tables whose right answer is known, and its error rate."""

import numpy as np
import pandas as pd
import pytest

import cases
import fuzzyrough as fr

SLOW = (cases.rare_class, cases.wide_noise, cases.wide_signal)


WEAK = pytest.mark.xfail(reason="a class that seldom changes gives little evidence", strict=True)


@pytest.mark.parametrize(
    "make", [pytest.param(c, marks=WEAK) if c is cases.walks_classes else c for c in cases.CASES]
)
def test_case(make):
    seeds, right = 1 if make in SLOW else 10, 0
    for seed in range(seeds):
        case = make(np.random.default_rng(seed))
        right += case.is_right({*fr.select(case.X, case.y, "learned", **case.options).features})
    assert right >= 0.9 * seeds


@pytest.mark.parametrize("nulls", ["normal", "rare binary", "200 levels"])
def test_power_and_false_discovery_rate(nulls):
    powers, false_shares = [], []
    for seed in range(12):
        X, y = cases.graded(np.random.default_rng(seed), nulls)
        found = fr.rank(X, y).relevant
        powers.append(len({*found} & {*X.columns[:10]}) / 10)
        false_shares.append(1 - 10 * powers[-1] / len(found))
    assert np.mean(powers) >= 0.9
    assert np.mean(false_shares) <= 0.05


def test_a_rare_value_that_misses_a_rare_class_is_no_evidence():
    rng = np.random.default_rng(0)
    X, y = rng.random((5000, 40)) < 0.02, rng.random(5000) < 0.01
    assert not (X & y[:, None]).any(axis=0).all()
    assert fr.rank(X * 1.0, y).relevant == []


def test_more_rows_show_a_weaker_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 6))
    y = X[:, 0] + 0.03 * X[:, 3] + rng.normal(size=len(X))
    assert fr.select(X, y, "learned").features == ["x0", "x3"]
    assert fr.select(X, y, "learned", max_rows=4096).features == ["x0"]


def test_the_skill_is_that_of_a_dense_computation():
    """On one nominal column, at any weight between the two ends."""
    rng = np.random.default_rng(0)
    codes = rng.integers(5, size=400)
    y = codes % 2 + 0.5 * rng.normal(size=400)
    means = (
        pd.Series(y).groupby(codes).transform(lambda each: (each.sum() - each) / (len(each) - 1))
    )
    best = 1 - np.mean((y - means) ** 2) / y.var()
    assert fr.select(codes[:, None], y, "learned", nominal="all").score == pytest.approx(
        best, abs=0.02
    )


def test_published_interactions_come_without_a_false_column(shared_data):
    def chosen(name):
        return fr.select(pd.read_csv(shared_data / "bench" / f"{name}.csv.gz"), "class", "learned")

    for name in ("gametes_2way", "gametes_2way_missing", "gametes_2way_continuous_target"):
        assert sorted(chosen(name).indices) == [18, 19], name
    relevant = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455}
    madelon = chosen("madelon").indices
    assert len(madelon) >= 5
    assert {*madelon} <= relevant | {472, 475, 493}
