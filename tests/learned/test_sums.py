"""The regression's sums in Rust, against naive twins in numpy."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import cdist

import fuzzyrough as fr
from fuzzyrough import _core
from fuzzyrough._base.control import Control
from fuzzyrough._learned import chance, score_test
from fuzzyrough._learned.filters import Dependence
from fuzzyrough._learned.regression import Regression
from fuzzyrough._learned.study import study_of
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
    """A regression on mixed columns, and its lines as a filter and weights should leave them."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 700))
    X = pd.DataFrame({"a": rng.normal(size=n), "few": rng.integers(4, size=n) ** 2})
    X["gaps"] = np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(size=n))
    X["zeros"] = (rng.random(n) < 0.1) * rng.normal(size=n)
    X["kind"] = rng.choice([*"pqrstuvwxyz"], n)
    y = X.a + 0.3 * rng.normal(size=n).cumsum() + rng.normal(size=n)
    options = {"time": False} | DESIGNS[design](rng, n)
    table = read_selectable(X, y, options.pop("sample_weight", None), Options(**options))
    study = study_of(table, Control(threads=2), RUNNER)
    [part] = study.rows.local
    lines = np.vstack([part.block.plain(range(len(study.terms.owners))), study.fixed(part)])
    stages, _ = Dependence(part.structure, study.hashes, RUNNER).fit(part.targets - y.mean())
    lines = lines.astype(float)
    for stage in stages:
        lines = stage(lines)
    return Regression(study, study.rows.refiltered(stages)), lines * part.roots, X.iloc[part.rows]


def residuals(values, given):
    return values - np.linalg.lstsq(given.T, values.T, rcond=1e-6)[0].T @ given


@pytest.mark.parametrize("seed", range(4))
def test_terms_span_the_polynomials_of_the_rank_and_the_categories(seed):
    regression, lines, X = posed(seed, "plain")
    terms = regression.study.terms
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
def test_sums_of_products_by_fold_and_the_screen(seed, design):
    regression, lines, _ = posed(seed, design)
    count, bounds = len(regression.study.terms.owners), regression.rows.local[0].bounds
    for pool in np.array_split(np.random.default_rng(seed).permutation(count), 3):
        regression.include(pool.tolist())
    every, rest = [*range(len(lines))], np.delete(lines, np.s_[bounds[2] : bounds[4]], axis=1)
    assert_allclose(regression.sums.among(every), lines @ lines.T, atol=0.02)
    assert_allclose(regression.without([2, 3]).among(every), rest @ rest.T, atol=0.02)

    given, [goal] = [*regression.fixed, 0, 7], regression.tested
    a, e = residuals(lines[:count], lines[given]), residuals(lines[goal], lines[given])
    freedom = lines.shape[1] - np.linalg.matrix_rank(lines[given], 1e-3)
    z = a @ e / np.sqrt(np.square(a).sum(axis=1) * (e @ e) / freedom + 1e-9)
    found = score_test.screen(regression, given)[0]
    assert np.isnan(found[[0, 7]]).all()
    assert_allclose(found[np.isfinite(found)], z[np.isfinite(found)], atol=5e-3)
    assert np.isfinite(found).sum() >= count - 3


@each_design
@pytest.mark.parametrize("seed", range(3))
def test_the_deviates_near_the_middle_are_the_sum_over_its_largest_error(seed, design):
    regression, lines, _ = posed(seed, design)
    [part], [goal], given = regression.rows.local, regression.tested, [*regression.fixed, 1]
    regression.include(given)
    tested, n = [*range(2, len(regression.study.terms.owners))], lines.shape[1]
    question = score_test.Question([*given, goal], regression.sums.among([*given, goal]), tested)
    fitted = (lines[goal] - residuals(lines[goal], lines[given])) / part.roots
    strata = np.searchsorted(part.block.cuts([question], RUNNER)[0], np.trunc(fitted * 1e4))
    design = np.vstack([lines[given], (np.unique(strata)[:, None] == strata) * part.roots])
    a, e = residuals(lines[tested], design), residuals(lines[goal], design)
    freedom, sums = n - np.linalg.matrix_rank(design, 1e-3), a @ e
    own = a * (e - a * (sums / np.square(a).sum(axis=1))[:, None])
    shuffled = np.square(a) @ (np.bincount(strata, e**2) / np.bincount(strata))[strata]
    z = np.abs(sums) / np.sqrt(np.maximum(shuffled, np.square(own).sum(axis=1)) * n / freedom)
    is_middle = z < 1.9
    for clusters in part.clusterings:
        members = 1.0 * (np.unique(clusters)[:, None] == clusters)
        sizes = np.square(a) @ members.T
        degrees = sizes.sum(axis=1) ** 2 / np.square(sizes).sum(axis=1) - 1
        variances = np.square(own @ members.T).sum(axis=1) * (1 + 1 / degrees) * n / freedom
        z = np.minimum(z, stats.norm.isf(stats.t.sf(np.abs(sums) / np.sqrt(variances), degrees)))
        is_middle &= degrees > 3
    [found] = score_test.test(regression, [(goal, given, tested)])
    assert is_middle.sum() > 10
    assert_allclose(found[is_middle], (np.sign(sums) * z)[is_middle], atol=0.03)


@pytest.mark.parametrize(("flagged", "hits"), [(4, 2), (10, 3), (10, 6), (40, 8), (200, 25)])
def test_the_tail_of_a_rare_flag_in_a_rare_class_is_near_the_exact_one(flagged, hits):
    y, flag = np.arange(2000) < 80, np.zeros(2000)
    flag[80 - hits :][:flagged] = 1
    table = read_selectable(flag[:, None], y, None, Options(time=False))
    study = study_of(table, Control(threads=1), RUNNER)
    regression = Regression(study, study.rows)
    [[found]] = score_test.test(regression, [(regression.tested[0], regression.fixed, [0])])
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
    axes = _core.orthonormaliser(np.ascontiguousarray(gram[:12, :12])) @ X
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


def test_chances_are_those_of_scipy():
    z, p = np.linspace(-9, 9, 31), np.random.default_rng(0).random((3, 50)) ** 4 * 0.9
    assert_allclose(chance.p_values(z), 2 * stats.norm.sf(np.abs(z)))
    assert_allclose(chance.q_values(p[0]), stats.false_discovery_control(p[0]))
    assert_allclose(chance.cauchy(p), stats.cauchy.sf(stats.cauchy.isf(p).mean(axis=0)))
    for level, freedom in itertools.product([0.01, 1e-5], [1, 2, 5, 30]):
        exact = stats.chi2.isf(level, freedom)
        assert chance.chi_squared_at(level, freedom) == pytest.approx(1.02 * exact, rel=0.021)
        tail = chance.chi_squared_tail(np.array([exact]), np.array([max(2, freedom)]))
        assert freedom == 1 or level * 0.95 < tail[0] < level * 2.5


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
