"""How many items of the order are chosen, and the steps and notes that tell of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Move, StopReason
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.families import Normal
from fuzzyrough._learned.findings import Findings, Inference
from fuzzyrough._learned.path import Fit
from fuzzyrough._learned.validation import Curve
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Choice, Table
from fuzzyrough._table.weights import effective_rows

#: The test of the table as a whole has two parts: the curve, and Simes' test of the columns.
_CURVE_LEVEL, _COLUMNS_LEVEL = 0.03, 0.05


@dataclass(frozen=True, kw_only=True)
class LearnedChoice(Choice):
    curve: Curve
    findings: Findings | None = None


def size_of(
    curve: Curve, n_kept: int, options: Options, tests: Callable[[], Inference]
) -> tuple[int, StopReason]:
    """The smallest that validation cannot tell from the best, if the table shows anything."""
    if options.n_features_to_select:
        return options.n_features_to_select, "n_features_to_select"
    if len(curve.sizes) == 1 or (
        curve.p > _CURVE_LEVEL and tests().p_values.q.min() > _COLUMNS_LEVEL
    ):
        return n_kept, "no_evidence"
    size, most = max(n_kept, curve.smallest_as_good()), options.max_features
    return (most, "max_features") if most and size > most else (size, "no_evidence")


def choice_of(
    design: Design,
    fit: Fit,
    curve: Curve,
    size: tuple[int, StopReason],
    kept: list[int],
    control: Control,
) -> LearnedChoice:
    """Between the sizes that were tried, a step's score is interpolated."""
    scores, moves = np.interp(range(size[0] + 1), curve.sizes, curve.scores).tolist(), list[Move]()
    with control.stoppable() as ending:
        for item, before, after in zip(fit.order.tolist(), scores, scores[1:], strict=False):
            moves.append(Move("keep" if item in kept else "add", item, after, after - before))
            control.tell(moves[-1])
    return LearnedChoice(
        items=[move.item for move in moves],
        moves=moves,
        measure=design.family.measure,
        score=scores[len(moves)],
        score_se=float(np.interp(len(moves), curve.sizes, curve.errors)),
        stop_reason=ending.reason or fit.stopped or size[1],
        varying=np.unique(design.positions[design.terms.varies & design.is_feature]),
        curve=curve,
    )


def notes_on(table: Table, design: Design) -> list[str]:
    names, notes, study = table.columns.names, [], table.study
    if infinite := [names[k] for k in design.positions[design.terms.has_infinite]]:
        notes.append(f"Infinite cells are taken as gaps, in {listing(infinite)}.")
    for family, target in zip(design.families, table.targets, strict=True):
        if isinstance(family.outcome, Normal):
            low, high = (2 * end for end in family.outcome.ends)
            if wild := int(((target.values < low) | (target.values > high)).sum()):
                notes.append(
                    f"No column explains {wild:,} wild value{'s' if wild > 1 else ''} of "
                    f"{target.title}, so it is cut off at {low:.4g} and {high:.4g}."
                )
    if design.is_sampled:
        count = effective_rows(design.weights)
        notes.append(f"With their weights, the effective number of rows is {count:,.0f}.")
    known = [listing(names[k] for k in study.covariates)] if study.covariates else []
    if study.groups is not None or study.places is not None:
        known.append("a forecast from each row's neighbours or group")
    if known and not design.family.chance:
        notes.append(f"Importance and skill are what the columns add to {' and to '.join(known)}.")
    elif study.covariates:
        notes.append(
            f"Importance is what a column adds to {known[0]}, which the concordance includes."
        )
    return notes
