"""Ordinary faults: `loo` corrects them or warns, and the papers' methods warn."""

import numpy as np
import pandas as pd
import pytest

import cases
import fuzzyrough as fr
from fuzzyrough._table.checks.outliers import find_wild


def made(make, seed=0):
    return make(np.random.default_rng(seed))


def told(case, method="loo", **options):
    return " ".join(fr.select(case.X, case.y, method, **options).warnings)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (cases.mistyped_label, "'Yes ' has only one row"),
        (cases.sentinel_cell, "'x0' has an outlier, 999999"),
        (cases.coded_gaps, "outliers, such as -999"),
        (cases.outlying_target, "The target has an outlier"),
        (cases.repeated_rows, "repeat an earlier row"),
    ],
)
def test_loo_corrects_and_a_paper_s_method_warns(make, message):
    assert message in told(made(make), max_features=2)
    assert message in told(made(make), "quickreduct", max_features=1)
    for seed in range(5):
        case = made(make, seed)
        assert sorted(fr.select(case.X, case.y).features[:2]) == ["x0", "x1"]


@pytest.mark.parametrize("method", ["loo", "vqrs"])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (cases.skewed_column, "'x0' is so heavily skewed"),
        (cases.telling_gaps, "'x4' has gaps that follow the target"),
        (cases.wide_noise, "may be chance"),
    ],
)
def test_what_would_change_a_result_is_warned_of(make, message, method):
    warnings = told(made(make, 1), method, n_features_to_select=1)
    assert message in warnings
    assert "learned" in warnings


def test_near_copies_among_the_chosen_and_labels_spelt_alike():
    assert "near-copies" in told(made(cases.near_copies))
    assert "'yes', 'Yes ' differ only in case or spaces" in told(made(cases.mistyped_label))


def test_copies_count_once():
    case = made(cases.repeated_rows)
    distinct = case.X.assign(y=case.y).drop_duplicates()
    assert fr.select(case.X, case.y).steps == fr.select(distinct, "y").steps


@pytest.mark.parametrize("columns", [3, 6, 12])
def test_equal_rows_of_a_small_nominal_table_are_evidence(columns):
    rng = np.random.default_rng(0)
    kinds = rng.integers(2, size=(4, columns))[y := rng.integers(4, size=400)]
    X = kinds ^ (rng.random(kinds.shape) < 0.1)
    assert fr.select(X, y, nominal="all").n_rows_used == fr.rank(X, y).selection.n_rows_used == 400


def test_the_repeats_of_a_published_table_change_nothing(shared_data):
    heart = pd.read_csv(shared_data / "formats" / "heart_1025.csv")
    assert fr.select(heart, "Target").steps == fr.select(heart.drop_duplicates(), "Target").steps


_rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (_rng.integers(10**5, 10**6, 600), "regression"),
        (_rng.poisson(30, 600), "regression"),
        (_rng.integers(1990, 2020, 600), "regression"),
        (pd.Timestamp("2020") + pd.to_timedelta(_rng.integers(300, size=600), "D"), "regression"),
        (_rng.integers(26, size=600), "classification"),
        (np.arange(600) // 5, "classification"),
        (_rng.choice(_rng.integers(10**4, size=30), 600), "classification"),
    ],
    ids=["prices", "counts", "years", "dates", "letters", "faces", "codes"],
)
def test_a_whole_number_quantity_is_continuous(y, task):
    X = cases.normal(np.random.default_rng(0), columns=2)
    selection = fr.select(X, y)
    assert selection.task == task
    assert ("taken as continuous" in str(selection)) == (task == "regression")
    assert f"Task: {task}" in str(selection)
    assert (
        fr.select(X, y, "vqrs").task
        == fr.select(X, y, task="classification").task
        == "classification"
    )


def test_a_survival_target_is_refused_by_name():
    X = cases.normal(_rng, 50, 2)
    pairs = [*zip(X.x0 > 0, X.x1.abs(), strict=True)]
    records = np.array(pairs, dtype=[("e", "?"), ("t", "f8")])
    for y in (records, pairs, pd.Series(pairs), pd.DataFrame(pairs, columns=["status", "time"])):
        with pytest.raises(ValueError, match="survival target"):
            fr.select(X, y)


@pytest.mark.parametrize("seed", range(20))
def test_wild_cells_are_exactly_those_planted(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([rng.normal, rng.exponential, rng.uniform])(size=rng.integers(100, 900))
    assert find_wild(cells) is None
    planted = rng.choice([-999, 999_999, 1e4], rng.integers(1, 5))
    wild = find_wild(np.concatenate([planted, cells, [np.nan]]))
    assert (wild.low, wild.high, wild.count) == (cells.min(), cells.max(), len(planted))


def test_a_sample_is_described_by_its_class_counts():
    X, signal = cases.plain(np.random.default_rng(0), columns=3)
    y = np.where(signal.rank() > 570, "rare", "usual")
    text = str(fr.select(X, y, "loo", max_rows=200))
    assert "170 of 570 in 'usual', 30 of 30 in 'rare'" in text
    assert "all columns score" not in text


def test_a_saturated_owa_score_is_warned_of(wine):
    assert "saturated" in fr.select(*wine, "quickreduct", measure=fr.OWA()).warnings[0]
    sooner = fr.OWA(fr.Quantifier(0, 0.1))
    assert fr.select(*wine, "quickreduct", measure=sooner).warnings == []
