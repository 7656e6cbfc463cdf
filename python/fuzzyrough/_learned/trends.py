"""Tests of whether what is left of the target follows a column, or a product of two.

The gradient sees any shape, but compares rows with their neighbours only. These tests see a few
simple shapes with the power of all rows, in time linear in their number.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import products
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import surprise
from fuzzyrough._learned.contrasts import N_CONTRASTS, contrasts_of
from fuzzyrough._learned.samples import Sample

#: The shares of a column's chance that go to its three contrasts.
_SHAPE_SHARES = np.array([0.65, 0.2, 0.15])
#: Cells that are worked on at a time, and that are kept from one test to the next.
_BLOCK_CELLS, _KEPT_CELLS = 2**17, 2**24
#: The scan of pairs takes the targets that have most left to explain.
_PAIR_TARGETS = 3


class Trends:
    """`errors` always has a line for each target, over the rows of the sample."""

    def __init__(self, sample: Sample, poll: Callable[[], None]) -> None:
        self.sample, self._problem, self._poll = sample, sample.problem, poll
        self._all = np.arange(len(sample.problem.columns))
        self._kept: Singles | None = None
        if len(self._all) * len(sample.rows) <= _KEPT_CELLS:
            self._kept = self._contrasts(self._all)
        # Changes need the row before, which only a sample of all rows has.
        is_whole = len(sample.rows) == self._problem.n_rows
        order = self._problem.order
        self._previous = order.previous if order and is_whole else None

    def beside(self, columns: Sequence[int], errors: Singles) -> Singles:
        """`errors` without what the contrasts of `columns` explain, by least squares."""
        rows, masses = errors.shape[1], self.sample.masses
        shapes = self._contrasts(np.array(columns, dtype=np.intp)).reshape(-1, rows)
        sums = np.zeros((1 + len(shapes), 1 + len(shapes) + len(errors)))
        step = max(1, 8 * _BLOCK_CELLS // len(sums.T))
        for start in range(0, rows, step):
            at = slice(start, start + step)
            lines = np.vstack(
                [np.ones_like(masses[at]), self._changes(shapes, at), self._changes(errors, at)]
            )
            sums += products(lines[: len(sums)] * masses[at], lines)
        slopes = _solved(sums).astype(np.float32)
        left: Singles = errors - slopes[:1].T - products(slopes[1:].T, shapes.T)
        return left

    def of_each(self, errors: Singles, columns: Indices) -> tuple[Floats, Floats]:
        """Each column's surprise, and the share of the target's variance that it explains."""
        pulls = self._pulls(errors)
        z, shares = np.zeros((len(columns), N_CONTRASTS)), np.zeros(len(columns))
        for at in self._blocks(len(columns)):
            shapes = self._contrasts(columns[at]).reshape(-1, pulls.shape[1])
            each, sums = self._z(self._changes(shapes), pulls)
            z[at] = each.max(axis=1).reshape(-1, N_CONTRASTS)
            shares[at] = np.square(sums / pulls.shape[1]).reshape(len(z[at]), -1).sum(axis=1)
        tests = surprise(z) + np.log(_SHAPE_SHARES / (2 * len(errors)))
        return tests.max(axis=1, initial=0), shares

    def of_pairs(self, errors: Singles, strength: Floats) -> Floats:
        """For each column, the surprise of its best product with another.

        Past the budget it takes slopes only, and as partners only the columns of most `strength`.
        """
        (count, rows), pulls = (len(self._all), errors.shape[1]), self._pulls(errors, levels=True)
        pulls = pulls[np.argsort(-np.square(pulls).sum(axis=1), kind="stable")[:_PAIR_TARGETS]]
        affordable = tuning.PAIR_BUDGET // (count * rows * len(pulls))
        if count < 2 or not affordable or self._kept is None:
            return np.zeros(count)
        kinds = 2 if affordable >= 4 * count else 1
        partners = np.sort(np.argsort(-strength, kind="stable")[:affordable])
        ours = self._kept[:, :kinds].reshape(-1, rows)
        theirs = self._kept[partners, :kinds].reshape(-1, rows)
        own, other = np.repeat(self._all, kinds), np.repeat(partners, kinds)
        z = np.zeros(len(ours))
        for pull in pulls:
            pulled = theirs * pull
            for at in self._blocks(len(ours)):
                sums = np.abs(products(ours[at], pulled)) * (own[at, None] != other)
                best = ours[at] * theirs[sums.argmax(axis=1)]
                found = self._z(best - best.mean(axis=1, keepdims=True), pull[None])[0][:, 0]
                z[at] = np.maximum(z[at], found * sums.any(axis=1))
        tests = 2 * kinds * len(theirs) * len(pulls)
        return (surprise(z.reshape(count, kinds).max(axis=1)) - math.log(tests)).clip(min=0)

    def _z(self, shapes: Singles, pulls: Singles) -> tuple[Singles, Singles]:
        """By shape and target: the size of a sum over its standard error, and that sum.

        The error is the larger of two: that of shuffled units, which a few wild rows can exceed,
        and that of the terms themselves, which a rare value in a rare class falls short of.
        """
        sample, sums = self.sample, products(shapes, pulls)
        if self._problem.n_units == self._problem.n_rows:
            means, totals = np.square(shapes), np.square(pulls)
            observed = products(means, totals)
        else:
            sizes = sample.by_unit(np.ones_like(sample.masses))
            means, totals = (
                np.square(sample.by_unit(shapes) / sizes),
                np.square(sample.by_unit(pulls)),
            )
            terms = (np.square(sample.by_unit(shapes * pull)).sum(axis=1) for pull in pulls)
            observed = np.column_stack([*terms])
        shuffled = means.mean(axis=1)[:, None] * totals.sum(axis=1)
        return np.abs(sums) / np.sqrt(np.maximum(observed, shuffled) + 1e-6), sums

    def _pulls(self, errors: Singles, *, levels: bool = False) -> Singles:
        masses = self.sample.masses
        weighted = (errors if levels else self._changes(errors)) * masses
        pulls: Singles = weighted - weighted.mean(axis=1, keepdims=True) * masses
        return pulls

    def _changes(self, lines: Singles, at: slice = slice(None)) -> Singles:
        """The lines themselves, unless the target drifts in time."""
        return (
            lines[:, at] if self._previous is None else lines[:, at] - lines[:, self._previous[at]]
        )

    def _contrasts(self, columns: Indices) -> Singles:
        if self._kept is not None:
            return self._kept[columns]
        rows, problem = self.sample.rows, self._problem
        shapes = np.empty((len(columns), N_CONTRASTS, len(rows)), dtype=np.float32)
        for at in self._blocks(len(columns)):
            cells = problem.points.cells[columns[at]]
            cells = cells if len(rows) == problem.n_rows else cells.take(rows, axis=1)
            shapes[at] = contrasts_of(cells, problem.is_nominal[columns[at]])
        return shapes

    def _blocks(self, count: int) -> Iterator[slice]:
        step = max(1, _BLOCK_CELLS // len(self.sample.rows))
        for start in range(0, count, step):
            self._poll()
            yield slice(start, start + step)


def _solved(sums: Floats) -> Floats:
    """The slopes, from a Gram matrix and the right-hand sides beside it. A needless one is 0."""
    sizes = sums.diagonal().copy()
    for k, size in enumerate(sizes.tolist()):
        if sums[k, k] <= 1e-4 * size:
            sums[k] = 0
            continue
        line = sums[k] / sums[k, k]
        sums -= sums[:, k, None] * line
        sums[k] = line
    return sums[:, len(sums) :]
