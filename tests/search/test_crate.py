"""The crate's searches choose what the package's do."""

import json
import shutil
import subprocess

import numpy as np
import pytest

import fuzzyrough as fr
from places import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")


@pytest.mark.parametrize("seed", range(4))
def test_forward_and_prune_agree(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(6, size=(30 + 40 * seed, 14)).astype(float)
    y = (X[:, 0] + X[:, 1] + rng.integers(4, size=len(X))) // 5
    X[:, 7], X[:, 8] = X[:, 0], 1
    X[rng.random(X.shape) < 0.02] = np.nan
    output = subprocess.run(
        ["cargo", "run", "--quiet", "--example", "searches"],
        input="\n".join(" ".join(map(str, row)) for row in np.column_stack([X, y])),
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    results = [json.loads(line) for line in output.stdout.splitlines()]
    assert len(results) == 4
    for method, forward, pruned, score in results:
        selection = fr.select(X, y, method, prune=False)
        assert selection.indices == forward
        assert selection.score == pytest.approx(score, abs=1e-12)
        if method != "wfrs-ar":
            assert fr.select(X, y, method, prune=True).indices == pruned
