"""What the learned method honours, and what it refuses."""

import numpy as np
import pandas as pd
import pytest

import cases
import fuzzyrough as fr

_rng = np.random.default_rng(0)
X = cases.normal(_rng, 500, 8)
QUANTITY = 3 * X.x0 + 2 * X.x1 + X.x2 + 0.3 * _rng.normal(size=500)


def learned(y=QUANTITY, table=X, **options):
    return fr.select(table, y, "learned", **options)


@pytest.mark.parametrize(
    ("options", "features", "reason"),
    [
        ({}, ["x0", "x1", "x2"], "no_evidence"),
        ({"max_features": 2}, ["x0", "x1"], "max_features"),
        ({"n_features_to_select": 1}, ["x0"], "n_features_to_select"),
        ({"keep": ["x7"], "max_features": 2}, ["x7", "x0"], "max_features"),
        ({"exclude": ["x1"]}, ["x0", "x2"], "no_evidence"),
        ({"groups": {"g": ["x5", "x0"]}, "max_features": 2}, ["x5", "x0", "x1"], "max_features"),
    ],
)
def test_sizes_and_roles(options, features, reason):
    selection = learned(**options)
    assert (selection.features, selection.stop_reason) == (features, reason)
    assert selection.score == pytest.approx(sum(step.gain for step in selection.steps))
    assert (
        fr.select(X, QUANTITY, **fr.Selection.from_json(selection.to_json()).settings) == selection
    )


def test_an_exact_size_is_filled_up():
    assert learned(n_features_to_select=6).features[:3] == ["x0", "x1", "x2"]
    noise = learned(
        _rng.normal(size=500), X.assign(name=[*map(str, range(500))]), n_features_to_select=9
    )
    assert len(noise.features) == 9


def test_weights_decide_which_rows_count():
    is_first = np.arange(500) < 250
    y = np.where(is_first, X.x3, X.x4)
    assert learned(y, sample_weight=np.where(is_first, 1, 1e-4), max_features=1).features == ["x3"]
    assert learned(y, sample_weight=~is_first).features == ["x4"]
    classes = np.where(X.x0 > 0, np.where(X.x1 > 0, "a", "b"), "c")
    assert learned(classes, max_features=1).features == ["x0"]
    assert learned(classes, class_weight={"c": 1e-3}, max_features=1).features == ["x1"]


def test_several_targets():
    targets = pd.DataFrame({"size": X.x3 + 0.5, "kind": np.where(X.x6 > 0, "a", "b")})
    selection = learned(targets)
    assert (sorted(selection.features), selection.target) == (["x3", "x6"], ("size", "kind"))
    assert learned(["size", "kind"], X.join(targets)) == selection
    assert sorted(learned(X[["x1", "x2"]].to_numpy()).features) == ["x1", "x2"]
    assert "x3" in selection.to_html(X, targets)
    with pytest.raises(ValueError, match="only method='learned' takes several"):
        fr.select(X, targets, "loo")


@pytest.mark.parametrize(
    "option",
    [
        *({"measure": fr.OWA()}, {"relation": fr.Relation()}, {"search": "backward"}),
        *({"degree": 0.5}, {"min_gain": 0}, {"patience": 2}, {"prune": False}, {"compact": True}),
        *(
            {"ties": "last"},
            {"bins": 3},
            {"max_pairs": 0},
            {"max_subsets": 9},
            {"fuzzy": {"f": [0]}},
        ),
    ],
    ids=str,
)
def test_an_option_that_cannot_apply_is_refused_by_name(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} belongs to"):
        learned(**option)
    with pytest.raises(ValueError, match=f"^{next(iter(option))} belongs to"):
        fr.FuzzyRoughSelector("learned", **option).fit(X, QUANTITY)


def test_threads_change_no_bit():
    assert fr.rank(X, QUANTITY, n_jobs=1) == fr.rank(X, QUANTITY, n_jobs=3)


def test_callback_time_limit_and_resamples():
    seen = []
    assert learned(callback=seen.append).steps == seen

    def stop(step):
        raise StopIteration

    stopped = learned(callback=stop)
    assert (stopped.features, stopped.stop_reason) == (["x0"], "callback")
    hurried = fr.rank(X, QUANTITY, time_limit=1e-9, max_features=2).selection
    assert (hurried.features, hurried.stop_reason) == (["x0", "x1"], "time_limit")
    stable = learned(n_resamples=4, row_groups=np.arange(500) // 2).frequencies
    assert [name for name, share in stable.items() if share == 1] == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    "table",
    [np.ones((30, 2)), np.full((30, 2), np.nan), np.eye(2), [["a"], ["b"], ["c"], ["d"]]],
    ids=["constant", "empty", "two rows", "names"],
)
def test_a_table_without_evidence_gives_nothing(table):
    ranking = fr.rank(table, np.arange(len(table)) % 2)
    assert (ranking.selection.features, ranking.relevant) == ([], [])
    assert {*ranking.table["verdict"]} == {"no evidence"}
    assert "0 of" in ranking.to_html()


def test_the_scale_of_a_column_or_the_target_does_not_matter():
    assert learned(1e300 * QUANTITY, X * 1e-300, task="regression").features == learned().features
    assert learned(QUANTITY * 7 + 3, X * 0.3 - 5).score == pytest.approx(learned().score, abs=1e-6)
