"""The typed columns of a table, and which of them the options refer to."""

import datetime as dt
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import listing, require
from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Name, Names
from fuzzyrough._settings.methods import Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._settings.relations import Similarity
from fuzzyrough._table.cells import (
    DATES,
    Categories,
    as_categories,
    check_finite,
    flags_as_numbers,
    wall_clock,
)
from fuzzyrough._table.scratch import is_mapped, mapped_matrix
from fuzzyrough._table.sources import Source
from fuzzyrough._table.sparse import Matrix, Sparse

#: The kinds of column, as the extension numbers them.
NUMERIC, NOMINAL, UNUSED = 0, 1, 2


@dataclass(frozen=True)
class Columns:
    names: list[Name]
    #: Rows by columns. Nominal columns hold codes. It may be the caller's array: never write to it.
    #: Only the learned method gets it as a `Sparse`.
    values: Any
    kinds: NDArray[np.uint8]
    #: The membership columns of each fuzzy-valued attribute. Their kind is UNUSED.
    fuzzy: list[list[int]]
    #: Columns that are nominal only because numbers in them are stored as text.
    numbers_as_text: list[int] = field(default_factory=list)
    #: The columns that are compared in a way of their own.
    similarities: dict[int, Similarity] = field(default_factory=dict)
    #: The numeric columns that hold dates, as seconds since 1970.
    dates: list[int] = field(default_factory=list)
    #: For those of them that are read off a time zone's clocks, and not off UTC's: that zone.
    zones: dict[int, dt.tzinfo] = field(default_factory=dict)

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.values, Sparse)

    def of_kind(self, kind: int) -> Indices:
        return np.flatnonzero(self.kinds == kind)

    def take(self, rows: Indices) -> "Columns":
        if is_mapped(self.values):
            taken = enumerate(cells[rows] for cells in self.values.T)
            return replace(self, values=mapped_matrix((len(rows), len(self.kinds)), taken))
        return replace(self, values=self.values.take(rows) if self.is_sparse else self.values[rows])

    def lines(self, columns: Indices, rows: Indices) -> Floats:
        return lines_of(self.values, columns, rows)

    def compact(self, subset: Sequence[int]) -> "Columns":
        """Only these columns, dense, and with infinite cells as gaps."""
        fuzzy = [members for members in self.fuzzy if members[0] in subset]
        at = [*dict.fromkeys([*subset, *(column for members in fuzzy for column in members)])]
        values = self.lines(np.array(at), np.arange(len(self.values))).T
        renumbered = [[at.index(column) for column in members] for members in fuzzy]
        names = [self.names[column] for column in at]
        return Columns(
            names, np.where(np.isinf(values), np.nan, values), self.kinds[at], renumbered
        )

    def only(self, subset: Sequence[int]) -> "Columns":
        """With all other columns unused."""
        kinds = np.full_like(self.kinds, UNUSED)
        kinds[[*subset]] = self.kinds[[*subset]]
        return replace(self, kinds=kinds, fuzzy=[m for m in self.fuzzy if m[0] in subset])


def lines_of(values: Matrix, columns: Indices, rows: Indices) -> Floats:
    """For each of the `columns`, its cells in the `rows`."""
    if isinstance(values, Sparse):
        return values[rows, columns].T
    if values.flags.c_contiguous and 2 * len(columns) > values.shape[1]:
        # Whole rows are read several times as fast as single cells.
        return np.asarray(values[rows].take(columns, axis=1).T)
    return np.asarray(values.T[columns[:, None], rows])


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
    source.check_size()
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
    columns = _read_columns(source, nominal, unread, memberships, needs)
    exceptions = options.relation.columns if options.relation else {}
    similarities = {
        column: similarity
        for name, similarity in exceptions.items()
        for column in layout.attribute(name, "relation")
    }
    layout = Layout(lookup, excluded, remaining, columns.of_kind(NOMINAL).tolist())
    return replace(columns, similarities=similarities), layout


def _groups(given: Any, option: str, lookup: Lookup) -> dict[Name, list[int]]:
    groups = {
        name: lookup.many(members, f"{option}[{name!r}]") for name, members in (given or {}).items()
    }
    for name, members in groups.items():
        if not members:
            raise ValueError(f"{option}[{name!r}] lists no columns")
    return groups


def _read_columns(
    source: Source,
    nominal: Collection[int],
    excluded: Sequence[int],
    fuzzy: list[list[int]],
    needs: Needs,
) -> Columns:
    kinds = np.full(len(source.names), NUMERIC, dtype=np.uint8)
    memberships = {column for members in fuzzy for column in members}
    kinds[[*nominal]] = NOMINAL
    kinds[[*excluded, *memberships]] = UNUSED
    values: Any
    if source.sparse is not None:
        values, lacking = source.sparse[0], [k for k in source.sparse[1] if k not in excluded]
        pending = [*dict.fromkeys([*lacking, *np.flatnonzero(kinds == NOMINAL).tolist()])]
        # Codes are seldom 0.
        is_kept = needs.takes_sparse and 2 * len(pending) < len(kinds)
        values = values if is_kept else values.dense()
    elif source.matrix is None:
        values = None if source.is_mapped else np.zeros((source.n_rows, len(kinds)), order="F")
        pending = [*np.flatnonzero(kinds != UNUSED).tolist(), *memberships]
    else:
        pending = np.flatnonzero(kinds == NOMINAL).tolist()
        values = np.require(source.matrix, np.float64, "A")
        values = values.copy(order="F") if pending else values

    numbers_as_text, dates, zones = [], [], {}

    def read(column: int) -> tuple[int, NDArray[Any]]:
        cells, what = source.cells(column), f"column {source.names[column]!r}"
        if "flags" in needs.repairs and kinds[column] == NUMERIC:
            cells = flags_as_numbers(cells)
        if isinstance(cells, Categories) and column in memberships:
            raise ValueError(f"{what} is part of a fuzzy-valued attribute, but holds no numbers")
        if isinstance(cells, Categories) and kinds[column] == NUMERIC and _spell_numbers(cells):
            numbers_as_text.append(column)
        if isinstance(cells, Categories) or kinds[column] == NOMINAL:
            kinds[column], cells = NOMINAL, as_categories(cells, what).codes
        elif source.unit(column, cells) in DATES:
            dates.append(column)
            if "zones" in needs.repairs and (zone := source.zone(column, cells)):
                zones[column], cells = zone, wall_clock(cells, zone)
        return column, cells

    if values is None:
        values = mapped_matrix((source.n_rows, len(kinds)), map(read, pending))
    elif not isinstance(values, Sparse):
        for column, cells in map(read, pending):
            values[:, column] = cells
    elif pending:
        values = values.with_columns({k: x.astype(np.float64) for k, x in map(read, pending)})
    return Columns(source.names, values, kinds, fuzzy, numbers_as_text, dates=dates, zones=zones)


def _spell_numbers(categories: Categories) -> bool:
    """Whether there are many categories and nearly all of them read as numbers."""
    sample = [str(label) for label in categories.labels[:100]]
    numbers = sum(text.strip().lstrip("+-").replace(".", "", 1).isdigit() for text in sample)
    return len(sample) > 20 and numbers >= 0.9 * len(sample)


def without(columns: Columns, layout: Layout, positions: list[int]) -> tuple[Columns, Layout]:
    """With these columns excluded after all. Their cells stay."""
    kinds = columns.kinds.copy()
    kinds[positions] = UNUSED
    nominal = [column for column in layout.nominal if column not in positions]
    excluded = [*dict.fromkeys([*layout.excluded, *positions])]
    return replace(columns, kinds=kinds), replace(layout, excluded=excluded, nominal=nominal)


def subset_columns(columns: Columns, layout: Layout, features: Names) -> list[int]:
    """The extension's columns for `features`: a fuzzy-valued attribute is at its first column."""
    named = layout.attributes(features, "features")
    if both := [column for column in named if column in layout.excluded]:
        raise ValueError(f"column {columns.names[both[0]]!r} is in both features and exclude")
    first = {column: members[0] for members in columns.fuzzy for column in members}
    return list(dict.fromkeys(first.get(column, column) for column in named))


def binned(columns: Columns, bins: int) -> Columns:
    """The columns with each numeric one cut into equally wide bins. Missing is a bin of its own."""
    discretizer = require("sklearn.preprocessing", "method wrs-ar").KBinsDiscretizer
    values, kinds = columns.values.copy(order="F"), columns.kinds.copy()
    for column in columns.of_kind(NUMERIC):
        check_finite(values[:, column], f"column {columns.names[column]!r}")
        present = ~np.isnan(values[:, column])
        halves, codes = values[present, column] / 2, np.full(len(values), bins)
        if halves.size and np.ptp(halves) > 0:
            # Rounding puts a value on a bin's edge into the same bin in every unit.
            scaled = ((halves - halves.min()) / np.ptp(halves) * bins).round(9)
            cut = discretizer(bins, encode="ordinal", strategy="uniform", subsample=None)
            codes[present] = cut.fit_transform(scaled[:, None])[:, 0]
        values[:, column], kinds[column] = codes, NOMINAL
    return replace(columns, values=values, kinds=kinds)


def about(names: Sequence[Name], one: str, several: str) -> str:
    """The start of a message about columns, with the verb that suits their number."""
    return (
        f"Column {names[0]!r} {one}" if len(names) == 1 else f"Columns {listing(names)} {several}"
    )
