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
from fuzzyrough._learned.additive import N_CONTRASTS, Additive, contrasts_of
from fuzzyrough._learned.chance import surprise
from fuzzyrough._learned.samples import Sample

#: The shares of a column's chance that go to its three contrasts.
_SHAPE_SHARES = np.array([0.65, 0.2, 0.15])
#: Cells that are worked on at a time, and that are kept from one test to the next.
_BLOCK_CELLS, _KEPT_CELLS = 2**17, 2**24
#: The scan of pairs takes the targets that have most left to explain.
_PAIR_TARGETS = 2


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
        """`errors` without what the contrasts of `columns` explain."""
        shapes = self._lines(columns)
        slopes = Additive([*columns], self._sums(shapes, errors)).slopes().astype(np.float32)
        left: Singles = errors - slopes[:1].T - np.einsum("kt,kn->tn", slopes[1:], shapes)
        return left

    def additive(self, columns: Sequence[int]) -> Additive:
        """The fit of the target itself."""
        return Additive([*columns], self._sums(self._lines(columns), self.sample.targets))

    def of_each(self, errors: Singles, columns: Sequence[int]) -> Floats:
        """Each column's surprise."""
        pulls, z = self._pulls(errors), np.zeros((len(columns), N_CONTRASTS))
        if moments := self.sample.moments:
            # Among the rows of one moment, a column shows its effect whatever the groups share.
            masses = self.sample.masses
            shared = moments.spread(moments.sums(pulls) / moments.sums(masses).clip(min=1e-30))
            pulls = np.vstack([pulls, pulls - shared * masses])
        for at in self._blocks(len(columns)):
            found = z_scores(self.sample, self._changes(self._lines(columns[at])), pulls)
            z[at] = found.max(axis=1).reshape(-1, N_CONTRASTS)
        tests = surprise(z) + np.log(_SHAPE_SHARES / (2 * len(pulls)))
        best: Floats = tests.max(axis=1, initial=0)
        return best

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
            best = self._best_partners(ours, theirs * pull, own, other)
            for at in self._blocks(len(ours)):
                shapes = ours[at] * theirs[best[at]]
                shapes -= shapes.mean(axis=1, keepdims=True)
                z[at] = np.maximum(
                    z[at],
                    z_scores(self.sample, shapes, pull[None])[:, 0] * (own[at] != other[best[at]]),
                )
        tests = 2 * kinds * len(theirs) * len(pulls)
        return (surprise(z.reshape(count, kinds).max(axis=1)) - math.log(tests)).clip(min=0)

    def _best_partners(
        self, ours: Singles, pulled: Singles, own: Indices, other: Indices
    ) -> Indices:
        """For each of our lines, that of another column with which it has the largest product."""
        best, largest = np.zeros(len(ours), dtype=np.intp), np.zeros(len(ours), dtype=np.float32)

        def offer(sums: Singles, at: slice, offset: int) -> None:
            found = sums.argmax(axis=1)
            sizes = np.take_along_axis(sums, found[:, None], axis=1)[:, 0]
            best[at] = np.where(sizes > largest[at], found + offset, best[at])
            largest[at] = np.maximum(sizes, largest[at])

        # With all columns on both sides, half of the products will do.
        is_square, step = len(ours) == len(pulled), int(np.clip(len(ours) // 4, 32, 256))
        for start in range(0, len(ours), step):
            self._poll()
            at, first = slice(start, start + step), start * is_square
            sums = np.abs(products(ours[at], pulled[first:])) * (own[at, None] != other[first:])
            offer(sums, at, first)
            if is_square:
                offer(sums.T, slice(first, None), start)
        return best

    def _sums(self, shapes: Singles, errors: Singles) -> Floats:
        roots, size = np.sqrt(self.sample.masses), 1 + len(shapes) + len(errors)
        sums, step = np.zeros((size, size)), max(1, 8 * _BLOCK_CELLS // size)
        for at in (slice(start, start + step) for start in range(0, len(roots), step)):
            lines = [np.ones_like(roots[at]), self._changes(shapes, at), self._changes(errors, at)]
            weighted = np.vstack(lines) * roots[at]
            sums += products(weighted, weighted)
        return sums

    def _lines(self, columns: Sequence[int]) -> Singles:
        return self._contrasts(np.array(columns, dtype=np.intp)).reshape(-1, len(self.sample.rows))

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


def z_scores(sample: Sample, shapes: Singles, pulls: Singles) -> Singles:
    """By shape and target: the size of a sum over its standard error.

    The error is the larger of two: that of shuffled units, which a few wild rows can exceed,
    and that of the terms themselves, which a rare value in a rare class falls short of.
    In time there is a third, for what outlasts a unit or reaches across units.
    """
    problem = sample.problem
    if problem.n_units == problem.n_rows:
        means, totals = shapes, pulls
        observed = products(np.square(shapes), np.square(pulls))
    else:
        sizes = sample.by_unit(np.ones_like(sample.masses))
        means, totals = sample.by_unit(shapes) / sizes, sample.by_unit(pulls)
        terms = (np.square(sample.by_unit(shapes * pull)).sum(axis=1) for pull in pulls)
        observed = np.column_stack([*terms])
    shuffled = np.square(means).mean(axis=1)[:, None] * np.square(totals).sum(axis=1)
    variances = np.maximum(observed, shuffled)
    if problem.order:
        variances = np.maximum(variances, _of_shifts(means, totals))
    if moments := sample.moments:
        roots = np.sqrt(moments.sizes).astype(np.float32)
        shared = _of_shifts(moments.sums(shapes) / roots, moments.sums(pulls) / roots)
        # Independent rows give this share of their variance to the moments' means as well.
        variances += (shared - variances * (len(roots) / len(sample.rows))).clip(min=0)
    z: Singles = np.abs(products(shapes, pulls)) / np.sqrt(variances + 1e-6)
    return z


def _of_shifts(ours: Singles, theirs: Singles) -> Singles:
    """The mean square of the sums of products, over all circular shifts of one line in time.

    Unlike a shuffle, a shift leaves a line as smooth as it was.
    """
    length = ours.shape[1]
    powers = (np.square(np.abs(np.fft.fft(lines))) / length for lines in (ours, theirs))
    return products(*(np.ascontiguousarray(power, dtype=np.float32) for power in powers))
