"""Reducts, the core and the searches over whole subsets, against brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

MEASURES = [
    fr.Dependency(),
    fr.OWA(),
    fr.VQRS(),
    fr.ConditionalEntropy(),
    fr.JaccardDistance(),
    fr.LeaveOneOut(),
]
SEARCHES = ["exhaustive", "genetic", "ant-colony"]


def table(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(4, size=(24, 6)))
    return X, (X[0] + X[1] + rng.integers(2, size=24)) // 3


def all_scores(X, y, method, **options):
    subsets = (s for size in range(X.shape[1] + 1) for s in combinations(X.columns, size))
    return {subset: fr.score(X, y, [*subset], method, **options) for subset in subsets}


def brute_force_reducts(X, y, measure, degree):
    scores = all_scores(X, y, "quickreduct", measure=measure)
    sign = -1 if isinstance(measure, fr.ConditionalEntropy | fr.JaccardDistance) else 1
    empty, full = scores.pop(()), scores[tuple(X.columns)]
    is_relative = isinstance(measure, fr.Dependency | fr.OWA | fr.VQRS)
    goal = degree if is_relative else empty + degree * (full - empty)
    reaching = [set(s) for s, score in scores.items() if sign * (score - goal) >= -1e-12]
    return [sorted(s) for s in reaching if not any(other < s for other in reaching)]


@pytest.mark.parametrize(("seed", "degree"), [(0, 1), (1, 1), (2, 0.9), (3, 0.6), (4, 0.01)])
@pytest.mark.parametrize("measure", MEASURES, ids=repr)
def test_against_brute_force(measure, seed, degree):
    X, y = table(seed)
    expected = brute_force_reducts(X, y, measure, degree)
    options = {"measure": measure, "degree": degree}
    assert fr.reducts(X, y, **options) == expected
    assert fr.reducts(X, y, max_features=2, **options) == [r for r in expected if len(r) <= 2]
    assert fr.core(X, y, **options) == sorted(set(X.columns).intersection(*expected))
    greedy = fr.select(X, y, "quickreduct", **options).features
    for search in SEARCHES:
        found = fr.select(X, y, "quickreduct", search=search, **options).features
        assert any(set(reduct) <= set(found) for reduct in expected)
        assert len(found) <= (len(expected[0]) if search == "exhaustive" else len(greedy))


@pytest.mark.parametrize("seed", range(3))
def test_without_a_degree_exhaustive_search_finds_the_best_merit(seed):
    X, y = table(seed)
    scores = all_scores(X, y, "loo")
    found = fr.select(X, y, search="exhaustive")
    best = max(score - 0.002 * len(subset) for subset, score in scores.items())
    assert found.score - 0.002 * len(found.features) == pytest.approx(best, abs=1e-9)
    found = fr.select(X, y, search="exhaustive", n_features_to_select=3)
    best = max(score for subset, score in scores.items() if len(subset) == 3)
    assert found.score == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("search", SEARCHES[1:])
def test_random_searches_repeat_by_seed(wine, search):
    first, again = (fr.select(*wine, "f-dbar", search=search, random_state=3) for _ in range(2))
    assert first == again


@pytest.mark.parametrize("search", SEARCHES[1:])
def test_random_searches_find_a_shortest_reduct(shared_data, search):
    names = [
        "breast",
        "cleveland",
        "cleveland_0_vs_4",
        "ecoli",
        "fertility",
        "heart",
        "wine",
        "zoo",
    ]
    for name in names:
        check_shortest(shared_data, name, search)


def check_shortest(shared_data, name, search):
    frame = pd.read_csv(shared_data / "papers" / f"{name}.csv")

    def size(search, seed=0):
        found = fr.select(frame, "class", "quickreduct", search=search, random_state=seed, n_jobs=1)
        assert found.score == pytest.approx(1, abs=1e-12)
        return len(found.features)

    sizes = [size(search, seed) for seed in range(10)]
    assert sizes.count(size("exhaustive")) >= 9


def test_too_much_work_is_refused_and_points_to_the_other_searches():
    rng = np.random.default_rng(0)
    X, y = rng.random((100, 500)), rng.integers(2, size=100)
    for call in (
        lambda: fr.reducts(X, y),
        lambda: fr.core(X, y, "vqrs"),
        lambda: fr.select(X, y, "quickreduct", search="exhaustive"),
        lambda: fr.reducts(X[:, :12], y, max_subsets=10),
    ):
        with pytest.raises(ValueError, match=r"past the limit of .* search 'genetic'"):
            call()
    assert fr.core(X, y) == []
