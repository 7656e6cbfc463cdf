"""Searches keep to their limits, and their steps add up."""

import itertools
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr
from fuzzyrough._reducts import nomination

X = pd.DataFrame(np.random.default_rng(0).random((60, 8)), columns=[*"abcdefgh"])
Y = X.a > 0.5


@pytest.mark.parametrize("sentinel", [999_999, -1e12])
def test_one_sentinel_row_does_not_make_columns_interchangeable(sentinel):
    frame = X / 2
    frame.loc[7, ["a", "b", "c"]] = sentinel
    found = fr.select(frame.assign(copy=2 * frame.a), Y, "quickreduct", keep=["a"])
    assert found.interchangeable["a"] == ["copy"]


@pytest.mark.parametrize("size", ["max_features", "n_features_to_select"])
def test_a_backward_search_that_runs_out_of_time_keeps_to_its_size(size):
    options = {size: 2, "time_limit": 1e-9, "keep": ["h"]}
    selection = fr.select(X, Y, "f-dbar", search="backward", **options)
    assert (selection.features, selection.stop_reason) == (["h", "a"], "time_limit")
    assert selection.score == pytest.approx(fr.score(X, Y, ["h", "a"], "f-dbar"))


@pytest.mark.parametrize(
    ("method", "option"),
    [("loo", "patience"), ("quickreduct", "bins"), ("vqrs", "max_pairs"), ("loo", "max_subsets")],
)
def test_an_option_that_the_method_ignores_is_reported(method, option):
    assert f"{option} has no effect" in fr.select(X, Y, method, **{option: 3}).warnings[-1]


def test_the_steps_of_a_backward_search_with_keep_add_up():
    steps = fr.select(X, Y, "reversereduct", keep=["c"]).steps
    assert len(steps) > 1
    assert [step.gain for step in steps[1:]] == pytest.approx(np.diff([s.score for s in steps]))


def test_the_refusal_of_a_vanishing_weight_quotes_no_stand_in():
    weights = np.where(np.arange(60) % 2, 5e-324, 1)
    with pytest.raises(ValueError, match="weight") as refusal:
        fr.select(X, Y, "loo", sample_weight=weights, class_weight="balanced")
    assert "e-30" not in str(refusal.value)


def test_the_time_limit_ends_the_nomination_of_pairs(monkeypatch):
    wide = np.random.default_rng(0).random((60, 1500))
    select = partial(fr.select, wide, wide[:, 0] > 0.5, time_limit=1000, min_gain=0.2)
    assert "nominated" in select().notes[-1]

    def select_until(last_reading):
        """The time is up once the clock has been read so often after the first step."""
        readings = itertools.count()

        def clock():
            return np.inf if next(readings) > last_reading else 0.0

        with monkeypatch.context() as patch:
            return select(callback=lambda step: patch.setattr(time, "monotonic", clock))

    stopped = [
        *itertools.takewhile(
            lambda selection: not selection.notes, map(select_until, itertools.count())
        )
    ]
    # A run has its note once the nomination has ended, so all of these stopped inside it.
    assert len(stopped) > 5
    assert {(each.stop_reason, *each.indices) for each in stopped} == {("time_limit", 0)}


@pytest.mark.parametrize("seed", range(4))
def test_the_contenders_hold_the_best_pairs_of_a_plain_product(seed):
    rng = np.random.default_rng(seed)
    lines = rng.normal(size=(rng.integers(2, 1200), 30 + seed)).round(seed)
    lines[rng.random(lines.shape) < 0.1] = np.nan
    contrasts = nomination._contrasts(lines, np.zeros(len(lines), dtype=bool))
    ranks = pd.DataFrame(lines.T).rank()
    assert pytest.approx(((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0)) == contrasts[0].T
    responses = [*rng.normal(size=(2, 30 + seed)) ** 3]
    plain = sum(((a * r) @ b.T) ** 2 for r in responses for a in contrasts for b in contrasts)
    best = np.unravel_index(np.argsort(-np.triu(plain, 1), axis=None)[:20], plain.shape)
    found = nomination._contenders(contrasts, responses, 20, (2, None))
    assert {*zip(*best, strict=True)} <= {*zip(*found, strict=True)}
