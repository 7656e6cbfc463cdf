"""The search for short rules against twins that work row by row."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr
from fuzzyrough._models.rules import bins, decision_list, scan
from fuzzyrough._models.rules.bins import CodedCondition, round_cut
from fuzzyrough._models.rules.decision_list import learn_list
from fuzzyrough._table.building import read_unrepaired
from fuzzyrough._table.schema import sorted_schema


def read_schema(X):
    table = read_unrepaired(X, np.zeros(len(X)), None, None, None)
    return sorted_schema(table.source, table.columns)


def random_table(rng, n_rows):
    """Numbers and categories, with gaps, that bear on two to four classes."""
    X = pd.DataFrame(
        {
            "few": rng.integers(5, size=n_rows).astype(float),
            "many": rng.normal(size=n_rows).round(1),
            "kind": rng.choice([*"abcdefg"], n_rows).astype(object),
            "pair": rng.choice([*"uv"], n_rows).astype(object),
        }
    )
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0.2], 4))
    n_classes, y = rng.integers(2, 5), np.zeros(n_rows, dtype=np.intp)
    for part in (
        X["few"].isna(),
        X["many"].between(-0.5, 0.5),
        X["kind"].isin([*"ab"]) | X["kind"].isna(),
        (X["pair"] == "u") & ~(X["few"] < 3),
    ):
        y[part] = rng.integers(n_classes)
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(n_classes, size=n_rows), y)
    y[:n_classes] = range(n_classes)
    return X, y


def random_search(seed):
    rng = np.random.default_rng(seed)
    X, y = random_table(rng, 50)
    (schema, values), weights = read_schema(X), rng.integers(1, 4, len(y)).astype(float)
    binned = bins.Bins(schema, values, y, weights, [])
    prior = scan.prior_counts(np.bincount(y, weights))
    return rng, decision_list.ListSearch(binned, values, y, weights, prior)


def naive_met(condition, row):
    cell = row[condition.column]
    if condition.categories:
        return (cell in condition.categories) != condition.excludes
    return condition.or_missing if math.isnan(cell) else condition.low <= cell < condition.high


def naive_log_likelihood(found, rows):
    """Each row is repeated by its weight, and each copy is predicted from all the others."""
    table = np.repeat(found.classes, found.weights.astype(int)).tolist()
    labels = [found.classes[row] for row in rows for _ in range(int(found.weights[row]))]
    total, m = 0, scan.PRIOR_ROWS
    for at, label in enumerate(labels):
        others = labels[:at] + labels[at + 1 :]
        base = (table.count(label) + 1) / (len(table) + len(set(table)))
        total += math.log((others.count(label) + m * base) / (len(others) + m))
    return total


def naive_cost(found, condition):
    n_choices = max(1, np.count_nonzero(found.bins.columns == condition.column) - 1)
    starts = found.bins.starts[found.bins.columns == condition.column].tolist()
    cuts = [cut for cut in (condition.low, condition.high) if math.isfinite(cut)]
    n_values = len(condition.categories) + len(cuts) + sum(cut not in starts for cut in cuts)
    choices = 2 * found.values.shape[1] * n_choices**n_values * (1 + condition.or_missing)
    return bins.COST_SHARE * math.log(choices)


def naive_score(found, rules):
    left, score = set(range(len(found.values))), 0
    for rule in [*rules, ()]:
        rows = {row for row in left if all(naive_met(c, found.values[row]) for c in rule)}
        score += naive_log_likelihood(found, rows) - sum(naive_cost(found, c) for c in rule)
        left -= rows
    return score


def every_condition(found, column, rows):
    """On a numeric column, all that tell some of these rows from the others."""
    cells, starts = found.values[rows, column], found.bins.starts[found.bins.columns == column]
    gaps = [False, True] if np.isnan(found.values[:, column]).any() else [False]
    cuts = [cut for cut in starts if np.nanmin(cells) < cut <= np.nanmax(cells)]
    for cut, or_missing in product(cuts, gaps):
        yield CodedCondition(column, low=cut, or_missing=or_missing)
        yield CodedCondition(column, high=cut, or_missing=or_missing)
    if True in gaps:
        yield CodedCondition(column)
        yield CodedCondition(column, low=math.inf, or_missing=True)


@pytest.mark.parametrize("seed", range(12))
def test_the_scan_finds_each_columns_best_condition_and_its_gain(seed, monkeypatch):
    monkeypatch.setattr(decision_list, "_BATCH_CELLS", 1)
    rng, found = random_search(seed)
    rows, losses = np.flatnonzero(rng.random(50) < 0.7), rng.random(50) * 3

    def gain(condition):
        met = [row for row in rows if naive_met(condition, found.values[row])]
        return naive_log_likelihood(found, met) + losses[met].sum() - naive_cost(found, condition)

    best = scan.best_conditions(found.bins, *found.histogram(rows, losses), found.prior, 9)
    assert sorted(condition.column for _, condition in best) == [0, 1, 2, 3]
    assert [first for first, _ in best] == sorted((first for first, _ in best), reverse=True)
    for claimed, condition in best:
        assert claimed == pytest.approx(gain(condition), abs=1e-6)
        assert len(condition.categories) <= scan.MOST_NAMED
        if not condition.categories:
            rivals = every_condition(found, condition.column, rows)
            assert claimed == pytest.approx(max(map(gain, rivals)), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_scores_and_insertion_gains(seed):
    rng, found = random_search(seed)
    pool = [*every_condition(found, 0, slice(None)), *every_condition(found, 1, slice(None))]
    for named, excludes in product(combinations(range(5), 2), (False, True)):
        pool.append(CodedCondition(2, categories=named, excludes=excludes))
    new, *rules = (tuple(pool[k] for k in rng.choice(len(pool), 2)) for _ in range(4))
    base, score = found.listed(list(map(found.candidate, rules))), naive_score(found, rules)
    assert base.score == pytest.approx(score)
    assert base.score == pytest.approx(-base.losses.sum() - sum(r.cost for r in base.rules))
    gains = [naive_score(found, [*rules[:at], new, *rules[at:]]) - score for at in range(4)]
    assert found.insertion_gains(base, found.candidate(new)) == pytest.approx(gains, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_negations_and_moved_thresholds(seed):
    rng, found = random_search(seed)
    for column in (0, 1):
        cells, leads, slack = found.values[:, column], rng.normal(size=50), rng.random()
        marks = np.unique(cells[~np.isnan(cells)]).tolist()
        for condition in every_condition(found, column, slice(None)):
            opposite = condition.negated(np.isnan(cells).any())
            assert (opposite.met_by(found.values) != condition.met_by(found.values)).all()
            moved = scan.best_threshold(condition, cells, leads, slack, "numbers")
            ends = [end for end in ("low", "high") if math.isfinite(getattr(condition, end))]
            rivals = [condition._replace(**dict.fromkeys(ends, mark)) for mark in marks[1:]]
            sums = [leads[rival.met_by(found.values)].sum() for rival in rivals]
            near = [at for at, total in enumerate(sums) if total >= max(sums) - slack]
            cut = round_cut(marks[min(near)], marks[max(near) + 1], "numbers")
            assert moved == condition._replace(**dict.fromkeys(ends, cut))


def reads_as_met(text, row):
    """Whether a row meets a condition, going only by its printed words."""
    if text.endswith(" or missing)"):
        inner = text[1:].removesuffix(" or missing)")
        return reads_as_met(inner, row) or any(row[name] is None for name in row if name in inner)
    code = text.replace("missing", "None").replace(" = ", " == ")
    try:
        return eval(code, {}, row)
    except TypeError:
        # A gap is neither below a threshold nor above it.
        return False


@pytest.mark.parametrize("seed", range(20))
def test_the_printed_rules_are_the_model(seed):
    rng = np.random.default_rng(seed)
    (X, y), (new, _) = random_table(rng, 300), random_table(rng, 60)
    new = new.replace({"g": "unseen"})
    model = fr.RuleClassifier().fit(X, y)

    def deciders(table):
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        texts = [list(map(str, rule.conditions)) for rule in model.rules_]
        met = [[all(reads_as_met(text, row) for text in rule) for rule in texts] for row in rows]
        return np.argmax(met, axis=1)

    trained, shares = deciders(X), []
    for position, rule in enumerate(model.rules_):
        counts = np.bincount(y[trained == position], minlength=y.max() + 1)
        assert (rule.position, rule.support, rule.label) == (position, sum(counts), counts.argmax())
        assert rule.accuracy == counts.max() / counts.sum()
        assert len({c.column for c in rule.conditions}) == len(rule.conditions) <= 3
        shares.append((counts + 1 / len(counts)) / (counts.sum() + 1))
    np.testing.assert_allclose(model.predict_proba(new), np.array(shares)[deciders(new)])
    assert model.predict(new).tolist() == [model.rules_[at].label for at in deciders(new)]


@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_are_repeated_rows_in_any_order(seed):
    rng = np.random.default_rng(seed)
    X, y = random_table(rng, 200)
    schema, values = read_schema(X.assign(many=X["many"] + rng.random(200) / 10))
    weights = rng.integers(4, size=200)
    rows = rng.permutation(np.repeat(np.arange(200), weights))
    weighted = learn_list(schema, values, y, weights, None)
    repeated = learn_list(schema, values[rows], y[rows], None, None)
    assert [rule[:2] for rule in weighted] == [rule[:2] for rule in repeated]


def test_no_rounder_threshold_parts_the_values():
    rng = np.random.default_rng(0)
    steps = [factor * Fraction(10) ** power for power in range(9, -9, -1) for factor in (5, 1)]
    for _ in range(500):
        scale, start = Fraction(10) ** int(rng.integers(-6, 4)), int(rng.integers(-2000, 2000))
        below, above = start * scale, (start + int(2 ** rng.uniform(0, 12))) * scale
        step = next(step for step in steps if above // step * step > below)
        inside = [k * step for k in range(below // step + 1, above // step + 1)]
        # The lower end moves by the error of a 32-bit float, which may settle a tie.
        least = min(abs(2 * cut - below - above) for cut in inside)
        nearest = [float(cut) for cut in inside if abs(2 * cut - below - above) == least]
        assert round_cut(float(below), float(above), "numbers") in nearest


def test_a_threshold_parts_any_two_floats():
    floats = np.random.default_rng(0).integers(2**64, size=300, dtype=np.uint64).view(float)
    edges = [0, 5e-324, 1, np.finfo(float).max, -np.finfo(float).max]
    floats = np.append(floats[np.isfinite(floats)], edges)
    marks = np.unique([floats, np.nextafter(floats, 0)]).tolist()
    for skip in (1, 2, 100, len(marks) - 1):
        for below, above in zip(marks, marks[skip:], strict=False):
            assert below < round_cut(below, above, "numbers") <= above
