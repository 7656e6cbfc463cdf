"""Times cuts and rules on made-up tables, from clean labels to pure noise.

python benches/rules.py [--rows 50000]
"""

import argparse
import time
from typing import Any

import numpy as np

import fuzzyrough as fr

#: Columns, and the share of labels drawn at random.
CASES = [(10, 0.0), (10, 0.2), (20, 1.0), (2, 0.2)]


def table(n_rows: int, n_columns: int, noise: float) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    y = X[:, 0] + X[:, 1] ** 2 > 1
    return X, np.where(rng.random(n_rows) < noise, rng.random(n_rows) < 0.5, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    n_rows = parser.parse_args().rows
    print("| Rows | Columns | Random labels | Result | Seconds |\n|---|---|---|---|---|")
    for n_columns, noise in CASES:
        X, y = table(n_rows, n_columns, noise)
        model, start = fr.RuleClassifier(), time.perf_counter()
        try:
            model.fit(X, y)
            result = f"{len(model.cuts_):,} cuts, {len(model.rules_):,} rules"
        except ValueError as error:
            result = f"refused: {error}"
        seconds = time.perf_counter() - start
        print(f"| {n_rows:,} | {n_columns} | {noise:.0%} | {result} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
