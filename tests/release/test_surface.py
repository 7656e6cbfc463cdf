"""A program written against a release keeps working. Never regenerate the files in `stored`."""

import json
from pathlib import Path

import pytest

import surface

#: The defaults that CHANGELOG.md lists as changed.
NEW_DEFAULTS = {
    ("select", "method"): "None",
    ("FuzzyRoughSelector", "method"): "None",
    "select --method": "None",
    "select -m": "None",
    ("select_rows", "method"): "None",
    "rows --method": "None",
    "rows -m": "None",
}


@pytest.fixture(params=[1, 2])
def release(request):
    return json.loads(
        (Path(__file__).parent / "stored" / f"surface-{request.param}.json").read_text()
    )


def test_every_released_call_still_binds_the_same_way(release):
    current = surface.signatures()
    for function, released in release["signatures"].items():
        now = {name: (at, *rest) for at, (name, *rest) in enumerate(current[function])}
        for position, (name, kind, default) in enumerate(released):
            at, kind_now, default_now = now.pop(name)
            assert kind_now == kind, (function, name)
            assert NEW_DEFAULTS.get((function, name), default) in (None, default_now), name
            assert at == position or kind != "POSITIONAL_OR_KEYWORD", (function, name)
        assert all(default is not None for _, _, default in now.values()), function


def test_every_released_flag_keeps_its_form_and_default(release):
    current = surface.flags()
    for name, (*form, default) in release["flags"].items():
        assert current[name] == [*form, NEW_DEFAULTS.get(name, default)], name


def test_released_results_stay(release):
    current = surface.results()
    for call, released in release["results"].items():
        assert current[call] == released | {"scores": pytest.approx(released["scores"], abs=1e-12)}
