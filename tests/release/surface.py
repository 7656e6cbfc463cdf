"""What a program can see of the package: signatures, flags and a spread of results.

`python tests/release/surface.py > FILE` records them for the installed release.
"""

import inspect
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import typer.main

import fuzzyrough as fr
from fuzzyrough._cli.app import app

METHODS = ["loo", "quickreduct", "reversereduct", "vqrs", "vprs", "pawlak"]
METHODS += ["wfrs-ar", "wrs-ar", "f-dbar", "graf"]


def parameters(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def signatures():
    found = {}
    for name in fr.__all__:
        value = getattr(fr, name)
        if callable(value) and name != "FuzzyRoughWarning":
            found[name] = parameters(value)
        for attribute, member in inspect.getmembers(value if inspect.isclass(value) else None):
            is_ours = getattr(member, "__module__", "") or ""
            if attribute[0] != "_" and callable(member) and is_ours.startswith("fuzzyrough"):
                found[f"{name}.{attribute}"] = parameters(member)
    return found


def flags():
    return {
        f"{name} {spelling}": [flag.metavar, flag.multiple, flag.required, repr(flag.default)]
        for name, command in typer.main.get_command(app).commands.items()
        for flag in command.params
        for spelling in (*flag.opts, *flag.secondary_opts)
    }


def tables():
    # numpy has frozen this generator's stream.
    rng = np.random.RandomState(0)
    wine = pd.read_csv(Path(__file__).parents[2] / "examples" / "wine.csv")
    mixed = pd.DataFrame(rng.normal(size=(240, 7)).round(2)).add_prefix("n")
    mixed["kind"], mixed["flag"] = rng.choice([*"abcd"], 240), rng.rand(240) < 0.3
    signal = mixed["n0"] + mixed["n3"] * (mixed["kind"] < "c") + 0.3 * rng.normal(size=240)
    mixed.loc[rng.rand(240) < 0.05, "n5"] = np.nan
    tall, wide = rng.normal(size=(1500, 12)), rng.normal(size=(60, 400))
    return {
        "wine": (wine, "cultivar"),
        "mixed": (mixed, np.where(signal > 0.8, "rare", "usual")),
        "continuous": (mixed, signal),
        "tall": (tall, np.digitize(tall[:, 2] + tall[:, 7] * tall[:, 9], [-0.7, 0.7])),
        "wide": (wide, wide[:, 11] - wide[:, 300] > 0),
    }


def calls():
    for table in ("wine", "mixed", "continuous", "tall", "wide"):
        for method in METHODS:
            if (table, method) != ("wide", "reversereduct"):
                yield table, {"method": method}
    for search in ("backward", "exhaustive", "genetic", "ant-colony"):
        yield "mixed", {"method": "vqrs", "search": search}
    for options in (
        {"compact": True},
        {"n_resamples": 3, "random_state": 4},
        {"keep": ["n1"], "exclude": ["n0"], "max_features": 3},
        {"groups": {"pair": ["n2", "n3"]}, "n_features_to_select": 4},
        {"max_rows": 120, "class_weight": fr.MinorityShare(0.4)},
        {"sample_weight": np.arange(240) % 3, "class_weight": None},
        {"method": "quickreduct", "measure": fr.OWA(), "ties": "last"},
        {"method": "quickreduct", "patience": 2, "min_gain": 0.05, "prune": True},
        {"method": "vqrs", "relation": fr.Relation(shape="gaussian", tnorm="product")},
    ):
        yield "mixed", options


def results():
    data, found = tables(), {}
    for number, (table, options) in enumerate(calls()):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", fr.FuzzyRoughWarning)
            selection = fr.select(*data[table], **{"method": "loo"} | options)
        found[f"{number} {table} {selection.settings['method']}"] = {
            "indices": selection.indices,
            "stop_reason": selection.stop_reason,
            "frequencies": selection.frequencies,
            "scores": [selection.score, selection.full_score, *(s.score for s in selection.steps)],
        }
    return found


if __name__ == "__main__":
    sections = (
        f'"{part.__name__}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part().items())
        + "\n}"
        for part in (signatures, flags, results)
    )
    print("{" + ",\n".join(sections) + "}")
