"""Least squares, from the sums of products of a growing pool of regressors.

A regressor is known by its number. The columns' terms come first, and then all that is added: the
responses, the nuisance terms, products of two terms, and the kernel's predictions.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import Block, forward, inverse_cholesky

Regressors: TypeAlias = Sequence[int]
#: In place of the second factor of a term that is no product.
ALONE = -1


class Candidates(NamedTuple):
    regressors: Indices
    #: Each one's column; a product has a number of its own.
    owners: Indices
    #: What each must gain while its column is out of the model, and once it is in.
    penalties: Floats

    def only(self, is_allowed: Mask) -> "Candidates":
        return Candidates(
            self.regressors[is_allowed], self.owners[is_allowed], self.penalties[is_allowed]
        )


@dataclass(frozen=True)
class LeastSquares:
    """The fit of some responses on some regressors, and so on each stretch from the first."""

    #: Row k gives what is new in regressor k, with a sum of squares of 1; or 0 if nothing is.
    axes: Floats
    #: By axis, the responses' coordinates.
    along: Floats
    #: The sums of products of the responses' residuals, and their degrees of freedom.
    residual: Floats
    freedom: float

    @property
    def coef(self) -> Floats:
        """By response, then by regressor."""
        return np.asarray(self.along.T @ self.axes)

    @property
    def variances(self) -> Floats:
        # Responses have the variance 1, and are held in single precision.
        return np.maximum(self.residual.diagonal() / max(1, self.freedom), 1e-14)

    @property
    def covariance(self) -> Floats:
        """Of each response's coefficients."""
        return self.variances[:, None, None] * (self.axes.T @ self.axes)


class Regression:
    def __init__(self, blocks: list[Block], freedom: int, runner: Runner) -> None:
        self.blocks, self._runner, self._n_terms = blocks, runner, blocks[0].n_regressors()
        #: The rows, less the degrees of freedom that were absorbed.
        self.freedom = freedom
        self.parts = slices_of(blocks)
        self._products: dict[tuple[int, int], int] = {}
        self._pool: list[int] = []
        self._gram, self._slots = np.zeros((0, 0)), np.zeros(0, dtype=np.intp)

    def add(self, variables: Floats | Singles) -> list[int]:
        """Makes further regressors, and returns their numbers."""
        return self.add_by_block(variables[:, part] for part in self.parts)

    def add_by_block(
        self, parts: Iterable[Floats | Singles], *, is_white: bool = False
    ) -> list[int]:
        """With `is_white`, they were made from whitened variables."""
        first = self.blocks[0].n_regressors()
        for block, part in zip(self.blocks, parts, strict=True):
            block.add(part.astype(np.float32, copy=False), is_white, self._runner)
        return [*range(first, self.blocks[0].n_regressors())]

    def regressors(self, terms: Indices) -> list[int]:
        """The numbers of some terms, each of which is given by its two factors."""
        pairs = [(a, b) for a, b in terms.tolist()]
        if new := [x for x in dict.fromkeys(pairs) if x[1] != ALONE and x not in self._products]:
            added = self.add_by_block(values_of([block], np.array(new)) for block in self.blocks)
            self._products.update(zip(new, added, strict=True))
        return [self._products.get(pair, pair[0]) for pair in pairs]

    def terms(self, regressors: Regressors) -> Indices:
        """The reverse of `regressors`."""
        pairs = {number: pair for pair, number in self._products.items()}
        return np.array([pairs.get(k, (k, ALONE)) for k in regressors], np.intp).reshape(-1, 2)

    def include(self, regressors: Iterable[int]) -> None:
        """Adds to the pool, in one pass over the rows."""
        known, pool = len(self._pool), [*dict.fromkeys([*self._pool, *regressors])]
        if len(pool) == known:
            return
        band = np.asarray(sum(block.gram(pool, known, self._runner) for block in self.blocks))
        gram, corner = np.empty((len(pool), len(pool))), band[:, known:]
        gram[:known, :known] = self._gram
        gram[known:, :known], gram[:known, known:] = band[:, :known], band[:, :known].T
        gram[known:, known:] = np.where(np.tri(len(band), dtype=bool), corner, corner.T)
        self._pool, self._gram = pool, gram
        self._slots = np.full(self.blocks[0].n_regressors(), len(pool))
        self._slots[pool] = np.arange(len(pool))

    def gram(self, regressors: Regressors) -> Floats:
        """A copy of their sums of products."""
        if not {*regressors}.issubset(self._pool):
            self.include(regressors)
        slots = self._slots.take(regressors)
        return self._gram.take(slots, axis=0).take(slots, axis=1)

    def fit(
        self, regressors: Regressors, responses: Regressors, penalties: Floats | None = None
    ) -> LeastSquares:
        """With `penalties`, it is a ridge regression."""
        gram, size = self.gram([*regressors, *responses]), len(regressors)
        own = np.ascontiguousarray(gram[:size, :size])
        axes = inverse_cholesky(own if penalties is None else own + np.diag(penalties))
        along = axes @ gram[:size, size:]
        used = float(np.count_nonzero(axes.diagonal()))
        if penalties is not None:
            used -= np.square(axes).sum(axis=0) @ penalties
        return LeastSquares(axes, along, gram[size:, size:] - along.T @ along, self.freedom - used)

    def forward(
        self, responses: Regressors, given: Regressors, candidates: Candidates, most: int
    ) -> list[int]:
        """The candidates that `src/regression/least_squares.rs` selects beside `given`."""
        self.include([*responses, *given, *candidates.regressors.tolist()])
        at, size = self._slots[candidates.regressors], len(self._pool)
        owners, penalties = np.full(size, -1), np.full((size, 2), np.inf)
        owners[at], penalties[at] = candidates.owners, candidates.penalties
        places = self._slots.take(responses).tolist(), self._slots.take(given).tolist()
        found = forward(self._gram, *places, (owners, penalties), self.freedom, max(0, most))
        return [self._pool[slot] for slot in found]

    def combine(self, regressors: Regressors, coef: Floats) -> Floats:
        """For each row of `coef`, the sum of coefficient times regressor, whitened and weighted."""
        asked = [*regressors], np.ascontiguousarray(coef), self._runner
        return np.hstack([block.combine(*asked) for block in self.blocks])

    def residuals(self, regressors: Regressors, responses: Regressors) -> Floats:
        coef = np.hstack([-self.fit(regressors, responses).coef, np.eye(len(responses))])
        return self.combine([*regressors, *responses], coef)

    def cross(self, regressors: Regressors, coef: Floats, n_residuals: int) -> Floats:
        """For every term, what `Block::cross` gives for the vectors that `combine` does."""
        asked = [*regressors], np.ascontiguousarray(coef), n_residuals, self._runner
        return np.asarray(sum(block.cross(*asked) for block in self.blocks))


def slices_of(blocks: list[Block]) -> list[slice]:
    bounds = itertools.accumulate((block.n_rows() for block in blocks), initial=0)
    return [*itertools.starmap(slice, itertools.pairwise(bounds))]


def singly(terms: Iterable[int]) -> Indices:
    return np.array([(term, ALONE) for term in terms], dtype=np.intp).reshape(-1, 2)


def values_of(blocks: list[Block], terms: Indices) -> Singles:
    """Terms as they are, before the whitening and the weights."""
    parts, is_product = [], terms[:, 1] != ALONE
    for block in blocks:
        parts.append(block.plain(terms[:, 0].tolist()))
        if is_product.any():
            parts[-1][is_product] *= block.plain(terms[is_product, 1].tolist())
    return parts[0] if len(parts) == 1 else np.hstack(parts)
