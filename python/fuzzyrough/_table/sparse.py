"""A matrix of mostly zeros, which stays sparse."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.types import Floats, Indices

MAX_DENSE_BYTES = 2**30


@dataclass(frozen=True)
class Sparse:
    """Compressed by column. Indexing gives the cells that it names as a dense array."""

    n_rows: int
    starts: NDArray[np.int64]
    rows: NDArray[np.int64]
    stored: Floats

    @classmethod
    def of_scipy(cls, matrix: Any) -> Self:
        matrix = matrix.tocsc(copy=True)
        matrix.sum_duplicates()
        starts, rows = (np.asarray(each, np.int64) for each in (matrix.indptr, matrix.indices))
        return cls(matrix.shape[0], starts, rows, np.asarray(matrix.data, dtype=np.float64))

    @classmethod
    def of_columns(cls, n_rows: int, columns: Iterable[tuple[NDArray[Any], NDArray[Any]]]) -> Self:
        """From each column's rows and their cells."""
        rows, stored = zip(*columns, strict=True)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return cls(n_rows, starts, np.concatenate(rows, dtype=np.int64), np.hstack(stored) + 0.0)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.starts) - 1

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, key: Any) -> Floats:
        """Rows and columns are crossed, as by `np.ix_`."""
        keys = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = (np.arange(size)[k] for size, k in zip(self.shape, keys, strict=True))
        distinct, again = np.unique(rows, return_inverse=True)
        part = self.only(columns.ravel()).take(distinct)
        cells = np.zeros(part.shape)
        cells[part.rows, part.columns] = part.stored
        return cells[again.ravel()].reshape([x.size for x in (rows, columns) if x.ndim])

    @property
    def columns(self) -> Indices:
        """That of each stored cell."""
        return np.repeat(np.arange(self.shape[1]), np.diff(self.starts))

    def only(self, columns: Indices) -> "Sparse":
        counts = self.starts[columns + 1] - self.starts[columns]
        starts = np.concatenate([[0], np.cumsum(counts)])
        at = np.repeat(self.starts[columns] - starts[:-1], counts) + np.arange(starts[-1])
        return Sparse(self.n_rows, starts, self.rows[at], self.stored[at])

    def take(self, rows: Indices) -> "Sparse":
        """The `rows` must differ."""
        places = np.full(self.n_rows, -1)
        places[rows] = np.arange(len(rows))
        at = np.flatnonzero(places[self.rows] >= 0)
        starts = np.searchsorted(at, self.starts)
        return Sparse(len(rows), starts, places[self.rows[at]], self.stored[at])

    def with_columns(self, replaced: Mapping[int, Floats]) -> "Sparse":
        def column(k: int) -> tuple[NDArray[Any], Floats]:
            if k in replaced:
                return np.flatnonzero(replaced[k]), replaced[k][replaced[k] != 0]
            at = slice(self.starts[k], self.starts[k + 1])
            return self.rows[at], self.stored[at]

        return self.of_columns(self.n_rows, map(column, range(self.shape[1]))) if replaced else self

    def check_dense(self) -> None:
        if (size := 8 * self.shape[0] * self.shape[1]) > MAX_DENSE_BYTES:
            raise ValueError(
                f"X is sparse, and would take {size / 2**30:,.1f} GiB as the dense array that this "
                f"method needs, past the limit of {MAX_DENSE_BYTES // 2**30} GiB: use the method "
                "'learned', fewer rows or columns, or X.toarray() if it fits"
            )

    def dense(self) -> Floats:
        self.check_dense()
        cells = np.zeros(self.shape, order="F")
        cells[self.rows, self.columns] = self.stored
        return cells


Matrix: TypeAlias = Floats | Sparse
