"""The terms of each column. `src/regression/basis.rs` computes them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import Basis, Block, fit_basis
from fuzzyrough._table.sparse import Matrix

#: As in `src/regression/basis.rs`.
_LEVELS = 64


@dataclass(frozen=True)
class Terms:
    """Terms are numbered through the columns, which are numbered by their place in `columns`.

    A number has the first polynomial of its rank, its value, the further polynomials and a mark for
    gaps, or those of them that it can have. Categories have indicators, the commonest first.
    """

    #: Their positions in the table.
    columns: Indices
    #: A line for each column, which starts as `Shape` in `src/regression/basis.rs` does.
    shapes: Floats
    categories: Floats

    @classmethod
    def fit(
        cls, cells: Matrix, columns: Indices, is_nominal: Mask, seeds: NDArray[Any], runner: Runner
    ) -> tuple[Self, NDArray[np.uint64]]:
        """Also a hash of each row, from its seed and its cells' ranks."""
        wanted = columns.astype(np.uintp), np.ascontiguousarray(is_nominal)
        shapes, categories, hashes = fit_basis(cells, *wanted, seeds.astype(np.uint64), runner)
        return cls(columns, shapes, categories), hashes

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("columns", "shapes", "categories")}

    def only(self, some: Indices) -> "Terms":
        return Terms(self.columns[some], self.shapes[some], self.categories)

    def block(self, cells: Matrix, rows: Indices, roots: Singles, runner: Runner) -> Block:
        places = self.columns.astype(np.uintp), rows.astype(np.uint32)
        return Block(self.basis, cells, *places, roots, runner)

    @lazy
    def basis(self) -> Basis:
        return Basis(
            *(np.require(part, None, ["C", "A"]) for part in (self.shapes, self.categories))
        )

    @lazy
    def sizes(self) -> Indices:
        """How many terms each column has."""
        found: Indices = self.shapes[:, :4].sum(axis=1).astype(np.intp)
        return found

    @lazy
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    @lazy
    def owners(self) -> Indices:
        """Each term's column."""
        return np.repeat(np.arange(len(self.columns)), self.sizes)

    @lazy
    def places(self) -> Indices:
        """Each term's place among those of its column."""
        return np.arange(len(self.owners)) - self.starts[self.owners]

    @property
    def values(self) -> Indices:
        """The terms that are a column's value."""
        return self.starts[self.shapes[:, 1] > 0] + 1

    @property
    def gaps(self) -> Indices:
        """The terms that mark a column's gaps."""
        return (self.starts + self.sizes - 1)[self.shapes[:, 2] > 0]

    @property
    def varies(self) -> Mask:
        return self.shapes[:, 4] > 1

    @property
    def n_infinite(self) -> Floats:
        return self.shapes[:, 5]

    @property
    def is_nominal(self) -> Mask:
        return self.shapes[:, 6] > 0

    def of(self, columns: Any, most: int | None = None) -> list[int]:
        """The terms of these columns; with `most`, only each one's first few."""
        ends = self.starts[columns] + self.sizes[columns].clip(max=most)
        pairs = zip(self.starts[columns].tolist(), ends.tolist(), strict=True)
        return [term for start, end in pairs for term in range(start, end)]

    def affordable(self, columns: Any, budget: int) -> list[int]:
        """All indicators of these columns, and as many of the numbers' terms as `budget` allows."""
        columns = np.asarray(columns, dtype=np.intp)
        nominal, numeric = columns[self.is_nominal[columns]], columns[~self.is_nominal[columns]]
        most = max(1, budget // max(1, len(numeric)))
        return [*self.of(nominal), *self.of(numeric, most)]

    @lazy
    def weights(self) -> Floats:
        """Each term's weight in its column's test. Slopes get 3/4, as most effects are such."""
        weights = np.ones(len(self.owners))
        weights[self.values] = weights[self.values - 1] = 6
        return weights

    def codes(self, column: int) -> tuple[Indices, Floats]:
        """The levels of a numeric column's rank that it has, and about the share of its rows at
        each.
        """
        cuts = self.shapes[column, -_LEVELS:]
        codes = np.flatnonzero(cuts > np.concatenate([[-np.inf], cuts[:-1]]))
        return codes, np.diff(np.concatenate([[0], (codes[1:] + codes[:-1] + 1) / 2, [_LEVELS]]))
