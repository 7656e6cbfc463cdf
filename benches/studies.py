"""The error rates and the power of `rank` in ordinary studies, beside the plain test.

    python studies.py SEEDS FIRST_SEED [part of a case's name ...] [--boruta SEEDS]

`intervals`, `uniformity` and `coverage` name three further checks.
"""

import argparse
import itertools
import warnings
import zlib

import numpy as np
import pandas as pd
from scipy import stats

import fuzzyrough as fr
from plain_tests import Boruta
from study_cases import CASES, LINKS, Case, coin, grouped, memory, normal

LEVEL = 0.05


def ranked(found):
    options = dict(found.options)
    X, adjust = pd.DataFrame(found.X).add_prefix("x"), options.pop("adjust", {})
    options |= {"adjust": [*adjust]} if adjust else {}
    y = pd.DataFrame(found.y).add_prefix("y") if found.y.ndim > 1 else found.y
    ranking = fr.rank(X.assign(**adjust), y, LEVEL, n_jobs=1, **options)
    return ranking, ranking.table.reindex(X.columns)


def rates(is_found, causes, first_false):
    return is_found[first_false:].sum() / max(1, is_found.sum()), is_found[:causes].mean()


def trial(found, with_boruta):
    ranking, table = ranked(found)
    causes, nulls = found.causes, found.causes + found.linked
    rival = np.nan, np.nan
    if with_boruta or not isinstance(found.rival, Boruta):
        q = stats.false_discovery_control(np.nan_to_num(found.rival(), nan=1))
        rival = rates(q <= LEVEL, causes, causes)
    said = table["effect"].map({"rises": 1, "falls": -1}).to_numpy(float)[: len(found.signs)]
    partners = table["partner"].dropna().items()
    return [
        *rates(table.index.isin(ranking.relevant), causes, nulls),
        *rates(table.index.isin(ranking.needed), causes, causes),
        *rival,
        (table["p_value"].iloc[nulls:] <= 0.05).mean(),
        (table["p_conditional"].iloc[causes:] <= 0.05).mean(),
        (said * found.signs < 0).mean() if found.signs else np.nan,
        any(not {*pair} <= {f"x{k}" for k in found.together} for pair in partners),
        any("order" in note and "time" in note for note in ranking.selection.notes),
    ]


#: For `relevant`, `needed` and the rival: FDR and power. Then the shares of null p-values up to
#: 0.05, of causes with the wrong sign, of tables with a false partner, and of supposed series.
TITLES = [
    "fdr",
    "power",
    "n_fdr",
    "n_power",
    "r_fdr",
    "r_power",
    "p05",
    "n_p05",
    "sign",
    "partner",
    "serial",
]


def generator(name, seed):
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def intervals(seeds):
    """Coverage of 95% intervals, for the importances of chosen causes and for the skill."""
    for rows, sizes in [(60, [1, 0.6, 0.4]), (300, [1, 0.4, 0.18]), (2000, [1, 0.3, 0.1])]:
        truth, found = np.square(sizes) / (1 + np.square(sizes).sum()), []
        for seed in seeds:
            X = normal(rng := generator("intervals", seed), rows, 20)
            ranking, table = ranked(Case(X, X[:, :3] @ sizes + normal(rng, rows), 3, None))
            is_chosen, choice = (table["verdict"] == "chosen").to_numpy()[:3], ranking.selection
            value, error = table[["importance", "importance_se"]].to_numpy()[:3].T
            skill = abs(choice.score - truth[is_chosen].sum()) <= 1.96 * choice.score_se + 1e-9
            covers = np.where(is_chosen, np.abs(value - truth) <= 1.96 * error, np.nan)
            found.append([*covers, *np.where(is_chosen, value / truth, np.nan), skill])
        means = np.nanmean(found, axis=0).round(2)
        print(f"{rows} rows: cover {means[:3]}, over the truth {means[3:6]}, skill {means[6]}")


def uniformity(seeds):
    """The share of null p-values up to each level, over that level, beside one strong cause."""
    levels = np.array([0.001, 0.01, 0.05, 0.5])
    for rows, (name, (draw, _)) in itertools.product([30, 300], LINKS.items()):
        found = []
        for seed in seeds:
            X = normal(rng := generator("uniformity", seed), rows, 201)
            options = {"task": "classification" if name == "logistic" else "regression"}
            table = ranked(Case(X, draw(rng, X[:, 0] + 1), 1, None, 0, options))[1]
            found += table["p_value"].iloc[1:].tolist()
        ratios = (np.array(found)[:, None] <= levels).mean(axis=0) / levels
        print(f"{rows} rows, {name}: {ratios.round(2)} at {levels}")


def _with_effects(rng, family, design, rows=600):
    """Two clear causes and four null columns. The first cause is a flag, with the effect 0.8."""
    groups, options, shift = np.arange(rows) // 15, {}, np.zeros(rows)
    X = normal(rng, rows, 6)
    if design == "adjust":
        z = normal(rng, rows)
        X, shift, options = X + z[:, None], 0.5 * z - 0.2 * z**2, {"adjust": {"z": z}}
    elif design == "schools":
        z = 0.5 * normal(rng, rows)[groups]
        X, shift, options = X + z[:, None], z, {"adjust": {"z": groups.astype(str).astype(object)}}
    elif design == "groups":
        X, options = grouped(rng, groups, 6) / 2**0.5, {"row_groups": groups}
        shift = 0.4 * normal(rng, rows)[groups]
    elif design == "time":
        X, options = memory(rng, rows, 6, 0.7), {"time": np.arange(rows)}
        shift = 0.4 * memory(rng, rows, 1, 0.8)[:, 0]
    elif design == "place":
        at = rng.random((rows, 2))
        near = np.exp(-np.linalg.norm(at - at[:, None], axis=2) / 0.1)
        fields = np.linalg.cholesky(0.7 * near + 0.3 * np.eye(rows)) @ normal(rng, rows, 7)
        X, shift, options = fields[:, :6], 0.4 * fields[:, 6], {"place": at}
    elif design == "weights":
        options = {"sample_weight": np.exp(0.6 * normal(rng, rows))}
    X[:, 0] = X[:, 0] > 0
    eta = 0.8 * X[:, 0] + 0.5 * X[:, 1] + shift
    if family == "difference":
        y = eta + normal(rng, rows)
    elif family == "odds ratio":
        y = coin(rng, eta - 0.5)
    elif family == "rate ratio":
        options["exposure"] = rng.uniform(0.2, 2, rows)
        y = rng.poisson(options["exposure"] * np.exp(eta - 0.5))
    else:
        death, lost = rng.exponential(np.exp(-eta)), rng.exponential(1.5, rows)
        y, options["event"] = np.minimum(death, lost), death <= lost
    return Case(X, y, 2, None, options=options | {"keep": ["x0"]})


def coverage(seeds):
    """How often the 95% intervals of the two effect sizes hold the truth."""
    designs = ["plain", "adjust", "schools", "groups", "time", "place", "weights"]
    shares = pd.DataFrame(index=["difference", "odds ratio", "rate ratio", "hazard ratio"])
    for family, name in itertools.product(shares.index, designs):
        covers = []
        for seed in seeds:
            sizes = ranked(_with_effects(generator(name, seed), family, name))[0].effect_sizes
            for size in sizes[sizes.column.isin(["x0", "x1"])].itertuples():
                high, low = map(float, size.contrast.split(" against "))
                truth = (0.8 if size.column == "x0" else 0.5) * (high - low)
                covers.append(
                    size.low <= (truth if family == "difference" else np.exp(truth)) <= size.high
                )
        shares.loc[family, name] = np.mean(covers)
    print(shares.round(3).to_string())


def measure(names, seeds, boruta_seeds):
    """The mean figures of each case. Those of thousands of rows get a third of the seeds."""
    print(f"{'case':28}", *(f"{title:>7}" for title in TITLES))
    means = {}
    for name in names:
        some = (
            seeds[: -(-len(seeds) // 3)] if name.endswith(("000", "of_120", "schools")) else seeds
        )
        found = [
            trial(CASES[name](generator(name, k)), i < boruta_seeds) for i, k in enumerate(some)
        ]
        means[name] = pd.DataFrame(found, columns=TITLES, dtype=float).mean()
        print(f"{name:28}", *(f"{x:7.3f}" for x in means[name]), flush=True)
    return pd.DataFrame(means).T


#: Outside what `rank` promises. The manual must say so.
LIMITS = [
    "adjust_gaps_filled",
    "crossed_groups",
    "proxies_of_a_step",
    "series_40_unnamed",
    "variance_only",
]


def summary(table):
    table = table.drop(LIMITS, errors="ignore")
    rates, powers = table[["fdr", "n_fdr"]], table[["power", "r_power"]].dropna()
    is_weak = (powers.r_power >= 0.4) & (powers.power < powers.r_power / 2)
    return pd.Series({
        "mean FDR": rates.mean().max(),
        "cases with an FDR over 0.12": (rates.max(axis=1) > 0.12).sum(),
        "power over the plain tests'": powers.power.sum() / powers.r_power.sum(),
        "cases under half their power": is_weak.sum(),
        "cases with wrong signs over 0.1": (table.sign > 0.1).sum(),
        "cases with false partners over 0.25": (table.partner > 0.25).sum(),
    })  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int)
    parser.add_argument("first", type=int)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--boruta", type=int, default=10, help="the seeds that this rival gets")
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = range(asked.first, asked.first + asked.seeds)
    names = [name for name in CASES if any(part in name for part in asked.names)]
    if names:
        print(summary(measure(names, seeds, asked.boruta)).round(3).to_string())
    for check in (intervals, uniformity, coverage):
        if any(part in check.__name__ for part in asked.names):
            check(seeds)


if __name__ == "__main__":
    main()
