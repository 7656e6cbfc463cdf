"""The table of options, `select`, the selector and the command agree."""

import inspect
from dataclasses import fields

import fuzzyrough as fr
import surface
from fuzzyrough._api.selector import FIT_PARAMETERS
from fuzzyrough._settings.measures import MEASURES, Custom, Measure
from fuzzyrough._settings.options import Options

PARAMETERS = inspect.signature(fr.select).parameters
DEFAULTS = {row.name: row.default for row in fields(Options)} | {"method": None}


def test_select_takes_each_option_with_its_default():
    others = {"X", "y", "sample_weight", "n_jobs", "client", "callback", "progress"}
    assert {n: p.default for n, p in PARAMETERS.items() if n not in others} == DEFAULTS


def test_select_documents_each_parameter():
    lines = inspect.getdoc(fr.select).splitlines()
    assert {n for line in lines for n in line.partition(" : ")[0].split(", ")} >= {*PARAMETERS}


def test_the_selector_takes_each_option_once():
    taken = [*fr.FuzzyRoughSelector().get_params(), *FIT_PARAMETERS, "X", "y"]
    assert sorted(taken) == sorted(PARAMETERS)


def test_the_command_has_a_flag_for_each_option():
    flags = {name.removeprefix("select --").replace("-", "_") for name in surface.flags()}
    # The relation has a flag for each of its fields.
    assert DEFAULTS.keys() - flags == {"relation", "groups"}
    assert {"group", "width", "tnorm"} <= flags


def test_every_measure_is_registered_and_exported():
    assert {*MEASURES.values(), Custom} == {*Measure.__subclasses__()}
    assert all(getattr(fr, kind.__name__) is kind for kind in MEASURES.values())
