"""Boundary, discernibility, neighbourhood and unsupervised selection."""

import json

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

METHODS = ("boundary", "discernibility", "neighbourhood")


def test_the_published_tables_give_the_expected_results(shared_data):
    cases = json.loads((shared_data / "papers" / "expected_peer_methods.json").read_text())
    cases = [case for case in cases if case["method"] in (*METHODS, "unsupervised")]
    assert len(cases) == 20
    for case in cases:
        path, method = shared_data / "papers" / case["file"], case["method"]
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        options = {"nominal": case["nominal"]}
        if method == "neighbourhood":
            options["measure"] = fr.Neighbourhood(case["delta"], case["norm"])
        else:
            options["relation"] = fr.Relation(tnorm=case["tnorm"])
        if "subset" in case:
            score = fr.score(frame, "class", case["subset"], method, **options)
            assert score == pytest.approx(case["score"], abs=1e-9), case
            continue
        selection = fr.select(frame, "class", method, degree=case["degree"], **options)
        assert selection.indices == case["indices"], case
        assert [step.score for step in selection.steps] == pytest.approx(case["trace"], abs=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_every_search_reaches_the_degree(wine, method):
    X, y = wine[0].iloc[::2, :7], wine[1][::2]
    sizes = {}
    for search in ("forward", "backward", "exhaustive", "genetic", "ant-colony"):
        selection = fr.select(X, y, method, search=search)
        assert fr.score(X, y, selection.features, method) == pytest.approx(1, abs=1e-12)
        assert fr.Selection.from_json(selection.to_json()) == selection
        sizes[search] = len(selection.features)
    assert sizes["exhaustive"] == min(sizes.values()) == len(fr.reducts(X, y, method)[0])
    with pytest.raises(ValueError, match="classes"):
        fr.select(X, X.iloc[:, 0], method)


@pytest.mark.parametrize("seed", range(6))
def test_unsupervised_matches_a_dense_computation(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(40, 9))).mask(rng.random((40, 9)) < 0.05).add_prefix("x")
    X = X.assign(kind=rng.choice([*"abc"], 40), one=1, copy=2 * X.x0)
    kept, trace = [name for name in X if name != "one"], []
    for name in kept[::-1]:
        others = fr.relation_matrix(X, [other for other in kept if other != name])
        trace.append((1 - others + fr.relation_matrix(X, [name])).clip(max=1).min(axis=1).mean())
        if trace[-1] >= 0.98:
            kept.remove(name)
    selection = fr.select(X, method="unsupervised", degree=0.98)
    assert (selection.features, selection.task) == (kept, "unsupervised")
    assert [step.score for step in selection.steps] == pytest.approx(trace)
    assert "copy" in selection.to_html()
    selector = fr.FuzzyRoughSelector("unsupervised", degree=0.98).fit(X)
    assert [*selector.get_feature_names_out()] == kept


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "unsupervised", "max_features": 2}, "max_features belongs to"),
        ({"method": "neighbourhood", "relation": fr.Relation()}, "has its own"),
    ],
)
def test_refusals(wine, options, message):
    with pytest.raises(ValueError, match=message):
        fr.select(*wine, **options)
