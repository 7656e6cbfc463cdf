"""Whether the order of a file's rows is an order in time."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrough._base.types import Floats, Mask, Singles
from fuzzyrough._table.columns import NOMINAL, UNUSED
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
    """Whether neighbouring rows are alike in the target, and in a column, for reasons of their own.

    It takes both to make chance look like evidence. That a file is sorted by some of its columns is
    no such reason, and nor is a column's following the target.
    """
    target, count = table.target, min(len(table.rows), _MOST_ROWS)
    changes = np.diff(target.values / 2)
    if count < _FEWEST_ROWS or (target.labels and np.count_nonzero(changes) < 2 * target.n_classes):
        return False
    line = ranks = _ranks(target.values[None, :count])
    if target.labels:
        classes = target.classes[:count]
        line = 1.0 * (classes == np.argsort(-np.bincount(classes), kind="stable")[:2, None])
    if not _is_serial(line, _span([], count), _CLEAR):
        return False
    used, adjusted = np.flatnonzero(table.columns.kinds != UNUSED), table.study.covariates
    used = used[:: max(1, -(-len(used) // _MOST_COLUMNS))]
    lines = _ranks(table.columns.lines(np.array([*used, *adjusted], np.intp), np.arange(count)))
    is_nominal = [*(table.columns.kinds[used] == NOMINAL), *adjusted.values()]
    keys = _sort_keys(np.vstack([lines, ranks]), np.array([*is_nominal, bool(target.labels)]))
    is_sorted = len(lines) in keys or bool(
        not target.labels and min((changes > 0).mean(), (changes < 0).mean()) < _FEW_TURNS
    )
    keys = [key for key in keys if key < len(lines)]
    # It is known to have a memory, so less evidence will do that the sorting is not the cause.
    if not _is_serial(line, _span([*lines[keys]], count), _CLEAR / 2):
        return False
    is_free = ~is_monotone(np.diff(lines))
    is_free[keys] = False
    found = _likeness(lines[is_free], _span([*lines[keys], ranks[0]], count))
    if is_sorted:
        # A series that only grows looks sorted too.
        return bool((found > _STRONG).sum() > len(found) / 2)
    return bool(found.max(initial=0) * np.sqrt(count) > _CLEAR)


def _sort_keys(lines: Floats, is_nominal: Mask) -> list[int]:
    """The lines that the rows are sorted by, each within the blocks that the earlier ones make."""
    keys, blocks = list[int](), np.zeros(lines.shape[1], dtype=np.intp)
    while True:
        steps = np.diff(lines) * (np.diff(blocks) == 0)
        counts, is_sorted = np.count_nonzero(steps, axis=1), is_monotone(steps)
        # Categories may come in any order, each in one run.
        for k in np.flatnonzero(is_nominal & (counts <= _LEVELS * (blocks[-1] + 1))).tolist():
            runs = np.unique(blocks + lines[k] / 2)
            is_sorted[k] = len(runs) == blocks[-1] + 1 + counts[k]
        # A line that is constant in most blocks is in order by chance.
        if not (found := np.flatnonzero(is_sorted & (2 * counts > blocks[-1]))).size:
            return keys
        keys.append(int(found[counts[found].argmin()]))
        blocks = np.cumsum(np.r_[False, (np.diff(blocks) != 0) | (steps[keys[-1]] != 0)])


def is_monotone(steps: Floats | Singles) -> Mask:
    """For each line of differences, whether they never go both ways."""
    return np.asarray((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1))


def _span(keys: list[Floats], count: int) -> Floats:
    """An orthonormal basis of the keys' additive effects: a mean for each level, or a curve."""
    parts: list[ArrayLike] = [np.ones((count, 1))]
    for key in keys:
        is_coarse = len(levels := np.unique(key)) <= _LEVELS
        curve = np.polynomial.legendre.legvander(2 * key - 1, isqrt(count) // 2)
        parts.append(key[:, None] == levels if is_coarse else curve)
    basis, sizes, _ = np.linalg.svd(np.hstack(parts), full_matrices=False)
    return np.asarray(basis[:, sizes > 1e-8 * sizes[0]])


def _is_serial(lines: Floats, span: Floats, deviate: float) -> bool:
    """Whether any line has a memory, short or long, apart from the `span`."""
    short = _likeness(lines, span).max() * np.sqrt(len(span))
    return bool(max(short, _drift(lines - lines @ span @ span.T).max()) >= deviate)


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


def _likeness(lines: Floats, span: Floats) -> Floats:
    """Each line's correlation from row to row apart from the `span`, less its mean by chance.

    That mean is Durbin and Watson's. The denominator allows for a few far rows, which can be
    neighbours by chance.
    """
    left = lines - lines @ span @ span.T
    products = left[:, 1:] * left[:, :-1]
    spread = np.sqrt(len(span) * np.square(products).sum(axis=1))
    found: Floats = products.sum(axis=1) / (np.maximum(np.square(left).sum(axis=1), spread) + 1e-9)
    return found + float((span[1:] * span[:-1]).sum()) / max(1, len(span) - span.shape[1])
