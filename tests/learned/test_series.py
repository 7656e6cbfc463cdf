"""Series and panels as they really come: with gaps, smooth, and moving together."""

import numpy as np
import pytest

import fuzzyrough as fr


def with_gaps(rng, share):
    cells = rng.normal(size=(500, 9)).cumsum(axis=0)
    cells[:, 2:][rng.random((500, 7)) < share] = np.nan
    return cells, {"time": range(500)}


def smooth(rng, _):
    return rng.normal(size=(500, 9)).cumsum(axis=0).cumsum(axis=0), {"time": range(500)}


def waves(rng, longest):
    periods, phases = rng.uniform(longest / 4, longest, 9), rng.uniform(0, 6, 9)
    cells = np.sin(2 * np.pi * np.arange(500)[:, None] / periods + phases)
    return cells + 0.01 * rng.normal(size=cells.shape), {"time": range(500)}


def panel(rng, n_groups, course, n_times=50):
    groups, times = np.divmod(np.arange(n_groups * n_times), n_times)
    cells = course(rng.normal(size=(n_times, 9)))[times] + 0.5 * rng.normal(size=(len(times), 9))
    return cells, {"time": times, "row_groups": groups}


def shared_walks(rng, n_groups):
    return panel(rng, n_groups, lambda steps: steps.cumsum(axis=0))


def shared_shocks(rng, n_groups):
    return panel(rng, n_groups, lambda steps: steps)


def own_walks(rng, n_groups):
    _, options = shared_shocks(rng, n_groups)
    return rng.normal(size=(n_groups, 50, 9)).cumsum(axis=1).reshape(-1, 9), options


PANELS = [(kind, size) for kind in (shared_walks, shared_shocks, own_walks) for size in (20, 45)]
WITH_GAPS = [(with_gaps, 0.02), (with_gaps, 0.3)]


def rankings(kind, size, target):
    for rng in map(np.random.default_rng, range(10)):
        cells, options = kind(rng, size)
        yield fr.rank(cells[:, 1:], target(cells, rng), **options)


@pytest.mark.parametrize(("kind", "size"), [*WITH_GAPS, (smooth, 0), (waves, 400), *PANELS])
def test_unrelated_series_give_nothing(kind, size):
    found = [ranking.relevant for ranking in rankings(kind, size, lambda cells, _: cells[:, 0])]
    assert found.count([]) >= 9, found


@pytest.mark.parametrize(("kind", "size"), [*WITH_GAPS, *PANELS])
def test_a_real_effect_is_still_found(kind, size):
    found = [r.relevant for r in rankings(kind, size, lambda cells, _: cells[:, :2].sum(axis=1))]
    assert found.count(["x0"]) >= 9, found


def test_effects_of_the_group_of_the_time_and_of_both_are_found():
    rng = np.random.default_rng(0)
    X, options = panel(rng, 60, np.zeros_like, n_times=100)
    groups, times = options["row_groups"], options["time"]
    X[:, 0], X[:, 1] = rng.normal(size=60)[groups], rng.normal(size=100)[times]
    X[:, 2] = (groups % 2 == 0) & (times >= 50)
    y = X[:, :3].sum(axis=1) + times / 50 + rng.normal(size=len(X))
    assert sorted(fr.rank(X, y, **options).relevant) == ["x0", "x1", "x2"]


def test_several_series_without_their_groups_are_warned_of():
    cells, options = own_walks(np.random.default_rng(0), 10)
    X, y = cells[:, 1:], cells[:, :2].sum(axis=1)
    [warning] = fr.select(X, y, "learned", time=options["time"]).warnings
    assert "only 50 distinct times" in warning
    assert fr.select(X, y, "learned", **options).warnings == []
