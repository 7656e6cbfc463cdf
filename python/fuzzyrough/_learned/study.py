"""A table as the regression sees it: terms, goals, folds and clusters.

Rows are put in the order of a hash of their contents. That order deals out the folds and draws all
samples, so no result depends on a seed or on the order of the table.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.calendar import Calendar
from fuzzyrough._learned.goals import Goal, goals_of, lines_of
from fuzzyrough._learned.rows import Part, Rows
from fuzzyrough._learned.streamed import StreamedRows, folds_at
from fuzzyrough._learned.terms import Terms
from fuzzyrough._table.columns import NOMINAL, UNUSED
from fuzzyrough._table.study import Study as Structure
from fuzzyrough._table.study import stretches
from fuzzyrough._table.table import Table

#: Time and space are cut into up to so many clusters, of at least so many rows.
_MOST_CLUSTERS, _FEWEST_ROWS = 100, 8
#: So many ratios of overdispersion are tried.
_RATIOS = 24
#: The rows for each term that is always in.
ROWS_PER_TERM = 4


@dataclass(frozen=True, kw_only=True)
class Study:
    terms: Terms
    goals: list[Goal]
    #: With the columns' terms only, and no filter.
    rows: Rows
    fixed: "Fixed"
    #: For each local row, in the order of the parts: its hash, and its class or 0.
    hashes: NDArray[np.uint64]
    strata: Indices
    is_weighted: bool
    #: Whether the weights say how many rows each stands for, and not how precise it is.
    is_sampled: bool = False


@dataclass(frozen=True)
class Fixed:
    """The lines that are not terms of the columns, and are there from the start."""

    goals: list[Goal]
    covariates: Terms
    #: Those of the covariates' terms that the rows can afford.
    used: list[int]
    #: The groups that get a constant each, being too few to count as random.
    groups: list[int]
    #: The pairs of covariates whose products are in, as positions in `used`.
    pairs: list[tuple[int, int]]
    calendar: Calendar | None = None
    #: Each tested goal's slopes on the covariates' terms. Powers of that fit allow for confounders
    #: that multiply, as in Tukey's test of additivity.
    index: Floats | None = None

    def __call__(self, part: Part) -> Singles:
        """The goals; then the constant, the covariates' terms, and all the others."""
        block = self.covariates.block(part.cells, part.rows, part.roots, part.runner)
        terms = block.plain(self.used)
        members = [part.structure.groups == group for group in self.groups]
        members += [terms[first] * terms[second] for first, second in self.pairs]
        if self.index is not None:
            fits = np.einsum("gk,kn->gn", self.index, terms)
            members += [*fits**2, *fits**3]
        if self.calendar and part.structure.times is not None:
            members += [*self.calendar.lines(part.structure.times)]
        goals = lines_of(self.goals, part.targets, part.structure)
        return np.vstack([goals, np.ones(len(part.rows)), terms, *members], dtype="f4")


def study_of(table: Table, control: Control, runner: Runner) -> Study:
    structure, cells, count = table.study, table.columns.values, len(table.rows)
    targets = np.array([target.values for target in table.targets])
    weights = table.weights * (1 if structure.exposures is None else _precisions(table))
    weights /= weights.mean()
    goals = goals_of(table, weights)
    # Ranks of the goals, since codes of classes depend on the order of the rows.
    ranks = [
        np.unique(line, return_inverse=True)[1] for line in lines_of(goals, targets, structure)
    ]
    levels = sum(k * line for k, line in enumerate(ranks[: 1 if ranks[0].max() > 1 else None], 1))
    assert isinstance(levels, np.ndarray)
    fit = partial(Terms.fit, cells, seeds=levels, runner=runner)
    used = np.flatnonzero(table.columns.kinds != UNUSED)
    terms, hashes = fit(used, table.columns.kinds[used] == NOMINAL)
    adjusted = structure.covariates
    covariates, _ = fit(np.array([*adjusted], np.intp), np.array([*adjusted.values()], bool))

    strata = table.target.classes * (len(table.targets) == 1)
    strata = _by_signature(strata, hashes)
    clusterings, few = _clusterings(structure, hashes)
    folds = _folds(clusterings, structure, levels, hashes)
    units = clusterings[0] if clusterings else np.argsort(np.argsort(hashes, kind="stable"))
    if table.stream:
        units = table.stream.sample.positions[table.rows]
        folds = folds_at(units)
    roots, shuffled = np.sqrt(weights).clip(min=1e-15), np.argsort(hashes, kind="stable")
    n_parts = 1 if structure.is_dependent else -(-count // tuning.BLOCK_ROWS)

    def part(rows: Indices) -> Part:
        rows = rows[np.argsort(folds[rows], kind="stable")]
        own_roots = roots[rows].astype(np.float32)
        return Part(
            cells=cells,
            rows=rows,
            targets=targets[:, rows],
            structure=structure.take(rows),
            roots=own_roots,
            bounds=np.searchsorted(folds[rows], np.arange(tuning.FOLDS + 1)).tolist(),
            units=units[rows].astype(np.uint32),
            clusterings=[clusters[rows].astype(np.uint32) for clusters in clusterings],
            block=terms.block(cells, rows, own_roots, runner),
            runner=runner,
        )

    rows = Rows([*map(part, _split(shuffled, strata, n_parts))])
    if table.stream:
        rows = StreamedRows.of(rows.local, table.stream, terms, control.untimed)
    order = rows.gathered(lambda part: part.rows)
    afforded = covariates.affordable(range(len(adjusted)), count // ROWS_PER_TERM)
    firsts = [afforded.index(term) for term in covariates.of(np.arange(len(adjusted)), 1)]
    pairs = [*combinations(firsts, 2)] * (comb(len(firsts), 2) ** 3 <= count)
    return Study(
        terms=terms,
        goals=goals,
        rows=rows,
        fixed=Fixed(goals, covariates, afforded, few, pairs),
        hashes=hashes[order],
        strata=strata[order],
        is_weighted=bool(np.ptp(roots) > 1e-6),
    )


def _by_signature(labels: Indices, hashes: NDArray[Any]) -> Indices:
    """Numbers the labels by the sums of their rows' hashes, and so not by first appearance."""
    distinct, codes = np.unique(labels, return_inverse=True)
    signatures = np.zeros(len(distinct), dtype=np.uint64)
    np.add.at(signatures, codes, hashes)
    numbers: Indices = np.argsort(np.argsort(signatures, kind="stable"))[codes]
    return numbers


def _split(rows: Indices, strata: Indices, count: int) -> list[Indices]:
    """Each stratum is dealt out evenly, and its first row goes to the first part."""
    if count == 1:
        return [rows]
    own = strata[rows]
    order, sizes = np.argsort(own, kind="stable"), np.bincount(own)
    parts = np.empty(len(rows), dtype=np.intp)
    parts[order] = (np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)) % count
    return [rows[parts == part] for part in range(count)]


def _precisions(table: Table) -> Floats:
    """A rate's variance is a / exposure + b, where b is what no length of exposure averages out.

    The ratio of the two is that of the highest normal likelihood.
    """
    assert table.study.exposures is not None
    exposures = table.study.exposures / table.study.exposures.max()
    rates = table.target.values / (np.abs(table.target.values).max() or 1) / exposures

    def misfit(precisions: Floats) -> float:
        weights = table.weights * precisions
        squares = (weights * np.square(rates - np.average(rates, weights=weights))).sum()
        return float(np.log(squares + 1e-300) - np.average(np.log(precisions), None, table.weights))

    ratios = np.geomspace(1 / 16, 16 / exposures.min(), _RATIOS)
    options: list[Floats] = [exposures / (1 + ratio * exposures) for ratio in ratios]
    return min(options, key=misfit)


def _clusterings(structure: Structure, hashes: NDArray[Any]) -> tuple[list[Indices], list[int]]:
    """Those that have enough clusters; and the groups, if they are too few for that."""
    found, few = [], list[int]()
    count = min(_MOST_CLUSTERS, len(hashes) // _FEWEST_ROWS)
    if structure.times is not None:
        found.append(stretches(structure.times, count))
    if structure.groups is not None:
        found.append(groups := _by_signature(structure.groups, hashes))
        if groups.max() + 1 < tuning.FEWEST_CLUSTERS:
            few = structure.groups[np.unique(groups, return_index=True)[1]].tolist()
    if structure.places is not None:
        found.append(_regions(structure.places, count))
    found = [np.unique(clusters, return_inverse=True)[1] for clusters in found]
    return [clusters for clusters in found if clusters.max() + 1 >= tuning.FEWEST_CLUSTERS], few


def _regions(places: Floats, count: int) -> Indices:
    """Space is halved along its longest side again and again, into at most `count` regions."""
    regions = np.zeros(len(places), dtype=np.intp)
    for _ in range(max(1, count).bit_length() - 1):
        for region in np.unique(regions)[::-1].tolist():
            inside = places[rows := np.flatnonzero(regions == region)]
            side = inside[:, np.ptp(inside, axis=0).argmax()]
            regions[rows] = 2 * region + (side > np.median(side))
    return regions


def _folds(
    clusterings: list[Indices], structure: Structure, levels: Indices, hashes: NDArray[Any]
) -> Indices:
    """Whole stretches of time, groups or regions; or rows, dealt out evenly along the target."""
    if clusterings:
        clusters = clusterings[0]
        return clusters * tuning.FOLDS // (int(clusters.max()) + 1)
    order = np.lexsort((hashes, levels if structure.times is None else structure.times))
    places = np.argsort(order)
    return places % tuning.FOLDS if structure.times is None else places * tuning.FOLDS // len(order)


def by_group_means(table: Table) -> Table:
    """One row for each group, if the target is one of groups. Their rows then add no evidence."""
    groups = table.study.groups
    if groups is None or table.columns.is_sparse:
        return table
    _, firsts, codes, sizes = np.unique(groups, True, True, True)
    is_steady = all(
        (target.values == target.values[firsts][codes]).all() for target in table.targets
    )
    if not is_steady or not tuning.FEWEST_CLUSTERS <= len(sizes) < len(groups):
        return table
    values, kinds = table.columns.values, table.columns.kinds == NOMINAL
    kinds[[*table.study.covariates]] = [*table.study.covariates.values()]
    means = np.empty((len(sizes), len(kinds)), order="F")
    for column, is_nominal in enumerate(kinds.tolist()):
        means[:, column] = (_modes if is_nominal else _means)(values[:, column], codes)
    first = table.take(firsts)
    note = (
        f"The target is the same throughout each group, so each of the {len(sizes):,} groups "
        "counts "
        "as one row, with its columns' means and commonest categories."
    )
    return replace(
        first,
        columns=replace(table.columns, values=means),
        weights=_means(table.weights, codes),
        study=replace(first.study, groups=None),
        notes=[*table.notes, note],
    )


def _means(cells: Floats, groups: Indices) -> Floats:
    counts = np.bincount(groups, is_present := np.isfinite(cells))
    sums = np.bincount(groups, np.where(is_present, cells, 0) / counts.clip(min=1)[groups])
    # A column that is steady within groups keeps its ties.
    low, high = np.full((2, len(counts)), np.nan)
    np.fmin.at(low, groups[is_present], cells[is_present])
    np.fmax.at(high, groups[is_present], cells[is_present])
    means: Floats = np.clip(sums, low, high)
    return means


def _modes(cells: Floats, groups: Indices) -> Floats:
    width = int(cells.max()) + 1
    pairs, counts = np.unique(groups * width + cells.astype(np.intp), return_counts=True)
    order = np.lexsort((-counts, pairs // width))
    return (pairs[order] % width)[np.unique(pairs[order] // width, return_index=True)[1]].astype(
        float
    )
