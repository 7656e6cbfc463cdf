"""A decision table, put together from what the user passed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyrough import _core
from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.methods import Method
from fuzzyrough._settings.options import TableOptions
from fuzzyrough._table.cells import Cells
from fuzzyrough._table.columns import NOMINAL, Columns, binned, read_columns
from fuzzyrough._table.names import Lookup
from fuzzyrough._table.sources import Source, open_table, open_vector
from fuzzyrough._table.target import Target, read_target
from fuzzyrough._table.weights import (
    class_factors,
    class_shares,
    read_weights,
    stratified_sample,
    with_class_shares,
)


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


@dataclass(frozen=True)
class Table:
    columns: Columns
    layout: Layout
    target: Target
    weights: Floats
    #: Which of the input's rows these are.
    rows: Indices
    target_name: Name | None
    n_input_rows: int
    n_missing_targets: int = 0

    def take(self, rows: Indices) -> "Table":
        if len(rows) == len(self.rows):
            return self
        columns, target = self.columns.take(rows), self.target.take(rows)
        return replace(
            self, columns=columns, target=target, weights=self.weights[rows], rows=self.rows[rows]
        )

    def sampled(self, size: int, rng: np.random.Generator) -> "Table":
        """A stratified sample in which every class keeps its total weight."""
        if size >= len(self.rows):
            return self
        sample = self.take(stratified_sample(self.target.classes, size, rng))
        totals = np.bincount(self.target.classes, self.weights).astype(np.float64)
        return replace(
            sample, weights=with_class_shares(sample.weights, sample.target.classes, totals)
        )


def build_table(
    X: Any,
    y: Any,
    sample_weight: Any,
    options: TableOptions,
    method: Method,
    *,
    needs_target: bool = True,
) -> Table:
    """The rows that count, with their weights: those with a target and a weight above 0."""
    source = open_table(X)
    source, cells, target_name = _split_target(
        source, y if needs_target else np.zeros(source.n_rows)
    )
    columns, layout = build_columns(source, options, method)
    what = "the target" if target_name is None else f"the target {target_name!r}"
    target = read_target(cells, options.task, what)
    if len(target.values) != source.n_rows:
        raise ValueError(f"y has {len(target.values):,} values, but X has {source.n_rows:,} rows")

    weights, has_target = read_weights(sample_weight, source.n_rows), ~np.isnan(target.values)
    if not has_target.any():
        raise ValueError(f"{what} is missing in every row")
    class_weight = _class_weight(options.class_weight, method, target)
    if isinstance(class_weight, Mapping):
        weights[has_target] *= class_factors(class_weight, target)[
            target.values[has_target].astype(np.intp)
        ]
    everything = np.arange(source.n_rows)
    table = Table(
        columns,
        layout,
        target,
        weights,
        everything,
        target_name,
        source.n_rows,
        int((~has_target).sum()),
    )
    table = table.take(np.flatnonzero(has_target & (weights > 0)))
    if needs_target:
        _check_target(table.target, what)

    if (shares := class_shares(class_weight, table.target.classes)) is not None:
        table = replace(
            table, weights=with_class_shares(table.weights, table.target.classes, shares)
        )
    if method.numbers == "binned":
        table = replace(table, columns=binned(table.columns, options.bins))
    return table


def build_columns(source: Source, options: TableOptions, method: Method) -> tuple[Columns, Layout]:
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
    excluded = layout.attributes(options.exclude, "exclude")
    remaining = {
        name: kept
        for name, members in layout.groups.items()
        if (kept := [c for c in members if c not in excluded])
    }
    if method.numbers == "nominal" or (
        isinstance(options.nominal, str) and options.nominal == "all"
    ):
        nominal = list(range(len(source.names)))
    else:
        nominal = layout.attributes(options.nominal, "nominal")
    columns = read_columns(
        source, nominal, excluded, [remaining[name] for name in fuzzy if name in remaining]
    )
    exceptions = method.changes.columns if method.changes else {}
    similarities = {
        column: similarity
        for name, similarity in exceptions.items()
        for column in layout.attribute(name, "relation")
    }
    layout = Layout(lookup, excluded, remaining, columns.of_kind(NOMINAL).tolist())
    return replace(columns, similarities=similarities), layout


def _class_weight(given: ClassWeight, method: Method, target: Target) -> ClassWeight:
    if given == "auto":
        return "balanced" if method.balanced and target.task == "classification" else None
    if target.task == "regression" and given is not None:
        raise ValueError("class_weight needs classes, but the target is continuous")
    return given


def _groups(given: Any, option: str, lookup: Lookup) -> dict[Name, list[int]]:
    groups = {
        name: lookup.many(members, f"{option}[{name!r}]") for name, members in (given or {}).items()
    }
    for name, members in groups.items():
        if not members:
            raise ValueError(f"{option}[{name!r}] lists no columns")
    return groups


def _split_target(source: Source, y: Any) -> tuple[Source, Cells, Name | None]:
    if y is None:
        raise ValueError("selection requires y to be passed, but the target y is None")
    if np.isscalar(y) or (isinstance(y, tuple) and len(y) < source.n_rows and y in source.names):
        position = Lookup(source.names).one(y, "y")
        return source.without(position), source.cells(position), source.names[position]
    name = getattr(y, "name", None)
    return source, open_vector(y, "y"), name if isinstance(name, str) and name else None


def _check_target(target: Target, what: str) -> None:
    if not len(target.values):
        raise ValueError("no row has both a target and a weight above 0")
    if target.values.min() == target.values.max():
        only = f"one class, {target.labels[target.classes[0]]!r}" if target.labels else "one value"
        raise ValueError(f"{what} has only {only}, so there is nothing to tell apart")
    if (classes := target.n_classes) > _core.MAX_CLASSES:
        raise ValueError(
            f"{what} has {classes:,} classes, past the limit of {_core.MAX_CLASSES:,}: "
            "if it is a quantity, set task='regression'; if it is an id, choose another target"
        )
