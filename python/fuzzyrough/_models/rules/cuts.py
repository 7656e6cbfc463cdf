"""Nguyen's global discernibility heuristic: the cuts that tell the classes apart."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from fuzzyrough._base.checks import check_count, spell
from fuzzyrough._base.types import Floats, Indices, Mask

#: The column, the cut, and the training values on either side of it.
Cut: TypeAlias = tuple[int, float, float, float]

#: Each cut costs a pass over the table, and noisy labels on one column ask for a cut every other
#: row. Tables whose columns do tell the classes apart take tens of cuts, or a few hundred.
MAX_CUTS = 2_000
#: Columns are scored in batches of about this many cells, whose work arrays fit the cache.
_BATCH_CELLS = 2**16


def find_cuts(
    values: Floats, numeric: Sequence[int], classes: Indices, max_cuts: int | None
) -> list[Cut]:
    """The cuts in the order chosen.

    A block is a set of rows that no cut has separated yet. Only blocks of several classes matter.
    """
    if max_cuts is not None:
        check_count(spell("max_cuts"), max_cuts)
    columns = [column for column in numeric if _varies(values[:, column])]
    cells = np.ascontiguousarray(values.T[columns])
    # For each column, the rows of mixed blocks by rising value, gaps last.
    order = np.argsort(cells, axis=1)
    rows, blocks = np.arange(len(classes)), np.zeros(len(classes), dtype=np.intp)
    cuts: list[Cut] = []
    while columns and len(cuts) != max_cuts:
        rows = rows[is_mixed(blocks[rows], classes[rows])]
        if len(rows) < 2:
            break
        if len(rows) < order.shape[1]:
            order = order[np.isin(order, rows, kind="table")].reshape(len(columns), -1)
        blocks[rows] = _renumbered(blocks[rows])
        gains, below = _best_cuts(cells, order, blocks, classes)
        best = int(gains.argmax())
        if gains[best] == 0:
            break
        if max_cuts is None and len(cuts) == MAX_CUTS:
            raise ValueError(
                f"telling the classes apart takes more than the limit of {MAX_CUTS:,} cuts, "
                f"as it does when labels are noisy: set {spell('max_cuts')}"
            )
        cut = _cut_above(columns[best], cells[best], below[best])
        cuts.append(cut)
        split = cells[best, rows]
        blocks[rows] = 3 * blocks[rows] + (split >= cut[1]) + 2 * np.isnan(split)
    return cuts


def by_column(cuts: Iterable[Cut]) -> dict[int, list[Cut]]:
    """Each column's cuts, rising."""
    grouped: dict[int, list[Cut]] = {}
    for cut in sorted(cuts):
        grouped.setdefault(cut[0], []).append(cut)
    return grouped


def intervals(numbers: Floats, cuts: Sequence[Cut]) -> Floats:
    """How many of a column's rising cuts lie at or below each number. Gaps stay NaN."""
    counts = np.searchsorted([cut[1] for cut in cuts], numbers, side="right")
    return np.where(np.isnan(numbers), np.nan, counts)


def is_mixed(blocks: Indices, classes: Indices) -> Mask:
    """For each row, whether its block holds more than one class."""
    some_class = np.zeros(blocks.max() + 1, dtype=np.intp)
    some_class[blocks] = classes
    mixed = np.zeros(len(some_class), dtype=bool)
    mixed[blocks[classes != some_class[blocks]]] = True
    return mixed[blocks]


def _varies(numbers: Floats) -> bool:
    return bool(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))


def _renumbered(groups: Indices) -> Indices:
    return np.cumsum(np.bincount(groups) > 0, dtype=np.intp)[groups] - 1


def _best_cuts(
    cells: Floats, order: Indices, blocks: Indices, classes: Indices
) -> tuple[Indices, Floats]:
    """For each column, the most pairs that one cut separates, and the value just below that cut."""
    # A part is one class of one block.
    rows, parts = order[0], np.zeros_like(blocks)
    keys = blocks[rows] * (classes.max() + 1) + classes[rows]
    parts[rows] = np.unique(keys, return_inverse=True)[1]
    gains, below = np.zeros(len(cells), dtype=np.intp), np.zeros(len(cells))
    step = max(1, _BATCH_CELLS // len(rows))
    for batch in (slice(start, start + step) for start in range(0, len(cells), step)):
        rising = np.take_along_axis(cells[batch], order[batch], axis=1)
        gaps = np.isnan(rising)
        in_block, block_gaps = _pairs_across(blocks[order[batch]], gaps)
        in_part, part_gaps = _pairs_across(parts[order[batch]], gaps)
        across = np.where(rising[:, :-1] < rising[:, 1:], (in_block - in_part)[:, :-1], 0)
        most = across.max(axis=1)
        gains[batch] = most + block_gaps - part_gaps
        # Where a cut can only set the gaps apart, all tie and the lowest wins.
        best = rising[np.arange(len(rising)), across.argmax(axis=1)]
        below[batch] = np.where(most > 0, best, -np.inf)
    return gains, below


def _pairs_across(groups: Indices, gaps: Mask) -> tuple[Indices, Indices]:
    """Counts pairs of rows of the same group. Each column has the same rows, gaps last.

    Returns the pairs of values that a cut after each position separates, and each column's pairs of
    a value and a gap.
    """
    sizes = np.bincount(groups[0])
    # numpy sorts 8 and 16 bits by radix, in linear time.
    by_group = np.argsort(groups.astype(np.min_scalar_type(len(sizes))), axis=1, kind="stable")
    ranks = np.arange(groups.shape[1]) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # As the cut passes a row, it parts the row from the later ones and rejoins it to the earlier.
    changes = np.empty_like(groups)
    np.put_along_axis(changes, by_group, np.repeat(sizes, sizes) - 1 - 2 * ranks, axis=1)
    if not gaps.any():
        return changes.cumsum(axis=1), np.zeros(len(groups), dtype=np.intp)
    keys = groups + len(sizes) * np.arange(len(groups))[:, None]
    gaps_beside = np.bincount(keys[gaps], minlength=len(sizes) * len(groups))[keys] * ~gaps
    return (changes - gaps_beside).cumsum(axis=1), gaps_beside.sum(axis=1)


def _cut_above(column: int, numbers: Floats, value: float) -> Cut:
    below = float(max(value, np.nanmin(numbers)))
    above = float(numbers[numbers > below].min())
    # The sum could overflow, and the middle of two adjacent floats could round down.
    middle = below / 2 + above / 2
    return column, middle if middle > below else above, below, above
