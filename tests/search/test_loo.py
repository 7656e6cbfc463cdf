"""What `loo` picks, and what it leaves."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

loo = partial(fr.select, method="loo")
MADELON = [
    28,
    48,
    64,
    105,
    128,
    153,
    241,
    281,
    318,
    336,
    338,
    378,
    433,
    442,
    451,
    453,
    455,
    472,
    475,
    493,
]


@pytest.fixture
def bench(shared_data):
    return lambda name: pd.read_csv(shared_data / "bench" / f"{name}.csv.gz")


def xor(seed, columns):
    X = np.random.default_rng(seed).random((800, columns))
    return X, (X[:, 5] > 0.5) ^ (X[:, 17] > 0.5)


def test_madelon_gives_relevant_columns_only(bench):
    features = loo(bench("madelon"), "class").features
    assert len(features) >= 10
    assert set(features) <= {f"f{k}" for k in MADELON}


def test_gametes_gives_exactly_the_interacting_pair(bench):
    for name, seed in itertools.product(["gametes_2way", "gametes_2way_missing"], range(3)):
        assert sorted(loo(bench(name), "class", random_state=seed).indices) == [18, 19]


def test_continuous_gametes_gives_the_pair(bench):
    indices = loo(bench("gametes_2way_continuous_target"), "class").indices
    assert {18, 19} <= set(indices)
    assert len(indices) <= 3


@pytest.mark.parametrize("seed", range(5))
def test_a_square_and_a_line_are_found_in_a_continuous_target(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 15))
    selection = loo(X, X[:, 3] ** 2 + X[:, 9] + 0.3 * rng.normal(size=500))
    assert selection.task == "regression"
    assert {3, 9} <= set(selection.indices)
    assert len(selection.indices) <= 3


@pytest.mark.parametrize("seed", range(8))
def test_xor_is_found_among_40_columns(seed):
    selection = loo(*xor(seed, 40))
    assert {5, 17} <= set(selection.indices)
    assert len(selection.indices) <= 3
    assert selection.all_pairs_scanned


def test_xor_is_nominated_where_a_full_scan_is_too_dear():
    selection = loo(*xor(0, 600))
    assert {5, 17} <= set(selection.indices)
    assert selection.all_pairs_scanned is False
    assert "not complete" in str(selection)


@pytest.mark.parametrize("shape", [(300, 20), (100, 50), (50, 500)])
def test_random_labels_give_at_most_one_column_on_average(shape):
    sizes = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sizes.append(len(loo(rng.normal(size=shape), rng.integers(2, size=shape[0])).indices))
    assert np.mean(sizes) <= 1, sizes


def test_few_rows_and_many_columns_never_give_nothing(bench):
    for name, rows in [("colon", 43), ("colon", 62), ("glioma", 35), ("glioma", 50)]:
        table = bench(name)
        for seed in range(12 if rows == 43 else 2):
            assert loo(table.sample(rows, random_state=seed), "class").features, (name, seed)


def test_titanic_gives_no_id(shared_data):
    selection = loo(pd.read_csv(shared_data / "files" / "titanic.csv"), "Survived")
    assert selection.features[0] == "Sex"
    assert not {"Name", "PassengerId"} & set(selection.features)


def test_copies_count_as_one_and_are_listed(wine):
    X, y = wine
    X = X.assign(grade=pd.qcut(X["proline"], 3, labels=["low", "mid", "high"]))
    copies = {f"{name} again": 50 - 1000 * X[name] for name in X.columns[:-1]}
    doubled = X.assign(**copies, mark=X["grade"].cat.rename_categories(["c", "a", "b"]))
    selection = loo(doubled, y, keep="grade")
    assert set(selection.features) <= set(X.columns)
    assert selection.interchangeable["grade"] == ["mark"]
    for name in selection.features[1:]:
        assert selection.interchangeable[name] == [f"{name} again"]


def test_compact_applies_columns_again_and_needs_fewer(wine):
    compact = loo(*wine, compact=True)
    assert "repeat" in {step.action for step in compact.steps}
    assert len(set(compact.features)) == len(compact.features) < len(loo(*wine).features)
