"""The learned method beside its rivals: accuracy, known answers, error rates and large tables."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import cases
import fuzzyrough as fr
from sections import in_a_fresh_process, in_turns, peak_megabytes, run, seconds, spread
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
            times = in_turns(partial(seconds, ours), partial(seconds, one_fit), rounds=3)
            theirs = rivals.eliminate(X[:cut], y[:cut], regression, max(1, len(chosen)))
            scores = partial(rivals.both_models, X, y, cut, regression)
            rows[name, seed] = {
                "columns": len(chosen),
                "decoys": sum(X.columns[k].startswith("decoy") for k in chosen),
                "fits": np.log(np.median(times[0] / times[1])),
                **dict(zip(["LightGBM", "15-NN"], scores(chosen), strict=True)),
                **dict(zip(["rival LightGBM", "rival 15-NN"], scores(theirs), strict=True)),
                "all columns": rivals.held_out(rivals.booster(regression), X, y, cut, regression),
            }
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()
    table.loc["mean"] = table.mean()
    print(table.assign(fits=np.exp(table["fits"])).round(2).to_string(), flush=True)


def quality() -> None:
    """The rival eliminates by LightGBM down to our size. `fits` is our time over one fit's."""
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


def _boruta(X: pd.DataFrame, y: Any, regression: bool) -> list[Any]:
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = (RandomForestRegressor if regression else RandomForestClassifier)(max_depth=5)
    found = BorutaPy(forest, n_estimators="auto", random_state=0).fit(X.to_numpy(), y.to_numpy())
    return [*X.columns[found.support_]]


def _rates(title: str, find: Callable[..., list[Any]], seeds: int, *table: Any, cut: Any) -> None:
    powers, false_shares, times = [], [], []
    for seed in range(seeds):
        X, y = cases.graded(np.random.default_rng(seed), *table)
        start = time.perf_counter()
        found = find(X, y if cut is None else y > y.quantile(cut))
        times.append(time.perf_counter() - start)
        true = len({*found} & {*X.columns[:10]})
        powers.append(true / 10)
        false_shares.append(1 - true / len(found) if found else 0)
    print(
        f"{title:48} power {np.mean(powers):.2f}, FDR {np.mean(false_shares):.3f}, "
        f"{np.median(times):.2f} s, {seeds} seeds",
        flush=True,
    )


def error_rates() -> None:
    def relevant(X: pd.DataFrame, y: Any) -> list[Any]:
        return fr.rank(X, y, n_jobs=1).relevant

    for target, cut in {"continuous": None, "two classes": 0.5, "a class of 10%": 0.9}.items():
        for nulls in ("normal", "rare binary", "200 levels"):
            _rates(f"{target}, {nulls}", relevant, 40, nulls, cut=cut)
        _rates(f"{target}, 3,000 columns", relevant, 10, "normal", 3000, cut=cut)


def boruta() -> None:
    _rates("Boruta, two classes", partial(_boruta, regression=False), 3, cut=0.5)
    _rates("rank, the same tables", lambda X, y: fr.rank(X, y, n_jobs=1).relevant, 3, cut=0.5)


def _large(rows: int) -> tuple[float, float, list[Any]]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 50))
    y = X[:, 0] + X[:, 1] * X[:, 2] + 0.03 * X[:, 3] + rng.normal(size=rows)
    start = time.perf_counter()
    found = fr.rank(X, y, n_jobs=1).selection.features
    return time.perf_counter() - start, peak_megabytes(), found


def large() -> None:
    """x3 explains 0.03% of the variance."""
    runs = {rows: [in_a_fresh_process(_large, rows)] for rows in (4096, 10**5, 10**6)}
    for _ in range(2):
        for rows, found in runs.items():
            found.append(in_a_fresh_process(_large, rows))
    times = {rows: np.array([each[0] for each in found]) for rows, found in runs.items()}
    for rows, ((_, peak, chosen), *_) in runs.items():
        print(f"{rows:>9,} x 50: {np.median(times[rows]):.2f} s, {peak:.0f} MB, chose {chosen}")
    print(f"ten times the rows: {spread(times[10**6] / times[10**5])}")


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
    run(__doc__, quality, held_out, known_answers, error_rates, boruta, large, clean_warnings)
