"""Which parameters each method takes, their defaults, and their checks."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, get_args

from fuzzyrough._base.checks import check_choice, check_count, check_number, check_type, listing
from fuzzyrough._models.neighbours import Distance, Owa
from fuzzyrough._settings.logic import MOST, AnyQuantifier, Quantifier, TNorm

Defaults: TypeAlias = Mapping[str, Mapping[str, Any]]

SOME = Quantifier(0.1, 0.6)
CLASSIFIERS: Defaults = {
    "learned": {},
    "frnn": {"k": 20, "weights": "linear", "distance": "mean"},
    "vqnn": {"k": 10, "distance": "mean", "lower": MOST, "upper": SOME},
}
REGRESSORS: Defaults = {"learned": {}, "frnn": {"k": 10, "distance": "max"}}
ROW_SELECTORS: Defaults = {
    "learned": {},
    "frps": {"weights": "reciprocal", "distance": "mean"},
    "fris": {"alpha": 1, "tau": 0.95, "tnorm": "lukasiewicz"},
}


def _check_quantifier(name: str, value: object) -> None:
    check_type(name, value, get_args(AnyQuantifier), "a Quantifier, AtLeast or MoreThan")


_CHECKS: dict[str, Callable[[str, Any], None]] = {
    "k": check_count,
    "weights": lambda name, value: check_choice(name, value, get_args(Owa)),
    "distance": lambda name, value: check_choice(name, value, get_args(Distance)),
    "lower": _check_quantifier,
    "upper": _check_quantifier,
    "alpha": lambda name, x: check_number(name, x, "from 1e-6 to 1e6", lambda x: 1e-6 <= x <= 1e6),
    "tau": lambda name, value: check_number(name, value, "from 0 to 1", lambda x: 0 <= x <= 1),
    "tnorm": lambda name, value: check_choice(name, value, get_args(TNorm)),
}


def settled(method: str, given: Mapping[str, Any], methods: Defaults) -> dict[str, Any]:
    """The method's parameters, with its defaults wherever `given` has None."""
    check_choice("method", method, methods)
    parameters = dict(methods[method])
    for name, check in _CHECKS.items():
        if (value := given.get(name)) is None:
            continue
        if name not in parameters:
            owners = listing(other for other in methods if name in methods[other])
            raise ValueError(f"{name} does not apply to method {method!r}, only to {owners}")
        check(name, value)
        parameters[name] = value
    return parameters
