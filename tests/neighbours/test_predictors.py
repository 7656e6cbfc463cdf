"""The predictors as scikit-learn estimators, and the learned one against its formula."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.utils import estimator_checks

import fuzzyrough as fr
from fuzzyrough._models.learned import training
from fuzzyrough._models.learned.predictor import Neighbours

MODELS = [
    *(fr.FuzzyRoughClassifier(method) for method in ("learned", "frnn", "vqnn")),
    fr.FuzzyRoughRegressor(),
    fr.FuzzyRoughRegressor("frnn", distance="mean"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def mixed(n_rows=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(n_rows), "size": rng.lognormal(size=n_rows)})
    X["colour"] = rng.choice(["red", "green", "blue"], n_rows)
    y = (X["size"] > 1.5).astype(int) + (X["colour"] == "red")
    X.loc[::17, "size"] = np.nan
    return X, y


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


@each_model
def test_estimator_checks(model):
    results = estimator_checks.check_estimator(model, on_skip=None)
    others = {result["check_name"] for result in results if result["status"] != "passed"}
    assert others <= {"check_array_api_input"}


@each_model
def test_threads_batches_and_pickles_change_no_bit(model):
    class PlainData(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("fuzzyrough") or hasattr(fr, name)
            return super().find_class(module, name)

    X, y = mixed()
    one, three = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 3))
    expected = outputs(one, X)
    assert np.array_equal(outputs(three, X), expected)
    assert np.array_equal(outputs(one, X[3:9]), expected[3:9])
    assert np.array_equal(outputs(PlainData(io.BytesIO(pickle.dumps(one))).load(), X), expected)
    assert one.__getstate__()["format_version"] == 3


@each_model
def test_odd_cells_and_rows_without_a_target(model):
    X, y = mixed()
    model = clone(model).fit(X, y.where(y.index >= 5))
    odd = pd.DataFrame({"noise": [1e308, np.nan], "size": [-1e308, np.nan]})
    assert np.isfinite(outputs(model, odd.assign(colour=["pink", None]))).all()
    rows, similarities = model.nearest_rows(X[5:15], 10**30)
    assert np.array_equal(np.sort(rows), np.tile(np.arange(5, len(X)), (10, 1)))
    assert (similarities[rows == np.arange(5, 15)[:, None]] == 1).all()


def test_learned_predictions_follow_from_the_similarities():
    X, y = mixed()
    model = fr.FuzzyRoughClassifier().fit(X[:300], y[:300])
    assert np.isfinite(model.widths_).tolist() == [False, True, True]
    assert model.score(X[300:], y[300:]) > 0.9
    rows, related = model.nearest_rows(X[300:], 300)
    neighbours, cells = Neighbours(**model._fitted["neighbours"]), model._schema.encode(X[300:])
    lines = neighbours.lines[:, np.argsort(neighbours.rows)][:, rows]
    expected = (lines * related).sum(axis=2) / (related.sum(axis=1) + 0.02)
    assert_allclose(neighbours(cells, (1, None))[0], expected, atol=1e-3)
    lower, upper = model.approximations(X[300:])
    shares = model.predict_proba(X[300:])
    assert_allclose(lower, np.vectorize(fr.Quantifier(0.2, 1))(shares), atol=1e-3)
    assert (lower <= upper).all()


def test_without_a_useful_column_it_predicts_the_prior():
    X, y = np.ones((8, 2)), [0, 0, 0, 0, 0, 0, 1, 1]
    assert_allclose(fr.FuzzyRoughClassifier().fit(X, y).predict_proba(X[:1]), [[0.75, 0.25]])
    model = fr.FuzzyRoughRegressor().fit(X, y)
    assert_allclose(model.predict(X[:1]), [0.25])
    assert model.nearest_rows(X[:1], 2)[1].tolist() == [[1, 1]]
    assert not hasattr(model.set_params(method="frnn").fit(X, y), "widths_")


def test_a_long_table_keeps_a_sample_with_every_class(monkeypatch):
    monkeypatch.setattr(training, "MOST_REFERENCES", 150)
    X, y = mixed()
    y[7] = 3
    model = fr.FuzzyRoughClassifier().fit(X, y)
    rows = model.nearest_rows(X[:1], 400)[0]
    assert rows.size <= 155
    assert 7 in rows
    assert model.score(X, y) > 0.85


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (fr.FuzzyRoughClassifier(k=3), "k does not apply to method 'learned'"),
        (fr.FuzzyRoughClassifier("vqnn", weights="linear"), "weights .* only to 'frnn'"),
        (fr.FuzzyRoughClassifier("vqnn", lower=0.2), "lower must be a Quantifier"),
        (fr.FuzzyRoughClassifier("frnn", k=0), "k must be"),
        (fr.FuzzyRoughRegressor("vqnn"), "method must be one of 'learned', 'frnn'"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1]], [0, 1])
