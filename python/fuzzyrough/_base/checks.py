"""Checks of single values and of extras, and the words of their messages."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType

import numpy as np

_AS_FLAGS = ContextVar("as_flags", default=False)


def spell(option: str, value: object = ...) -> str:
    """``max_rows=None``, or ``--max-rows none``. Without a value, only the name."""
    if not _AS_FLAGS.get():
        return option if value is ... else f"{option}={value!r}"
    flag = f"--{option.replace('_', '-')}"
    if value is None or (option, value) == ("time", False):
        return f"{flag} none"
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    is_word = isinstance(value, str) and value.replace("-", "_").isidentifier()
    return flag if value is ... else f"{flag} {value if is_word else repr(value)}"


@contextmanager
def spelt_as_flags() -> Iterator[None]:
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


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


_EXTRA_OF = {
    "distributed": "dask",
    "matplotlib": "plot",
    "python_calamine": "excel",
    "sklearn": "sklearn",
    "xlsxwriter": "excel",
}


class MissingExtraError(ImportError):
    """A feature needs a package that is not installed."""


def require(module: str, purpose: str = "this format", extra: str = "") -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        extra = extra or _EXTRA_OF[package]
        raise MissingExtraError(
            f"{purpose} needs {package}: install the extra fuzzyrough[{extra}]"
        ) from error
