"""A quick screen for pairs of columns whose product follows the target."""

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import best_pairs
from fuzzyrough._reducts.scorer import Scorer
from fuzzyrough._table.columns import NOMINAL
from fuzzyrough._table.table import Table

#: Rows times columns squared; it keeps the matrix products to a few seconds.
_BUDGET = 3 * 10**10
#: Enough to show a correlation of 0.03, and no more than `loo` samples by default.
_MOST_ROWS = 10_000
#: Each class costs a matrix product, and the largest classes hold most of the evidence.
_MOST_CLASSES = 3
#: So many pairs, and so many columns, are worked on at a time, which then stay in the cache.
_BLOCK, _TILE = 128, 128
#: Rounding moves a pair by a few places among the best, and by a small share of many.
_SPARE, _SPARE_SHARE = 64, 0.05


def nominate(table: Table, scorer: Scorer, items: Indices, count: int) -> Indices:
    """Up to `count` pairs of `items`, as rows of two, the most promising first.

    Each column becomes two contrasts. The extension then correlates the target with the product
    of any two contrasts, at O(n) a pair where the measure itself takes O(n²).
    """
    rows = np.arange(0, len(table.weights), -(-len(table.weights) // _MOST_ROWS))
    responses = _responses(table, rows)
    most_items = int(np.sqrt(_BUDGET / len(rows) / len(responses)))
    if len(items) > most_items:
        items = np.sort(items[np.argsort(-scorer.add_each([], items), kind="stable")[:most_items]])
    columns = scorer.first_columns(items)
    cells = table.columns.values[np.ix_(rows, columns)]
    is_nominal = table.columns.kinds[columns] == NOMINAL
    contrasts = np.empty((2, len(items), len(rows)))
    for start in range(0, len(items), _TILE):
        scorer.check()
        at = slice(start, start + _TILE)
        contrasts[:, at] = _contrasts(cells.T[at], is_nominal[at])
    first, second = _contenders(contrasts, responses, count, scorer.runner)
    evidence = np.zeros(len(first))
    for at in (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK)):
        for response in responses:
            sums = np.einsum(
                "apn,bpn->pab", contrasts[:, first[at]] * response, contrasts[:, second[at]]
            )
            evidence[at] += np.square(sums).sum(axis=(1, 2))
    best = np.lexsort((second, first, -evidence))[:count]
    return items[np.column_stack([first[best], second[best]])]


def _contenders(
    contrasts: Floats, responses: list[Floats], count: int, runner: Runner
) -> tuple[Indices, Indices]:
    """The pairs that are best in 16-bit integers, with a few to spare for their rounding."""
    wanted = count + _SPARE + int(_SPARE_SHARE * count)
    found = best_pairs(contrasts, np.array(responses), wanted, runner).astype(np.intp)
    return found[::2], found[1::2]


def _responses(table: Table, rows: Indices) -> list[Floats]:
    """The weighted, centred target; for classes, whether a row is in each of the largest."""
    weights, values = table.weights[rows], table.target.values[rows]
    if table.target.labels is None:
        targets = [values / np.abs(values).max()]
    else:
        codes, counts = np.unique(values, return_counts=True)
        n_responses = min(_MOST_CLASSES, max(1, len(codes) - 1))
        largest = codes[np.argsort(-counts, kind="stable")[:n_responses]]
        targets = [(values == code).astype(np.float64) for code in largest]
    return [weights * (target - np.average(target, weights=weights)) for target in targets]


def _contrasts(cells: Floats, is_nominal: Mask) -> Floats:
    """For each row of `cells`, two orthonormal contrasts: level and extremity, or two splits."""
    present, order = ~np.isnan(cells), np.argsort(cells, axis=1)
    ordered, places = np.take_along_axis(cells, order, axis=1), np.arange(cells.shape[1])
    is_new = np.ones((len(cells), len(places) + 1), dtype=bool)
    is_new[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    # Mid-ranks, of all columns at once.
    starts = np.maximum.accumulate(places * is_new[:, :-1], axis=1)
    ends = np.minimum.accumulate(np.where(is_new[:, 1:], places + 1, len(places))[:, ::-1], axis=1)
    counts, level = present.sum(axis=1, keepdims=True).clip(min=1), np.empty(cells.shape)
    np.put_along_axis(level, order, (starts + ends[:, ::-1]) / 2 / counts - 0.5, axis=1)
    other = np.abs(level)
    for column in np.flatnonzero(is_nominal).tolist():
        # Alternating signs by frequency let every category, however many, count in both.
        _, codes, sizes = np.unique(cells[column], return_inverse=True, return_counts=True)
        rank = np.argsort(np.argsort(-sizes, kind="stable"))[codes]
        level[column], other[column] = rank % 2, rank // 2 % 2

    def mean(values: Floats) -> Floats:
        means: Floats = (values * present).sum(axis=1, keepdims=True) / counts
        return means

    def unit(values: Floats) -> Floats:
        centred = (values - mean(values)) * present
        spread = np.sqrt(mean(centred**2))
        scaled: Floats = centred / np.where(spread > 1e-9, spread, np.inf)
        return scaled

    first = unit(level)
    return np.stack([first, unit(other - first * mean(other * first))])
