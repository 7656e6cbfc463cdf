"""What a ranking says of each column beyond the choice, by the table's positions."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._learned import tuning
from fuzzyrough._learned.building import levels_of
from fuzzyrough._learned.dependence import Harmonics, Whitened, whiten
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.effects import Effects, effects_of
from fuzzyrough._learned.groups import between_groups, within_groups
from fuzzyrough._learned.inference import Combined, Evidence, evidence_of, similarities
from fuzzyrough._learned.path import Fit, fit_path
from fuzzyrough._learned.pvalues import cauchy_by, q_values
from fuzzyrough._table.table import Table

#: With groups, the share of the level that goes to the tests within them.
_WITHIN_SHARE = 0.7
#: From this squared correlation on, a column overlaps one of the first so many chosen ones.
_OVERLAP, _MOST_OVERLAPPED = 0.01, 48


@dataclass(frozen=True, kw_only=True)
class PValues:
    """By the table's columns. One that has no test has the p-value 1."""

    p_marginal: Floats
    p: Floats
    q: Floats
    p_conditional: Floats
    q_conditional: Floats


@dataclass(frozen=True)
class Inference:
    p_values: PValues
    #: What the tests were held on; with groups, those within them.
    whitened: Whitened
    fit: Fit
    evidence: Evidence


def infer(
    table: Table,
    design: Design,
    forecast: tuple[Design, Fit],
    kept: list[int],
    control: Control | None,
) -> Inference:
    """`forecast` is the design and the fit of the choice, which serve unless rows are related."""
    columns = design.columns_in(kept)

    def source(own: Design) -> tuple[Whitened, Fit, Evidence]:
        whitened = whiten(own, own.study, columns)
        fit = fit_path(whitened.adjusted, kept, control)
        return whitened, fit, evidence_of(whitened.marginal, whitened.adjusted, fit)

    groups, study = design.study.groups, design.study
    if study.has_groups_or_times:
        whitened, fit, evidence = source(
            design if groups is None else within_groups(design, groups)
        )
    else:
        whitened, fit = Whitened(forecast[0], forecast[0]), forecast[1]
        evidence = evidence_of(forecast[0], *forecast)
    sources = [(evidence, 1.0)]
    if groups is not None and (between := between_groups(design, groups, fit.selected.scale)):
        sources = [(evidence, _WITHIN_SHARE), (source(between)[2], 1 - _WITHIN_SHARE)]
    return Inference(_adjusted(table, design, Combined.of(sources)), whitened, fit, evidence)


def _adjusted(table: Table, design: Design, tests: Combined) -> PValues:
    count, at = len(table.columns.names), np.flatnonzero(design.is_feature)

    def joined(p: Floats) -> Floats:
        """A date has several columns."""
        positions = design.positions[at]
        own, is_single = np.ones(count), np.bincount(positions, minlength=count) < 2
        own[positions] = p[at]
        return np.where(is_single, own, np.nan_to_num(cauchy_by(positions, count, p[at]), nan=1))

    marginal, p, conditional = (np.nan_to_num(joined(x), nan=1) for x in tests)
    q, q_conditional = np.ones((2, count))
    listed = np.delete(np.arange(count), table.layout.excluded)
    q[listed] = q_values(p[listed])
    # A column that adds to all the others is related to the target.
    q_conditional[listed] = np.maximum(q[listed], q_values(conditional[listed]))
    return PValues(
        p_marginal=marginal, p=p, q=q, p_conditional=conditional, q_conditional=q_conditional
    )


@dataclass(frozen=True, kw_only=True)
class Findings:
    p_values: PValues
    #: For each chosen item: its importance, and the standard error of that.
    importances: dict[int, tuple[float, float]]
    effects: Effects
    #: For each relevant column that is not chosen: the chosen one most like it, and how much.
    overlaps: dict[int, tuple[int, float]]
    #: For a paragraph of methods.
    words: tuple[str, str]
    has_relation: bool
    harmonics: Harmonics | None
    n_folds: int


def effects_in(
    table: Table, design: Design, found: Inference, chosen: list[int], fdr: float
) -> Effects:
    """Of the `chosen` columns, and of the needed ones."""
    positions, fit = design.positions, found.fit
    is_needed = design.is_feature & (found.p_values.q_conditional[positions] <= fdr)
    columns = [*dict.fromkeys([*chosen, *np.flatnonzero(is_needed).tolist()])]
    # A part of the calendar counts only if it has a term in the model.
    is_shown = design.terms.columns == positions
    is_shown[design.columns_of(fit.least_squares.terms)] = True
    columns = [column for column in columns if design.terms.sizes[column] and is_shown[column]]
    own = found.whitened.adjusted
    if design.study.groups is not None:
        own = whiten(design, design.study, []).adjusted
    terms, levels = fit.least_squares.terms, levels_of(table, design)
    effects = effects_of(own, columns, terms, found.evidence.products, levels)
    # Parity shows in no term, and its partners only in the relation.
    is_joint = found.evidence.relation <= tuning.INTERACTION_LEVEL
    is_joint &= np.fmin.reduce(found.evidence.tests) > tuning.INTERACTION_LEVEL
    joint = _partners(design, fit, [k for k in columns if is_joint[k]])
    at = positions.tolist()
    partners = joint | effects.partners
    return Effects(
        [replace(each, column=at[each.column]) for each in effects.contrasts],
        {at[k]: shape for k, shape in effects.shapes.items() if k not in joint},
        {at[k]: at[other] for k, other in partners.items() if at[k] != at[other]},
        [
            replace(each, column=at[each.column])
            for each in effects.pictures
            if each.column in chosen
        ],
    )


def _partners(design: Design, fit: Fit, columns: list[int]) -> dict[int, int]:
    """For each column, the one in the relation without which it is worth least."""
    if fit.kernel is None or not columns:
        return {}
    others = fit.kernel.columns.tolist()
    pairs = [(a, b) for a, b in itertools.product(columns, others) if a != b]
    sets = [*((k, k) for k in others), *pairs]
    masks = (fit.kernel.columns != np.array(sets)[..., None]).all(axis=1)
    losses = dict(zip(sets, fit.kernel.losses(masks, design.runner).tolist(), strict=True))
    return dict(sorted(pairs, key=lambda pair: losses[pair[1], pair[1]] - losses[pair]))


def overlaps_in(
    design: Design, chosen: list[int], relevant: Indices
) -> dict[int, tuple[int, float]]:
    positions, among = design.positions, chosen[:_MOST_OVERLAPPED]
    others = np.flatnonzero(
        np.isin(design.terms.columns, np.setdiff1d(relevant, positions[chosen]))
    )
    if not among or not others.size:
        return {}
    alike = similarities(design, among)[others]
    found = zip(
        positions[others].tolist(),
        positions[among][alike.argmax(axis=1)].tolist(),
        alike.max(axis=1).tolist(),
        strict=True,
    )
    return {k: (other, share) for k, other, share in found if share >= _OVERLAP}
