"""Each warning about a table names its cause, and a clean table has none."""

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.random((80, 3)), columns=[*"abc"])
Y = (X.a + X.b > 1).astype(int)
GAPS = X.c.where(X.index > 0)


@pytest.mark.parametrize(
    ("extra", "y", "options", "message"),
    [
        (_rng.permutation(80), Y, {}, "'extra' looks like an id"),
        ([f"person {k}" for k in range(80)], Y, {}, "'extra' holds text, with a value"),
        (Y + X.c / 2, Y, {}, "'extra' alone predicts the target"),
        (Y.map({0: "no", 1: "yes"}), Y, {}, "'extra' alone predicts the target"),
        (-np.exp(X.a + X.b), X.a + X.b, {}, "'extra' alone predicts the target"),
        (7, Y, {}, "'extra' is constant"),
        (np.nan, Y, {}, "'extra' is constant, or empty"),
        (GAPS, Y, {"relation": fr.Relation(closure=True)}, "'extra' relates all rows"),
        ((X.c * 40).round().astype(str), Y, {}, "'extra' holds numbers as text"),
        (X.c, Y.where(X.index > 2), {}, "3 rows were dropped for a missing target"),
        (X.c, (40 * X.a).astype(int), {"method": "vqrs"}, "set task='regression'"),
        (X.c, Y, {"min_gain": 1, "max_pairs": 0}, "The selection is empty"),
    ],
)
def test_warning(extra, y, options, message):
    with pytest.warns(fr.FuzzyRoughWarning) as caught:
        selection = fr.select(X.assign(extra=extra), y, **options)
    assert any(message in warning for warning in selection.warnings), selection.warnings
    assert [str(warning.message) for warning in caught] == selection.warnings
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("seed", range(5))
def test_identical_rows_of_different_classes_are_counted(seed):
    rng = np.random.default_rng(seed)
    frame, y = pd.DataFrame(rng.choice([0, 1, np.nan], (400, 6))), rng.integers(2, size=400)
    groups = pd.Series(y).groupby([frame[k] for k in frame], dropna=False)
    count = (groups.transform("nunique") > 1).sum()
    assert fr.select(frame, y, "loo").warnings[0].startswith(f"{count} rows are identical")


def test_a_clean_table_has_no_warnings(wine):
    assert fr.select(*wine).warnings == []
    assert fr.select(X.assign(price=_rng.choice(10**6, 80, replace=False)), Y).warnings == []


def test_an_excluded_column_is_not_reported():
    assert fr.select(X.assign(id=range(80), one=1), Y, exclude=["id", "one"]).warnings == []


def test_a_small_table_with_a_class_for_each_row():
    height = np.arange(58, 73)
    warnings = fr.select(height[:, None], 3 * height, "quickreduct").warnings
    assert "15 classes in 15 rows" in " ".join(warnings)


def test_a_classifier_of_a_quantity():
    with pytest.warns(fr.FuzzyRoughWarning, match="use FuzzyRoughRegressor"):
        fr.FuzzyRoughClassifier().fit(np.arange(60.0)[:, None], np.arange(60) // 2)


def test_too_few_cuts_for_any_rule():
    with pytest.warns(fr.FuzzyRoughWarning, match="No rule is certain.*Raise max_cuts"):
        model = fr.RuleClassifier(1).fit([[0], [0], [1], [1], [1], [1]], [*"abaaab"])
    assert model.rules_ == []
