"""Files that an earlier release wrote still open. Never regenerate those in `stored`."""

import inspect
import json
import pickle
import subprocess
import sys
from pathlib import Path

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


def test_pickled_functions_open_in_a_fresh_process():
    script = f"""if True:
        import pickle
        found = pickle.load(open({str(STORED / "functions-1.pickle")!r}, "rb"))
        import fuzzyrough as fr
        print(sum(getattr(fr, name) is function for name, function in found.items()))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "11\n"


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
