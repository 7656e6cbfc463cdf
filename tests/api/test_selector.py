"""FuzzyRoughSelector in scikit-learn."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import fuzzyrough as fr

RELATIVE = "weights are relative, not repeat counts: widths ignore them"
MIXED = pd.DataFrame(
    {
        "count": pd.array([1, None, 3, 4, 5, 6], "Int64"),
        "unused": 0.0,
        "kind": pd.Categorical(list("aabbcc")),
        "text": ["x", None, "y", "x", "y", "y"],
        "flag": [True, False] * 3,
    },
    index=[9, 3, 5, 1, 7, 2],
)
KEPT, Y = ["count", "kind", "text", "flag"], [0, 0, 1, 1, 0, 1]


@estimator_checks.parametrize_with_checks(
    [fr.FuzzyRoughSelector(), fr.FuzzyRoughSelector("quickreduct")],
    expected_failed_checks=lambda selector: {
        f"check_sample_weight_equivalence_on_{kind}_data": RELATIVE
        for kind in ("dense", "sparse")
        if selector.method == "loo"
    },
)
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_checks_of_names_and_output(name):
    getattr(estimator_checks, name)("FuzzyRoughSelector", fr.FuzzyRoughSelector("quickreduct"))


def test_parameters_are_those_of_select():
    data = ("X", "y", "sample_weight", "row_groups", "time")
    parameters = inspect.signature(fr.select).parameters
    defaults = {name: p.default for name, p in parameters.items() if name not in data}
    assert fr.FuzzyRoughSelector().get_params() == defaults


def test_grid_search_over_options(wine):
    options = {
        "method": ["loo", "f-dbar"],
        "measure": [fr.VQRS(fr.Quantifier(0.1, 0.9)), fr.OWA()],
        "relation": [fr.Relation(width=fr.Sigma(k)) for k in np.array([1, 2])],
        "class_weight": [None, {}],
        "keep": [["hue"]],
        "groups": [{"g": [0, 1]}],
        "n_features_to_select": np.arange(3, 5),
        "min_gain": np.array([0.01], np.float32),
        "compact": np.array([True]),
        "max_rows": np.array([80]),
        "search": ["backward", "ant-colony"],
        "task": ["classification"],
        "nominal": [["magnesium"]],
        "fuzzy": [{}],
        "exclude": [["proline"]],
        "degree": [0.99],
        "patience": [2],
        "max_features": [4],
        "prune": [True],
        "ties": ["last"],
        "bins": [3],
        "max_pairs": [0],
        "max_subsets": [None],
        "n_resamples": [2],
        "time_limit": [60],
        "random_state": [1],
        "fdr": [0.05],
        **{name: [None] for name in ("adjust", "place", "event", "exposure")},
        "callback": [repr],
        "progress": [False],
        "n_jobs": [1],
        "client": [None],
    }
    assert options.keys() == fr.FuzzyRoughSelector().get_params().keys()
    grid = [{f"fuzzyroughselector__{name}": values} for name, values in options.items()]
    pipeline = make_pipeline(fr.FuzzyRoughSelector(), DecisionTreeClassifier(random_state=0))
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*wine)
    assert search.cv_results_["mean_test_score"].min() > 0.7


def test_clone_and_pickle(wine):
    fitted = fr.FuzzyRoughSelector("vqrs", relation=fr.Relation(width=fr.Range(0.3))).fit(*wine)
    loaded = pickle.loads(pickle.dumps(fitted))
    assert loaded.selection_ == fitted.selection_ == clone(fitted).fit(*wine).selection_
    assert (loaded.transform(wine[0]) == fitted.transform(wine[0])).all()
    with pytest.raises(NotFittedError):
        clone(fitted).transform(wine[0])


def test_sample_weight_is_routed(wine):
    weights = np.random.default_rng(0).random(len(wine[1]))
    with config_context(enable_metadata_routing=True):
        selector = fr.FuzzyRoughSelector().set_fit_request(sample_weight=True)
        model = RidgeClassifier().set_fit_request(sample_weight=False)
        pipeline = clone(make_pipeline(selector, model)).fit(*wine, sample_weight=weights)
    weighted = fr.select(*wine, sample_weight=weights)
    assert pipeline[0].selection_.score == weighted.score != fr.select(*wine).score


def test_pandas_output_keeps_dtypes_and_index():
    selector = clone(fr.FuzzyRoughSelector(keep=KEPT).set_output(transform="pandas"))
    pd.testing.assert_frame_equal(selector.fit_transform(MIXED, Y), MIXED[KEPT])
    assert selector.get_feature_names_out().tolist() == KEPT


def test_polars_output_keeps_dtypes():
    frame = pl.from_pandas(MIXED)
    selector = fr.FuzzyRoughSelector(keep=KEPT).set_output(transform="polars")
    assert_frame_equal(selector.fit_transform(frame, Y), frame[KEPT])
    assert_frame_equal(selector.fit_transform(MIXED, Y), frame[KEPT])


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_an_empty_selection_has_no_columns(wine, kind, output):
    selector = fr.FuzzyRoughSelector(min_gain=1, max_pairs=0).set_output(transform=output)
    rows, columns = selector.fit_transform(kind(wine[0]), wine[1]).shape
    assert columns == 0
    # Not every release of polars can hold rows without columns.
    assert rows == len(wine[0]) or output == "polars"


def test_mixed_cells_pass_through_arrays_and_lists():
    rows = [["a", 1.5, 0], ["b", np.nan, 0], ["a", 2.5, 0]]
    for X in (rows, np.array(rows, dtype=object)):
        chosen = fr.FuzzyRoughSelector(keep=[0, 1]).fit_transform(X, [0, 1, 0])
        assert repr(chosen.tolist()) == repr([row[:2] for row in rows])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_reordered_columns_are_refused(wine, kind):
    X, y = wine
    selector = fr.FuzzyRoughSelector().fit(kind(X), y)
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(kind(X.iloc[:, ::-1]))
