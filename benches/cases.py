"""Seeded tables whose right answer is known. The tests use them too."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator


def x0_and_x1(chosen: set[str]) -> bool:
    return {"x0", "x1"} <= chosen and len(chosen) <= 3


def nothing(chosen: set[str]) -> bool:
    return not chosen


def about(*wanted: int) -> Callable[[set[str]], bool]:
    """These columns, and at most one more."""
    return lambda chosen: {f"x{k}" for k in wanted} <= chosen and len(chosen) <= len(wanted) + 1


@dataclass(frozen=True)
class Case:
    X: pd.DataFrame
    y: Any
    is_right: Callable[[set[str]], bool] = x0_and_x1
    options: dict[str, Any] = field(default_factory=dict)


def normal(rng: Generator, rows: int = 600, columns: int = 15) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def plain(rng: Generator, rows: int = 600, columns: int = 15) -> tuple[pd.DataFrame, pd.Series]:
    X = normal(rng, rows, columns)
    return X, X.x0 + X.x1 + 0.6 * rng.normal(size=rows)


def mistyped_label(rng: Generator) -> Case:
    X, signal = plain(rng)
    y = np.where(signal > 0, "yes", "no").astype(object)
    y[7] = "Yes "
    return Case(X, y)


def sentinel_cell(rng: Generator) -> Case:
    X, signal = plain(rng)
    X.loc[3, "x0"] = 999_999
    return Case(X, signal > 0)


def coded_gaps(rng: Generator) -> Case:
    X, signal = plain(rng)
    return Case(X.assign(x0=X.x0.mask(rng.random(len(X)) < 0.1, -999)), signal > 0)


def skewed_column(rng: Generator) -> Case:
    X, signal = plain(rng)
    return Case(X.assign(x0=np.exp(4 * X.x0)), signal > 0)


def outlying_target(rng: Generator) -> Case:
    X, signal = plain(rng)
    signal[5] = 1e4
    return Case(X, signal)


def whole_number_target(rng: Generator) -> Case:
    X, signal = plain(rng)
    return Case(X, (200_000 + 30_000 * signal).round(-2).astype(int))


def telling_gaps(rng: Generator) -> Case:
    X, _ = plain(rng)
    y = rng.random(len(X)) < 0.4
    X.loc[y & (rng.random(len(X)) < 0.7), "x4"] = np.nan
    return Case(X, y, about(4))


def repeated_rows(rng: Generator) -> Case:
    X, signal = plain(rng, 250)
    rows = rng.integers(250, size=1000)
    return Case(X.iloc[rows].reset_index(drop=True), (signal > 0).to_numpy()[rows])


def oversampled_noise(rng: Generator) -> Case:
    X, _ = plain(rng, 330)
    rows = np.r_[:300, rng.integers(300, 330, size=300)]
    return Case(X.iloc[rows].reset_index(drop=True), rows >= 300, nothing)


def subjects(rng: Generator, count: int, visits: int) -> tuple[pd.DataFrame, Any]:
    who = np.repeat(np.arange(count), visits)
    return normal(rng, count).iloc[who].reset_index(drop=True) + 0.2 * normal(rng, len(who)), who


def subjects_noise(rng: Generator) -> Case:
    X, who = subjects(rng, 40, 15)
    return Case(X, (rng.random(40) < 0.5)[who], nothing, {"row_groups": who})


def subjects_signal(rng: Generator) -> Case:
    X, who = subjects(rng, 150, 8)
    return Case(X, (X.x0 + X.x1).groupby(who).transform("mean") > 0, options={"row_groups": who})


def near_copies(rng: Generator) -> Case:
    X, signal = plain(rng)
    noisy = {
        f"{x}_{k}": X[x] + 0.05 * rng.normal(size=len(X)) for x in ("x0", "x1") for k in range(3)
    }

    def one_of_each(chosen: set[str]) -> bool:
        originals = [name.partition("_")[0] for name in chosen]
        return originals.count("x0") == originals.count("x1") == 1

    return Case(X.assign(**noisy), signal > 0, one_of_each)


def names_and_codes(rng: Generator) -> Case:
    X, signal = plain(rng)
    X["name"] = [f"n{row}" for row in range(len(X))]
    X["code"] = [f"c{code}" for code in rng.integers(200, size=len(X))]
    return Case(X, signal > 0, lambda chosen: x0_and_x1(chosen) and not chosen & {"name", "code"})


def three_way_parity(rng: Generator) -> Case:
    X, _ = plain(rng, 1500, 20)
    return Case(X, X.x2 * X.x5 * X.x11 > 0, about(2, 5, 11))


def weak_beside_strong(rng: Generator) -> Case:
    X, _ = plain(rng, 3000)
    return Case(X, 10 * X.x0 + X.x1 + 0.3 * rng.normal(size=len(X)))


def wide_noise(rng: Generator) -> Case:
    return Case(plain(rng, 70, 3000)[0], rng.random(70) < 0.4, nothing)


def wide_signal(rng: Generator) -> Case:
    X, _ = plain(rng, 150, 3000)
    return Case(X, X.x0 + X.x1 > 0)


def rare_class(rng: Generator) -> Case:
    X, _ = plain(rng, 200_000, 30)
    signal = X.iloc[:, :5].sum(axis=1) + X.x5 * X.x6 + rng.normal(size=len(X))
    return Case(X, signal > signal.quantile(0.995), about(*range(7)))


def walks_noise(rng: Generator) -> Case:
    X = normal(rng, 1000, 12).cumsum()
    return Case(X, rng.normal(size=len(X)).cumsum(), nothing, {"time": X.index})


def walks_signal(rng: Generator) -> Case:
    X = normal(rng, 1000, 12).cumsum()
    return Case(X, X.x0 + X.x1 + rng.normal(size=len(X)), options={"time": X.index})


def walks_classes(rng: Generator) -> Case:
    X = normal(rng, 3000, 12).cumsum()
    signal = X.x0 + X.x1
    return Case(X, signal > signal.median(), options={"time": X.index})


CASES = [
    *(mistyped_label, sentinel_cell, coded_gaps, skewed_column, outlying_target),
    *(whole_number_target, telling_gaps, repeated_rows, oversampled_noise, subjects_noise),
    *(subjects_signal, near_copies, names_and_codes, three_way_parity, weak_beside_strong),
    *(wide_noise, wide_signal, rare_class, walks_noise, walks_signal, walks_classes),
]


def graded(rng: Generator, nulls: str = "normal", columns: int = 60) -> tuple[pd.DataFrame, Any]:
    """800 rows whose first ten columns are relevant: weak to strong, a product, noisy copies."""
    X = normal(rng, 800, columns)
    X["x8"], X["x9"] = X.x0 + 0.5 * X.x8, X.x1 + X.x9
    signal = (X.iloc[:, :6] * [1, 0.8, 0.6, 0.4, 0.3, 0.2]).sum(axis=1) + X.x6 * X.x7
    for name in X.columns[10:] if nulls != "normal" else []:
        if nulls == "rare binary":
            X[name] = rng.random(len(X)) < rng.choice([0.005, 0.01, 0.03])
        else:
            X[name] = pd.Categorical(rng.integers(200, size=len(X)))
    return X, signal + rng.normal(size=len(X))
