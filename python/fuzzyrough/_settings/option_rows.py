"""What a row of the option table says: the values allowed, the flag, and where it applies."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from fuzzyrough._base.checks import check_choice, check_count, check_flag, check_number, check_type

Kind: TypeAlias = Literal[
    "text", "count", "limit", "number", "switch", "column", "columns", "groups", "object"
]


@dataclass(frozen=True)
class Domain:
    """An option's allowed values. A flag is read by the `kind`; `check` takes name and value."""

    kind: Kind
    check: Callable[[str, Any], None] = lambda name, value: None
    #: Whether it may hold a value for each row in the place of a name.
    takes_values: bool = False

    def is_data(self, value: Any) -> bool:
        """Whether it does."""
        is_list = self.kind == "columns" and isinstance(value, list | tuple)
        is_names = np.isscalar(value) or (
            is_list and all(map(np.isscalar, value[:4])) and not value[4:]
        )
        return self.takes_values and not is_names

    def plain(self, value: Any) -> Any:
        """The value in a form that a result can store."""
        if self.kind == "groups" and isinstance(value, Mapping):
            return {group: _listed(members) for group, members in value.items()}
        return _listed(value) if self.kind == "columns" and not self.is_data(value) else value


@dataclass(frozen=True)
class Flag:
    #: The set of flags that it is in. A command takes whole sets.
    group: Literal["columns", "rows", "scoring", "search", "limits", "resampling"]
    help: str
    metavar: str | None = None
    #: By default, the option's name with hyphens.
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scope:
    """The settings in which an option has an effect, in words and as a test of the `Options`."""

    words: str
    holds: Callable[[Any], bool]


def option(
    default: Any, domain: Domain, flag: Flag | None = None, scope: Scope | None = None
) -> Any:
    return field(default=default, metadata={"domain": domain, "flag": flag, "scope": scope})


def one_of(choices: Collection[str]) -> Domain:
    return Domain("text", partial(check_choice, choices=choices))


def count(least: int) -> Domain:
    return Domain("count", partial(check_count, least=least))


def limit(least: int) -> Domain:
    """A count, "auto", or None for no limit."""

    def check(name: str, value: object) -> None:
        if value is not None and not (isinstance(value, str) and value == "auto"):
            check_count(name, value, least)

    return Domain("limit", check)


def number(expected: str, holds: Callable[[float], bool]) -> Domain:
    return Domain("number", partial(check_number, expected=expected, holds=holds))


def instance(kinds: type, example: str, kind: Kind = "object") -> Domain:
    return Domain(kind, partial(check_type, kinds=kinds, example=example))


SWITCH = Domain("switch", lambda name, value: check_flag(name, False if value is None else value))
#: Names are looked up, and so checked, once the table is known.
COLUMNS = Domain("columns")
COLUMN_OR_VALUES = Domain("column", takes_values=True)
COLUMNS_OR_VALUES = Domain("columns", takes_values=True)


def _listed(names: Any) -> Any:
    """A list for any collection or iterator. A tuple stays, since it may be one column's label."""
    if hasattr(names, "tolist"):
        return names.tolist()
    return [*names] if isinstance(names, Iterable) and not isinstance(names, str | tuple) else names
