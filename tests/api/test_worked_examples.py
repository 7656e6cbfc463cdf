"""The papers' worked examples, and the counterexample to their monotonicity claims."""

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

ROWS = [[0, 1, 0], [2, 1, 1], [1, 2, 1], [2, 0, 1], [0, 2, 0], [0, 0, 0], [0, 1, 0]]
CJ = pd.DataFrame(ROWS, columns=["a1", "a2", "a3"])
D1, D2, D3 = [0, 1, 0, 1, 0, 0, 0], [0, 1, 0, 1, 1, 0, 0], [0, 1, 0, 0, 0, 0, 0]
Q = fr.Quantifier(0.25, 0.75)

CAO = pd.DataFrame(
    [
        [0.8, 0.2, 0.6, 0.4, 1, 0, 0],
        [0.8, 0.2, 0, 0.6, 0.2, 0.8, 1],
        [0.6, 0.4, 0.8, 0.2, 0.6, 0.4, 0],
        [0, 0.4, 0.6, 0.4, 0, 1, 1],
        [0, 0.6, 0.6, 0.4, 0, 1, 1],
        [0, 0.6, 0, 1, 0, 1, 0],
    ],
    columns=["c1", "c2", "c3", "c4", "c5", "c6", "d"],
)


def test_cornelis_and_jensens_reducts():
    assert fr.reducts(CJ, D1, "pawlak") == [["a1"], ["a2", "a3"]]
    assert fr.reducts(CJ, D2, "pawlak") == [["a1", "a2"], ["a2", "a3"]]
    assert (fr.core(CJ, D1, "pawlak"), fr.core(CJ, D2, "pawlak")) == ([], ["a2"])


@pytest.mark.parametrize(
    ("y", "measure", "subset", "printed", "digits"),
    [
        (D2, None, ["a1"], 3 / 7, 12),
        (D2, fr.VQRS(fr.AtLeast(0.75)), ["a1"], 1, 12),
        (D2, fr.VQRS(Q), ["a1"], 1, 12),
        (D2, fr.VQRS(Q), ["a2"], 0.69, 2),
        (D2, fr.VQRS(Q), ["a3"], 0.976, 3),
        (D2, fr.VQRS(Q, own_class=True), ["a1"], 0.86, 2),
        (D2, fr.VQRS(Q, own_class=True), ["a2"], 0.56, 2),
        (D2, fr.VQRS(Q, own_class=True), ["a3"], 0.71, 2),
        (D3, None, ["a1"], 5 / 7, 12),
        (D3, fr.VQRS(Q), ["a1"], 6 / 7, 12),
        (D3, fr.VQRS(Q), ["a2"], 0.976, 3),
        (D3, fr.VQRS(Q), ["a3"], 0.976, 3),
        (D3, fr.VQRS(Q), ["a1", "a3"], 0.857, 3),
        (D3, fr.VQRS(Q), ["a1", "a2"], 1, 12),
    ],
)
def test_cornelis_and_jensens_scores(y, measure, subset, printed, digits):
    score = fr.score(CJ, y, subset, "pawlak", measure=measure)
    assert score == pytest.approx(printed, abs=0.5 * 10**-digits)


@pytest.mark.parametrize("alpha", [0, 0.2, 0.7])
def test_vqrs_up_to_one_has_the_reducts_of_dependency(alpha):
    X = np.random.default_rng(0).integers(3, size=(25, 7))
    y = (X[:, 0] + X[:, 1] * X[:, 2]) % 2
    vqrs = fr.reducts(X, y, "pawlak", measure=fr.VQRS(fr.Quantifier(alpha, 1)))
    assert vqrs == fr.reducts(X, y, "pawlak") != []


def test_caos_example():
    distances = [fr.score(CAO, "d", [column], "f-dbar") for column in CAO.columns[:-1]]
    assert distances == pytest.approx([0.38889, 0.5, 0.38889, 0.22222, 0.23958, 0.23958], abs=5e-6)
    assert fr.select(CAO, "d", "f-dbar").features == ["c4", "c1"]


def test_wine(wine):
    selection = fr.select(*wine, "quickreduct")
    assert (selection.indices, selection.stop_reason) == ([12, 9, 6, 10, 0], "degree")
    expected = [0.1796526854, 0.6910374845, 0.9339809663, 0.9926908272, 1]
    assert [step.score for step in selection.steps] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("method", "expected"), [("f-dbar", [0.225, 0.25]), ("wfrs-ar", [0.41096, 0.45752])]
)
def test_a_column_can_raise_distance_and_entropy(method, expected):
    X, y = [[0, 0], [0, 1], [1, 1], [8, 8]], [0, 0, 1, 1]
    scores = [fr.score(X, y, subset, method) for subset in ([0], [0, 1])]
    assert scores == pytest.approx(expected, abs=5e-6)
