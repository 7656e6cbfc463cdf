"""Which columns the options refer to, and the columns read accordingly."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Name, Names
from fuzzyrough._settings.methods import Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns, read_columns
from fuzzyrough._table.sources import Source


class Lookup:
    """Resolves labels first and whole numbers that are no label as positions."""

    def __init__(self, names: Sequence[Name]) -> None:
        self.names = names

    @lazy
    def _positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.names)}

    def one(self, name: Name, option: str) -> int:
        if isinstance(name, bool | np.bool_):
            raise ValueError(f"{option} takes column names or positions, not a mask of booleans")
        if isinstance(name, Name) and name in self._positions:
            return self._positions[name]
        if isinstance(name, Integral) and -len(self.names) <= int(name) < len(self.names):
            return int(name) % len(self.names)
        raise ValueError(f"{option}: there is no column {name!r}{suggestion(name, self.names)}")

    def many(self, names: Names | None, option: str) -> list[int]:
        """Positions in the order given, each once."""
        return list(dict.fromkeys(self.one(name, option) for name in self.listed(names)))

    def listed(self, names: Names | None) -> list[Name]:
        """A single name becomes a list of one."""
        if names is None:
            return []
        if isinstance(names, str) or (isinstance(names, tuple) and names in self.names):
            return [names]
        return [*names] if isinstance(names, Iterable) else [names]


def suggestion(name: object, names: Iterable[Name]) -> str:
    """The end of a message about an unknown name."""
    folded = {str(known).casefold(): known for known in names}
    close = get_close_matches(str(name).casefold(), folded, n=1) if isinstance(name, str) else []
    return f"; did you mean {folded[close[0]]!r}?" if close else ""


@dataclass(frozen=True)
class Layout:
    """What the options say about single columns, by position."""

    lookup: Lookup
    excluded: list[int]
    #: Columns that enter together, by name. Fuzzy-valued attributes are among them.
    groups: dict[Name, list[int]]
    #: Nominal as read, before any binning.
    nominal: list[int]

    def attribute(self, name: Name, option: str) -> list[int]:
        """The columns that a group's or a column's name stands for."""
        is_group = isinstance(name, Name) and name in self.groups
        return self.groups[name] if is_group else [self.lookup.one(name, option)]

    def attributes(self, names: Any, option: str) -> list[int]:
        found = (self.attribute(name, option) for name in self.lookup.listed(names))
        return list(dict.fromkeys(column for columns in found for column in columns))


def build_columns(
    source: Source,
    options: Options,
    needs: Needs,
    withheld: Sequence[int] = (),
    covariates: Collection[int] = (),
) -> tuple[Columns, Layout]:
    """The columns at `withheld` are excluded too. The `covariates` among them are still read."""
    if source.n_rows == 0:
        raise ValueError("X has no rows")
    if not source.names:
        shape = f"(shape=({source.n_rows}, 0))"
        raise ValueError(
            f"X has no columns: 0 feature(s) {shape} while a minimum of 1 is required."
        )
    lookup = Lookup(source.names)
    fuzzy, groups = (
        _groups(options.fuzzy, "fuzzy", lookup),
        _groups(options.groups, "groups", lookup),
    )
    seen: set[int] = set()
    for column in (column for members in [*fuzzy.values(), *groups.values()] for column in members):
        if column in seen:
            raise ValueError(f"column {source.names[column]!r} is in more than one group")
        seen.add(column)
    if shared := fuzzy.keys() & groups.keys():
        raise ValueError(f"{shared.pop()!r} names both a group and a fuzzy-valued attribute")

    layout = Layout(lookup, [], fuzzy | groups, [])
    excluded = [*dict.fromkeys([*layout.attributes(options.exclude, "exclude"), *withheld])]
    remaining = {
        name: kept
        for name, members in layout.groups.items()
        if (kept := [c for c in members if c not in excluded])
    }
    if needs.numbers == "nominal" or (
        isinstance(options.nominal, str) and options.nominal == "all"
    ):
        nominal = list(range(len(source.names)))
    else:
        nominal = layout.attributes(options.nominal, "nominal")
    memberships = [remaining[name] for name in fuzzy if name in remaining]
    unread = [column for column in excluded if column not in covariates]
    columns = read_columns(source, nominal, unread, memberships, needs.modelled)
    exceptions = options.relation.columns if options.relation else {}
    similarities = {
        column: similarity
        for name, similarity in exceptions.items()
        for column in layout.attribute(name, "relation")
    }
    layout = Layout(lookup, excluded, remaining, columns.of_kind(NOMINAL).tolist())
    return replace(columns, similarities=similarities), layout


def without(columns: Columns, layout: Layout, positions: list[int]) -> tuple[Columns, Layout]:
    """With these columns excluded after all. Their cells stay."""
    kinds = columns.kinds.copy()
    kinds[positions] = UNUSED
    nominal = [column for column in layout.nominal if column not in positions]
    excluded = [*dict.fromkeys([*layout.excluded, *positions])]
    return replace(columns, kinds=kinds), replace(layout, excluded=excluded, nominal=nominal)


def _groups(given: Any, option: str, lookup: Lookup) -> dict[Name, list[int]]:
    groups = {
        name: lookup.many(members, f"{option}[{name!r}]") for name, members in (given or {}).items()
    }
    for name, members in groups.items():
        if not members:
            raise ValueError(f"{option}[{name!r}] lists no columns")
    return groups


def subset_columns(columns: Columns, layout: Layout, features: Names) -> list[int]:
    """The extension's columns for `features`: a fuzzy-valued attribute is at its first column."""
    named = layout.attributes(features, "features")
    if both := [column for column in named if column in layout.excluded]:
        raise ValueError(f"column {columns.names[both[0]]!r} is in both features and exclude")
    first = {column: members[0] for members in columns.fuzzy for column in members}
    return list(dict.fromkeys(first.get(column, column) for column in named))
