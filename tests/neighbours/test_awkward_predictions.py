"""Tables and containers on which a predictor could go wrong in silence."""

import contextlib
import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

import fuzzyrough as fr

FOUR_CLASSES = ["p", "q", "p", "q"]


def genes(rows, shift, seed):
    """Two equal classes and 1,000 columns, of which 40 differ by `shift` between the classes."""
    y = np.arange(rows) % 2
    X = np.random.default_rng(seed).normal(size=(rows, 1000))
    X[:, :40] += shift * y[:, None]
    return X, y


def table(rows=600, seed=0):
    """Four numeric columns, of which a and b decide a quantity and its class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    quantity = 2 * X["a"] + X["b"] + 0.3 * rng.normal(size=rows)
    return X, pd.Series(np.where(quantity > 0, "p", "q"), name="y"), quantity


@pytest.fixture(scope="module")
def telco(shared_data):
    """The Telco churn table, without its id."""
    return fr.read_table(shared_data / "extra" / "Telco-Customer-Churn.csv").drop(
        columns="customerID"
    )


def test_the_classifier_uses_many_weak_columns():
    """Logistic regression reaches a mean AUC of 0.92 on these tables."""
    X_new, y_new = genes(1000, shift=0.7, seed=100)
    models = [fr.FuzzyRoughClassifier().fit(*genes(60, 0.7, seed)) for seed in range(4)]
    aucs = [roc_auc_score(y_new, model.predict_proba(X_new)[:, 1]) for model in models]
    assert np.mean(aucs) >= 0.85


def test_doubtful_rows_are_mostly_the_wrong_labels():
    """With a tenth of wdbc's labels flipped, cleanlab's precision and recall are about 0.86."""
    X, y = load_breast_cancer(return_X_y=True)
    flipped = np.random.default_rng(0).random(len(y)) < 0.1
    doubtful = np.ones(len(y), dtype=bool)
    doubtful[fr.select_rows(X, np.where(flipped, 1 - y, y))] = False
    assert flipped[doubtful].mean() >= 0.5
    assert doubtful[flipped].mean() >= 0.7


def test_a_column_of_unseen_categories_gets_a_warning(telco):
    """A change of letter case that makes every contract unknown does not pass in silence."""
    X = telco.head(1500).drop(columns="Churn")
    model = fr.FuzzyRoughClassifier().fit(X, telco["Churn"].head(1500))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(X.assign(Contract=X["Contract"].astype(str).str.lower()))
    assert any("Contract" in str(warning.message) for warning in caught)


def test_regressor_follows_a_skewed_target():
    """Predictions of a log-normal price do not pile up at the lowest training price."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(3000, 4))
    price = 100 * np.exp(X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=3000))
    predicted = fr.FuzzyRoughRegressor().fit(X[:1000], price[:1000]).predict(X[1000:])
    assert np.isclose(predicted, price[:1000].min()).mean() < 0.05


def test_a_gap_in_a_new_row_costs_only_its_own_column():
    """A row with one gap is predicted about as well as with the column's mean in its place."""
    (X, _, quantity), (new_X, _, new_quantity) = table(), table(seed=1)
    model = fr.FuzzyRoughRegressor().fit(X, quantity)
    with_gap = model.score(new_X.assign(b=np.nan), new_quantity)
    with_mean = model.score(new_X.assign(b=X["b"].mean()), new_quantity)
    assert with_gap > with_mean - 0.1


def test_empty_training_rows_are_not_everyones_neighbours():
    """Twelve training rows without any value, of 600, do not decide every prediction."""
    (X, y, _), (new_X, new_y, _) = table(), table(seed=1)
    X.iloc[:12] = np.nan
    assert fr.FuzzyRoughClassifier("vqnn").fit(X, y).score(new_X, new_y) > 0.85


def test_reordered_columns_with_numbers_for_names():
    """Columns named by wavelength, in another order at predict time, are matched or refused."""
    X, y, _ = table()
    X.columns = [400, 410, 420, 430]
    model = fr.FuzzyRoughClassifier().fit(X, y)
    with contextlib.suppress(ValueError):
        assert (model.predict(X[[430, 420, 410, 400]]) == model.predict(X)).all()


@pytest.mark.parametrize("container", ["record batch", "structured array"])
def test_named_columns_in_another_order_are_not_predicted_by_position(container):
    """scikit-learn's SLEP007: columns whose names differ from those of `fit` are an error."""

    def convert(frame):
        if container == "record batch":
            return pa.RecordBatch.from_pandas(frame)
        return frame.to_records(index=False)

    X = pd.DataFrame({"a": [0.0, 0.1, 0.9, 1.0], "b": [1.0, 0.9, 0.1, 0.0]})
    y = ["low", "low", "high", "high"]
    model = fr.FuzzyRoughClassifier("frnn", k=1).fit(convert(X), y)
    try:
        predicted = model.predict(convert(X[["b", "a"]]))
    except ValueError:
        return
    assert predicted.tolist() == y


@pytest.mark.parametrize("name", ["FuzzyRoughClassifier", "RuleClassifier"])
def test_predictors_leave_out_row_numbers(tmp_path, name):
    """Row numbers that read_table marks as no feature play no part in a prediction."""
    (X, y, _), (new_X, new_y, _) = table(), table(seed=1)
    X.assign(y=y).sort_values("y", ignore_index=True).to_csv(tmp_path / "train.csv")
    new_X.assign(y=new_y).to_csv(tmp_path / "test.csv")
    train, test = fr.read_table(tmp_path / "train.csv"), fr.read_table(tmp_path / "test.csv")
    assert train.attrs["fuzzyrough"]["not_features"] == ["column_1"]

    model = getattr(fr, name)().fit(train.drop(columns="y"), train["y"])
    assert model.score(test.drop(columns="y"), test["y"]) > 0.85


def test_a_subclass_with_a_required_parameter_is_unpickled():
    """Python's "Pickling Class Instances": unpickling does not call `__init__`."""

    class Strict(fr.FuzzyRoughClassifier):
        def __init__(self, k):
            super().__init__("frnn", k=k)

    cloudpickle = pytest.importorskip("cloudpickle")
    model = Strict(1).fit([[0], [1], [4]], ["p", "p", "q"])
    assert pickle.loads(cloudpickle.dumps(model)).predict([[3]]).tolist() == ["q"]


def test_the_selector_transforms_the_structured_array_that_it_was_fitted_on():
    """scikit-learn's "Developing estimators": `fit_transform` is `fit`, then `transform`."""
    X = pd.DataFrame({"a": [0.0, 1.0, 0.0, 1.0], "b": [0.0, 0.0, 1.0, 1.0]}).to_records(index=False)
    assert len(fr.FuzzyRoughSelector("quickreduct").fit(X, FOUR_CLASSES).transform(X)) == 4


def test_a_predictor_takes_a_record_batch_reader_as_select_does():
    """pyarrow's `RecordBatchReader`: it is a stream, so its batches can be read only once."""
    X = pa.table({"a": [0.0, 1.0, 0.1, 0.9]})
    model = fr.FuzzyRoughClassifier("frnn", k=1).fit(X.to_reader(), FOUR_CLASSES)
    assert model.predict(X.to_reader()).tolist() == FOUR_CLASSES


@pytest.mark.parametrize("method", ["learned", "frnn"])
def test_a_deciding_column_in_other_units_gets_a_warning(method, recwarn):
    X, _, quantity = table()
    model = pickle.loads(pickle.dumps(fr.FuzzyRoughRegressor(method).fit(X, quantity)))
    model.predict(X.assign(a=X["a"].mask(X.index < 100, 1000)))
    if method == "learned":
        model.predict(X.assign(d=1000 * X["d"]))
    assert not recwarn
    with pytest.warns(fr.FuzzyRoughWarning, match="'a' is far outside the training range"):
        model.predict(X.assign(a=1000 * X["a"]))


def test_a_feature_named_baseline_keeps_its_name():
    X, _, quantity = table()
    X.columns = ["baseline", "b", "c", "d"]
    shares = fr.FuzzyRoughRegressor().fit(X, quantity).explain(X)
    assert [*shares] == [*X, "baseline_"]
    assert shares["baseline_"].std() < 1e-6 < shares["baseline"].std()


def test_sparse_flags_are_predicted_dense():
    X = np.random.default_rng(0).random((200, 3)) < 0.3
    assert fr.FuzzyRoughClassifier().fit(sparse.csr_array(X), X[:, 0]).score(X, X[:, 0]) == 1


def test_explain_refuses_a_huge_sparse_table():
    X = sparse.random(100, 2000, 0.01, random_state=0)
    model = fr.FuzzyRoughRegressor().fit(X, np.arange(100.0) % 7)
    with pytest.raises(ValueError, match=r"14\.9 GiB.*explain fewer rows"):
        model.explain(sparse.csr_array((10**6, 2000)))


def test_a_dask_frame_is_refused_in_words():
    X, _, quantity = table()
    lazy = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=2)
    model = fr.FuzzyRoughRegressor().fit(X, quantity)
    for call in (model.predict, model.explain, lambda X: model.fit(X, quantity)):
        with pytest.raises(ValueError, match=r"pass X\.compute"):
            call(lazy)
