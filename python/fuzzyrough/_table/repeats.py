"""Rows that are equal in every column, and whether they are copies or evidence."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns

_PROBE_COLUMNS = 64
_PROBE_ROWS = 64
#: The most distinct rows and columns by which copies are told from chance.
_JUDGED_ROWS, _JUDGED_COLUMNS = 2000, 200
#: Where rows are equal by chance, at least this share of them differ from another in one cell.
_NEAR_SHARE = 1 / 3


@dataclass(frozen=True)
class Repeats:
    #: The rows that have an equal, and for each the first row that it equals.
    rows: Indices
    firsts: Indices
    #: The columns that were compared.
    columns: Indices

    def sets(self, n_rows: int) -> Indices:
        """For every row, the first row that it equals."""
        labels = np.arange(n_rows)
        labels[self.rows] = self.firsts
        return labels

    def surplus(self, target: Floats) -> Indices:
        """The rows that repeat an earlier row, target and all. `target` has a column for each."""
        keys = np.column_stack([self.firsts, target[self.rows]])
        return np.delete(self.rows, np.unique(keys, axis=0, return_index=True)[1])

    def are_copies(self, values: Floats) -> bool:
        """Whether the columns allow far more distinct rows than there are.

        In a small nominal table they do not, and equal rows are real evidence.
        """
        distinct = np.flatnonzero(self.sets(len(values)) == np.arange(len(values)))
        rows = distinct[:: -(-len(distinct) // _JUDGED_ROWS)]
        if not self.rows.size or len(rows) < 2:
            return False
        columns = self.columns[:: -(-len(self.columns) // (10 * _JUDGED_COLUMNS))]
        bits = _hashed(values[np.ix_(rows, columns)], 0)
        # If the columns were independent, this would be the logarithm of the possible rows.
        room = -np.log(_chance_of_equal(bits)).sum() / np.log(len(distinct))
        if not 2 < room < 3 or len(columns) > _JUDGED_COLUMNS:
            return bool(room >= 3)
        all_but_one = bits.sum(axis=1, keepdims=True) - bits
        order = np.argsort(all_but_one, axis=0)
        same = np.diff(np.take_along_axis(all_but_one, order, axis=0), axis=0) == 0
        return len(np.union1d(order[1:][same], order[:-1][same])) < _NEAR_SHARE * len(rows)


def serial_columns(columns: Columns) -> Indices:
    """Those that number or name the rows. Codes count up as categories first appear."""
    last = min(_PROBE_ROWS, len(values := columns.values) - 1)
    suspects = np.flatnonzero((values[last] == values[0] + last) & (columns.kinds != UNUSED))
    return np.compress((values[1:, suspects] > values[:-1, suspects]).all(axis=0), suspects)


def find_repeats(columns: Columns, ignored: Indices | None = None) -> Repeats:
    values, is_used = columns.values, columns.kinds != UNUSED
    is_used[[column for members in columns.fuzzy for column in members]] = True
    is_used[[] if ignored is None else ignored] = False
    used = np.flatnonzero(is_used)
    rows, hashes = np.arange(len(values) if used.size else 0), np.uint64(0)
    start, width = 0, 2 + 6 * bool((columns.kinds[used[:2]] == NOMINAL).any())
    firsts = rows
    if columns.is_sparse:
        found, part = np.zeros(len(values), dtype=np.uint64), values.only(used)
        factors = _factors(0, len(used))[part.columns]
        np.add.at(found, part.rows, _mixed(part.stored) * factors)
        rows, hashes = _shared(rows, found[: len(rows)])
        start = len(used)
    while rows.size and start < len(used):
        some = used[start : start + width]
        part = values[:, some] if start == 0 else values[np.ix_(rows, some)]
        # Only rows whose hash so far is shared need the next columns. Mostly there are none.
        rows, hashes = _shared(rows, hashes + _hashed(part, start).sum(axis=1))
        start, width = start + width, min(4 * width, _PROBE_COLUMNS)
    if rows.size:
        _, first, codes = np.unique(hashes, return_index=True, return_inverse=True)
        firsts = rows[first][codes]
    return Repeats(rows, firsts[: len(rows)], used)


def _shared(rows: Indices, hashes: NDArray[np.uint64]) -> tuple[Indices, Any]:
    ordered = np.sort(hashes)
    is_shared = np.isin(hashes, np.unique(ordered[1:][ordered[1:] == ordered[:-1]]))
    return rows[is_shared], hashes[is_shared]


def _hashed(cells: Floats, seed: int) -> NDArray[np.uint64]:
    """Each cell as 64 bits, mixed in another way for each column. A 0 stays 0."""
    return _mixed(cells) * _factors(seed, cells.shape[1])


def _mixed(cells: Floats) -> NDArray[np.uint64]:
    # Adding 0 turns −0 into 0; every missing cell becomes the same bits.
    bits = np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)
    mixed: NDArray[np.uint64] = bits ^ (bits >> np.uint64(32))
    return mixed


@lru_cache(maxsize=16)
def _factors(seed: int, count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(seed).integers(2**63, size=count, dtype=np.uint64) | np.uint64(1)


def _chance_of_equal(bits: NDArray[np.uint64]) -> Floats:
    """For each column, about the share of pairs of rows that have equal cells."""
    ordered, position = np.sort(bits, axis=0), np.arange(len(bits))[:, None]
    is_new = np.vstack([np.ones((1, bits.shape[1]), dtype=bool), ordered[1:] != ordered[:-1]])
    pairs = (position - np.maximum.accumulate(is_new * position, axis=0)).sum(axis=0)
    chance: Floats = (pairs + 0.5) / (len(bits) * (len(bits) - 1) / 2 + 0.5)
    return chance
