"""The terms of each column. `src/regression/basis.rs` computes them."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import Basis, Block, fit_basis
from fuzzyrough._table.scratch import is_mapped
from fuzzyrough._table.sparse import Matrix

#: The first fields of `Shape` in `src/regression/basis.rs`.
_FIELDS = "degree", "has_value", "has_gap", "indicators", "distinct", "infinite", "categories"
_SHAPE = np.dtype([(name, np.float64) for name in _FIELDS])


@dataclass(frozen=True)
class Terms:
    """Terms are numbered through the columns, which are numbered by their place in `columns`.

    A number has the first polynomial of its rank, its value, the further polynomials and a mark for
    gaps, or those of them that it can have. Categories have indicators, the commonest first.
    """

    #: Their positions among the cells.
    columns: Indices
    #: A `Shape` for each column. Stored predictors hold them as this matrix.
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

    def __len__(self) -> int:
        return len(self.owners)

    def only(self, some: Indices) -> "Terms":
        return Terms(self.columns[some], self.shapes[some], self.categories)

    def block(self, cells: Matrix, rows: Indices, roots: Singles, runner: Runner) -> Block:
        return self.blocks(cells, [(rows, roots)], runner)[0]

    def blocks(
        self, cells: Matrix, parts: Iterable[tuple[Indices, Singles]], runner: Runner
    ) -> list[Block]:
        """From each one's rows and roots. If the cells are on disk, so are the blocks."""
        given = [(rows.astype(np.uint32), roots) for rows, roots in parts]
        folder = tempfile.gettempdir() if is_mapped(cells) else None
        columns = self.columns.astype(np.uintp)
        return Block.of_parts(self._basis, cells, columns, given, folder, runner)

    @lazy
    def _basis(self) -> Basis:
        return Basis(
            *(np.require(part, None, ["C", "A"]) for part in (self.shapes, self.categories))
        )

    @lazy
    def _records(self) -> NDArray[np.void]:
        return np.ascontiguousarray(self.shapes[:, : len(_FIELDS)]).view(_SHAPE).ravel()

    @lazy
    def sizes(self) -> Indices:
        """How many terms each column has."""
        counts = (self._records[name] for name in ("degree", "has_value", "has_gap", "indicators"))
        return np.asarray(sum(counts), dtype=np.intp)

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

    @lazy
    def is_value(self) -> Mask:
        return np.asarray((self._records["has_value"] > 0)[self.owners] & (self.places == 1))

    @lazy
    def is_gap(self) -> Mask:
        is_last = self.places == self.sizes[self.owners] - 1
        return np.asarray((self._records["has_gap"] > 0)[self.owners] & is_last)

    @lazy
    def is_slope(self) -> Mask:
        """The terms of a plain regression: a number's value and its gaps, and all indicators."""
        is_plain = self.is_nominal | (self._records["has_value"] == 0)
        is_first = is_plain[self.owners] & (self.places == 0)
        return np.asarray(is_first | self.is_value | self.is_gap | self.is_nominal[self.owners])

    @lazy
    def is_curve(self) -> Mask:
        """The polynomials from the second on."""
        return np.asarray(~self.is_slope & (self.places > 0))

    @property
    def varies(self) -> Mask:
        return self._records["distinct"] > 1

    @property
    def has_infinite(self) -> Mask:
        return self._records["infinite"] > 0

    @lazy
    def is_nominal(self) -> Mask:
        return self._records["categories"] > 0

    def of(self, columns: Any, most: int | None = None) -> list[int]:
        """The terms of these columns; with `most`, only each one's first few."""
        starts, sizes = self.starts[columns], self.sizes[columns]
        ends = starts + (sizes if most is None else np.minimum(sizes, most))
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        return [term for start, end in pairs for term in range(start, end)]

    def slopes_of(self, columns: Any) -> list[int]:
        own = np.array(self.of(columns), dtype=np.intp)
        slopes: list[int] = own[self.is_slope[own]].tolist()
        return slopes
