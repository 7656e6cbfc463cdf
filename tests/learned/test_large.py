"""Sparse tables stay sparse, and rows add up over blocks."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fuzzyrough as fr
from fuzzyrough._learned import tuning
from fuzzyrough._table.sparse import Sparse


def counts(rows, columns, share):
    rng = np.random.default_rng(0)
    rare = sparse.random(rows, columns - 3, share, random_state=rng)
    common = rng.poisson(0.3, (rows, 3))
    return sparse.hstack([common, rare], format="csr"), common.sum(axis=1) + rng.normal(
        size=rows
    ) > 1


def test_a_sparse_table_gives_what_the_dense_one_does():
    X, y = counts(600, 60, 0.03)
    expected, frame = fr.rank(X.toarray(), y), pd.DataFrame(X.toarray()).add_prefix("x")
    assert sorted(expected.selection.features) == ["x0", "x1", "x2"]
    assert fr.rank(X, y) == fr.rank(frame.astype(pd.SparseDtype(float, 0)), y) == expected
    assert "fit their class worst" in expected.selection.to_html(X, y)
    ours, theirs = (fr.FuzzyRoughClassifier().fit(x, y).predict_proba(x) for x in (X, X.toarray()))
    assert np.array_equal(ours, theirs)


def test_a_sparse_table_is_never_made_dense():
    X, y = counts(5000, 30_000, 0.0005)
    tracemalloc.start()
    chosen = fr.FuzzyRoughSelector().fit(X, y).transform(X)
    score = fr.FuzzyRoughClassifier().fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (chosen.shape, sparse.issparse(chosen), score > 0.7) == ((5000, 3), True, True)
    assert peak < 8 * 5000 * 30_000 / 5
    with pytest.raises(ValueError, match="as the dense array that this method needs"):
        fr.select(X, y, "quickreduct")


@pytest.fixture
def table():
    rng, rows = np.random.default_rng(0), 12_000
    X = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("x")
    X["kind"], X["flag"] = rng.choice([*"abc"], rows), 1.0 * (np.arange(rows) % 1499 == 7)
    y = X.x0 + X.x1 * X.x2 + 0.06 * X.x3 + (X.kind == "a") + 8 * X.flag + rng.normal(size=rows)
    return X.assign(y=y.mask(X.index % 100 == 0).mask(X.index % 500 == 1, -9999))


def test_parts_in_memory_add_up_to_the_whole(table, monkeypatch):
    whole = fr.rank(table, "y").table
    monkeypatch.setattr(tuning, "BLOCK_ROWS", 5000)
    parts = fr.rank(table, "y").table
    assert parts.verdict.to_dict() == whole.verdict.to_dict()
    assert parts.importance[whole.index].to_numpy() == pytest.approx(whole.importance, abs=0.005)


def test_the_warnings_read_few_columns_of_a_sparse_table_whole(monkeypatch):
    reads, read = [], Sparse.__getitem__
    monkeypatch.setattr(Sparse, "__getitem__", lambda *args: reads.append(1) or read(*args))
    X = sparse.hstack([sparse.eye(2000), sparse.csr_matrix((2000, 2000))])
    assert fr.select(X, np.random.default_rng(0).random(2000)).features == []
    assert len(reads) < 200
