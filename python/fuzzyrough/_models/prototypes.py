"""FRPS and FRIS: each gives every row a quality, and keeps those that reach a threshold."""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import TOLERANCE
from fuzzyrough._core import gains as core_gains
from fuzzyrough._core import qualities as core_qualities
from fuzzyrough._models.neighbours import Distance, Owa, Ranges
from fuzzyrough._reducts.evaluator import Evaluator, Recipe
from fuzzyrough._settings.methods import QUICKREDUCT
from fuzzyrough._settings.relations import Relation
from fuzzyrough._table.cells import check_finite
from fuzzyrough._table.columns import NOMINAL, UNUSED
from fuzzyrough._table.table import Table

#: FRPS sorts every row's distances. These limits hold it to a few minutes of one core.
_MOST_ROWS, _MOST_WORK = 100_000, 10**12


@dataclass(frozen=True)
class Verdict:
    qualities: Floats
    threshold: float
    #: For each row, the code of the likeliest other class, if the method knows it.
    rivals: Indices | None = None

    @property
    def is_kept(self) -> Mask:
        return self.qualities >= self.threshold - TOLERANCE


def frps(table: Table, weights: Owa, distance: Distance, runner: Runner) -> Verdict:
    ranges, points = _placed(table, distance)
    classes = table.target.classes

    order = np.argsort(classes, kind="stable")
    qualities, ordered = np.empty(len(order)), points[order]
    qualities[order] = core_qualities(
        ranges.pairs(ordered, ordered), np.bincount(classes).tolist(), weights == "linear", runner
    )

    # Every threshold keeps the first so many rows of this order.
    order = np.argsort(-qualities, kind="stable")
    thresholds, ordered = qualities[order], points[order]
    gains = core_gains(
        ranges.pairs(ordered, ordered), classes[order].tolist(), order.tolist(), runner
    )
    n_kept = np.searchsorted(-thresholds, TOLERANCE - thresholds, side="right")
    counts = np.where(n_kept >= 2, np.cumsum(gains)[n_kept - 1], -1)
    return Verdict(qualities, float(thresholds[counts == counts.max()].min()))


def fris(table: Table, relation: Relation, tau: float, runner: Runner) -> Verdict:
    """A row's quality is its membership in the positive region under the `relation`."""
    evaluator = Evaluator(Recipe.of(table, QUICKREDUCT, relation), runner)
    return Verdict(evaluator.row_values(evaluator.candidates.tolist()), float(tau))


def _placed(table: Table, distance: Distance) -> tuple[Ranges, Floats]:
    columns, n_rows = table.columns, len(table.rows)
    used = np.flatnonzero(columns.kinds != UNUSED)
    if n_rows > _MOST_ROWS or n_rows**2 * len(used) > _MOST_WORK:
        raise ValueError(
            f"{n_rows:,} rows of {len(used):,} columns are past the limits of FRPS ({_MOST_ROWS:,} "
            f"rows, and {_MOST_WORK:.0e} for rows² × columns): take fewer, or use "
            f"{spell('method', 'fris')}"
        )
    for column in used:
        check_finite(columns.values[:, column], f"column {columns.names[column]!r}")
    values = columns.values[:, used]
    ranges = Ranges.of(values, np.flatnonzero(columns.kinds[used] == NOMINAL).tolist(), distance)
    return ranges, ranges.place(values)
