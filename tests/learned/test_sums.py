"""The regression's sums in Rust, against naive twins in numpy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import cdist

import fuzzyrough as fr
from fuzzyrough import _core
from fuzzyrough._learned import pvalues, tuning
from fuzzyrough._learned.building import designed
from fuzzyrough._learned.regression import singly
from fuzzyrough._learned.score_test import Hypothesis, ScoreTest, screen
from fuzzyrough._learned.whitening import Means, absorbing, whitened
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.sparse import Sparse

RUNNER = (2, None)
DESIGNS = {
    "plain": lambda rng, n: {},
    "weights": lambda rng, n: {"sample_weight": rng.random(n) + 0.1},
    "time": lambda rng, n: {"time": np.arange(n)},
    "groups": lambda rng, n: {"row_groups": np.arange(n) // 7},
    "panel": lambda rng, n: {"row_groups": np.arange(n) % 5, "time": np.arange(n) // 5},
    "place": lambda rng, n: {"place": np.c_[np.arange(n), rng.random(n)]},
}
each_design = pytest.mark.parametrize("design", DESIGNS)


def posed(seed, design):
    """A design of mixed columns, and its regressors as whitening and weights should leave them."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 700))
    X = pd.DataFrame({"a": rng.normal(size=n), "few": rng.integers(4, size=n) ** 2})
    X["gaps"] = np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(size=n))
    X["zeros"] = (rng.random(n) < 0.1) * rng.normal(size=n)
    X["kind"] = rng.choice([*"pqrstuvwxyz"], n)
    y = X.a + 0.3 * rng.normal(size=n).cumsum() + rng.normal(size=n)
    options = {"time": False} | DESIGNS[design](rng, n)
    table = read_selectable(X, y, options.pop("sample_weight", None), Options(**options))
    found = designed(table, RUNNER)
    if found.study.is_dependent:
        found, _ = found.whitened(found.study, found.responses.values[:1].astype(float))
    return found, regressors_of(found), X.iloc[found.rows]


def regressors_of(design):
    terms = design.values(singly(range(len(design.terms))))
    values = np.vstack([terms, design.responses.values, design.nuisance], dtype=float)
    for stage in design.stages:
        if isinstance(stage, Means):
            sums = np.array([np.bincount(stage.groups, row * stage.masses) for row in values])
            values = values - mixed(stage.taken, sums)[:, stage.groups]
        else:
            values = mixed(stage, values)
    return values * design.roots


def mixed(stage, values):
    return (values[:, stage.rows] * stage.weights).sum(axis=2)


def residuals(values, given):
    return values - np.linalg.lstsq(given.T, values.T, rcond=1e-6)[0].T @ given


@pytest.mark.parametrize("seed", range(4))
def test_terms_span_the_polynomials_of_the_rank_and_the_categories(seed):
    design, lines, X = posed(seed, "plain")
    terms = design.terms
    a, few, gaps, _, kind = (lines[terms.of([k])] for k in range(5))
    levels = np.floor((stats.rankdata(X.a) - 0.5) / len(X) * 64 + 1e-7)
    polynomials = np.linalg.qr(np.vander(levels / 32 - 1, 6, increasing=True))[0].T[1:]
    assert_allclose(np.abs(a[[0, 2, 3, 4, 5]]), np.abs(polynomials) * len(X) ** 0.5, atol=1e-4)
    assert_allclose(a[1], stats.zscore(X.a), atol=1e-5)
    for own, name in ((few, "few"), (kind, "kind")):
        members = pd.get_dummies(X[name]).to_numpy(float).T
        assert_allclose(residuals(members, np.vstack([own, np.ones(len(X))])), 0, atol=1e-5)
    assert (gaps[-1] == X.gaps.isna()).all()
    assert not gaps[:-1, X.gaps.isna()].any()


@each_design
@pytest.mark.parametrize("seed", range(2))
def test_sums_of_products_and_the_screen(seed, design, monkeypatch):
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 100)
    whole, _, _ = posed(seed, design)
    for found in (whole, whole.take(next(whole.splits())[0])):
        lines, count = regressors_of(found), len(found.terms)
        for pool in np.array_split(np.random.default_rng(seed).permutation(count), 3):
            found.regression.include(pool.tolist())
        assert_allclose(found.regression.gram([*range(len(lines))]), lines @ lines.T, atol=0.02)

        given = [*found.nuisance_regressors, 0, 7]
        a, e = residuals(lines[:count], lines[given]), residuals(lines[count], lines[given])
        freedom = lines.shape[1] - np.linalg.matrix_rank(lines[given], 1e-3)
        z = a @ e / np.sqrt(np.square(a).sum(axis=1) * (e @ e) / freedom + 1e-9)
        ours = screen(found, [count], given)
        is_told = np.isfinite(ours.z[0])
        assert np.isnan(ours.z[0, [0, 7]]).all()
        assert_allclose(ours.z[0, is_told], z[is_told], atol=5e-3)
        assert is_told.sum() >= count - 3
        ratios = lines[:count] ** 2 @ e**2 / (lines[:count] ** 2).sum(axis=1) / np.mean(e**2)
        assert_allclose(ours.inflations, ((1 + ratios) / 2).clip(min=1), rtol=1e-3)


def test_a_fold_holds_its_rows_of_every_term():
    whole, _, _ = posed(0, "plain")
    rows, terms = next(whole.splits())[0], singly(range(len(whole.terms)))
    assert (whole.take(rows).values(terms) == whole.values(terms)[:, rows]).all()


@each_design
@pytest.mark.parametrize("seed", range(3))
def test_the_statistic_is_the_sum_over_its_largest_error(seed, design):
    found, lines, _ = posed(seed, design)
    count, n = len(found.terms), len(found)
    given, tested = [*found.nuisance_regressors, 1], [*range(2, count)]
    fitted = np.trunc((lines[count] - residuals(lines[count], lines[given])) / found.roots * 1e4)
    n_strata = min(8, n // 40)
    strata = np.searchsorted(np.sort(fitted)[np.arange(1, n_strata) * n // n_strata], fitted)
    model = np.vstack([lines[given], (np.unique(strata)[:, None] == strata) * found.roots])
    a, e = residuals(lines[tested], model), residuals(lines[count], model)
    freedom, sums = n - np.linalg.matrix_rank(model, 1e-3), a @ e
    own = a * (e - a * (sums / np.square(a).sum(axis=1))[:, None])
    drawn = found.roots if found.is_sampled else 1
    noise = np.bincount(strata, (e * drawn) ** 2) / np.bincount(strata)
    variances = np.maximum(np.square(a / drawn) @ noise[strata], np.square(own).sum(axis=1))
    _, t, *clustered = ScoreTest(found).statistics([Hypothesis(0, count, given, tested)])
    is_told = ~np.isnan(t)
    assert is_told.sum() >= len(tested) - 2
    assert_allclose(t[is_told], (sums / np.sqrt(variances * n / freedom))[is_told], atol=0.01)
    for k, clusters in enumerate(found.clusterings):
        members = 1.0 * (np.unique(clusters)[:, None] == clusters)
        sizes = np.square(a) @ members.T
        degrees = sizes.sum(axis=1) ** 2 / np.square(sizes).sum(axis=1) - 1
        ratios = np.square(own @ members.T).sum(axis=1) * (1 + 1 / degrees) / variances
        assert_allclose(
            np.array(clustered[2 * k : 2 * k + 2])[:, is_told],
            np.array([ratios, degrees])[:, is_told],
            rtol=0.02,
        )


def test_blocks_change_no_statistic(monkeypatch):
    def statistics():
        found, _, _ = posed(1, "weights")
        asked = Hypothesis(0, len(found.terms), found.nuisance_regressors, range(len(found.terms)))
        return len(found.blocks), ScoreTest(found).statistics([asked])

    _, whole = statistics()
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 100)
    count, split = statistics()
    assert count > 2
    assert_allclose(split, whole, atol=1e-6)


@pytest.mark.parametrize("n_factors", [1, 2, 3])
def test_absorbing_factors_is_a_regression_on_their_indicators(n_factors):
    rng = np.random.default_rng(n_factors)
    factors = [rng.integers(size, size=400) for size in (150, 30, 7)[:n_factors]]
    values, weights = rng.normal(size=(3, 400)), rng.random(400) + 0.1
    members = np.vstack([np.unique(codes)[:, None] == codes for codes in factors])
    expected = residuals(values * weights**0.5, members * weights**0.5) / weights**0.5
    assert_allclose(whitened(absorbing(factors, weights), values), expected, atol=0.005)


@pytest.mark.parametrize(("flagged", "hits"), [(4, 2), (10, 3), (10, 6), (40, 8), (200, 25)])
def test_the_tail_of_a_rare_flag_in_a_rare_class_is_near_the_exact_one(flagged, hits):
    y, flag = np.arange(2000) < 80, np.zeros(2000)
    flag[80 - hits :][:flagged] = 1
    design = designed(read_selectable(flag[:, None], y, None, Options(time=False)), RUNNER)
    [[found]] = ScoreTest(design)([Hypothesis(0, 1, design.nuisance_regressors, [0])])
    # The normal curve would be off by factors of a thousand and more.
    at_least, more = stats.hypergeom.sf([hits - 1, hits], 2000, 80, flagged)
    assert (at_least + more) / 4 < stats.norm.sf(found) < 2 * at_least


@pytest.mark.parametrize("seed", range(10))
def test_forward_selection_and_the_costs_of_dropping(seed):
    rng, n_goals = np.random.default_rng(seed), 1 + seed % 3
    X = rng.normal(size=(12, 90)) + rng.normal(size=90)
    X[11] = X[3]
    goals = rng.normal(size=(n_goals, 4)) @ X[:4] + 2 * rng.normal(size=(n_goals, 90))
    gram = np.vstack([X, goals]) @ np.vstack([X, goals]).T
    taken, profits = [0], [0]
    for _ in range(6):
        a, e = residuals(X, X[taken]), residuals(goals, X[taken])
        shares = np.einsum("gk,gh,hk->k", e @ a.T, np.linalg.inv(e @ e.T), e @ a.T)
        gains = ((90 - len(taken)) * shares / (np.square(a).sum(axis=1) + 1e-6)).round(5)
        taken.append(gains.argmax())
        profits.append(profits[-1] + gains.max() - 7)
    penalties = np.full((len(gram), 2), 7.0)
    penalties[12:] = np.inf
    found = _core.forward(gram, range(12, len(gram)), [0], (np.arange(len(gram)), penalties), 90, 6)
    assert found == taken[1 : 1 + np.argmax(profits)]

    owners = rng.integers(4, size=(12, 2))
    owners[11] = owners[3]
    left = [np.square(residuals(goals, X[(owners != k).all(axis=1)])).sum() for k in range(5)]
    assert_allclose(
        _core.drop_costs(gram, owners, 4), [*np.subtract(left[:4], left[4]), left[4]], atol=1e-6
    )
    axes = _core.inverse_cholesky(np.ascontiguousarray(gram[:12, :12])) @ X
    assert_allclose(axes @ axes.T, np.diag(np.arange(12) < 11), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_earlier_neighbours_and_their_kriging_weights(seed):
    places = np.random.default_rng(seed).random((200, 1 + seed % 3)).round(1 + 3 * (seed % 2))
    near, apart = _core.earlier_neighbours(places, 6), cdist(places, places)
    weights = _core.kriging_weights(places, near, (0.3, 0.1, True), RUNNER)
    for row in range(1, 200):
        others = near[row, : min(row, 5)]
        assert others.max() < row
        assert_allclose(apart[row, others], np.sort(apart[row, :row])[:5], atol=1e-12)
        x = apart[np.ix_(*2 * [[*others, row]])] / 0.3
        precision = np.linalg.inv(0.9 * (1 + x) * np.exp(-x) + 0.1 * np.eye(len(x)))[-1]
        assert_allclose(weights[row, [*range(len(others)), 5]], precision / precision[-1] ** 0.5)


def test_p_values_are_those_of_scipy():
    z, p = np.linspace(-9, 9, 31), np.random.default_rng(0).random((3, 50)) ** 4 * 0.9
    assert_allclose(pvalues.p_values(z), 2 * stats.norm.sf(np.abs(z)))
    assert_allclose(pvalues.q_values(p[0]), stats.false_discovery_control(p[0]))
    weighted = np.average(stats.cauchy.isf(p), axis=0, weights=[3, 1, 2])
    assert_allclose(pvalues.cauchy(p, [3, 1, 2]), stats.cauchy.sf(weighted))
    assert_allclose(stats.norm.cdf(pvalues.z_of_student(z, 5)), stats.t.cdf(z, 5))
    assert pvalues.chi_squared_at(1e-8, 2) == pytest.approx(stats.chi2.isf(1e-8, 2))


@pytest.mark.parametrize(("freedom", "scale"), [(200, 1), (4, 2)])
def test_the_prior_of_the_variance_ratios_is_found(freedom, scale):
    ratios = scale * np.random.default_rng(0).f(6, freedom, 20_000)
    assert pvalues.variance_prior(ratios, np.full(20_000, 6.0)) == (freedom, scale)


def test_the_concordance_is_harrells():
    rng = np.random.default_rng(0)
    x = rng.normal(size=900)
    death, lost = rng.exponential(np.exp(-x)), rng.exponential(size=900)
    time, event = np.minimum(death, lost), death <= lost
    is_known = event[:, None] & (time[:, None] < time)
    selection = fr.select(x[:, None], time, event=event)
    assert selection.measure == "concordance"
    assert selection.score == pytest.approx((x[:, None] > x)[is_known].mean(), abs=0.01)
    assert 0.008 < selection.score_se < 0.02


@pytest.mark.parametrize("seed", range(5))
def test_a_sparse_matrix_is_indexed_as_a_dense_one(seed):
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(30, 9)) * (rng.random((30, 9)) < 0.2)
    ours, rows, columns = (
        Sparse.of_scipy(sparse.coo_matrix(dense)),
        rng.integers(30, size=12),
        [7, 0, 7],
    )
    for key in (3, rows, np.s_[::4, 2], np.s_[:, columns], np.ix_(rows, columns), (rows, 5)):
        assert np.array_equal(ours[key], dense[key])
    order = rng.permutation(30)[:20]
    assert np.array_equal(ours.take(order).dense(), dense[order])
