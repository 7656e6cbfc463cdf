"""Arrays, sparse matrices and frames, behind one small interface."""

import datetime as dt
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Name
from fuzzyrough._table.cells import (
    INEXACT,
    Categories,
    Cells,
    Unit,
    categories_of,
    from_array,
    from_objects,
    unit_of,
)
from fuzzyrough._table.scratch import MAPPED
from fuzzyrough._table.sparse import Sparse


@dataclass(frozen=True)
class Source:
    names: list[Name]
    n_rows: int
    cells: Callable[[int], Cells]
    #: All cells at once, if they are plain numbers. It spares wide tables a loop over columns.
    matrix: NDArray[Any] | None = None
    #: Gives a column's cell in a row, if the column may hold times, which `cells` has as seconds.
    originals: Callable[[int], Callable[[int], object] | None] = lambda column: None
    #: The cells if most are 0, and the positions of any columns that it lacks, such as text.
    sparse: tuple[Sparse, list[int]] | None = None
    #: Whether its cells lie in a scratch file. What is made of them then goes there too.
    is_mapped: bool = False

    def check_size(self) -> None:
        if self.n_rows == 0:
            raise ValueError("X has no rows")
        if not self.names:
            shape = f"(shape=({self.n_rows}, 0))"
            raise ValueError(
                f"X has no columns: 0 feature(s) {shape} while a minimum of 1 is required."
            )

    def unit(self, column: int, cells: Cells) -> Unit | None:
        """That of a column's `cells`; None for categories, and for gaps only."""
        if isinstance(cells, Categories) or not (present := cells == cells).any():
            return None
        original = self.originals(column)
        return unit_of(original(int(present.argmax()))) if original else "numbers"

    def zone(self, column: int, cells: NDArray[Any]) -> dt.tzinfo | None:
        """That of a column of dates, by its first one."""
        original = self.originals(column)
        return (
            getattr(original(int((cells == cells).argmax())), "tzinfo", None) if original else None
        )

    def cell_reader(self, column: int) -> Callable[[int], object]:
        """Gives a row's cell as its owner would recognise it, with None for a gap."""
        cells = self.cells(column)
        if isinstance(cells, Categories):
            return lambda row: cells.labels[cells.codes[row]]
        is_time = self.unit(column, cells) != "numbers"
        cell_at = (is_time and self.originals(column)) or cells.item
        return lambda row: None if cells[row] != cells[row] else cell_at(row)

    def without(self, position: int) -> "Source":
        matrix = None if self.matrix is None else np.delete(self.matrix, position, axis=1)
        names = self.names[:position] + self.names[position + 1 :]
        sparse = self.sparse and (
            self.sparse[0].only(np.delete(np.arange(len(self.names)), position)),
            [k - (k > position) for k in self.sparse[1] if k != position],
        )
        return Source(
            names,
            self.n_rows,
            lambda k: self.cells(k + (k >= position)),
            matrix,
            lambda k: self.originals(k + (k >= position)),
            sparse,
            self.is_mapped,
        )


def open_table(X: Any) -> Source:
    if _is_instance(X, "pandas", "DataFrame"):
        return _from_pandas(X)
    if _is_instance(X, "dask.dataframe", "DataFrame"):
        raise ValueError("X is a Dask dataframe, which only rank and select take: pass X.compute()")
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(X):
        return _from_sparse(X)
    if not isinstance(X, np.ndarray | list | tuple):
        import narwhals as nw

        X = as_frame(X)
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise ValueError("X is a lazy frame: collect it first")
        if isinstance(frame, nw.DataFrame):
            names = frame.columns
            return Source(
                [*names],
                len(frame),
                lambda k: _narwhals_cells(frame.get_column(names[k]), f"column {names[k]!r}"),
                originals=lambda k: None if frame[:, k].dtype.is_numeric() else frame[:, k].item,
            )
    return _from_array(_as_array(X, "X"))


def as_frame(X: Any) -> Any:
    """Arrow's other containers of columns as a table. Anything else stays as it is."""
    if _is_instance(X, "pyarrow", "RecordBatch", "RecordBatchReader"):
        return sys.modules["pyarrow"].table(X)
    return X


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


def batches(X: Any, size: int) -> Iterator[Any]:
    """The rows of X, so many at a time, in containers of its own kind."""
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(X):
        X = X.tocsr()
    if (count := X.shape[0] if hasattr(X, "shape") else len(X)) <= size:
        yield X
    else:
        yield from (getattr(X, "iloc", X)[start : start + size] for start in range(0, count, size))


def check_order(X: Any, **passed: Any) -> None:
    """Refuses a series with the labels of X's index in another order, which pairs in two ways."""
    for name, values in passed.items():
        if not all(_is_instance(each, "pandas", "DataFrame", "Series") for each in (X, values)):
            continue
        ours, theirs = X.index, values.index
        is_alike = len(ours) == len(theirs) and ours.nlevels == theirs.nlevels
        if is_alike and not ours.equals(theirs) and theirs.isin(ours).all():
            raise ValueError(
                f"the index of {name} is that of X in another order: pass {name}.loc[X.index] to "
                f"pair the rows by label, or {name}.to_numpy() to pair them by position"
            )


def open_vector(values: Any, what: str) -> Cells:
    """The cells of a series, a one-dimensional array or a table of one column."""
    if _is_instance(values, "pandas", "Series", "Index", "Categorical"):
        if _is_instance(values, "pandas", "MultiIndex"):
            values = values.to_flat_index()
        return _pandas_cells(sys.modules["pandas"].Series(values), what)
    if not isinstance(values, np.ndarray | list | tuple):
        import narwhals as nw

        if _is_instance(values, "pyarrow", "Array"):
            values = sys.modules["pyarrow"].chunked_array([values])
        series = nw.from_native(values, allow_series=True, pass_through=True)
        if isinstance(series, nw.Series):
            return _narwhals_cells(series, what)
    array = _as_array(values, what)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{what} must have one value a row, not the shape {array.shape}")
    return from_array(array.reshape(-1), what)


def _is_instance(value: object, module: str, *names: str) -> bool:
    """Like isinstance, without importing a library that the caller has not."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in names))


def _as_array(values: Any, what: str) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return np.asarray(values) if isinstance(values, np.matrix) else values
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {what} differ in length") from None
    # numpy turns numbers into text when text stands beside them.
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _from_sparse(matrix: Any) -> Source:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        return _from_array(matrix.toarray())
    sparse = Sparse.of_scipy(matrix)
    names: list[Name] = [f"x{k}" for k in range(matrix.shape[1])]
    return Source(names, len(sparse), lambda k: sparse[:, k], sparse=(sparse, []))


def _from_array(array: NDArray[Any]) -> Source:
    if array.dtype.names and array.ndim == 1:
        fields = array.dtype.names
        return Source(
            [*fields],
            len(array),
            lambda k: from_array(array[fields[k]], f"column {fields[k]!r}"),
            originals=lambda k: _originals(array[fields[k]]),
        )
    if array.ndim != 2:
        raise ValueError(
            f"X must be a frame or a 2-D array of rows and columns, not of shape {array.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    is_plain = array.dtype.kind in "iuf" and not isinstance(array, np.ma.MaskedArray)
    return Source(
        [f"x{k}" for k in range(array.shape[1])],
        len(array),
        lambda k: from_array(array[:, k], f"column 'x{k}'"),
        array if is_plain else None,
        lambda k: _originals(array[:, k]),
    )


def _originals(cells: NDArray[Any]) -> Callable[[int], object] | None:
    return cells.__getitem__ if cells.dtype.kind in "mMO" else None


def _from_pandas(frame: Any) -> Source:
    names = frame.columns.tolist()
    if not frame.columns.is_unique:
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"column names must be unique; these repeat: {listing(repeated)}")
    # By name is several times as fast, but only text is sure to be taken as one column's name.
    types, is_flat = frame.dtypes.tolist(), all(type(name) is str for name in names)
    dtypes = Counter(type(dtype) if _is_categorical(dtype) else dtype for dtype in types)
    is_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes)
    is_mapped = MAPPED in frame.attrs
    is_sparse = 2 * sum(count for dtype, count in dtypes.items() if _is_sparse(dtype)) > len(names)
    return Source(
        names,
        len(frame),
        lambda k: _pandas_cells(
            frame[names[k]] if is_flat else frame.iloc[:, k], f"column {names[k]!r}"
        ),
        frame.to_numpy(np.float64) if is_plain and not is_mapped else None,
        lambda k: frame.iloc[:, k].iloc.__getitem__ if types[k].kind in "mMO" else None,
        _sparse_columns(frame) if is_sparse else None,
        is_mapped,
    )


def _is_categorical(dtype: Any) -> bool:
    return isinstance(dtype, sys.modules["pandas"].CategoricalDtype)


def _is_sparse(dtype: Any) -> bool:
    is_sparse = isinstance(dtype, sys.modules["pandas"].SparseDtype)
    return is_sparse and dtype.kind in "biuf" and bool(dtype.fill_value == 0)


def _sparse_columns(frame: Any) -> tuple[Sparse, list[int]]:
    arrays, none = [series.array for _, series in frame.items()], np.zeros(0, dtype=np.int64)
    columns = [
        (array.sp_index.to_int_index().indices, array.sp_values)
        if _is_sparse(array.dtype)
        else (none, none)
        for array in arrays
    ]
    lacking = [k for k, (rows, _) in enumerate(columns) if rows is none]
    return Sparse.of_columns(len(frame), columns), lacking


def _pandas_cells(series: Any, what: str) -> Cells:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if _is_categorical(dtype):
        codes, distinct = pandas.factorize(series.array.codes)
        known = [*dtype.categories.tolist(), None]
        labels = categories_of([known[code] for code in distinct.tolist()], what).labels
        return Categories(codes, labels, known[:-1] if dtype.ordered else None)
    if isinstance(dtype, pandas.StringDtype) or dtype.kind in "bU":
        codes, distinct = pandas.factorize(series, use_na_sentinel=False)
        return Categories(codes, categories_of(distinct.tolist(), what).labels)
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy(), what)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return from_array(series.dt.tz_convert(None).to_numpy(), what)
    if isinstance(dtype, pandas.PeriodDtype):
        return from_array(series.dt.to_timestamp().to_numpy(), what)
    if dtype.kind == "m":
        unit = getattr(getattr(dtype, "pyarrow_dtype", None), "unit", "ns")
        return from_array(series.astype(f"timedelta64[{unit}]").to_numpy(), what)
    if dtype.kind in "iuf":
        numbers = np.asarray(series.to_numpy(np.float64, na_value=np.nan))
        if dtype.kind == "f" or not (np.abs(numbers) >= INEXACT).any():
            return numbers
    # Arrow's dictionary type is a category whatever its values are.
    read = categories_of if str(dtype).startswith("dictionary") else from_objects
    return read(series.tolist(), what)


def _narwhals_cells(series: Any, what: str) -> Cells:
    import narwhals as nw

    if series.dtype == nw.Datetime or series.dtype == nw.Duration:
        # Python's own times lack nanoseconds, and take a repeated hour's two instants for one.
        return from_array(np.asarray(series.to_numpy()), what)
    if series.dtype == nw.Time and series.implementation.is_polars():
        return np.asarray(series.to_native().to_physical().to_numpy(), dtype=np.float64) / 1e9
    is_wide = series.dtype in (nw.Int128, nw.UInt128)
    if (series.dtype.is_integer() and not is_wide) or series.dtype.is_float():
        if not series.null_count():
            return np.asarray(series.to_numpy())
        numbers = np.asarray(series.to_numpy(), dtype=np.float64)
        if series.dtype.is_float() or not (np.abs(numbers) >= INEXACT).any():
            return numbers
    if series.dtype not in (nw.Categorical, nw.Enum):
        return from_objects(series.to_list(), what)
    order = series.cat.get_categories().to_list() if nw.is_ordered_categorical(series) else None
    return replace(categories_of(series.to_list(), what), order=order)
