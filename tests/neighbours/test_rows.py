"""`select_rows` and `fuzzyrough rows`."""

import json

import numpy as np
import pytest

import fuzzyrough as fr
from fuzzyrough._cli import main

LINES = ["x,label", "0.0,a", "0.10,a", "0.25,b", "0.30,a", "", "0.5,", "0.80,b", "9e-1,b"]


def test_a_lost_class_is_named():
    X, y = [[0], [1], [2], [20], [21], [1.1]], [*"aaabbc"]
    with pytest.warns(fr.FuzzyRoughWarning, match="No row of the class 'c' is kept"):
        assert fr.select_rows(X, y, "fris", tau=0.03).tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize(
    ("X", "y", "given", "message"),
    [
        ([[0], [1]], [0, 1], {"tau": 0.5}, "tau does not apply to method 'frps', only to 'fris'"),
        ([[0], [1]], [0, 1], {"method": "fris", "alpha": 0}, "alpha must be"),
        ([[0], [1]], [0.5, 1], {}, "continuous"),
        ([[0], [np.inf]], [0, 1], {"method": "frps"}, "'x0'"),
        ([[0], [1]], [0, 1], {"exclude": [0]}, "every column is excluded"),
        (
            np.zeros((100_001, 1)),
            np.arange(100_001) % 2,
            {"method": "frps"},
            "past the limits of FRPS",
        ),
    ],
)
def test_refusals(X, y, given, message):
    with pytest.raises(ValueError, match=message):
        fr.select_rows(X, y, **given)


def test_the_command_lists_doubtful_rows_and_writes_the_rest_unchanged(tmp_path, capsys):
    source, kept = tmp_path / "in.csv", tmp_path / "kept.csv"
    source.write_text("\n".join(LINES) + "\n")
    command = ["rows", str(source), "--method", "fris", "--tau", "0.2"]
    assert main([*command, "--output", str(kept), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert kept.read_text().splitlines() == ["x,label", "0.0,a", "0.80,b", "9e-1,b"]
    assert result["kept"] == [0, 5, 6]
    doubts = {(row["line"], row["label"]): row["doubt"] for row in result["doubtful"]}
    assert doubts == pytest.approx({(4, "b"): 13 / 18, (5, "a"): 13 / 18, (3, "a"): 1 / 6})
    assert [*doubts][-1] == (3, "a")

    assert main([*command, "--top", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[1] == "0.722"
    assert lines[-1] == "Kept 3 of 7 rows; 3 doubtful, and 1 without a label. --top lists more."


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_clean_labels_stay_however_little_the_columns_say(slope):
    kept = []
    for rng in map(np.random.default_rng, range(5)):
        X = rng.normal(size=(600, 5))
        kept.append(len(fr.select_rows(X, slope * X[:, 0] + rng.logistic(size=600) > 0)))
    assert np.mean(kept) >= 0.97 * 600


def test_labels_that_are_wrong_in_one_direction_are_doubted():
    rng = np.random.default_rng(0)
    truth, X = rng.random(1000) < 0.5, rng.normal(size=(1000, 6))
    X[:, 0] += 5 * truth
    is_wrong = truth & (rng.random(1000) < 0.15)
    is_doubted = ~np.isin(range(1000), fr.select_rows(X, truth & ~is_wrong))
    assert is_doubted[is_wrong].mean() > 0.9
    assert is_doubted[~is_wrong].mean() < 0.02


def test_amounts_are_no_classes():
    x = np.random.default_rng(0).normal(size=300)
    with pytest.raises(ValueError, match="needs classes"):
        fr.select_rows(x[:, None], (500 + 100 * x).astype(int))
