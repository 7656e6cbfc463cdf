"""The papers' data sets, against an independent dense computation."""

import json
from functools import cache

import pandas as pd
import pytest

import fuzzyrough as fr
from places import SHARED_DATA

PAPERS = SHARED_DATA / "papers"
if not PAPERS.is_dir():
    pytest.skip("the reference data in ../shared is absent", allow_module_level=True)
CASES = json.loads((PAPERS / "expected.json").read_text())


@cache
def read(name):
    return pd.read_csv(PAPERS / name, keep_default_na=False, na_values=[""])


def options_of(case):
    options = {"method": case["method"], "nominal": case["nominal"]}
    if "quantifier" in case or case.get("own_class"):
        parameters = case.get("quantifier", [0.2, 1])
        kind = fr.Quantifier if len(parameters) == 2 else fr.AtLeast
        options["measure"] = fr.VQRS(kind(*parameters), own_class=case.get("own_class", False))
    return options


def selection_of(case):
    return fr.select(read(case["file"]), "class", ties=case["ties"], **options_of(case))


def name_of(case):
    return f"{case['file']}-{case['method']}"


@pytest.mark.parametrize("case", [c for c in CASES if "indices" in c], ids=name_of)
def test_selection_matches(case):
    selection = selection_of(case)
    assert selection.indices == case["indices"]
    assert selection.score == pytest.approx(case["score"], abs=1e-9)
    action = "remove" if case["method"] == "reversereduct" else "add"
    trace = [step.score for step in selection.steps if step.action == action]
    assert trace == pytest.approx(case["trace"], abs=1e-9)


@pytest.mark.parametrize("case", [c for c in CASES if "subset" in c], ids=name_of)
def test_score_matches(case):
    score = fr.score(read(case["file"]), "class", case["subset"], **options_of(case))
    assert score == pytest.approx(case["score"], abs=1e-9)


def test_47_of_49_published_sizes_match():
    cases = [case for case in CASES if "published_size" in case]
    misses = [name_of(c) for c in cases if len(selection_of(c).indices) != c["published_size"]]
    assert (len(cases), len(misses)) == (49, 2), misses
