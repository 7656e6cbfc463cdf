"""Whether the order of a file's rows is an order in time."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.columns import UNUSED
from fuzzyrough._table.table import Table

_FEWEST_ROWS = 30
#: So many rows from the start, and so many columns, are looked at.
_MOST_ROWS, _MOST_COLUMNS = 2000, 64
#: Neighbours count as alike from so many standard errors on.
_CLEAR = 4.0
_STRONG = 0.5
_LEVELS = 16
#: Numbers are sorted, perhaps in batches, if fewer than this share of their steps go the other way.
_FEW_TURNS = 0.02


def follows_in_time(table: Table) -> bool:
    """Whether neighbouring rows are alike in the target, and in a column for reasons of its own.

    It takes both to make chance look like evidence. Where a file is merely sorted by its target,
    the columns are alike only through the target.
    """
    target, count = table.target, min(len(table.rows), _MOST_ROWS)
    if count < _FEWEST_ROWS:
        return False
    changes, levels = np.diff(target.values / 2), target.classes[:count]
    turns = min((changes > 0).mean(), (changes < 0).mean()) if target.labels is None else 1
    if target.labels is None:
        line = _ranks(target.values[None, :count])
        levels = (line[0] * _LEVELS).astype(np.intp) * (turns < _FEW_TURNS)
    elif np.count_nonzero(changes) < 2 * target.n_classes:
        return False
    else:
        line = 1.0 * (levels == np.argsort(-np.bincount(levels), kind="stable")[:2, None])
    if max(_likeness(line, 0 * levels).max() * np.sqrt(count), _drift(line).max()) < _CLEAR:
        return False
    used = np.flatnonzero(table.columns.kinds != UNUSED)
    used = used[:: max(1, -(-len(used) // _MOST_COLUMNS))]
    lines = _ranks(table.columns.lines(used, np.arange(count)))
    steps = np.diff(lines)
    is_key = ((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)) & steps.any(axis=1)
    if is_key.any():
        # The file is sorted by a column, so the others may be alike through that one.
        levels = (lines[is_key.argmax()] * _LEVELS).astype(np.intp)
    found = _likeness(lines[~is_key], levels)
    if turns < _FEW_TURNS:
        # A series that only grows looks sorted too.
        return bool((found > _STRONG).sum() > len(found) / 2)
    return bool(found.max(initial=0) * np.sqrt(count) > _CLEAR)


def _drift(lines: Floats) -> Floats:
    """How far long stretches of each line differ, as a normal deviate by Wilson and Hilferty."""
    centred, spread = lines - lines.mean(axis=1, keepdims=True), 2 / (9 * (_LEVELS - 1))
    parts = np.array_split(centred, _LEVELS, axis=1)
    between = sum(part.sum(axis=1) ** 2 / part.shape[1] for part in parts) / (_LEVELS - 1)
    found: Floats = (np.cbrt(between / (centred.var(axis=1) + 1e-12)) - 1 + spread) / np.sqrt(
        spread
    )
    return found


def _ranks(lines: Floats) -> Floats:
    """From 0 to 1, with gaps in the middle."""
    found = np.full(lines.shape, 0.5)
    for ranks, line in zip(found, lines, strict=True):
        present = np.isfinite(line)
        _, codes, counts = np.unique(line[present], return_inverse=True, return_counts=True)
        ranks[present] = ((np.cumsum(counts) - counts / 2) / max(1, counts.sum()))[codes]
    return found


def _likeness(lines: Floats, levels: Indices) -> Floats:
    """Each line's correlation from row to row, apart from its mean at each level.

    The denominator allows for a few far rows, which can be neighbours by chance.
    """
    sizes, found = np.bincount(levels).clip(min=1), np.zeros(len(lines))
    for k, line in enumerate(lines):
        left = line - (np.bincount(levels, line) / sizes)[levels]
        products = left[1:] * left[:-1]
        spread = max(np.square(left).sum(), np.sqrt(len(left) * np.square(products).sum()))
        found[k] = products.sum() / (spread + 1e-9)
    return found
