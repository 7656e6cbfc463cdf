"""A table as the regression sees it: terms, responses, nuisance terms, clusters and folds.

Rows are put in the order of a hash of their contents. That order deals out the folds and draws all
samples, so no result depends on a seed or on the order of the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Runner
from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import Block
from fuzzyrough._learned import tuning
from fuzzyrough._learned.families import Family, Responses
from fuzzyrough._learned.regression import Regression, Regressors, slices_of, values_of
from fuzzyrough._learned.terms import Terms
from fuzzyrough._learned.whitening import Stage, absorbing, codes_of, fit_whitening
from fuzzyrough._table.sparse import Matrix
from fuzzyrough._table.study import Study, stretches

#: Time and space are cut into up to so many clusters, of at least so many rows.
_MOST_CLUSTERS, _FEWEST_ROWS = 100, 8
#: The item of a column that is adjusted for. It is no feature, but may be a partner of one.
ADJUSTER = -1


@dataclass(frozen=True)
class Whitening:
    stages: list[Stage]
    #: What they allow for, and were fitted to.
    study: Study
    residuals: Floats


@dataclass(frozen=True, kw_only=True)
class Design:
    cells: Matrix
    terms: Terms
    #: For each of the terms' columns: the table's column that it comes from, and what it is chosen
    #: as. See `_table/table.py`.
    positions: Indices
    items: Indices
    #: The coded rows, without a whitening.
    blocks: list[Block]
    is_sampled: bool
    runner: Runner

    # All that follows is by row.

    #: Their positions among the cells.
    rows: Indices
    families: list[Family]
    responses: Responses
    study: Study
    #: The user's; and the roots of those of least squares, which include a rate's precision.
    weights: Floats
    roots: Singles
    hashes: NDArray[np.uint64]
    #: Samples are drawn evenly from these.
    strata: Indices
    #: Rows of one unit share a fold, and never predict each other.
    units: Indices
    #: Each way in which rows fall into independent clusters.
    clusterings: list[Indices]
    #: The terms that are in every model, from the constant on.
    nuisance: Singles
    #: Each level of these has a constant too, which is absorbed.
    factors: list[Indices] = field(default_factory=list)
    whitening: Whitening | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def family(self) -> Family:
        return self.families[0]

    @lazy
    def is_feature(self) -> Mask:
        return np.asarray(self.items != ADJUSTER)

    @lazy
    def stages(self) -> list[Stage]:
        absorbed = absorbing(self.factors, np.square(self.roots, dtype=np.float64))
        return absorbed + (self.whitening.stages if self.whitening else [])

    @lazy
    def regression(self) -> Regression:
        """It starts with the responses and the nuisance terms."""
        absorbed = sum(len(np.unique(codes)) for codes in self.factors)
        absorbed -= max(0, len(self.factors) - 1)
        blocks = [block.whitened(self.stages, len(self.blocks) == 1) for block in self.blocks]
        regression = Regression(blocks, max(1, len(self) - absorbed), self.runner)
        regression.add(self.responses.values)
        regression.add(self.nuisance)
        return regression

    @property
    def nuisance_regressors(self) -> list[int]:
        first = len(self.terms) + len(self.responses.values)
        return [*range(first, first + len(self.nuisance))]

    def responses_beside(self, given: Regressors) -> list[int]:
        """The regressors of all responses, for a model with the nuisance terms and the `given`."""

        def X() -> Singles:
            return np.vstack([self.nuisance, self.values(self.regression.terms(given))])

        if (working := self.family.working_response(X, self.weights)) is not None:
            return self.regression.add(working[None])
        return [len(self.terms) + k for k in range(len(self.responses.values))]

    def values(self, terms: Indices) -> Singles:
        return values_of(self.blocks, terms)

    def columns_of(self, terms: Indices) -> Indices:
        """Two columns for each term, which are equal unless it is a product."""
        return self.terms.owners[np.where(terms < 0, terms[:, :1], terms)]

    def columns_in(self, items: list[int]) -> list[int]:
        """In the order of the `items`."""
        columns = np.flatnonzero(np.isin(self.items, items)).tolist()
        places = {item: place for place, item in enumerate(items)}
        return sorted(columns, key=lambda column: places[int(self.items[column])])

    def take(self, rows: Indices) -> Self:
        """These ascending rows, under a whitening of their own."""
        if len(rows) == len(self):
            return self
        blocks = []
        for block, part in zip(self.blocks, slices_of(self.blocks), strict=True):
            own = rows[slice(*np.searchsorted(rows, [part.start, part.stop]))] - part.start
            if len(own) == block.n_rows():
                blocks.append(block)
            elif own.size:
                blocks.append(block.take(own.astype(np.uint32), self.runner))
        by_row = ("rows", "weights", "roots", "hashes", "strata", "units")
        taken = replace(
            self,
            blocks=blocks,
            families=[family.take(rows) for family in self.families],
            responses=self.responses.take(rows),
            study=self.study.take(rows),
            clusterings=[clusters[rows] for clusters in self.clusterings],
            nuisance=self.nuisance.take(rows, axis=1),
            factors=[codes[rows] for codes in self.factors],
            **{name: getattr(self, name)[rows] for name in by_row},
        )
        if (old := self.whitening) is None:
            return taken
        return taken.whitened(old.study.take(rows), old.residuals[:, rows])[0]

    def whitened(self, study: Study, residuals: Floats) -> tuple[Self, float]:
        """Under the whitening that suits the `residuals`; and their deviance under it."""
        stages, deviance = fit_whitening(study, residuals, self.hashes, self.runner)
        return replace(self, whitening=Whitening(stages, study, residuals)), deviance

    def splits(self) -> Iterator[tuple[Indices, Indices]]:
        """Each fold's training rows, and its held-out ones. In time, only the past trains."""
        count, scored = n_folds(len(self)), 0
        if (times := self.study.times) is None:
            folds, first = self.units % count, 0
        else:
            first = (count + 1) // 2
            folds = stretches(times, first + count)
        for fold in range(first, first + count)[::-1]:
            held_out = np.flatnonzero(folds == fold)
            behind = (fold - folds) % count if times is None else fold - folds
            training = np.flatnonzero((behind > 0) & (behind <= tuning.TRAINING_FOLDS))
            if held_out.size and training.size:
                yield training, held_out
                if (scored := scored + len(held_out)) >= tuning.SCORED_ROWS:
                    return


def n_folds(n_rows: int) -> int:
    if n_rows < tuning.FEWER_FOLDS_FROM[1]:
        return tuning.FOLDS if n_rows < tuning.FEWER_FOLDS_FROM[0] else 3
    return max(2, n_rows // tuning.SCORED_ROWS)


@dataclass(frozen=True, kw_only=True)
class Data:
    """What a design is made of, in any order of the rows."""

    cells: Matrix
    columns: Indices
    is_nominal: Mask
    positions: Indices
    items: Indices
    families: list[Family]
    titles: list[str]
    study: Study
    weights: Floats
    #: Whether the weights say how many rows each stands for, and not how precise it is.
    is_sampled: bool
    #: Whether a whitening will tie all rows together.
    is_tied: bool


def design_of(data: Data, runner: Runner) -> Design:
    """With the constant as its only nuisance term."""
    weights, count = data.weights / data.weights.mean(), len(data.weights)
    precisions = weights * data.families[0].precisions(weights)
    responses = Responses.of(data.families, precisions / precisions.mean(), data.titles)
    levels = codes_of(np.nan_to_num(data.families[0].outcome.y, nan=-1))
    if not responses.is_class[0]:
        levels = codes_of(responses.values[0])
    terms, hashes = Terms.fit(data.cells, data.columns, data.is_nominal, levels, runner)
    clusterings = _clusterings(data.study, hashes)
    # Rows are dealt out evenly along the target.
    units = clusterings[0] if clusterings else np.argsort(np.lexsort((hashes, levels)))
    rows = np.lexsort((hashes, units % n_folds(count)))
    roots = np.sqrt(precisions / precisions.mean()).clip(min=1e-15).astype(np.float32)[rows]
    n_blocks = 1 if data.is_tied else -(-count // tuning.BLOCK_ROWS)
    parts = zip(np.array_split(rows, n_blocks), np.array_split(roots, n_blocks), strict=True)
    return Design(
        cells=data.cells,
        terms=terms,
        positions=data.positions,
        items=data.items,
        blocks=terms.blocks(data.cells, parts, runner),
        is_sampled=data.is_sampled,
        runner=runner,
        rows=rows,
        families=[family.take(rows) for family in data.families],
        responses=responses.take(rows),
        study=data.study.take(rows),
        weights=weights[rows],
        roots=roots,
        hashes=hashes[rows],
        strata=levels[rows] * (responses.is_class[0] and len(data.families) == 1),
        units=units[rows],
        clusterings=[clusters[rows] for clusters in clusterings],
        nuisance=np.ones((1, count), dtype=np.float32),
    )


def _clusterings(study: Study, hashes: NDArray[Any]) -> list[Indices]:
    found, count = [], min(_MOST_CLUSTERS, len(hashes) // _FEWEST_ROWS)
    if study.groups is not None:
        found.append(_by_signature(study.groups, hashes))
    if study.times is not None:
        found.append(stretches(study.times, count))
    if study.places is not None:
        found.append(_regions(study.places, count))
    return [clusters for clusters in map(codes_of, found) if clusters.any()]


def _by_signature(labels: Indices, hashes: NDArray[Any]) -> Indices:
    """Numbers the labels by the sums of their rows' hashes, and so not by first appearance."""
    codes = codes_of(labels)
    signatures = np.zeros(codes.max() + 1, dtype=np.uint64)
    np.add.at(signatures, codes, hashes)
    numbers: Indices = np.argsort(np.argsort(signatures, kind="stable"))[codes]
    return numbers


def _regions(places: Floats, count: int) -> Indices:
    """Space is halved along its longest side again and again, into at most `count` regions."""
    regions = np.zeros(len(places), dtype=np.intp)
    for _ in range(max(1, count).bit_length() - 1):
        for region in np.unique(regions)[::-1].tolist():
            inside = places[rows := np.flatnonzero(regions == region)]
            side = inside[:, np.ptp(inside, axis=0).argmax()]
            regions[rows] = 2 * region + (side > np.median(side))
    return regions
