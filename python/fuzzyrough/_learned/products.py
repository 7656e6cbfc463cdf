"""The scan for products of two columns' terms."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import products
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import p_values
from fuzzyrough._learned.regression import Lines, Regression
from fuzzyrough._learned.rows import Part

#: The scan holds at most so many cells of terms, and reads at most so many rows and goals.
_MOST_CELLS, _MOST_ROWS, _MOST_GOALS = 2**23, 16_384, 3


def product_lines(pairs: Indices, part: Part) -> Singles:
    left, right = (part.block.plain(side.tolist()) for side in pairs.T)
    return left * right


def nominated(regression: Regression, given: Lines, p: Floats) -> tuple[Indices, Floats]:
    """Pairs of terms whose product seems to follow what `given` leaves of the goals; and for each
    column, how many products were tried.

    It takes each column's slope and, if the budget allows, its bend. Past the budget, columns with
    a lower `p` come first, and only the very first are partners.
    """
    part, terms = regression.rows.local[0], regression.study.terms
    step = -(-len(part.rows) // _MOST_ROWS)
    errors = (part.combine(*regression.residuals(given, regression.tested)) * part.roots)[:, ::step]
    errors = errors[np.argsort(-np.square(errors).sum(axis=1), kind="stable")[:_MOST_GOALS]]
    order = np.argsort(p, kind="stable")
    order = order[terms.sizes[order] > 0][: _MOST_CELLS // len(part.rows)]
    lines, affordable = terms.starts[order], tuning.PAIR_BUDGET // errors.size
    if 16 * len(order) ** 2 <= affordable:
        has_value = np.isin(lines + 1, terms.values)
        lines = np.concatenate([lines, (lines + 1 + has_value)[terms.sizes[order] > 1 + has_value]])
    n_tried, owners = np.ones(len(p)), terms.owners[lines]
    if len(order) < 2:
        return np.zeros((0, 2), dtype=np.intp), n_tried

    ours = np.ascontiguousarray(part.block.plain(lines.tolist())[:, ::step])
    count = min(len(lines), max(2, affordable // len(lines)))
    squares, z = np.square(ours), np.zeros((len(lines), count), dtype=np.float32)
    for line in (errors / (errors.std(axis=1, keepdims=True) + 1e-300)).astype(np.float32):
        # The mean of the classical variance and of White's, so that no rare flag looks strong.
        variances = products(squares, squares[:count] * (1 + line**2) / 2)
        sums = products(ours, ours[:count] * line)
        np.maximum(z, np.abs(sums) / np.sqrt(variances + 1e-6), out=z)
    z *= owners[:, None] != owners[:count]
    n_tried += np.bincount(
        owners, np.where(np.arange(len(lines)) < count, len(lines), count), len(p)
    )

    # Each term's best partner, and each partner's best term.
    left = np.concatenate([np.arange(len(lines)), z.argmax(axis=0)])
    right = np.concatenate([z.argmax(axis=1), np.arange(count)])
    sizes = z[left, right].astype(np.float64)
    chances = p_values(sizes) * len(errors) * np.minimum(*n_tried[owners[[left, right]]])
    passing = np.flatnonzero(chances < 2 * tuning.INTERACTION_LEVEL)
    passing = passing[np.argsort(-sizes[passing], kind="stable")]
    found = dict.fromkeys(map(tuple, np.sort(lines[[left, right]].T[passing], axis=1).tolist()))
    return np.array([*found][: tuning.MOST_PRODUCTS], dtype=np.intp).reshape(-1, 2), n_tried
