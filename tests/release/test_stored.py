"""Files that an earlier release wrote still open. Never regenerate those in `stored`."""

import inspect
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

STORED = Path(__file__).parent / "stored"


def test_a_selection_of_format_1_opens_whole_and_repeats(wine):
    text = (STORED / "selection-1.json").read_text()
    selection = fr.Selection.from_json(text)
    assert selection.to_dict().items() >= json.loads(text).items()
    assert fr.select(*wine, **selection.settings).features == selection.features


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_selector_of_format_1_opens_whole_and_transforms(wine):
    selector = pickle.loads((STORED / "selector-1.pickle").read_bytes())
    assert selector.selection_ == fr.Selection.from_json((STORED / "selection-1.json").read_text())
    X = wine[0]
    assert (selector.transform(X) == X.iloc[:, sorted(selector.selection_.indices)]).all(axis=None)


@pytest.mark.parametrize("name", [name for name in fr.__all__ if name[0] != "_"])
def test_the_source_of_a_public_name_can_be_shown(name):
    assert name in inspect.getsource(getattr(fr, name))


def test_a_ranking_of_format_1_opens_whole():
    text = (STORED / "ranking-1.json").read_text()
    assert fr.Ranking.from_json(text).to_dict().items() >= json.loads(text).items()


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_estimators_and_values_of_format_1_open_and_answer_as_they_did(wine):
    stored = pickle.loads((STORED / "estimators-1.pickle").read_bytes())
    assert stored["ranking"] == fr.Ranking.from_json((STORED / "ranking-1.json").read_text())
    assert all(kind is getattr(fr, kind.__name__) for kind in stored["classes"])
    for estimator, method, answers in stored["estimators"]:
        found = getattr(estimator, method)(wine[0].iloc[1::30])
        assert found == pytest.approx(answers, abs=1e-5), estimator


def stored_models(version):
    """Fitted on a table with text and gaps. The new rows have an unseen category and an outlier."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Trying to unpickle")
        return pickle.loads((STORED / f"models-{version}.pickle").read_bytes())


@pytest.mark.parametrize("version", [1, 2])
def test_stored_predictors_keep_their_answers_on_a_mixed_table(version):
    models = stored_models(version)
    new = pd.DataFrame(models["new"])
    for opened, answers in models["predictors"]:
        for model in (opened, pickle.loads(pickle.dumps(opened))):
            for method, expected in answers.items():
                found = np.asarray(getattr(model, method)(new))
                if found.dtype.kind == "f":
                    np.testing.assert_allclose(found, expected, atol=1e-5, err_msg=repr(model))
                else:
                    np.testing.assert_equal(found.tolist(), expected, repr(model))


@pytest.mark.parametrize(
    ("version", "methods"), [(1, ["loo", "learned"]), (2, [None, "quickreduct"])]
)
def test_stored_selectors_keep_their_columns_and_their_method(version, methods):
    models = stored_models(version)
    assert [selector.method for selector, _ in models["selectors"]] == methods
    for selector, columns in models["selectors"]:
        assert selector.get_support(indices=True).tolist() == columns


def test_a_pickled_ranking_of_format_1_is_its_json():
    models = stored_models(1)
    ranking = models["ranking"]
    assert ranking == fr.Ranking.from_json(models["ranking_json"])
    assert holds(ranking.to_dict(), json.loads(models["ranking_json"]))
    assert ranking.selection.features[0] in repr(ranking)
    assert ranking.to_html().count("<figure>") == len(ranking.selection.features)


def test_results_of_format_2_open_whole_from_json_and_from_pickles():
    texts = [(fr.Ranking, "ranking-2.json"), (fr.Selection, "selection-2.json")]
    results = [(kind.from_json(text := (STORED / name).read_text()), text) for kind, name in texts]
    for result, text in results + stored_models(2)["results"]:
        assert result == type(result).from_json(text) == type(result).from_json(result.to_json())
        assert holds(result.to_dict(), json.loads(text))
        for shown in (repr(result), result.to_html()):
            assert getattr(result, "selection", result).features[0] in shown
        assert getattr(result, "selection", result).curve is None
        assert getattr(result, "effect_sizes", None) is None


def holds(now, stored):
    """Whether all stored content is still there. Later formats may add keys."""
    if isinstance(stored, dict):
        return all(holds(now[key], x) for key, x in stored.items() if key != "format_version")
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored
