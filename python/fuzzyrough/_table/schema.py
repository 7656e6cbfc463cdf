"""What a model remembers of its training columns, so that new rows are read the same way."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._table.cells import (
    DATES,
    Categories,
    Cells,
    Unit,
    as_categories,
    check_finite,
    flags_as_numbers,
    from_objects,
    unit_of,
    wall_clock,
)
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns
from fuzzyrough._table.sources import Source, open_table
from fuzzyrough._table.target import Target, check_target

#: The code of a category, or a gap, that the training column did not have.
UNSEEN = -1
_TIMES = dt.date | dt.time | dt.timedelta


@dataclass(frozen=True)
class Schema:
    """The fields are plain data: `vars(schema)` can be stored, and `Schema(**stored)` opens it."""

    names: list[Name]
    #: None for a column of categories, or of gaps only.
    units: list[Unit | None]
    #: The categories of each nominal column, by position, with None for a gap.
    labels: dict[int, list[Any]]
    #: As in `Columns`. New rows are read off these zones' clocks, whichever zone they come in.
    zones: dict[int, dt.tzinfo] = field(default_factory=dict)

    @property
    def dates(self) -> list[int]:
        """As in `Columns`."""
        return [column for column in self.numeric if self.units[column] in DATES]

    @property
    def numeric(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in self.labels]

    def encode(self, X: Any, *, is_lenient: bool = False) -> Any:
        """Rows by columns: numbers with NaN for gaps, and positions in `labels` or UNSEEN.

        With `is_lenient`, infinite cells and a sparse table stay as they are.
        """
        source = open_table(X)
        source.check_size()
        self._check_names(source.names)
        if is_lenient and not self.labels and {*self.units} <= {"numbers", None}:
            if source.sparse is not None and not source.sparse[1]:
                return source.sparse[0]
            if source.matrix is not None:
                return np.require(source.matrix, np.float64, "A")
        values = np.full((source.n_rows, len(self.names)), np.nan, order="F")
        for column, trained in enumerate(self.units):
            cells, what = source.cells(column), f"column {self.names[column]!r}"
            if trained and (unit := source.unit(column, cells)) and trained != unit:
                raise ValueError(f"{what} holds {unit}, but held {trained} in training")
            if column in self.labels:
                values[:, column] = _codes(as_categories(cells, what), self.labels[column], what)
            elif trained:
                values[:, column] = _numbers(cells, trained, what)
        for column, zone in self.zones.items():
            values[:, column] = wall_clock(values[:, column], zone)
        return values if is_lenient else _finite(values, self.names)

    def _check_names(self, names: list[Name]) -> None:
        """Columns without names of their own are matched by position."""
        if len(names) != len(self.names):
            raise ValueError(
                f"X has {len(names):,} columns, but had {len(self.names):,} in training"
            )
        if names == self.names:
            return
        positions = range(len(names))
        is_unnamed = any(
            each in ([*positions], [f"x{k}" for k in positions]) for each in (names, self.names)
        )
        if (is_shuffled := {*names} == {*self.names}) or not is_unnamed:
            k = next(
                k for k in positions if repr(names[k]) != repr(self.names[k]) or k == positions[-1]
            )
            if repr(names[k]) != repr(self.names[k]):
                problem = "are in another order than" if is_shuffled else "differ from those"
                raise ValueError(
                    f"the columns of X {problem} in training: {names[k]!r} stands where "
                    f"{self.names[k]!r} stood"
                )


def schema_of(source: Source, columns: Columns) -> Schema:
    """With the codes of these columns. Those that are unused are never read."""
    kinds = columns.kinds
    units: list[Unit | None] = [None if kind == UNUSED else "numbers" for kind in kinds.tolist()]
    labels, is_plain = {}, source.matrix is not None or source.sparse is not None
    for column in np.flatnonzero(kinds == NOMINAL if is_plain else kinds != UNUSED).tolist():
        cells = source.cells(column)
        units[column] = source.unit(
            column, cells if kinds[column] == NOMINAL else flags_as_numbers(cells)
        )
        if kinds[column] == NOMINAL:
            labels[column] = as_categories(cells, f"column {source.names[column]!r}").labels
    return Schema([*source.names], units, labels, columns.zones)


def sorted_schema(source: Source, columns: Columns) -> tuple[Schema, Floats]:
    """The schema with each column's labels sorted, and the finite cells in its codes."""
    schema, values = schema_of(source, columns), columns.values.copy(order="F")
    for column, labels in schema.labels.items():
        order = sorted(range(len(labels)), key=lambda code: label_order(labels[code]))
        values[:, column] = np.argsort(order)[values[:, column].astype(np.intp)]
        labels.sort(key=label_order)
    return schema, _finite(values, schema.names)


def sorted_classes(target: Target) -> tuple[list[Any], Indices]:
    """The sorted classes, and each row's position among them: UNSEEN if it has no target."""
    if target.labels is None:
        raise ValueError(
            f"Unknown label type: {target.title} is continuous, but classes are needed; "
            "cut it into bands, or pass its values as text"
        )
    check_target(target)
    classes = sorted((label for label in target.labels if label is not None), key=label_order)
    positions = {label: position for position, label in enumerate(classes)}
    recoded = np.array([*(positions.get(label, UNSEEN) for label in target.labels), UNSEEN])
    return classes, recoded[target.classes]


def _finite(values: Floats, names: list[Name]) -> Floats:
    for column in np.flatnonzero(np.isinf(values).any(axis=0)):
        check_finite(values[:, column], f"column {names[column]!r}")
    return values


def _numbers(cells: Cells, unit: Unit, what: str) -> Floats:
    cells = flags_as_numbers(cells) if unit == "numbers" else cells
    if isinstance(cells, Categories):
        # A category column may hold numbers, or only gaps.
        for label in cells.labels:
            is_quantity = type(label) is not bool and isinstance(label, Real | Decimal | _TIMES)
            if label is not None and not (is_quantity and unit_of(label) == unit):
                raise ValueError(f"{what} holds {label!r}, but held {unit} in training")
        cells = np.asarray(from_objects(cells.labels, what))[cells.codes]
    return np.asarray(cells, dtype=np.float64)


def _codes(categories: Categories, known: Sequence[Any], what: str) -> Indices:
    positions = {_key(label): position for position, label in enumerate(known)}
    codes = [positions.get(_key(label), UNSEEN) for label in categories.labels]
    if UNSEEN in codes:
        # A file with few rows is easily read with other types than the training file was.
        spelled = {_spelling(label): label for label in known if label is not None}
        for label, code in zip(categories.labels, codes, strict=True):
            if code == UNSEEN and label is not None and _spelling(label) in spelled:
                raise ValueError(
                    f"{what} holds {label!r} where it held {spelled[_spelling(label)]!r} "
                    "in training: give both the same type"
                )
    return np.array(codes, dtype=np.intp)[categories.codes]


def _key(label: Any) -> Any:
    """The same for a time in a category column as for that time in any other."""
    return np.asarray(from_objects([label], "")).item() if isinstance(label, _TIMES) else label


def _spelling(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def label_order(label: Any) -> tuple[int, Any]:
    """Orders labels of any mix of types: numbers and times, then text, then the gap."""
    if label is None:
        return 2, 0
    return (0, _key(label)) if isinstance(label, Real | Decimal | _TIMES) else (1, str(label))
