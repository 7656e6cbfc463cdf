"""The typed columns of a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import require
from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._settings.relations import Similarity
from fuzzyrough._table.cells import Categories, as_categories, check_finite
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

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.values, Sparse)

    def of_kind(self, kind: int) -> Indices:
        return np.flatnonzero(self.kinds == kind)

    def take(self, rows: Indices) -> "Columns":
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
    return np.asarray(values.T[columns[:, None], rows])


def read_columns(
    source: Source,
    nominal: Collection[int],
    excluded: Sequence[int],
    fuzzy: list[list[int]],
    takes_sparse: bool,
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
        is_kept = takes_sparse and 2 * len(pending) < len(kinds)
        values = values if is_kept else values.dense()
    elif source.matrix is None:
        values = np.zeros((source.n_rows, len(kinds)), order="F")
        pending = [*np.flatnonzero(kinds != UNUSED).tolist(), *memberships]
    else:
        pending = np.flatnonzero(kinds == NOMINAL).tolist()
        values = np.require(source.matrix, np.float64, "A")
        values = values.copy(order="F") if pending else values

    numbers_as_text, replaced = [], {}
    for column in pending:
        cells, what = source.cells(column), f"column {source.names[column]!r}"
        if isinstance(cells, Categories) and column in memberships:
            raise ValueError(f"{what} is part of a fuzzy-valued attribute, but holds no numbers")
        if isinstance(cells, Categories) and kinds[column] == NUMERIC and _spell_numbers(cells):
            numbers_as_text.append(column)
        if isinstance(cells, Categories) or kinds[column] == NOMINAL:
            kinds[column], cells = NOMINAL, as_categories(cells, what).codes
        if isinstance(values, Sparse):
            replaced[column] = cells.astype(np.float64)
        else:
            values[:, column] = cells
    values = values.with_columns(replaced) if replaced else values
    return Columns(source.names, values, kinds, fuzzy, numbers_as_text)


def _spell_numbers(categories: Categories) -> bool:
    """Whether there are many categories and nearly all of them read as numbers."""
    sample = [str(label) for label in categories.labels[:100]]
    numbers = sum(text.strip().lstrip("+-").replace(".", "", 1).isdigit() for text in sample)
    return len(sample) > 20 and numbers >= 0.9 * len(sample)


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
