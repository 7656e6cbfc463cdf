"""What the options say about single columns, and the columns read accordingly."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fuzzyrough._base.types import Name, Names
from fuzzyrough._settings.methods import Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns, read_columns
from fuzzyrough._table.names import Lookup
from fuzzyrough._table.sources import Source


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
