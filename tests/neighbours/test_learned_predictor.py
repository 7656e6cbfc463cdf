"""What the default predictors promise beyond accuracy."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score

import cases
import fuzzyrough as fr
from fuzzyrough._models.learned import doubts, ridge, stacking


def table(rows=800, seed=0):
    rng = np.random.default_rng(seed)
    X = cases.normal(rng, rows, 5).assign(kind=rng.choice([*"abc"], rows))
    return X, 2 * X.x0 + np.sign(X.x1 * X.x2) + (X.kind == "a") + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize("kind", ["number", "skewed", "two classes", "three classes"])
def test_shares_add_up_to_the_prediction_and_go_to_the_right_columns(kind):
    (X, y), (new, _) = table(), table(50, 1)
    new.loc[3, "x0"], new.loc[4, "kind"] = np.nan, "unseen"
    if "classes" in kind:
        model = fr.FuzzyRoughClassifier().fit(X, np.digitize(y, [0] if "two" in kind else [-1, 1]))
        expected = (
            model.predict_proba(new)[:, 1] if "two" in kind else model.predict_proba(new).max(1)
        )
    else:
        model = fr.FuzzyRoughRegressor().fit(X, np.exp(y / 2) if kind == "skewed" else y)
        expected = model.predict(new)
    shares = model.explain(new)
    assert [*shares] == [*X, "baseline"]
    assert_allclose(shares.sum(axis=1), expected, atol=1e-9)
    sizes = shares.abs().mean()
    assert sizes.x0 > sizes.x1 > 3 * sizes.x4
    assert [shares.x0[3], shares.kind[4]] == pytest.approx([0, 0], abs=1e-5)


def test_probabilities_are_calibrated():
    (X, y), (new, truth) = table(2000), table(6000, 1)
    noise = 2 * np.random.default_rng(2).logistic(size=6000)
    p = fr.FuzzyRoughClassifier().fit(X, y > noise[:2000]).predict_proba(new)[:, 1]
    by_fifth = (
        pd.DataFrame({"p": p, "y": truth > noise}).groupby(pd.qcut(p, 5), observed=True).mean()
    )
    assert_allclose(by_fifth.p, by_fifth.y, atol=0.05)


def test_gap_codes_in_the_target_do_not_spoil_the_fit():
    (X, y), (new, truth) = table(), table(seed=1)
    with pytest.warns(fr.FuzzyRoughWarning, match="-9999"):
        assert fr.FuzzyRoughRegressor().fit(X, y.mask(X.index < 5, -9999)).score(new, truth) > 0.85


def test_weights_and_groups_come_by_metadata_routing():
    case = cases.subjects_noise(np.random.default_rng(0))
    who = case.options["row_groups"]
    with sklearn.config_context(enable_metadata_routing=True):
        model = fr.FuzzyRoughClassifier().set_fit_request(row_groups=True)
        params = {"groups": who, "row_groups": who}
        losses = cross_val_score(
            model, case.X, case.y, cv=GroupKFold(4), params=params, scoring="neg_brier_score"
        )
    assert -losses.mean() < 0.32
    X, _ = table()
    is_first = np.arange(800) < 400
    model = fr.FuzzyRoughRegressor().fit(
        X, np.where(is_first, X.x3, X.x4), np.where(is_first, 1, 1e-4)
    )
    assert model.score(X, X.x3) > 0.95


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_dates_come_back_as_dates(zone):
    X, y = table(200)
    dates = pd.Series(pd.Timestamp("2020-06-01", tz=zone) + pd.to_timedelta(y.round(), unit="D"))
    model = fr.FuzzyRoughRegressor().fit(X, dates)
    assert (pd.Series(model.predict(X)) - dates).abs().mean() < pd.Timedelta(days=1)
    assert model.score(X, dates) > 0.8
    assert {*pd.Series(fr.FuzzyRoughClassifier().fit(X, dates).predict(X))} <= {*dates}
    assert fr.FuzzyRoughRegressor().fit(X, dates - dates[0]).predict(X).dtype.kind == "m"


def test_batches_change_no_prediction(monkeypatch):
    X, y = table(300)
    model = fr.FuzzyRoughRegressor().fit(X, y)
    expected = model.predict(X)
    monkeypatch.setattr("fuzzyrough._api.estimators._BATCH_ROWS", 64)
    assert np.array_equal(model.predict(X), expected)


def test_clean_labels_are_kept_and_a_copy_shares_its_rows_verdict():
    X, y = table()
    # On the border between the classes, no label can be told to be wrong.
    wrong = np.flatnonzero(y.abs() > 1)[::8]
    y, doubled = np.array(y > 0), np.tile(np.arange(800), 2)
    assert len(fr.select_rows(X, y)) > 790
    y[wrong] ^= True
    kept = fr.select_rows(X.iloc[doubled].reset_index(drop=True), y[doubled])
    assert kept.tolist() == [*(once := fr.select_rows(X, y)), *(once + 800)]
    assert np.isin(wrong, kept).mean() < 0.3


@pytest.mark.parametrize("count", [5, 80])
def test_the_ridge_is_that_of_refitting(count, monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.5]))
    rng = np.random.default_rng(count)
    X, y, masses, folds = (
        rng.normal(size=(count, 40)),
        rng.normal(size=(2, 40)),
        rng.random(40) + 0.2,
        np.arange(40) % 4,
    )
    slopes, held_out = ridge.ridge(X, y, masses, folds)
    twin = Ridge(20, fit_intercept=False)
    assert_allclose(slopes, twin.fit(X.T, y.T, masses).coef_, atol=1e-9)
    twin.fit(X.T[folds > 0], y.T[folds > 0], masses[folds > 0])
    assert_allclose(held_out[:, folds == 0], twin.predict(X.T[folds == 0]).T, atol=1e-9)


def test_the_mix_finds_planted_slopes_and_the_rate_of_wrong_labels():
    rng = np.random.default_rng(0)
    parts, usual = rng.normal(size=(3, 3, 6000)), stacking.Mix(np.zeros(3), np.zeros(3))
    classes = (4 * parts[0] + parts[1] - parts[2] / 9 + rng.gumbel(size=(3, 6000))).argmax(axis=0)
    mix = stacking.mix_classes(parts, np.eye(3)[classes].T, np.ones(6000), usual)
    assert_allclose(mix.slopes, [4, 1, 0], atol=0.25)
    changed = (classes + (rng.random(6000) < 0.1) * rng.integers(1, 3, 6000)) % 3
    changed = np.where(classes == 2, classes, changed)
    mix = stacking.mix_classes(parts, np.eye(3)[changed].T, np.ones(6000), usual)
    _, rates = doubts.with_wrong_labels(parts, changed, np.ones(6000), mix, usual)
    assert_allclose(rates, [0.1, 0.1, 0], atol=0.025)


def test_predictions_of_rare_large_claims_have_the_right_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    y = (rng.random(len(X)) < 0.05 * np.exp(X[:, 0] / 2)) * rng.lognormal(7, 1, len(X))
    assert fr.FuzzyRoughRegressor().fit(X, y).predict(X).mean() == pytest.approx(y.mean(), rel=0.1)
