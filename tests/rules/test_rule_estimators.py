"""Discretiser and RuleClassifier's LEM2 as people use them."""

import datetime as dt
import pickle
import re
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.utils import estimator_checks

import fuzzyrough as fr
from fuzzyrough._models.rules import cuts, lem2

DAYS = pd.to_datetime(["2024-03-01", "2024-03-04", "2024-03-09", "2024-03-20"])
MIXED = pd.DataFrame(
    {"day": DAYS, "kind": pd.Categorical(["a", None, "b", "a"]), "size": [1, 1, 1, 1]},
    index=[7, 3, 5, 1],
)
Y = ["no", "no", "yes", "yes"]
Lem2 = partial(fr.RuleClassifier, method="lem2")


@pytest.mark.parametrize("kind", [fr.Discretiser, fr.RuleClassifier, Lem2])
def test_estimator_checks(kind):
    results = estimator_checks.check_estimator(kind(), on_skip=None)
    others = {result["check_name"] for result in results if result["status"] != "passed"}
    assert others <= {"check_array_api_input"}


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_checks_of_names_and_output():
    estimator_checks.check_dataframe_column_names_consistency("rules", fr.RuleClassifier())
    for check in (
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
    ):
        check("Discretiser", fr.Discretiser())


@pytest.mark.parametrize(
    ("cells", "conditions"),
    [
        (
            np.float32([12.7, 12.9, 13.9, np.nan]),
            "x < 12.8|12.8 <= x < 13.4|x >= 13.4|x is missing",
        ),
        ([1, 2000], "x < 1000.5|x >= 1000.5"),
        ([1e308, 1.7e308], "x < 1.35e+308|x >= 1.35e+308"),
        ([1, np.nextafter(1, 2)], "x < 1.0000000000000002|x >= 1.0000000000000002"),
        (DAYS[:2], "x < 2024-03-03|x >= 2024-03-03"),
        (DAYS[:2].date, "x < 2024-03-03|x >= 2024-03-03"),
        (
            DAYS[:2].tz_localize("Etc/GMT-1"),
            "x < 2024-03-02 11:00:00+00:00|x >= 2024-03-02 11:00:00+00:00",
        ),
        (pd.to_timedelta([1, 2], "h"), "x < 1:30:00|x >= 1:30:00"),
        ([dt.time(8), dt.time(9)], "x < 08:30:00|x >= 08:30:00"),
        (["\x1b[2J", "missing", None], r"x = '\x1b[2J'|x = 'missing'|x is missing"),
        ([True, False], "x = True|x = False"),
    ],
)
def test_rules_speak_in_the_users_units(cells, conditions):
    X, y = pd.DataFrame({"x": cells}), list(range(len(cells)))
    model = Lem2().fit(X, y)
    expected = [f"if {text} then {k} (1 row)" for k, text in enumerate(conditions.split("|"))]
    assert list(map(str, model.rules_)) == expected
    assert model.predict(X).tolist() == y


def test_new_rows_may_come_in_another_container():
    model = Lem2(nominal="size").fit(MIXED, Y)
    days = [dt.date(2024, 3, 6), dt.date(2024, 3, 7), None]
    new = {"day": days, "kind": ["new", None, "new"], "size": [1.0, None, 2.0]}
    for frame in (pd.DataFrame(new), pl.DataFrame(new)):
        assert model.predict_proba(frame).tolist() == [[1, 0], [0, 1], [0.5, 0.5]]


def test_structured_and_masked_arrays():
    records = np.rec.fromarrays([[1, 1, 1, 1], ["a", "a", "b", "b"]], names="size,kind")
    assert Lem2().fit(records, Y).predict(records).tolist() == Y
    masked = np.ma.masked_equal([[1], [1], [9], [9]], 9)
    cells = fr.Discretiser(nominal="all").fit_transform(masked, Y)
    assert cells.ravel().tolist() == [1, 1, None, None]


def test_nominal_columns_pass_through():
    discretiser = fr.Discretiser().set_output(transform="pandas").fit(MIXED, Y)
    expected = MIXED[["day", "kind"]].assign(day=[0.0, 0, 1, 1])
    pd.testing.assert_frame_equal(discretiser.transform(MIXED), expected)
    assert discretiser.cuts_ == [("day", dt.date(2024, 3, 7))]
    frame = discretiser.set_output(transform="polars").transform(MIXED)
    assert frame.rows() == [(0, "a"), (0, None), (1, "b"), (1, "a")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"day": 3.0}, "'day' holds numbers, but held dates"),
        ({"day": "2024-03-01"}, "'day' holds '2024-03-01', but held dates"),
        ({"size": "1"}, "'size' holds '1' where it held 1 in training"),
        ({"size": np.inf}, "'size' holds an infinite value"),
    ],
)
def test_new_rows_of_another_kind_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        Lem2(nominal="size").fit(MIXED, Y).predict(MIXED.assign(**changes))


@pytest.mark.parametrize("kind", [fr.Discretiser, Lem2])
def test_bad_fits_name_the_cause_and_keep_the_last_fit(kind):
    model = kind().fit(MIXED, Y)
    with pytest.raises(ValueError, match="'price' is continuous"):
        model.fit(MIXED[["day"]], pd.Series([0.5, 1, 2, 3], name="price"))
    with pytest.raises(ValueError, match="max_cuts must be"):
        model.set_params(max_cuts=0).fit(MIXED[["day"]], Y)
    assert model.n_features_in_ == 3


def test_rows_without_a_target_are_left_out():
    model = Lem2().fit([[1], [2], [5]], ["b", None, "a"])
    assert (model.cuts_, model.classes_.tolist()) == ([("x0", 3)], ["a", "b"])


def test_bagging_which_passes_its_samples_as_weights():
    X, y = np.arange(40.0)[:, None], np.arange(40) >= 20
    bagged = BaggingClassifier(fr.RuleClassifier(max_cuts=4), n_estimators=3, random_state=0)
    assert bagged.fit(X, y).predict([[5], [35]]).tolist() == [False, True]


def test_limits(monkeypatch):
    X, y = np.arange(8)[:, None], [0, 1] * 4
    monkeypatch.setattr(cuts, "MAX_CUTS", 6)
    monkeypatch.setattr(lem2, "MAX_WORK", 63)
    with pytest.raises(ValueError, match=r"limit of 6 cuts.*max_cuts"):
        fr.Discretiser().fit(X, y)
    assert len(fr.Discretiser(max_cuts=7).fit(X, y).cuts_) == 7
    with pytest.raises(ValueError, match="8 rows × 8 distinct rows × 1 columns is past"):
        fr.RuleClassifier(max_cuts=7).fit(X, y)


def test_pickles_hold_no_private_class_but_the_estimator():
    model = Lem2().fit(MIXED, Y)
    stored = pickle.dumps(model, protocol=0)
    assert re.findall(rb"fuzzyrough[\w.]*", stored) == [b"fuzzyrough._api.rules"]
    opened = pickle.loads(stored)
    assert (opened.rules_, opened.predict(MIXED).tolist()) == (model.rules_, Y)
    with pytest.raises(ValueError, match="upgrade fuzzyrough"):
        opened.__setstate__(model.__getstate__() | {"format_version": 99})
