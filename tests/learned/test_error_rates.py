"""A quick, seeded part of `benches/planted.py`. The bounds allow for its few seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cases
import fuzzyrough as fr
import planted


def test_false_discoveries_and_power_on_real_and_awkward_tables():
    some = [
        "credit, normal",
        "flags, class of 4%",
        "gaps, categories",
        "one cause, skewed",
        "uneven noise",
    ]
    mean = planted.errors(4, some).loc["mean"]
    assert max(mean.fdr, mean.cond_fdr) <= 0.08
    assert (mean.power >= 0.85, mean.cond_power >= 0.75) == (True, True)


def test_deep_interactions_are_needed_and_their_neighbours_are_not():
    mean = planted.errors(2, ["product of three", "switch", "shell"]).loc["mean"]
    assert (mean.cond_fdr <= 0.1, mean.cond_power) == (True, 1)


def test_every_design_holds_its_rate_and_its_power():
    found = planted.designs(5)
    assert found.fdr.mean() <= 0.07
    assert (found.power.mean() >= 0.87, found.power.min() >= 0.66) == (True, True)


def test_the_p_values_of_null_columns_are_uniform():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1000))
    table = fr.rank(X, X[:, 0] + rng.normal(size=400)).table.drop("x0")
    for p in (table.p_value, table.p_conditional):
        assert stats.kstest(p, "uniform").statistic < 0.1
        assert (p == 1).mean() < 0.01


def test_intervals_of_importance_cover():
    found = planted.importance(5)
    assert (found["relative error"] < 0.3, found["95% intervals that cover"] >= 0.85) == (
        True,
        True,
    )


@pytest.mark.parametrize("nominal", [None, "all"])
def test_neither_the_seed_nor_the_order_of_the_rows_changes_a_number(nominal):
    X, y = cases.graded(np.random.default_rng(0), columns=14)
    X, y = X.round() if nominal else X, np.where(y > 1, "high", np.where(y > -1, "mid", "low"))
    order = np.random.default_rng(1).permutation(len(y))
    ours, theirs = (
        fr.rank(X, y, nominal=nominal),
        fr.rank(X.iloc[order], y[order], nominal=nominal, random_state=5),
    )
    pd.testing.assert_frame_equal(ours.table, theirs.table, rtol=1e-9, atol=1e-12)
    assert ours.selection.score == pytest.approx(theirs.selection.score, abs=1e-12)


@pytest.mark.parametrize("fdr", [1e-6, 0.05, 0.3])
def test_verdicts_q_values_and_the_choice_agree(fdr):
    for seed in range(3):
        ranking = fr.rank(*cases.graded(np.random.default_rng(seed)), fdr)
        assert {*ranking.selection.features, *ranking.needed} <= {*ranking.relevant}
        assert ((ranking.table.verdict == "no evidence") == (ranking.table.q_value > fdr)).all()


def test_effects_and_partners():
    rng = np.random.default_rng(0)
    X = cases.normal(rng, 3000, 11)
    X["x4"], X["x5"] = X.x4.mask(rng.random(3000) < 0.2), rng.choice([*"abc"], 3000)
    y = X.x0 - np.exp(X.x1 / 2) + np.sin(2 * X.x2) + (X.x3 > 0.5) + X.x4.isna() + (X.x5 == "a")
    y += X.x6 * X.x7 + 2 * np.sign(X.x8 * X.x9 * X.x10) + 0.5 * rng.normal(size=3000)
    table = fr.rank(X, y).table.loc[X.columns]
    assert [*table.effect[:8]] == [
        "rises",
        "falls",
        "bends",
        "rises",
        "by gaps",
        "by category",
        None,
        None,
    ]
    assert [*table.partner[:8]] == [None] * 6 + ["x7", "x6"]
    assert {*table.partner[8:]} <= {"x8", "x9", "x10"}
    assert fr.rank(X[["x0"]], X.x0 + rng.normal(size=3000) < 1).table.effect["x0"] == "falls"
