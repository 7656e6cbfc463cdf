"""`rank`, its result and its views."""

import inspect
import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import false_discovery_control
from sklearn.utils.estimator_checks import parametrize_with_checks
from statsmodels.formula.api import ols

import cases
import fuzzyrough as fr
from fuzzyrough._settings.methods import Learned
from fuzzyrough._settings.options import Options

HOSTILE = "<script>$a$\x1b[2J"
_rng = np.random.default_rng(0)
X = cases.normal(_rng, 600, 5).assign(one=1, day=pd.date_range("2020", periods=600))
X["echo"] = X.x1 + 0.6 * _rng.normal(size=600)
X[HOSTILE] = _rng.choice([HOSTILE, "b", None], 600)
Y = 2 * X.x0 + X.x1 + (X[HOSTILE] == "b") + _rng.permutation(600) / 600


@pytest.fixture(scope="module")
def ranking():
    return fr.rank(X, Y)


def test_the_table(ranking):
    table = ranking.table
    assert [*table] == [
        "verdict",
        "importance",
        "importance_se",
        "p_value",
        "q_value",
        "p_conditional",
        "q_conditional",
        "effect",
        "partner",
        "overlaps",
        "p_marginal",
    ]
    assert sorted(table.index) == sorted(X)
    assert [*table.index[:4]] == ranking.relevant == ["x0", "x1", HOSTILE, "echo"]
    assert [*table.verdict] == ["chosen"] * 3 + ["relevant"] + ["no evidence"] * 5
    assert table.overlaps.dropna().to_dict() == {"echo": "x1"}
    assert [*table.effect[:5]] == ["rises", "rises", "by category", None, None]
    assert ranking.needed == ["x0", "x1", HOSTILE]
    assert table.importance.is_monotonic_decreasing
    assert table.q_value.to_numpy() == pytest.approx(false_discovery_control(table.p_value))
    assert ranking.selection == fr.select(X, Y, "learned")


def test_rank_takes_every_option_that_applies():
    applying = Learned().options - {"method"}
    ours, selects = (inspect.signature(function).parameters for function in (fr.rank, fr.select))
    assert {row.name for row in fields(Options)} & {*ours} == applying
    assert all(ours[name].default == selects[name].default for name in applying)
    with pytest.raises(ValueError, match="fdr must be"):
        fr.rank(X, Y, fdr=5)


def test_it_is_stored_whole(ranking):
    assert fr.Ranking.from_json(ranking.to_json()) == ranking == pickle.loads(pickle.dumps(ranking))
    assert fr.Selection.from_json(ranking.to_json()) == ranking.selection
    with pytest.raises(ValueError, match="upgrade fuzzyrough"):
        fr.Ranking.from_dict(ranking.to_dict() | {"format_version": 99})
    with pytest.raises(ValueError, match="ranking is damaged: 'table' is missing"):
        fr.Ranking.from_json(ranking.selection.to_json())


def test_names_stay_text_in_every_view(ranking):
    assert "3 of 9 columns chosen, 1 more relevant" in repr(ranking)
    for view in (ranking.to_html(), ranking._repr_html_()):
        assert "&lt;script&gt;" in view
        assert "<script" not in view
        assert "\x1b" not in view + repr(ranking)
    ax = ranking.plot(Figure().subplots())
    ax.figure.canvas.draw()
    assert [bar.get_width() for bar in ax.patches] == [*ranking.table.importance]


def test_a_picture_holds_the_adjusted_mean_of_each_part(ranking):
    rising, _, categories = ranking.to_dict()["effects"]
    assert rising["counts"] == [60] * 10
    assert categories["parts"] == [HOSTILE, "b", "(missing)"]
    frame = pd.DataFrame({"y": Y, "x0": X.x0, "x1": X.x1, "kind": X[HOSTILE].fillna("(missing)")})
    frame["tenth"] = pd.qcut(X.x0, 10, labels=False)
    for picture, name, parts, others in [
        (rising, "tenth", range(10), "kind"),
        (categories, "kind", categories["parts"], "x0"),
    ]:
        model = ols(f"y ~ C({name}) + x1 + {others}", frame).fit()
        expected = [model.predict(frame.assign(**{name: part})).mean() for part in parts]
        assert picture["lines"]["mean target"] == pytest.approx(expected, abs=1e-3)
        low, high = picture["intervals"]["mean target"]
        assert (np.array(low) < expected).all()
        assert (np.array(high) - low < 0.4).all()
    assert ranking.to_html().count("<figure>") == 3


def test_the_selector_has_scores_in_the_order_of_the_columns(ranking):
    selector = fr.FuzzyRoughSelector("learned").fit(X, Y)
    assert [*selector.scores_] == [*ranking.table.importance[X.columns]]
    assert [*selector.pvalues_] == [*ranking.table.p_value[X.columns]]
    assert [*X.columns[selector.ranking_.argsort()]] == [*ranking.table.index]
    assert not hasattr(selector.set_params(method="loo").fit(X, Y), "pvalues_")


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([fr.FuzzyRoughSelector("learned")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_columns_with_several_levels():
    names = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
    ranking = fr.rank(X[["x0", "x1", "x3", "one"]].set_axis(names, axis=1), Y)
    assert ranking.relevant == [*ranking.table.index[:2]] == [("a", "x"), ("a", "y")]
    assert fr.Ranking.from_json(ranking.to_json()) == ranking


def test_the_page_has_intervals_near_copies_and_methods():
    ranking = fr.rank(X.assign(twin=X.x0 + X.x4 / 9), Y, adjust="x3")
    page, top = ranking.to_html(), ranking.table.iloc[0]
    assert f"{top.importance + 1.96 * top.importance_se:.4f}" in page
    assert "Near-copies: twin" in page
    assert "adjusted for &#39;x3&#39;" in page
    assert f"standard error {ranking.selection.score_se:.3f}" in page


def test_deeply_nested_json_is_no_selection():
    with pytest.raises(ValueError, match="saved selection"):
        fr.Selection.from_json("[" * 100_000 + "]" * 100_000)


@pytest.mark.parametrize("method", ["learned", "loo", "quickreduct"])
def test_an_id_is_never_chosen_unless_it_is_kept(method):
    frame = X[["x0", "x1"]].assign(y=Y > 1).sort_values("y", ignore_index=True)
    frame = frame.assign(row=frame.index + 1, name=[f"n{k}" for k in range(600)])
    selection = fr.select(frame.sample(frac=1, random_state=0), "y", method)
    assert not {"row", "name"} & {*selection.features}
    assert "'row' looks like an id" in selection.warnings[0]
    assert "'name' holds text" in selection.warnings[1]
    assert "row" in fr.select(frame, "y", method, keep="row").features
