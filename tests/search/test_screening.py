"""A search that screens its candidates finds what one that scores them all finds."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

import fuzzyrough as fr
from fuzzyrough._reducts.evaluator import Evaluator

pytestmark = pytest.mark.filterwarnings("ignore::fuzzyrough.FuzzyRoughWarning")


def table(kind):
    rng = np.random.default_rng(1)
    rows, columns = (60, 3000) if kind == "wide" else (500, 400)
    X, y = make_classification(
        rows, columns, n_informative=5, n_repeated=9, n_classes=3, class_sep=2, random_state=1
    )
    if kind == "rough":
        X[:, ::3] = np.exp(3 * X[:, ::3])
        X[:, 1::5] = X[:, 1::5].round()
        X[rng.random(X.shape) < 0.03] = np.nan
    if kind == "pair":
        y = (X[:, 7] > 0) ^ (X[:, 30] > 0)
    return X, y


def names(selection):
    return [(step.feature, *step.alternatives) for step in selection.steps], selection.stop_reason


def scores(selection):
    return [
        value for step in selection.steps for value in (step.score, *step.alternatives.values())
    ]


@pytest.mark.parametrize("method", ["quickreduct", "vqrs", "wfrs-ar", "f-dbar", "loo"])
@pytest.mark.parametrize("kind", ["wide", "square", "rough", "pair"])
def test_screening_changes_no_step_and_no_alternative(monkeypatch, method, kind):
    X, y = table(kind)
    ask, screened = Evaluator.scores_or_bounds, []

    def watched(self, base, change, contenders):
        scores, are_bounds = ask(self, base, change, contenders)
        screened.append(are_bounds)
        return scores, are_bounds

    monkeypatch.setattr(Evaluator, "scores_or_bounds", watched)
    found = fr.select(X, y, method=method, max_features=8)
    assert any(screened)

    monkeypatch.setattr(
        Evaluator, "scores_or_bounds", lambda self, base, change, _: ask(self, base, change, None)
    )
    exact = fr.select(X, y, method=method, max_features=8)
    assert names(found) == names(exact)
    assert scores(found) == pytest.approx(scores(exact), abs=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_equal_alternatives_come_in_the_order_of_the_table(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=100)
    x = rng.normal(size=100) + y
    X = np.column_stack([x, 3 * x, x + 7, -x, 1.8 * x + 32, x / 7])
    assert names(fr.select(X, y, "quickreduct", max_features=1))[0] == [("x0", "x1", "x2", "x3")]
