"""What each option of `select` does."""

import datetime as dt
import pickle
import time

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

SEARCHES = ["forward", "backward", "exhaustive", "genetic", "ant-colony"]
METHODS = ["loo", "quickreduct", "vqrs", "wfrs-ar", "f-dbar", "graf"]
_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.random((120, 7)), columns=[*"abcdefg"])
Y = (X.b + X.d > 1).to_numpy()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("method", METHODS)
def test_constraints_hold_in_every_search(method, search):
    def select(**options):
        selection = fr.select(X, Y, method, search=search, **options)
        exclude = options.get("exclude")
        score = fr.score(X, Y, selection.features, method, exclude=exclude)
        assert selection.score == pytest.approx(score, abs=1e-9)
        return selection.features

    features = select(keep="g", exclude=["b"], max_features=3)
    assert (features[0], "b" in features, len(features) <= 3) == ("g", False, True)
    assert {"b", "f"} <= set(select(groups={"pair": ["b", "f"]}))
    assert [len(select(n_features_to_select=k)) for k in (1, 4, 7)] == [1, 4, 7]
    assert select(keep=["e", "a"], n_features_to_select=2) == ["e", "a"]


def test_excluding_a_column_is_dropping_it():
    excluded = fr.select(X.assign(a=np.inf), Y, "vqrs", exclude="a")
    assert excluded.steps == fr.select(X.drop(columns="a"), Y, "vqrs").steps


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("option", ["groups", "fuzzy"])
def test_named_columns_enter_as_one(option, method):
    crisp = X.assign(b=(X.b > 0.5) * 1.0, d=(X.d > 0.5) * 1.0)
    y = crisp.b + crisp.d
    selection = fr.select(crisp, y, method, max_features=1, **{option: {"both": ["d", "b"]}})
    assert (selection.features, selection.steps[0].feature) == (["d", "b"], "both")


def test_a_column_with_a_huge_width_is_not_chosen():
    relation = fr.Relation(columns={"b": fr.Similarity(width=fr.Sigma(1e6))})
    assert "b" in fr.select(X, Y).features
    assert "b" not in fr.select(X, Y, relation=relation).features


def test_a_copy_is_interchangeable_only_under_the_same_relation():
    copied = X.assign(copy=2 * X.b)
    assert fr.select(copied, Y).interchangeable == {"b": ["copy"]}
    relation = fr.Relation(columns={"b": fr.Similarity(width=fr.Sigma(1e6))})
    selection = fr.select(copied, Y, relation=relation, keep="b")
    assert (selection.interchangeable, "copy" in selection.features) == ({}, True)


def test_stopping_rules(wine):
    def stop(**options):
        selection = fr.select(*wine, "quickreduct", **options)
        assert selection.score == selection.steps[-1].score
        return len(selection.features), selection.stop_reason

    assert stop(degree=0.9) == (3, "degree")
    assert stop(max_features=2) == (2, "max_features")
    assert stop(min_gain=0.1) == (3, "min_gain")
    assert stop(min_gain=0.1, patience=2) == (3, "stall")
    assert stop(min_gain=0.1, patience=3) == (5, "degree")


def test_ties():
    copies = X[["b"]].assign(copy=X.b)
    chosen = [fr.select(copies, Y, "vqrs", ties=ties).features for ties in ("first", "last")]
    assert [features[0] for features in chosen] == ["b", "copy"]


@pytest.mark.parametrize("search", SEARCHES)
def test_time_limit_returns_the_best_so_far(wine, search):
    selection = fr.select(*wine, "quickreduct", search=search, time_limit=1e-9)
    assert (len(selection.steps), selection.stop_reason) == (1, "time_limit")
    assert selection.score == fr.score(*wine, selection.features, "quickreduct")


def test_time_limit_waits_for_the_kept_columns(wine):
    selection = fr.select(*wine, "quickreduct", keep=[0, 1], time_limit=1e-9)
    assert (selection.indices[:2], selection.stop_reason) == ([0, 1], "time_limit")


def test_time_limit_cuts_resampling_short(wine):
    options = {"time_limit": 0.3, "callback": lambda step: time.sleep(0.3), "max_features": 1}
    selection = fr.select(*wine, "quickreduct", n_resamples=3, **options)
    assert (selection.indices, selection.frequencies) == ([12], None)
    assert "Only 0 of 3 resamples" in selection.notes[-1]


def test_callback_sees_every_step_and_can_stop(wine):
    seen = []
    assert fr.select(*wine, callback=seen.append).steps == seen

    def stop(step):
        raise StopIteration

    selection = fr.select(*wine, callback=stop)
    assert (selection.steps, selection.stop_reason) == (seen[:1], "callback")


def test_class_weights_are_row_weights():
    y = np.where(X.b > 0.8, "rare", "common")
    rare = y == "rare"

    def score(**options):
        return pytest.approx(fr.score(X, y, ["b"], "f-dbar", **options), abs=1e-12)

    def by_rows(of_rare, of_common):
        return fr.score(X, y, ["b"], "f-dbar", sample_weight=np.where(rare, of_rare, of_common))

    assert score(class_weight={"rare": 3}) == by_rows(3, 1)
    assert score(class_weight={"rare": 1.5e308, "common": 0.5e308}) == by_rows(3, 1)
    assert score(class_weight="balanced") == by_rows(1 / rare.sum(), 1 / (~rare).sum())
    share = fr.MinorityShare(0.8)
    assert score(class_weight=share) == by_rows(0.8 / rare.sum(), 0.2 / (~rare).sum())


def test_rows_of_weight_zero_are_dropped():
    weighted = fr.select(X, Y, sample_weight=np.arange(120) < 90)
    assert (weighted.steps, weighted.n_rows_used) == (fr.select(X[:90], Y[:90]).steps, 90)


def test_max_rows_samples_by_seed_and_keeps_a_rare_class():
    y = np.arange(120) < 2
    first, again, other = (fr.select(X, y, "vqrs", max_rows=20, random_state=s) for s in (1, 1, 2))
    assert first == again
    assert first.steps != other.steps
    assert (first.n_rows, first.n_rows_used) == (120, 20)
    assert "sample of 20 of 120 rows" in first.notes[0]


def test_resamples_give_frequencies():
    selection = fr.select(X, Y, n_resamples=5)
    assert selection.steps == fr.select(X, Y).steps
    assert selection.frequencies["b"] == selection.frequencies["d"] == 1
    assert 0.5 < selection.overlap <= 1


def test_a_resample_that_cannot_be_searched_keeps_the_selection():
    # Only the first row varies, so a resample without it has no column to choose.
    selection = fr.select(np.eye(20, 1), np.arange(20) % 2, "quickreduct", n_resamples=20)
    assert selection.frequencies == {"x0": 1}
    assert "A resample was left out" in selection.notes[0]
    selection = fr.select(np.eye(20, 1), np.arange(20) % 2, n_features_to_select=1, n_resamples=20)
    assert selection.features == ["x0"]


def test_progress_is_shown_only_on_request_outside_a_terminal(capsys):
    fr.select(X, Y)
    assert capsys.readouterr() == ("", "")
    fr.select(X, Y, progress=True)
    out, err = capsys.readouterr()
    erase_line = "\x1b[2K"
    assert (out, "fuzzyrough" in err, err.endswith(erase_line)) == ("", True, True)


def test_wrs_ar_is_wfrs_ar_on_bins():
    bins = X.apply(pd.cut, bins=3, labels=False)
    assert fr.select(X, Y, "wrs-ar", bins=3).steps == (
        fr.select(bins, Y, "wfrs-ar", nominal="all").steps
    )


def test_the_task_is_guessed_or_given():
    whole = (4 * X.b).round()
    tasks = [fr.select(X, y).task for y in (whole, whole + 0.5)]
    assert tasks == ["classification", "regression"]
    assert fr.select(X, whole, task="regression").task == "regression"
    assert fr.select(X, whole + 0.5, task="classification").task == "classification"


def test_loo_finds_the_columns_of_a_continuous_target():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 15))
    found = fr.select(values, values[:, 3] ** 2 + values[:, 9] + rng.normal(0, 0.3, 400)).indices
    assert {3, 9} <= set(found)
    assert len(found) <= 3


@pytest.mark.parametrize(
    "options",
    [
        {"n_resamples": 2, "random_state": None, "max_rows": np.int64(100)},
        {"measure": fr.VQRS(fr.AtLeast(0.8), own_class=True), "class_weight": {True: 2}},
        {"relation": fr.Relation(closure=True, columns={1: fr.Similarity(width=fr.Range(0.5))})},
        {"keep": iter([0]), "exclude": np.array([2]), "groups": {"type": range(4, 6)}},
        {"fuzzy": {"level": (4, 5)}, "class_weight": fr.MinorityShare(0.3), "nominal": {6}},
        {"compact": np.True_, "min_gain": np.float32(0.01)},
    ],
)
@pytest.mark.parametrize(
    "names",
    [
        [*"abcdefg"],
        ["a", "type", "c", "items", "e", "f", "g"],
        range(7),
        [("t", k) for k in range(7)],
        [dt.date(2020, 1, k + 1) for k in range(7)],
        pd.date_range("2020", periods=7),
    ],
)
def test_a_saved_selection_loads_and_repeats(options, names):
    frame = X.set_axis(names, axis=1)
    selection = fr.select(frame, Y, **options)
    loaded = fr.Selection.from_json(selection.to_json())
    assert loaded == selection == pickle.loads(pickle.dumps(selection))
    assert fr.select(frame, Y, **loaded.settings) == selection
