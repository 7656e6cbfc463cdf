"""Confounders, events, exposures and a file's own order: what is inferred, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest

import cases
import fuzzyrough as fr
from fuzzyrough._cli import main

_rng = np.random.default_rng(0)
STUDY = cases.normal(_rng, 400, 6).assign(
    died=_rng.integers(2, size=400), years=_rng.random(400) + 0.5
)
STUDY["ward"], STUDY["days"] = _rng.integers(40, size=400), _rng.exponential(np.exp(-STUDY.x0))


def test_walks_in_file_order_are_no_findings_unless_that_is_turned_off():
    walks = np.random.default_rng(0).normal(size=(1000, 8)).cumsum(axis=0)
    ranking = fr.rank(walks[:, 1:], walks[:, 0])
    assert ranking.relevant == []
    assert "time=False" in ranking.selection.notes[0]
    assert len(fr.rank(walks[:, 1:], walks[:, 0], time=False).relevant) > 3


@pytest.mark.parametrize("key", ["target", "class", "column"])
def test_a_merely_sorted_table_gives_what_the_shuffled_one_does(key):
    X, y = cases.plain(np.random.default_rng(0))
    order = np.argsort(X.x0 if key == "column" else y)
    y = y > 0 if key == "class" else y
    pd.testing.assert_frame_equal(fr.rank(X.iloc[order], y.iloc[order]).table, fr.rank(X, y).table)


def test_a_column_that_tells_the_time_is_not_taken_for_a_trend():
    rng = np.random.default_rng(0)
    X = cases.normal(rng, 200, 5).assign(age=np.sort(rng.random(200)))
    assert fr.select(X, 3 * X.age + rng.normal(size=200), time=X.age).features == ["age"]


def test_the_designs_combine_at_every_door(tmp_path, capsys):
    options = {"adjust": ["x5"], "event": "died", "row_groups": "ward", "place": ["x3", "x4"]}
    selection = fr.select(STUDY, "days", **options)
    assert (selection.features, selection.measure) == (["x0"], "concordance")
    assert [*fr.rank(STUDY, "days", **options).table.index.sort_values()] == [
        "x0",
        "x1",
        "x2",
        "years",
    ]
    assert fr.select(STUDY, "days", **selection.settings) == selection
    selector = fr.FuzzyRoughSelector(adjust=["x5"], place=["x3", "x4"], exclude=["ward", "died"])
    selector.fit(STUDY.drop(columns="days"), STUDY.days, row_groups=STUDY.ward, event=STUDY.died)
    assert selector.selection_.steps == selection.steps

    STUDY.to_csv(source := tmp_path / "study.csv", index=False)
    flags = "-t days --adjust x5 --event died --row-groups ward --place x3,x4 --time none --json"
    assert main(["select", str(source), *flags.split(), "-o", str(tmp_path / "out.csv")]) == 0
    assert json.loads(capsys.readouterr().out)["score"] == pytest.approx(selection.score)
    assert {*pd.read_csv(tmp_path / "out.csv")} == {*STUDY} - {"x1", "x2", "years"}


def test_importance_and_skill_are_what_is_added_to_the_covariates():
    rng = np.random.default_rng(0)
    X = cases.normal(rng, 4000, 3).assign(echo=lambda X: X.x0 + X.x2)
    ranking = fr.rank(X, 3 * X.x0 + X.x1 + rng.normal(size=4000), adjust="x0")
    assert ranking.relevant == ["x1"]
    assert [ranking.selection.score, ranking.table.importance["x1"]] == pytest.approx(
        [0.5] * 2, abs=0.03
    )


@pytest.mark.parametrize(("target", "other"), [("days", "died"), ("died", "days")])
def test_half_of_a_survival_target_as_a_feature_is_named_as_a_leak(target, other):
    assert any(other in text and "leak" in text for text in fr.select(STUDY, target).warnings)


def test_copied_rows_gain_no_evidence():
    X, y = cases.plain(np.random.default_rng(0), 100)
    copied = fr.rank(pd.concat([X] * 5, ignore_index=True), np.tile(y, 5))
    assert copied.table.equals(fr.rank(X, y).table)


def test_uneven_weights_give_the_effective_number_of_rows():
    weights = np.where(np.arange(400) < 100, 3, 1)
    assert "rows is 300" in fr.select(STUDY[["x0"]], STUDY.days, sample_weight=weights).notes[0]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"days": STUDY.days - 1}, {"event": "died"}, "'days' is a time, but holds the negative"),
        ({"died": 0}, {"event": "died"}, "no events at all"),
        ({"died": STUDY.died + 1}, {"event": "died"}, "event must be 1 for an event .* holds 2"),
        ({"died": "yes"}, {"event": "died"}, "event must hold 0 and 1"),
        ({"years": -1}, {"exposure": "years"}, "exposure holds the negative value -1"),
        ({"years": 0}, {"exposure": "years"}, "whose exposure is 0"),
        ({}, {"exposure": "years", "event": "died"}, "give one of them"),
        ({}, {"adjust": "x1", "time": "x1"}, "'x1' has two roles: time and adjust"),
        ({}, {"adjust": "days"}, "'days' has two roles: the target and adjust"),
        ({}, {"place": np.zeros((3, 2))}, "place has 3 rows"),
        ({}, {"adjust": "x1", "method": "loo"}, "adjust belongs to method 'learned'"),
        *(
            (
                {"died": STUDY.died.mask(STUDY.index == 3) + 0 * STUDY.x0},
                {name: "died"},
                f"{name} is missing in 1 of",
            )
            for name in ("adjust", "row_groups", "time", "place", "event", "exposure")
        ),
    ],
)
def test_refusals(changes, options, message):
    with pytest.raises(ValueError, match=message):
        fr.select(STUDY.assign(**changes), "days", **options)
