"""Groups of rows give two kinds of evidence: within the groups, and between their means."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._learned.design import Data, Design, design_of
from fuzzyrough._learned.families import Family, Gaussian
from fuzzyrough._learned.nuisance import Adjuster, adjusted, adjusters_of
from fuzzyrough._learned.whitening import codes_of, means_by, periods_of, variance_components
from fuzzyrough._table.columns import NOMINAL, NUMERIC, UNUSED, lines_of
from fuzzyrough._table.schema import label_order
from fuzzyrough._table.study import Study
from fuzzyrough._table.table import Table

#: Means that vary by less than this share of the rows' spread do so by rounding.
_STEADY = 1e-5
#: Each sweep leaves about the share of a period that one group holds.
_SWEEPS = 3


def within_groups(design: Design, groups: Indices) -> Design:
    if any(np.array_equal(groups, codes) for codes in design.factors):
        return design
    return replace(design, factors=[*design.factors, groups])


def are_matched(design: Design, groups: Indices) -> bool:
    """Whether the groups' means vary far less than by chance, as when each has one case."""
    values = design.responses.values[design.responses.scales[0]].astype(np.float64)
    within, between = variance_components(values, codes := codes_of(groups))
    return bool(between * len(codes) / (codes.max() + 1) < -0.9 * within)


def between_groups(design: Design, groups: Indices, scale: list[int]) -> Design | None:
    """A row for each group, with the means of the columns and of the responses."""
    groups, weights = codes_of(groups), np.square(design.roots, dtype=np.float64)
    values = design.responses.values[scale + design.responses.orders].astype(np.float64)
    terms, study = design.terms, design.study
    periods = None if study.times is None else periods_of(study.times)
    means = means_by(groups, np.array([_timeless(x, groups, periods) for x in values]), weights)
    if not len(means := means[means.std(axis=1) > _STEADY]) or means.shape[1] < 4:
        return None
    cells = np.empty((means.shape[1], len(terms.columns)), order="F")
    is_nominal = terms.is_nominal & (terms.sizes > 1)
    for k in range(len(terms.columns)):
        [own] = lines_of(design.cells, terms.columns[k : k + 1], design.rows)
        if is_nominal[k]:
            cells[:, k] = _modes(own, groups)
        else:
            cells[:, k] = _means(_timeless(own, groups, periods), groups)
    cells[:, ~design.is_feature] = 0
    times = None if study.times is None else _means(study.times, groups)
    if times is not None and np.ptp(times) <= _STEADY * np.ptp(np.asarray(study.times)):
        times = None
    places = None if study.places is None else means_by(groups, study.places.T).T
    within, between = variance_components(values, groups)
    families: list[Family] = [Gaussian.of(row, None, None, times is not None) for row in means]
    data = Data(
        cells=cells,
        columns=np.arange(len(terms.columns)),
        is_nominal=is_nominal,
        positions=design.positions,
        items=design.items,
        families=families,
        titles=["a mean"] * len(families),
        study=Study(times=times, places=places),
        weights=1 / (max(between, 0) + within / np.bincount(groups, weights)),
        is_sampled=design.is_sampled,
        is_tied=True,
    )
    found = design_of(data, design.runner)
    # What is adjusted for goes by its means, and by those of its fit.
    known = [row for each in adjusters_of(design)[0] for row in each.slopes]
    if not design.is_feature.all():
        factors = [codes for codes in design.factors if (codes_of(codes) != groups).any()]
        plain = replace(design, factors=factors)
        responses = [len(terms) + k for k in scale]
        left = plain.regression.residuals(plain.nuisance_regressors, responses) / design.roots
        known += [*(values[: len(scale)] - left)]
    known_means = means_by(groups, np.array(known), weights)[:, found.rows]
    return adjusted(found, [Adjuster.of_number(row) for row in known_means if row.std() > _STEADY])


def by_group_means(table: Table) -> Table:
    """One row for each group, if the target is one of groups. Their rows then add no evidence."""
    groups = table.study.groups
    if groups is None or table.columns.is_sparse:
        return table
    _, firsts, codes, sizes = np.unique(groups, True, True, True)
    steady = [target.values for target in table.targets]
    steady += [x for x in (table.study.events, table.study.exposures) if x is not None]
    if len(sizes) == len(groups) or any((x != x[firsts][codes]).any() for x in steady):
        return table
    values, kinds = table.columns.values, table.columns.kinds.copy()
    is_nominal = kinds == NOMINAL
    is_nominal[[*table.study.covariates]] = [*table.study.covariates.values()]
    means = np.zeros((len(sizes), len(kinds)), order="F")
    for column in [*np.flatnonzero(kinds != UNUSED).tolist(), *table.study.covariates]:
        cells = values[:, column]
        if kinds[column] == NOMINAL and cells.max() == 1 and (cells != cells[firsts][codes]).any():
            # Of two categories, the later one's share.
            cell_at = table.source.cell_reader(column)
            labels = [cell_at(int(table.rows[row])) for row in (cells.argmin(), cells.argmax())]
            cells = cells if label_order(labels[0]) < label_order(labels[1]) else 1 - cells
            kinds[column], is_nominal[column] = NUMERIC, False
        means[:, column] = (_modes if is_nominal[column] else _means)(cells, codes)
    first = table.take(firsts)
    note = (
        f"The target is the same throughout each group, so each of the {len(sizes):,} groups "
        "counts as one row, with its columns' means and commonest categories."
    )
    return replace(
        first,
        columns=replace(table.columns, values=means, kinds=kinds),
        weights=_means(table.weights, codes),
        study=replace(first.study, groups=None),
        notes=[*table.notes, note],
    )


def _timeless(cells: Floats, groups: Indices, periods: Indices | None) -> Floats:
    """Without what all groups share at a time, as far as their own rows show it. By backfitting.

    Groups that are seen at other times would otherwise differ in every column that drifts.
    """
    left = cells
    if periods is not None:
        for _ in range(_SWEEPS):
            left = cells - _means(cells - _means(left, groups)[groups], periods)[periods]
    return left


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
