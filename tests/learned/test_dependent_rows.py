"""Groups of rows, and rows in order of time."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

import cases
import fuzzyrough as fr


def told(*arguments, **options):
    return " ".join(fr.select(*arguments, **options).warnings)


@pytest.fixture
def grouped():
    return cases.subjects_signal(np.random.default_rng(0))


@pytest.mark.parametrize("method", ["learned", "loo"])
def test_a_named_column_is_the_same_as_its_values_and_no_feature(grouped, method):
    X = grouped.X.assign(patient=[f"p{k}" for k in grouped.options["row_groups"]])
    named = fr.select(X, grouped.y, method, row_groups="patient")
    assert named.steps == fr.select(grouped.X, grouped.y, method, **grouped.options).steps
    assert (sorted(named.features[:2]), named.warnings) == (["x0", "x1"], [])
    assert fr.select(X, grouped.y, **named.settings) == named


def test_groups_may_be_the_pairs_of_a_multiindex(grouped):
    pairs = pd.MultiIndex.from_arrays(np.divmod(grouped.options["row_groups"], 7))
    expected = fr.select(grouped.X, grouped.y, "learned", **grouped.options)
    assert fr.select(grouped.X, grouped.y, "learned", row_groups=pairs).steps == expected.steps


def test_loo_finds_nothing_in_grouped_noise():
    tables = [cases.subjects_noise(np.random.default_rng(seed)) for seed in range(10)]
    assert sum(not fr.select(case.X, case.y, **case.options).features for case in tables) >= 9


def test_time_puts_shuffled_rows_in_order():
    case = cases.walks_signal(np.random.default_rng(0))
    frame = case.X.assign(day=pd.date_range("2020", periods=1000), y=case.y).sample(
        frac=1, random_state=0
    )
    ranking = fr.rank(frame, "y", time="day", n_resamples=2)
    assert sorted(ranking.selection.features) == sorted(ranking.relevant) == ["x0", "x1"]
    assert "day" not in ranking.table.index
    assert "dependence in time" in ranking.to_dict()["methods"]


def test_time_does_not_hide_an_interaction_in_a_steady_series():
    X = cases.normal(np.random.default_rng(0))
    assert sorted(fr.select(X, X.x3 * X.x4, "learned", time=X.index).features) == ["x3", "x4"]


@pytest.mark.parametrize("method", ["learned", "loo"])
def test_dependent_rows_are_warned_of(grouped, method):
    shuffled = np.random.default_rng(0).permutation(len(grouped.X))
    X, y, who = grouped.X.iloc[shuffled], grouped.y.iloc[shuffled], grouped.options["row_groups"]
    assert "look grouped:" in told(X, y, method, max_features=2)
    assert "row_groups='who'" in told(X.assign(who=who[shuffled]), y, method, max_features=2)
    walks = cases.walks_noise(np.random.default_rng(0))
    options = {"time": False} if method == "learned" else {}
    assert "or time" in told(walks.X, walks.y, method, max_features=2, **options)


def test_a_file_sorted_by_its_target_is_not_taken_for_a_series(wine):
    X, signal = cases.plain(np.random.default_rng(0))
    order = signal.sort_values().index
    assert told(*wine, "learned") == told(X.loc[order], signal[order], "learned") == ""


def test_too_few_groups_are_named(grouped):
    assert "only 5 groups" in told(grouped.X, grouped.y, "learned", row_groups=np.arange(1200) % 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_groups": [1, 2]}, "row_groups has 2 values"),
        ({"row_groups": ["x3", "x4"]}, "row_groups takes one column"),
        ({"row_groups": "x3", "keep": "x3"}, "'x3' has two roles: row_groups and keep"),
        ({"groups": [1, 2]}, "for rows, see row_groups"),
        ({"sample_weight": "x3"}, "a number for each row, not 'x3'"),
        ({"row_groups": "nobody"}, "row_groups: there is no column"),
        ({"time": ["a"] * 1200}, "time must hold numbers or dates"),
        ({"time": [np.nan, *range(1199)]}, "time is missing in 1 "),
        ({"time": "x3", "method": "loo"}, "time belongs to method 'learned'"),
        ({"row_groups": "x3", "method": "vqrs"}, "row_groups belongs to"),
    ],
)
def test_refusals(grouped, options, message):
    with pytest.raises(ValueError, match=message):
        fr.select(grouped.X, grouped.y, **{"method": "learned"} | options)


def test_metadata_routing_hands_each_fold_its_groups():
    case = cases.subjects_noise(np.random.default_rng(0))
    who = case.options["row_groups"]
    with sklearn.config_context(enable_metadata_routing=True):
        selector = fr.FuzzyRoughSelector("learned", keep=["x0"]).set_fit_request(row_groups=True)
        found = cross_validate(
            make_pipeline(selector, LogisticRegression()),
            *(case.X, case.y),
            cv=GroupKFold(3),
            params={"groups": who, "row_groups": who},
            return_estimator=True,
        )
    assert [fitted[0].selection_.features for fitted in found["estimator"]] == [["x0"]] * 3
