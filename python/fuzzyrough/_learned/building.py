"""From a table to its design, and from the design's rows back to the user's cells."""

from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import ADJUSTER, Data, Design, design_of
from fuzzyrough._learned.effects import Level, Levels
from fuzzyrough._learned.families import Classes, Responses, families_of
from fuzzyrough._learned.groups import are_matched, within_groups
from fuzzyrough._learned.nuisance import adjusted, adjusters_of, may_be_absorbed
from fuzzyrough._learned.pvalues import p_values
from fuzzyrough._learned.score_test import Hypothesis, ScoreTest, screen
from fuzzyrough._learned.stepwise import largest
from fuzzyrough._learned.whitening import codes_of
from fuzzyrough._table.cells import Categories
from fuzzyrough._table.checks.outliers import find_wild
from fuzzyrough._table.columns import NOMINAL, NUMERIC, UNUSED
from fuzzyrough._table.dates import PARTS, sources, with_calendar
from fuzzyrough._table.schema import label_order
from fuzzyrough._table.table import Table, items_of
from fuzzyrough._table.target import Target

#: Classes of one size are told apart by their mean ranks in so many columns.
_TIEBREAKING_COLUMNS = 3


def designed(table: Table, runner: Runner) -> Design:
    """With all that is adjusted for, but without a whitening."""
    columns, study, everyone = table.columns, table.study, np.arange(len(table.rows))
    cells, origins = (
        with_calendar(columns.values, columns.dates),
        sources(len(columns.names), columns.dates),
    )
    kinds = np.r_[columns.kinds, np.full(len(origins) - len(columns.kinds), NOMINAL)]
    features = np.flatnonzero(columns.kinds[origins] != UNUSED)
    used = np.r_[features, [*study.covariates]].astype(np.intp)
    items = items_of(table, origins[features].tolist()) + [ADJUSTER] * len(study.covariates)

    def tiebreak() -> Floats:
        some = columns.lines(columns.of_kind(NUMERIC)[:_TIEBREAKING_COLUMNS], everyone)
        return np.asarray(sum(map(codes_of, some), 0 * everyone), dtype=np.float64)

    adjusters = (columns.lines(np.array([k]), everyone)[0] for k in study.covariates)
    data = Data(
        cells=cells,
        columns=used,
        is_nominal=np.r_[kinds[features] == NOMINAL, [*study.covariates.values()]] > 0,
        positions=origins[used],
        items=np.array(items, dtype=np.intp),
        families=families_of(table, tiebreak, pulls_in=True),
        titles=[target.title for target in table.targets],
        study=study,
        weights=table.weights,
        is_sampled=bool(np.ptp(table.weights) > 1e-6 * table.weights.max()),
        is_tied=study.is_dependent
        or any(map(may_be_absorbed, adjusters, study.covariates.values())),
    )
    design = design_of(data, runner)
    if (is_wild := _wild_rows(table)[design.rows]).any() and _is_explained(design, is_wild):
        design = design_of(replace(data, families=families_of(table, tiebreak)), runner)
    terms, factors = adjusters_of(design)
    design = replace(design, factors=factors)
    if (groups := design.study.groups) is not None and are_matched(design, groups):
        design = within_groups(design, groups)
    return adjusted(design, terms)


def _wild_rows(table: Table) -> Mask:
    is_wild = np.zeros(len(table.rows), dtype=bool)
    for target in (target for target in table.targets if target.labels is None):
        if wild := find_wild(halves := target.values / 2):
            is_wild |= (halves < wild.low) | (halves > wild.high)
    return is_wild


def _is_explained(design: Design, is_wild: Mask) -> bool:
    """Whether some term tells the wild targets. Then they are a large effect, and no errors."""
    family = Classes.of(
        Target(is_wild.astype(np.float64), [False, True]), lambda: design.weights, None
    )
    flagged = replace(design, responses=Responses.of([family], design.weights, [""]))
    given, response = flagged.nuisance_regressors, len(design.terms)
    best = largest(screen(flagged, [response], given).chi_squared, tuning.POOL).tolist()
    [z] = ScoreTest(flagged)([Hypothesis(0, response, given, best)])
    return bool((p_values(z) < tuning.FURTHER_TERM / max(1, len(design.terms))).any())


def levels_of(table: Table, design: Design) -> Levels:
    @cache
    def of_column(column: int) -> tuple[Any, dict[object, int]]:
        position = int(design.terms.columns[column])
        cells = table.source.cells(position) if design.terms.is_nominal[column] else None
        order = cells.order if isinstance(cells, Categories) else None
        return table.source.cell_reader(position), {x: k for k, x in enumerate(order or ())}

    def level(column: int, row: int) -> Level:
        at = design.terms.columns[column]
        value = design.cells[design.rows[[row]], at].item()
        if (part := at - len(table.columns.names)) >= 0:
            return Level(PARTS[part % len(PARTS)][int(value)], value)
        cell_at, order = of_column(column)
        cell = cell_at(int(table.rows[design.rows[row]]))
        if not design.terms.is_nominal[column] and isinstance(cell, Real | str) and cell != value:
            # The row stands for the mean of a group.
            cell = value if np.isfinite(value) else None
        return Level(cell, order.get(cell, len(order)) if order else label_order(cell))

    return level
