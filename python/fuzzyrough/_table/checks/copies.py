"""Rows that equal others, and whether they are copies or evidence; and copies of a column."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.cells import as_categories
from fuzzyrough._table.columns import NOMINAL, UNUSED, Columns
from fuzzyrough._table.table import Table

#: Copies mislead from this share of all rows on, or of one class. Clean tables have a few.
_COPIES_OF_ALL, _COPIES_OF_CLASS = 0.12, 0.25
_FEWEST_COPIES = 10
#: Equal rows are repeated trials if this share of their sets differ in the target. They are groups
#: if they are this share of all rows.
_MIXED_SHARE, _TRIALS_OF_ALL = 0.2, 0.5
#: The most columns and rows that are hashed at a time.
_PROBE_COLUMNS, _SLAB_ROWS = 64, 2**14
#: The most distinct rows and columns by which copies are told from chance.
_JUDGED_ROWS, _JUDGED_COLUMNS = 2000, 200
#: Where rows are equal by chance, at least this share of them differ from another in one cell.
_NEAR_SHARE = 1 / 3
#: Of a column's range. It absorbs a conversion of units in 32-bit floats.
_TOLERANCE = 1e-6
#: Where the bulk of a column spans less than one part in so many, the tolerance shrinks with it.
_BULK_SLACK = 1000
_PROBE_ROWS = 12
#: Among more columns than this, it pays to try one of those rows first.
_MANY_COLUMNS = 500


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


def without_copies(table: Table, needs: Needs) -> Table:
    if not (copies := surplus_rows(table, needs)).size:
        return table
    if needs.weighs_copies:
        originals = originals_of(table, copies)
        weights = np.bincount(originals, table.weights, len(originals)).astype(np.float64)
        return replace(table, weights=weights / weights.max()).take(np.unique(originals))
    warning = f"{_described(copies, table)} Each counts once."
    fewer = table.take(np.delete(np.arange(len(table.rows)), copies))
    return replace(fewer, warnings=[*table.warnings, warning])


def about_copies(table: Table, needs: Needs) -> list[str]:
    """Of those that are still in the table."""
    advice = f"Mend that, or use {spell('method', 'learned')}."
    if "copies" in needs.repairs:
        if table.study.groups is not None or not table.layout.excluded:
            return []
        advice = (
            "They differ in an id or another column that is left out, so all of them count. If "
            f"they are copies, drop them; if they belong together, set {spell('row_groups')}."
        )
    copies = _misleading_repeats(table, needs, ())
    return [f"{_described(copies, table)} {advice}"] if copies.size else []


def surplus_rows(table: Table, needs: Needs) -> Indices:
    """The rows that copy an earlier one in every column, even in an id, if they are many."""
    return _misleading_repeats(table, needs, table.layout.excluded)


def _misleading_repeats(table: Table, needs: Needs, left_out: Sequence[int]) -> Indices:
    repeats = _find_repeats(table.columns)
    if len(repeats.rows) < _FEWEST_COPIES or (
        needs.has_tests and _are_trials(repeats, np.nan_to_num(table.target.values, nan=np.inf))
    ):
        return repeats.rows[:0]
    copies = repeats.surplus(_keys(table, left_out))
    is_enough = len(copies) >= _FEWEST_COPIES and _are_many(copies, table)
    return copies if is_enough and repeats.are_copies(table.columns.values) else copies[:0]


def _are_trials(repeats: Repeats, target: Floats) -> bool:
    """Whether rows with equal columns often differ in the target, which copies never do."""
    mixed = np.unique(repeats.firsts[target[repeats.rows] != target[repeats.firsts]])
    return len(mixed) > _MIXED_SHARE * len(np.unique(repeats.firsts))


def _keys(table: Table, left_out: Sequence[int]) -> Floats:
    """What else a copy shares. Equal rows of two patients, or of two days, are two observations."""
    keys = [*(target.values for target in table.targets), *table.study.by_row.values()]
    for column in {*left_out, *table.study.covariates}:
        # A column may have been excluded because it cannot be read.
        with suppress(TypeError, ValueError):
            keys.append(as_categories(table.source.cells(column), "").codes[table.rows])
    # Equal gaps must compare as equal.
    return np.nan_to_num(np.column_stack(keys), nan=np.inf)


def originals_of(table: Table, copies: Indices) -> Indices:
    """For every row: the row that it copies, or else itself."""
    originals = np.arange(len(table.rows))
    if copies.size:
        sets = _find_repeats(table.columns).sets(len(originals))
        keys = np.column_stack([sets, _keys(table, table.layout.excluded)])
        _, firsts, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        originals[copies] = firsts[codes.ravel()[copies]]
    return originals


def _are_many(copies: Indices, table: Table) -> bool:
    counts = np.bincount(classes := table.target.classes)
    copied = np.bincount(classes[copies], minlength=len(counts))
    return len(copies) >= _COPIES_OF_ALL * len(classes) or bool(
        (copied >= np.maximum(_FEWEST_COPIES, _COPIES_OF_CLASS * counts)).any()
    )


def _described(copies: Indices, table: Table) -> str:
    return (
        f"{len(copies):,} of {len(table.rows):,} rows repeat an earlier row, and a repeated row "
        "vouches for itself."
    )


def groups_of_equals(table: Table) -> Indices | None:
    """For every row the first that it equals, if most rows have an equal and not by chance."""
    repeats = _find_repeats(table.columns)
    is_repeated = len(repeats.rows) >= max(_FEWEST_COPIES, _TRIALS_OF_ALL * len(table.rows))
    sets = repeats.sets(len(table.rows))
    # A few distinct rows are the arms of an experiment, however many columns code them.
    if (
        is_repeated
        and len(np.unique(sets)) >= _FEWEST_COPIES
        and repeats.are_copies(table.columns.values)
    ):
        return sets
    return None


def about_conflicts(table: Table) -> list[str]:
    if not table.target.labels:
        return []
    repeats, classes = _find_repeats(table.columns), table.target.classes
    mixed = repeats.firsts[classes[repeats.rows] != classes[repeats.firsts]]
    if not (count := int(np.isin(repeats.firsts, mixed).sum())):
        return []
    return [
        f"{count:,} rows are identical to a row of a different class; "
        "no column can tell them apart."
    ]


def _find_repeats(columns: Columns) -> Repeats:
    values, is_used = columns.values, columns.kinds != UNUSED
    is_used[[column for members in columns.fuzzy for column in members]] = True
    used = np.flatnonzero(is_used)
    rows, hashes = np.arange(len(values) if used.size else 0), np.uint64(0)
    start, width = 0, 2 + 6 * bool((columns.kinds[used[:2]] == NOMINAL).any())
    firsts = rows
    if columns.is_sparse:
        found, part = np.zeros(len(values), dtype=np.uint64), values.only(used)
        factors = np.repeat(_factors(0, len(used)), np.diff(part.starts))
        np.add.at(found, part.rows, _mixed(part.stored) * factors)
        rows, hashes = _shared(rows, found[: len(rows)])
        start = len(used)
    while rows.size and start < len(used):
        some = used[start : start + width]
        slabs = np.split(rows, range(_SLAB_ROWS, len(rows), _SLAB_ROWS))
        more = [_hashed(columns.lines(some, slab).T, start).sum(axis=1) for slab in slabs]
        # Only rows whose hash so far is shared need the next columns. Mostly there are none.
        rows, hashes = _shared(rows, hashes + np.concatenate(more))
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


def duplicates_of(columns: Columns, column: int) -> list[int]:
    """The other columns with the relation of `column`, which must not be constant."""
    # It is read several times, which is slow across the rows of a table.
    ours = np.ascontiguousarray(columns.values[:, column])
    if columns.kinds[column] == UNUSED or (ends := _ends(ours)) is None:
        return []
    # A few rows rule out nearly every column, so that few are compared in full.
    probe = np.concatenate([ends, np.arange(_PROBE_ROWS) * len(ours) // _PROBE_ROWS])
    is_nominal, suspects = columns.kinds == NOMINAL, columns.kinds != UNUSED
    suspects[column] = False
    # Only a column of two values can be a copy of one of the other kind.
    is_strict = is_nominal.any() and not ((ours == ours[ends[0]]) | (ours == ours[ends[1]])).all()
    if is_strict:
        suspects &= is_nominal == is_nominal[column]
    if is_nominal[column] and is_strict:
        cells = columns.values[probe]
        suspects &= (
            (cells[1:] == cells[:-1]) == (ours[probe][1:] == ours[probe][:-1])[:, None]
        ).all(0)
        found = [k for k in np.flatnonzero(suspects) if _same_groups(ours, columns.values[:, k])]
    else:
        if len(suspects) > _MANY_COLUMNS:
            suspects &= _same_positions(ours[probe[:3]], columns.values[probe[:3]])
        others = np.flatnonzero(suspects)
        others = others[_same_positions(ours[probe], columns.values[probe[:, None], others])]
        if not others.size:
            return []
        rows = np.concatenate([ends, np.arange(len(ours))])
        tolerance = _tolerances(ours[rows])[:, None]
        found = [
            k
            for k in others
            if _same_positions(ours[rows], columns.values[rows, k][:, None], tolerance)[0]
        ]
    similarity = columns.similarities.get
    return [k for k in map(int, found) if similarity(k) == similarity(column)]


def _ends(cells: Floats) -> list[np.intp] | None:
    """The rows of the lowest and the highest cell, unless all are missing."""
    if not np.isnan(cells[lowest := cells.argmin()]):
        return [lowest, cells.argmax()]
    return None if np.isnan(cells).all() else [np.nanargmin(cells), np.nanargmax(cells)]


def _tolerances(ours: Floats) -> Floats:
    """For each row. One far cell stretches the range, and must not make all others look equal."""
    with np.errstate(all="ignore"):
        positions = (ours[2:] - ours[0]) / (ours[1] - ours[0])
        distinct = np.unique(positions[~np.isnan(positions)])
    if len(distinct) < 3:
        return np.full(len(positions), _TOLERANCE)
    gaps = np.sort(np.diff(distinct))
    bulk, middle = gaps[(len(gaps) - 1) // 2] * len(gaps), distinct[len(distinct) // 2]
    tolerances: Floats = _TOLERANCE * np.fmin(1, _BULK_SLACK * bulk + np.abs(positions - middle))
    return tolerances


def _same_positions(ours: Floats, theirs: Floats, tolerance: Floats | float = _TOLERANCE) -> Mask:
    """Whether each column of `theirs` maps linearly onto `ours`, which starts with its ends."""
    with np.errstate(all="ignore"):
        ours, positions = (
            (ours[2:] - ours[0]) / (ours[1] - ours[0]),
            (theirs[2:] - theirs[0]) / (theirs[1] - theirs[0]),
        )
        agree = np.abs(positions - ours[:, None]) <= tolerance
    same: Mask = (agree | (np.isnan(ours)[:, None] & np.isnan(theirs[2:]))).all(axis=0)
    return same


def _same_groups(ours: Floats, theirs: Floats) -> bool:
    pairs = np.unique(ours * (theirs.max() + 1) + theirs)
    return len(pairs) == len(np.unique(ours)) == len(np.unique(theirs))
