"""The learned method beside its rivals: accuracy, known answers, and the cost of designs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import cases
import fuzzyrough as fr
from sections import in_turns, run, seconds, spread
from tables import OTHER_TABLES, TABLES


def _quality(tables: dict[str, Any], seeds: tuple[int, ...]) -> None:
    import rivals

    rows = {}
    for name, (regression, load) in tables.items():
        for seed in seeds:
            X, y, cut = rivals.prepare(load, regression, seed)
            task = "regression" if regression else "classification"
            ours = partial(fr.select, X[:cut], y[:cut], "learned", task=task, n_jobs=1)
            one_fit = partial(rivals.booster(regression).fit, X[:cut], y[:cut])
            chosen = ours().indices
            ranking = partial(fr.rank, X[:cut], y[:cut], task=task, n_jobs=1)
            times = in_turns(*(partial(seconds, x) for x in (ours, ranking, one_fit)), rounds=1)
            theirs = rivals.eliminate(X[:cut], y[:cut], regression, max(1, len(chosen)))
            rows[name, seed] = {
                "columns": len(chosen),
                "decoys": sum(X.columns[k].startswith("decoy") for k in chosen),
                "select fits": np.log(np.median(times[0] / times[2])),
                "rank fits": np.log(np.median(times[1] / times[2])),
                **{
                    title: rivals.held_out(
                        rivals.booster(regression),
                        X.iloc[:, sorted(columns) or [-1]],
                        y,
                        cut,
                        regression,
                    )
                    for title, columns in {
                        "ours": chosen,
                        "rival": theirs,
                        "all": range(X.shape[1]),
                    }.items()
                },
            }
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()
    table.loc["mean"] = table.mean()
    table[["select fits", "rank fits"]] = np.exp(table[["select fits", "rank fits"]])
    print(table.round(2).to_string(), flush=True)


def quality() -> None:
    """LightGBM on our columns, on as many by its own elimination, and on all. Times are in its
    fits.
    """
    _quality(TABLES, (0, 1))


def held_out() -> None:
    _quality(OTHER_TABLES, (2, 3))


def _outcome(make: Callable[..., cases.Case], method: str, seed: int) -> tuple[bool, bool]:
    case = make(np.random.default_rng(seed))
    try:
        found = fr.select(case.X, case.y, method, **case.options)
    except ValueError:
        return False, True
    is_right = case.is_right({*map(str, found.features)})
    return is_right, is_right or any("is empty" not in warning for warning in found.warnings)


def known_answers() -> None:
    """Of ten seeds: how often the answer is right, and right or else warned of or refused."""
    for make in cases.CASES:
        methods = ["learned"] if make is cases.rare_class else ["learned", "loo"]
        counts = {m: np.sum([_outcome(make, m, seed) for seed in range(10)], 0) for m in methods}
        each = (f"{m} {right:>2} right, {told:>2} or told" for m, (right, told) in counts.items())
        print(f"{make.__name__:20}", "   ".join(each), flush=True)


def designs() -> None:
    """The time of a ranking with each design, over that of the same table without."""
    rng, rows = np.random.default_rng(0), 5000
    noise = rng.normal(size=(rows, 42))
    for row in range(1, rows):
        noise[row] += 0.5 * noise[row - 1]
    X = pd.DataFrame(noise[:, 2:]).add_prefix("x")
    y = np.exp(0.3 * (X.x0 + X.x1 * X.x2 + noise[:, 0]))
    options = {
        "adjust": ["x38", "x39"],
        "time": np.arange(rows),
        "row_groups": np.arange(rows) // 25,
        "place": rng.random((rows, 2)),
        "event": rng.random(rows) < 0.6,
        "exposure": rng.random(rows) + 0.5,
    }
    plain = partial(fr.rank, X, y, time=False, n_jobs=1)
    for name, value in options.items():
        times = in_turns(
            partial(seconds, partial(plain, **{name: value})), partial(seconds, plain), rounds=5
        )
        print(f"{name:12} {spread(times[0] / times[1])}", flush=True)


def growth() -> None:
    """The time at ten times the adjusters or the classes, and that of dates with a time zone."""
    rng, rows = np.random.default_rng(0), 5000
    X = pd.DataFrame(rng.normal(size=(rows, 240))).add_prefix("x")
    y = X.x0 + X.x1 * X.x2 + X.iloc[:, 40:].sum(axis=1) / 10 + rng.normal(size=rows)

    def adjusted(count: int) -> Callable[[], object]:
        return partial(fr.rank, X.iloc[:, : 40 + count], y, adjust=[*X][40:][:count], n_jobs=1)

    def classes(count: int) -> Callable[[], object]:
        labels = rng.integers(count, size=rows)
        cells = X.iloc[:, :20] + 2 * rng.normal(size=(count, 20))[labels]
        return partial(fr.select_rows, cells, labels, n_jobs=1)

    def dated(zone: str | None) -> Callable[[], object]:
        days = pd.to_datetime(np.random.default_rng(0).integers(10**9, size=20 * rows), unit="s")
        days = days.tz_localize("UTC").tz_convert(zone)
        table = pd.concat([X.iloc[:, :5]] * 20, ignore_index=True).assign(day=days)
        return partial(fr.rank, table, table.x0 + rng.normal(size=len(table)), n_jobs=1)

    for name, calls in {
        "20 adjusters over 2": map(adjusted, (20, 2)),
        "200 adjusters over 20": map(adjusted, (200, 20)),
        "30 classes over 3": map(classes, (30, 3)),
        "100 classes over 10": map(classes, (100, 10)),
        "a time zone over none": map(dated, ("Europe/Oslo", None)),
    }.items():
        times = in_turns(*(partial(seconds, call) for call in calls), rounds=3)
        print(f"{name:22} {spread(times[0] / times[1])}, {np.median(times[0]):.2f} s", flush=True)


def clean_warnings() -> None:
    """What each table is warned of, as it is published."""
    for name, (_, load) in (TABLES | OTHER_TABLES).items():
        X, y = load()
        for method in ("learned", "loo"):
            for warning in fr.select(
                X, y, method, max_rows=2000 if method == "loo" else None
            ).warnings:
                print(f"{name}, {method}: {warning[:150]}", flush=True)


if __name__ == "__main__":
    run(__doc__, quality, held_out, known_answers, designs, growth, clean_warnings)
