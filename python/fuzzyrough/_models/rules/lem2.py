"""Grzymala-Busse's LEM2 on the intervals between cuts, and the vote of its rules."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from operator import and_
from typing import TypeAlias

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.rules.cuts import Cut, by_column, find_cuts, intervals, is_mixed
from fuzzyrough._table.schema import Schema

#: The class, the conditions as (column, code), and the number of training rows covered.
CodedRule: TypeAlias = tuple[int, list[tuple[int, int]], int]

#: A rule costs up to a pass over the table, and noisy labels can ask for a rule for each distinct
#: row. This admits 50,000 distinct rows of 40 columns, or 100,000 of 10.
MAX_WORK = 10**11
#: A column of ids has a condition a row, and keeping them all would take quadratic memory.
_MOST_KEPT = 4_096


def learn_lem2(
    schema: Schema, values: Floats, classes: Indices, max_cuts: int | None
) -> tuple[list[Cut], list[CodedRule]]:
    cuts = find_cuts(values, schema.numeric, classes, max_cuts)
    return cuts, induce(coded(schema, cuts, values), classes)


def kept_columns(schema: Schema, cuts: Sequence[Cut]) -> list[int]:
    """The nominal columns, and the numeric ones with a cut."""
    return sorted({*schema.labels, *(cut[0] for cut in cuts)})


def coded(schema: Schema, cuts: Sequence[Cut], values: Floats) -> Indices:
    """The kept columns as codes. A gap in a numeric column comes after its last interval."""
    columns, grouped = kept_columns(schema, cuts), by_column(cuts)
    codes = np.empty((len(values), len(columns)), dtype=np.intp, order="F")
    for position, column in enumerate(columns):
        cells = values[:, column]
        if column in grouped:
            cells = np.nan_to_num(intervals(cells, grouped[column]), nan=len(grouped[column]) + 1)
        codes[:, position] = cells
    return codes


def induce(codes: Indices, classes: Indices) -> list[CodedRule]:
    """The rules of each class in turn, in the order found. Codes start at 0."""
    n_rows, n_columns = codes.shape
    blocks = np.zeros(n_rows, dtype=np.intp)
    for column in codes.T:
        blocks = np.unique(blocks * (column.max() + 1) + column, return_inverse=True)[1]
    is_certain = ~is_mixed(blocks, classes)
    n_distinct = len(np.unique(blocks[is_certain]))
    if n_rows * n_distinct * n_columns > MAX_WORK:
        raise ValueError(
            f"{n_rows:,} rows × {n_distinct:,} distinct rows × {n_columns:,} columns is past the "
            f"limit of {MAX_WORK:,} for rules: select columns first, sample the rows, "
            f"or set {spell('max_cuts')}"
        )
    if not (n_distinct and n_columns):
        return []
    conditions = _Conditions(codes)
    return [
        (label, sorted(conditions.pairs[condition] for condition in rule), support)
        for label in np.unique(classes[is_certain]).tolist()
        for rule, support in _cover(conditions, is_certain & (classes == label))
    ]


def vote(rules: Sequence[CodedRule], codes: Indices, class_counts: Sequence[int]) -> Floats:
    """Each class's share of the votes, for each row."""
    votes, matching = np.zeros((len(codes), len(class_counts))), _matcher(codes)
    # A partly met rule votes with its support for each condition met, so conditions can vote alone.
    partial: Counter[tuple[int, int, int]] = Counter()
    for label, conditions, support in rules:
        met = reduce(and_, (matching(*condition) for condition in conditions))
        votes[_rows_in(met), label] += support * len(conditions)
        partial.update({(*condition, label): support for condition in conditions})
    if unmatched := _as_bits(np.asarray(~votes.any(axis=1))):
        for (column, code, label), weight in partial.items():
            votes[_rows_in(matching(column, code) & unmatched), label] += weight
    votes[~votes.any(axis=1)] = class_counts
    shares: Floats = votes / votes.sum(axis=1, keepdims=True)
    return shares


def covered(rules: Sequence[CodedRule], codes: Indices) -> int:
    """How many rows meet at least one rule."""
    rows, matching = 0, _matcher(codes)
    for _, conditions, _ in rules:
        rows |= reduce(and_, (matching(*condition) for condition in conditions))
    return rows.bit_count()


class _Conditions:
    """Every column = code, numbered so that the lowest number wins a tie."""

    def __init__(self, codes: Indices) -> None:
        widths = codes.max(axis=0) + 1
        flat = np.ascontiguousarray(codes + (np.cumsum(widths) - widths))
        order = np.argsort(np.bincount(flat.ravel()), kind="stable")
        pairs = [(column, code) for column, width in enumerate(widths) for code in range(width)]
        self.pairs = [pairs[position] for position in order]
        # The condition that each cell meets, in the narrowest type: rows of it are gathered often.
        self._cells = np.argsort(order).astype(np.min_scalar_type(len(order)))[flat]
        self._columns = np.ascontiguousarray(self._cells.T)
        self._matching = _matcher(codes)

    def bits(self, condition: int) -> int:
        return self._matching(*self.pairs[condition])

    def rows(self, rule: list[int]) -> Indices:
        return _rows_in(reduce(and_, map(self.bits, rule)))

    def counts(self, rows: Indices) -> Indices:
        """How many of these rows meet each condition."""
        return np.bincount(self._cells.take(rows, axis=0).ravel(), minlength=len(self.pairs))

    def narrow(self, rows: Indices, counts: Indices, condition: int) -> tuple[Indices, Indices]:
        """The rows that meet the condition, and their counts, from whichever side is smaller."""
        meets = self._columns[self.pairs[condition][0]].take(rows) == condition
        kept = rows.compress(meets)
        if 2 * len(kept) <= len(rows):
            return kept, self.counts(kept)
        return kept, counts - self.counts(rows.compress(~meets))


def _cover(conditions: _Conditions, lower: Mask) -> list[tuple[list[int], int]]:
    """The rules for one lower approximation, with their support."""
    outside, goal = _as_bits(~lower), np.flatnonzero(lower)
    counts, times_covered = conditions.counts(goal), np.zeros(len(lower), dtype=np.intp)
    found = []
    while len(goal):
        rule = _shorten(conditions, _grow(conditions, goal, counts, outside), outside)
        found.append(rule)
        rows = conditions.rows(rule)
        fresh = rows[times_covered[rows] == 0]
        times_covered[rows] += 1
        goal, counts = np.delete(goal, goal.searchsorted(fresh)), counts - conditions.counts(fresh)
    needed = []
    for rule in found:
        rows = conditions.rows(rule)
        if times_covered[rows].min() > 1:
            times_covered[rows] -= 1
        else:
            needed.append((rule, len(rows)))
    return needed


def _grow(conditions: _Conditions, goal: Indices, counts: Indices, outside: int) -> list[int]:
    rule: list[int] = []
    while True:
        rule.append(int(counts.argmax()))
        if not (outside := outside & conditions.bits(rule[-1])):
            return rule
        goal, counts = conditions.narrow(goal, counts, rule[-1])
        counts[rule] = 0


def _shorten(conditions: _Conditions, rule: list[int], outside: int) -> list[int]:
    # The rows outside that meet all later conditions, for each condition.
    later = [*accumulate(map(conditions.bits, rule[:0:-1]), and_, initial=outside)][::-1]
    kept: list[int] = []
    for condition, wrong in zip(rule, later, strict=True):
        if wrong & outside:
            kept.append(condition)
            outside &= conditions.bits(condition)
    return kept or rule[-1:]


def _as_bits(mask: Mask) -> int:
    """A set of rows as the bits of an int, so that a conjunction is one `&`."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def _rows_in(bits: int) -> Indices:
    packed = np.frombuffer(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), dtype=np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def _matcher(codes: Indices) -> Callable[[int, int], int]:
    """A function from a column and a code to the rows that have it."""
    return lru_cache(_MOST_KEPT)(lambda column, code: _as_bits(codes[:, column] == code))
