"""Files that an earlier release wrote still open. Never regenerate those in `stored`."""

import json
import pickle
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
