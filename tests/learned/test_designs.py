"""Confounders, events, exposures and a file's own order: what is inferred, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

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


@pytest.mark.parametrize(
    "keys",
    [
        lambda step: {"prices": np.sqrt(step)},
        lambda step: {"year": 2000 + step // 12, "month": 1 + step % 12},
        lambda step: {"firm": [f"firm {k}" for k in step // 20], "year": 2000 + step % 20},
    ],
)
def test_walks_beside_the_columns_that_order_them_are_no_findings(keys):
    walks = cases.normal(np.random.default_rng(0), 120, 9).cumsum()
    ranking = fr.rank(walks.assign(**keys(np.arange(120))), "x0")
    assert "time=False" in ranking.selection.notes[0]
    assert not {*ranking.relevant} & {*walks}


@pytest.mark.parametrize("adjust", [None, "ward"])
def test_a_table_of_frequencies_that_is_written_out_is_no_series(adjust):
    cells = pd.MultiIndex.from_product([[*"abc"], [*"fm"], [*"ny"]], names=["ward", "sex", "cured"])
    # Sex tells the ward, and only the ward tells the cure.
    counts = [20, 80, 40, 160, 50, 50, 50, 50, 160, 40, 80, 20]
    table = cells.repeat(counts).to_frame(index=False)
    ranking = fr.rank(table, "cured", adjust=adjust)
    assert_frame_equal(ranking.table, fr.rank(table, "cured", adjust=adjust, time=False).table)
    assert ranking.needed == ([] if adjust else ["ward"])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, index: rng.poisson(np.exp(0.7 * index)),
        lambda rng, index: rng.logistic(size=len(index)) < 1.5 * index - 2,
    ],
)
def test_confounders_that_multiply_explain_their_echoes(draw):
    false = 0
    for rng in map(np.random.default_rng, range(20)):
        age, dose = rng.normal(size=(2, 2000))
        X = cases.normal(rng, 2000, 8).add(age + dose, axis=0).assign(age=age, dose=dose)
        false += bool(fr.rank(X, draw(rng, age + dose), adjust=["age", "dose"]).relevant)
    assert false <= 3


def test_overdispersed_counts_over_very_uneven_exposures_keep_the_rate():
    false = 0
    for rng in map(np.random.default_rng, range(60)):
        years = np.exp(2 * rng.normal(size=200))
        counts = rng.poisson(years * rng.exponential(size=200))
        false += bool(fr.rank(cases.normal(rng, 200, 8), counts, exposure=years).relevant)
    assert false <= 5


@pytest.mark.parametrize("design", [{"event": "died"}, {"exposure": "years"}, {"adjust": "ward"}])
def test_compare_takes_a_design(design):
    table = STUDY.assign(days=np.ceil(5 * STUDY.days.clip(upper=5)))
    scores = fr.compare(table, "days", ["learned"], cv=3, model="linear", **design)
    assert scores.loc["learned", "features"] == fr.select(table, "days", **design).features
    assert scores.loc["learned", "score"] > (0.6 if "event" in design else 0.1)


def test_a_few_whole_numbers_that_seldom_repeat_are_a_quantity():
    height = np.sort(np.random.default_rng(0).normal(size=15))
    assert fr.rank(height[:, None], np.round(140 + 15 * height)).selection.task == "regression"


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
