"""A matrix of mostly zeros, which stays sparse."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices

MAX_DENSE_BYTES = 2**30


@dataclass(frozen=True)
class Sparse:
    """Indexing gives the cells that it names as a dense array."""

    #: A `scipy.sparse.csc_array` of floats.
    matrix: Any

    @classmethod
    def of_scipy(cls, matrix: Any) -> Self:
        from scipy.sparse import csc_array

        matrix = csc_array(matrix, copy=True)
        matrix.sum_duplicates()
        return cls(matrix.astype(np.float64, copy=False))

    @classmethod
    def of_columns(cls, n_rows: int, columns: Iterable[tuple[NDArray[Any], NDArray[Any]]]) -> Self:
        """From each column's rows and their cells."""
        from scipy.sparse import csc_array

        rows, stored = zip(*columns, strict=True)
        parts = np.hstack(stored), np.hstack(rows), np.cumsum([0, *map(len, rows)])
        return cls(csc_array(parts, (n_rows, len(rows)), np.float64))

    # The extension reads these four.
    @property
    def n_rows(self) -> int:
        return self.shape[0]

    @lazy
    def starts(self) -> NDArray[np.int64]:
        return np.asarray(self.matrix.indptr, np.int64)

    @lazy
    def rows(self) -> NDArray[np.int64]:
        return np.asarray(self.matrix.indices, np.int64)

    @property
    def stored(self) -> Floats:
        return np.asarray(self.matrix.data)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, key: Any) -> Floats:
        """Rows and columns are crossed, as by `np.ix_`."""
        keys = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = (np.arange(size)[k] for size, k in zip(self.shape, keys, strict=True))
        cells: Floats = self.matrix[:, columns.ravel()][rows.ravel()].toarray(order="C")
        return cells.reshape([x.size for x in (rows, columns) if x.ndim])

    def only(self, columns: Indices) -> "Sparse":
        return Sparse(self.matrix[:, columns])

    def take(self, rows: Indices) -> "Sparse":
        return Sparse(self.matrix[rows])

    def with_columns(self, replaced: Mapping[int, Floats]) -> "Sparse":
        from scipy.sparse import csc_array, hstack

        order = np.arange(self.shape[1])
        order[[*replaced]] = len(order) + np.arange(len(replaced))
        added = csc_array(np.column_stack([*replaced.values()]))
        return Sparse(hstack([self.matrix, added], format="csc")).only(order)

    def ends(self) -> tuple[Floats, Floats]:
        """Each column's lowest and highest cell."""
        return self.matrix.nanmin(0).toarray().ravel(), self.matrix.nanmax(0).toarray().ravel()

    def check_dense(self, use: str, advice: str) -> None:
        if (size := 8 * self.shape[0] * self.shape[1]) > MAX_DENSE_BYTES:
            raise ValueError(
                f"X is sparse, and would take {size / 2**30:,.1f} GiB as the dense array that "
                f"{use}, past the limit of {MAX_DENSE_BYTES // 2**30} GiB: {advice}"
            )

    def dense(self) -> Floats:
        advice = "use the method 'learned', fewer rows or columns, or X.toarray() if it fits"
        self.check_dense("this method needs", advice)
        return np.asarray(self.matrix.toarray(order="F"))


Matrix: TypeAlias = Floats | Sparse
