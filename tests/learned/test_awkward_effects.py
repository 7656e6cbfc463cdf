"""Verdicts and effect sizes near the model's limits: aliased, separated or rare terms."""

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

pytestmark = pytest.mark.filterwarnings("ignore::fuzzyrough.FuzzyRoughWarning")

ROWS = 300
A, B, NOISE = np.random.default_rng(0).normal(size=(3, ROWS))
ARMS = np.arange(ROWS) % 3


def first_size(columns, y, **options):
    return fr.rank(pd.DataFrame(columns), y, **options).effect_sizes.iloc[0]


def test_a_full_set_of_dummies_is_found_and_has_finite_effects():
    dummies, y = pd.get_dummies(ARMS, prefix="arm"), 2 * ARMS + NOISE
    assert fr.rank(dummies, y).relevant
    grouped = fr.rank(dummies.assign(b=B), y, groups={"arm": [*dummies]})
    assert grouped.effect_sizes.high.max() < 5


def test_a_rare_and_large_effect_is_not_cut_off():
    X = pd.DataFrame({"flag": np.arange(ROWS) < 10, "a": A})
    y = 100 * X.flag + NOISE
    assert first_size(X, y).estimate == pytest.approx(100, abs=1)
    assert fr.FuzzyRoughRegressor().fit(X, y).predict(X)[0] == pytest.approx(100, rel=0.1)


def test_a_flag_on_a_few_wild_values_hides_no_other_cause():
    flag = np.arange(ROWS) < 6
    X = pd.DataFrame({"flag": flag, "a": A, "b": B})
    assert {*fr.rank(X, np.exp(8 * flag + 0.5 * A + NOISE * ~flag)).relevant} == {"flag", "a"}


@pytest.mark.parametrize("is_survival", [False, True])
def test_strata_of_one_row_leave_a_ratio_alone(is_survival):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 1000)
    y = rng.random(1000) < 1 / (1 + np.exp(0.75 - 1.5 * x))
    y = rng.exponential(size=1000) / np.exp(x) if is_survival else y
    strata = np.r_[np.arange(500) % 2, 2 + np.arange(500)]
    X = pd.DataFrame({"x": x, "stratum": [f"s{k}" for k in strata]})

    def ratio(rows):
        event = np.ones(rows) if is_survival else None
        return first_size(X[:rows], y[:rows], adjust=["stratum"], event=event).estimate

    assert ratio(1000) == pytest.approx(ratio(500), rel=0.1)


def test_a_rate_ratio_in_few_groups_is_covered():
    covers, groups = [], np.arange(200) % 5
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x, years = rng.normal(size=200), np.exp(rng.normal(size=200))
        y = rng.poisson(years * np.exp(x + 1.5 * rng.normal(size=5)[groups]))
        size = first_size({"x": x}, y, exposure=years, row_groups=groups, keep=["x"])
        high, low = map(float, size.contrast.split(" against "))
        covers.append(size.low <= np.exp(high - low) <= size.high < 1e3)
    assert sum(covers) >= 34


@pytest.mark.parametrize("labels", [[False, True], ["no", "yes"]])
def test_a_target_of_groups_sees_the_share_of_a_category(labels):
    rng, groups = np.random.default_rng(0), np.arange(ROWS) // 10
    counts = rng.integers(0, 5, 30)
    flag = np.take(labels, 1 * (np.arange(ROWS) % 10 < counts[groups]))
    y = (counts + 0.3 * rng.normal(size=30))[groups]
    assert fr.rank(pd.DataFrame({"flag": flag, "a": A}), y, row_groups=groups).relevant == ["flag"]


def test_an_arm_without_events_has_an_interval_below_one():
    flag = np.arange(ROWS) < 40
    y = np.random.default_rng(0).poisson(3, ROWS) * ~flag
    assert first_size({"flag": flag}, y, exposure=np.ones(ROWS)).high < 1


def test_a_kept_column_that_an_adjuster_determines_has_no_effect():
    school = np.arange(ROWS) // 5
    X = pd.DataFrame({"a": A, "budget": B[school], "school": [f"s{k}" for k in school]})
    ranking = fr.rank(X, A + NOISE, adjust=["school"], keep=["budget"])
    assert ranking.table.effect["budget"] is None
    assert ranking.effect_sizes.column.tolist() == ["a"]


@pytest.mark.parametrize(("sign", "effect"), [(1, "rises"), (-1, "falls")])
def test_an_ordered_target_has_a_direction(sign, effect):
    y = pd.Series(pd.cut(A + NOISE, [-9, -1.5, -0.5, 0.5, 1.5, 9]))
    assert fr.rank(pd.DataFrame({"a": sign * A}), y).table.effect["a"] == effect
