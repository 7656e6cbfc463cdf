"""Checks of single options, with messages that name the option."""

import math
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real

import numpy as np


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")


def check_number(name: str, value: object, expected: str, holds: Callable[[float], bool]) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(number := float(value)) and holds(number)):  # type: ignore[arg-type]
        raise ValueError(f"{name} must be a number {expected}, not {value!r}")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_flag(name: str, value: object) -> None:
    if not (isinstance(value, Integral | np.bool_) and int(value) in (0, 1)):
        raise ValueError(f"{name} must be True or False, not {value!r}")


def check_type(name: str, value: object, kinds: type | tuple[type, ...], example: str) -> None:
    if not isinstance(value, kinds):
        raise ValueError(f"{name} must be {example}, not {value!r}")


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, for a message."""
    quoted = [repr(item) for item in items]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
