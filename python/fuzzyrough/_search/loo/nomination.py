"""A quick screen for pairs of columns whose product follows the target."""

from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._search.loo import tuning
from fuzzyrough._search.scorer import Scorer
from fuzzyrough._table.columns import NOMINAL
from fuzzyrough._table.table import Table

#: Columns screened against all others at a time, which bounds the memory.
_BLOCK = 128


def nominate(table: Table, scorer: Scorer, items: Indices, count: int) -> Indices:
    """Up to `count` pairs of `items`, as rows of two, the most promising first.

    Each column becomes two contrasts. Matrix products then correlate the target with the product
    of any two contrasts, at O(n) a pair where the measure itself takes O(n²).
    """
    rows = np.arange(0, len(table.weights), -(-len(table.weights) // tuning.NOMINATION_ROWS))
    responses = _responses(table, rows)
    most_items = int(np.sqrt(tuning.NOMINATION_BUDGET / len(rows) / len(responses)))
    if len(items) > most_items:
        items = np.sort(items[np.argsort(-scorer.add_each([], items), kind="stable")[:most_items]])
    columns = np.array([scorer.columns([item])[0] for item in items.tolist()], dtype=np.intp)
    cells, is_nominal = (
        table.columns.values[np.ix_(rows, columns)],
        table.columns.kinds[columns] == NOMINAL,
    )
    contrasts = _contrasts(cells, is_nominal, scorer.check)

    best = np.empty((0, 3))
    for start in range(0, len(items), _BLOCK):
        scorer.check()
        block, later = contrasts[2 * start : 2 * (start + _BLOCK)], contrasts[2 * start :]
        squares = sum(np.square((block * response) @ later.T) for response in responses)
        evidence = np.triu(np.reshape(squares, (len(block) // 2, 2, -1, 2)).sum(axis=(1, 3)), 1)
        top = np.argpartition(-evidence, min(count, evidence.size - 1), axis=None)[:count]
        first, second = np.unravel_index(top, evidence.shape)
        found = np.column_stack([-evidence[first, second], first + start, second + start])
        best = np.unique(np.vstack([best, found[first < second]]), axis=0)[:count]
    return items[best[:, 1:].astype(np.intp)]


def _responses(table: Table, rows: Indices) -> list[Floats]:
    """The weighted, centred target; for classes, whether a row is in each of the largest."""
    weights, values = table.weights[rows], table.target.values[rows]
    if table.target.labels is None:
        targets = [values / np.abs(values).max()]
    else:
        codes, counts = np.unique(values, return_counts=True)
        largest = codes[
            np.argsort(-counts, kind="stable")[
                : min(tuning.NOMINATION_CLASSES, max(1, len(codes) - 1))
            ]
        ]
        targets = [(values == code).astype(np.float64) for code in largest]
    return [weights * (target - np.average(target, weights=weights)) for target in targets]


def _contrasts(values: Floats, is_nominal: Mask, check: Callable[[], None]) -> Floats:
    """Two uncorrelated, standardised rows a column: level and extremity, or two splits."""
    contrasts = np.zeros((values.shape[1], 2, len(values)))
    for column, (first, second), nominal in zip(values.T, contrasts, is_nominal, strict=True):
        check()
        present = ~np.isnan(column)
        if not present.any():
            continue
        _, codes, counts = np.unique(column[present], return_inverse=True, return_counts=True)
        if nominal:
            # Alternating signs by frequency let every category, however many, count in both.
            rank = np.argsort(np.argsort(-counts, kind="stable"))[codes]
            level, other = (rank % 2).astype(np.float64), (rank // 2 % 2).astype(np.float64)
        else:
            level = (np.cumsum(counts) - counts / 2)[codes] / len(codes) - 0.5
            other = np.abs(level)
        first[present] = _unit(level)
        second[present] = _unit(other - first[present] * np.mean(other * first[present]))
    return contrasts.reshape(-1, len(values))


def _unit(values: Floats) -> Floats:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 else np.zeros_like(values)
