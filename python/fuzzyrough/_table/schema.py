"""What a model remembers of its training columns, so that new rows are read the same way."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Name, Names, Task
from fuzzyrough._core import MAX_CLASSES
from fuzzyrough._table.cells import Categories, Cells, as_categories, check_finite, from_objects
from fuzzyrough._table.columns import NOMINAL, UNUSED
from fuzzyrough._table.layout import Lookup
from fuzzyrough._table.sources import Source, open_table, open_vector
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target, read_target

#: What a column's numbers count. Dates, times and durations are seconds; "UTC dates" had a zone.
Unit: TypeAlias = Literal["numbers", "dates", "UTC dates", "times", "durations"]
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

    @property
    def numeric(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in self.labels]

    def encode(self, X: Any, *, is_lenient: bool = False) -> Any:
        """Rows by columns: numbers with NaN for gaps, and positions in `labels` or UNSEEN.

        With `is_lenient`, infinite cells and a sparse table stay as they are.
        """
        source = _open(X)
        self._check_names(source.names)
        if is_lenient and not self.labels and {*self.units} <= {"numbers", None}:
            if source.sparse is not None and not source.sparse[1]:
                return source.sparse[0]
            if source.matrix is not None:
                return np.require(source.matrix, np.float64, "A")
        values = self._encode(list(_typed_columns(X, source)), source.n_rows)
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

    def _encode(self, columns: list[tuple[Cells, Unit | None]], n_rows: int) -> Floats:
        values = np.full((n_rows, len(columns)), np.nan, order="F")
        for column, (cells, unit) in enumerate(columns):
            what, trained = f"column {self.names[column]!r}", self.units[column]
            if trained and unit and trained != unit:
                raise ValueError(f"{what} holds {unit}, but held {trained} in training")
            if column in self.labels:
                values[:, column] = _codes(as_categories(cells, what), self.labels[column], what)
            elif trained:
                values[:, column] = _numbers(cells, trained, what)
        return values


def read_schema(X: Any, nominal: Names | None = None) -> tuple[Schema, Floats]:
    """The schema of a training table, and the table encoded by it."""
    source = _open(X)
    if source.sparse is not None:
        source.sparse[0].check_dense()
    if isinstance(nominal, str) and nominal == "all":
        declared = set(range(len(source.names)))
    else:
        declared = set(Lookup(source.names).many(nominal, "nominal"))
    columns = list(_typed_columns(X, source))
    labels = {
        column: sorted(
            as_categories(cells, f"column {source.names[column]!r}").labels, key=label_order
        )
        for column, (cells, _) in enumerate(columns)
        if column in declared or isinstance(cells, Categories)
    }
    schema = Schema([*source.names], [unit for _, unit in columns], labels)
    return schema, _finite(schema._encode(columns, source.n_rows), schema.names)


def schema_of(X: Any, table: Table) -> Schema:
    """That of a table built from `X`, with its codes. Its unused columns are never read."""
    source, kinds = table.source, table.columns.kinds
    units: list[Unit | None] = [None if kind == UNUSED else "numbers" for kind in kinds.tolist()]
    labels, is_plain = {}, source.matrix is not None or source.sparse is not None
    typed = np.flatnonzero(kinds == NOMINAL if is_plain else kinds != UNUSED).tolist()
    for column, (cells, unit) in zip(typed, _typed_columns(X, source, typed), strict=True):
        units[column] = unit
        if kinds[column] == NOMINAL:
            labels[column] = as_categories(cells, f"column {source.names[column]!r}").labels
    return Schema([*source.names], units, labels)


def _finite(values: Floats, names: list[Name]) -> Floats:
    for column in np.flatnonzero(np.isinf(values).any(axis=0)):
        check_finite(values[:, column], f"column {names[column]!r}")
    return values


def read_classes(y: Any, n_rows: int, task: Task | None = None) -> tuple[list[Any], Indices]:
    """The sorted classes, and each row's position among them: UNSEEN if it has no target."""
    target, what = _read_target(y, n_rows, task)
    if target.labels is None:
        raise ValueError(
            f"Unknown label type: {what} is continuous, but classes are needed; "
            "cut it into bands, or pass its values as text"
        )
    classes = sorted((label for label in target.labels if label is not None), key=label_order)
    if not classes:
        raise ValueError(f"{what} is missing in every row")
    if len(classes) == 1:
        raise ValueError(f"{what} has only one class, {classes[0]!r}")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{what} has {len(classes):,} classes, past the limit of {MAX_CLASSES:,}")
    positions = {label: position for position, label in enumerate(classes)}
    recoded = np.array([*(positions.get(label, UNSEEN) for label in target.labels), UNSEEN])
    return classes, recoded[np.nan_to_num(target.values, nan=-1).astype(np.intp)]


def read_numbers(y: Any, n_rows: int) -> Floats:
    """A continuous target, with NaN where it is missing."""
    target, what = _read_target(y, n_rows, "regression")
    if np.isnan(target.values).all():
        raise ValueError(f"{what} is missing in every row")
    return target.values


def _read_target(y: Any, n_rows: int, task: Task | None) -> tuple[Target, str]:
    """The target, and what messages call it."""
    name = getattr(y, "name", None)
    what = f"the target {name!r}" if isinstance(name, str) and name else "the target"
    cells = open_vector(y, "y")
    if task == "regression" and isinstance(cells, Categories):
        raise ValueError(f"a regressor needs numbers, but {what} holds categories")
    target = read_target(cells, task, what)
    if len(target.values) != n_rows:
        raise ValueError(f"y has {len(target.values):,} values, but X has {n_rows:,} rows")
    return target, what


def original_columns(X: Any) -> Callable[[int], Any]:
    """Gives a column as the user has it: a pandas series, or else a numpy array."""
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(X):
        return lambda k: X.iloc[:, k]
    if (matrix := open_table(X).matrix) is not None:
        return lambda k: matrix[:, k]
    if isinstance(frame := nw.from_native(X, pass_through=True), nw.DataFrame):
        names = frame.columns
        return lambda k: np.array(frame.get_column(names[k]).to_list(), dtype=object)
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if fields := array.dtype.names:
        return lambda k: array[fields[k]]
    if isinstance(array, np.ma.MaskedArray):
        return lambda k: np.array(array[:, k].tolist(), dtype=object)
    return lambda k: array[:, k]


def _open(X: Any) -> Source:
    source = open_table(X)
    if source.n_rows == 0:
        raise ValueError("X has no rows")
    if not source.names:
        raise ValueError(
            f"X has no columns: 0 feature(s) (shape=({source.n_rows}, 0)) "
            "while a minimum of 1 is required."
        )
    return source


def _typed_columns(
    X: Any, source: Source, columns: Sequence[int] | None = None
) -> Iterator[tuple[Cells, Unit | None]]:
    originals = original_columns(X) if source.matrix is None and source.sparse is None else None
    for column in range(len(source.names)) if columns is None else columns:
        cells = source.cells(column)
        if isinstance(cells, Categories) or not (present := cells == cells).any():
            yield cells, None
        elif originals is None or cells.dtype.kind != "f":
            yield cells, "numbers"
        else:
            # Times have become seconds by now, so only the original tells them from numbers.
            original = originals(column)
            yield cells, unit_of(getattr(original, "iloc", original)[present.argmax()])


def unit_of(cell: Any) -> Unit:
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return "durations"
    if isinstance(cell, Real | Decimal):
        return "numbers"
    if isinstance(cell, dt.time):
        return "times"
    return "UTC dates" if getattr(cell, "tzinfo", None) else "dates"


def _numbers(cells: Cells, unit: Unit, what: str) -> Floats:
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
