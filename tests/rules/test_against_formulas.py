"""Cuts, rules and votes against twins written straight from the formulas, and known results."""

import json
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr
from fuzzyrough._models.rules import cuts as cuts_module


def naive_cuts(rows, y, numeric, max_cuts):
    def side(row, column, cut):
        return None if row[column] is None else row[column] >= cut

    def separated(cut):
        return {(i, j) for i, j in pairs if side(rows[i], *cut) != side(rows[j], *cut)}

    pairs = {(i, j) for i, j in combinations(range(len(y)), 2) if y[i] != y[j]}
    candidates = [
        (column, (u + v) / 2)
        for column in numeric
        for u, v in pairwise(sorted({row[column] for row in rows} - {None}))
    ]
    cuts = []
    while candidates and len(cuts) != max_cuts:
        best = max(candidates, key=lambda cut: len(separated(cut)))
        if not separated(best):
            break
        cuts.append(best)
        pairs -= separated(best)
    return cuts


def naive_intervals(rows, numeric, cuts):
    def cell(column, value):
        if value is None or column not in numeric:
            return value
        return sum(cut <= value for other, cut in cuts if other == column)

    dropped = set(numeric) - {column for column, _ in cuts}
    return [{(c, cell(c, v)) for c, v in enumerate(row) if c not in dropped} for row in rows]


def naive_rules(rows, y):
    def cover(*rules):
        return {i for i, row in enumerate(rows) if any(set(rule) <= row for rule in rules)}

    def preference(condition):
        holds, (column, value) = cover([condition]), condition
        return -len(holds & goal), len(holds), column, value is None, value

    result = []
    for label in sorted(set(y)):
        lower = {i for i, row in enumerate(rows) if {y[j] for j in cover(row)} == {label}}
        rules = []
        while goal := lower - cover(*rules):
            rule = []
            while not rule or not cover(rule) <= lower:
                rule.append(min(set().union(*rows) - set(rule), key=preference))
                goal &= cover(rule)
            for condition in rule[:]:
                if (rest := [c for c in rule if c != condition]) and cover(rest) <= lower:
                    rule = rest
            rules.append(rule)
        for rule in rules[:]:
            if cover(*(rest := [other for other in rules if other is not rule])) == lower:
                rules = rest
        result += [(label, set(rule), len(cover(rule))) for rule in rules]
    return result


def naive_scores(rules, row, y):
    voters = [rule for rule in rules if rule[1] <= row] or rules
    labels = sorted(set(y))
    votes = [sum(n * len(rule & row) for to, rule, n in voters if to == c) for c in labels]
    votes = votes if any(votes) else [y.count(label) for label in labels]
    return np.array(votes) / sum(votes)


def rules_of(model, names):
    """The public rules as (class, {(column's position, category or interval)}, support)."""

    def value(condition):
        if condition.low is None and condition.high is None:
            return condition.value
        cuts = sorted(cut for column, cut in model.cuts_ if column == condition.column)
        return 0 if condition.low is None else 1 + np.abs(np.array(cuts) - condition.low).argmin()

    return [
        (r.label, {(names.index(c.column), value(c)) for c in r.conditions}, r.support)
        for r in model.rules_
    ]


def random_rows(rng, n_rows, kinds, levels, gaps):
    def cell(kind):
        level = int(rng.integers(levels))
        return None if rng.random() < gaps else level / 4 if kind else "bAcdeZfghijklm"[level]

    return [[cell(kind) for kind in kinds] for _ in range(n_rows)]


@pytest.mark.parametrize("seed", range(6))
def test_random_tables(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(cuts_module, "_BATCH_CELLS", 50)
    for _ in range(40):
        kinds = rng.random(rng.integers(1, 6)) < 0.7
        levels, gaps = rng.choice([1, 2, 3, 12]), rng.choice([0, 0.1, 0.5])
        rows = random_rows(rng, rng.integers(2, 30), kinds, levels, gaps)
        new = random_rows(rng, 8, kinds, levels + 1, 0.2)
        y = [1, 0, *rng.integers(rng.integers(2, 5), size=len(rows) - 2).tolist()]
        max_cuts, names = rng.choice([None, None, 1, 3]), [f"x{k}" for k in range(len(kinds))]
        numeric, nominal = np.flatnonzero(kinds).tolist(), np.flatnonzero(~kinds).tolist()

        cuts = naive_cuts(rows, y, numeric, max_cuts)
        rules = naive_rules(naive_intervals(rows, numeric, cuts), y)
        discretiser = fr.Discretiser(max_cuts, nominal).fit(rows, y)
        model = fr.RuleClassifier(max_cuts, nominal, "lem2").fit(rows, y)
        assert model.cuts_ == discretiser.cuts_ == [(names[c], cut) for c, cut in cuts]
        assert rules_of(model, names) == rules
        expected = naive_intervals(new, numeric, cuts)
        cells = [[None if v != v else v for v in row] for row in discretiser.transform(new)]
        assert cells == [[value for _, value in sorted(row)] for row in expected]
        scores = [naive_scores(rules, row, y) for row in expected]
        np.testing.assert_allclose(model.predict_proba(new), scores)


def test_published_tables(shared_data):
    cases = json.loads((shared_data / "papers" / "expected_peer_methods.json").read_text())
    cases = [case for case in cases if case["method"] in ("discretise", "lem2")]
    assert len(cases) >= 9
    for case in cases:
        X = pd.read_csv(shared_data / "papers" / case["file"], keep_default_na=False, na_values="")
        y, names = X.pop("class"), list(X.columns)
        is_test = (X.index % 5 == 0) & ("test_every" in case)
        is_lem2 = case["method"] == "lem2"
        kind = partial(fr.RuleClassifier, method="lem2") if is_lem2 else fr.Discretiser
        model = kind(case["max_cuts"], case["nominal"]).fit(X[~is_test], y[~is_test])
        assert model.cuts_ == [(names[c], pytest.approx(v, abs=1e-9)) for c, v in case["cuts"]]
        if is_lem2:
            classes = case["classes"]
            assert model.classes_.tolist() == classes
            rules = [(classes[c], set(map(tuple, rule)), n) for c, rule, n in case["rules"]]
            assert rules_of(model, names) == rules
            scores = model.predict_proba(X[is_test])
            np.testing.assert_allclose(scores[:10], case["scores"], rtol=0, atol=1e-9)
            assert model.predict(X[is_test]).tolist() == [classes[c] for c in case["predictions"]]
