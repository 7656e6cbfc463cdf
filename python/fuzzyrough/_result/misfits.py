"""The rows whose target the chosen columns predict worst: often wrong labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyrough._base.control import thread_count
from fuzzyrough._base.types import Name
from fuzzyrough._reducts.evaluator import Evaluator, Recipe
from fuzzyrough._settings.methods import LOO
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable, with_class_weight
from fuzzyrough._table.checks.outliers import winsorised
from fuzzyrough._table.columns import UNUSED, subset_columns
from fuzzyrough._table.table import Table

_MOST_ROWS_CHECKED = 10_000
_MOST_ROWS_SHOWN = 10
_MOST_COLUMNS_SHOWN = 5
_ROLES = ("method", "task", "nominal", "fuzzy", "groups", "exclude", "adjust", "row_groups")


@dataclass(frozen=True)
class Misfit:
    #: The row's position in X.
    row: int
    target: object
    loss: float
    #: Its values in the columns shown, with None for a gap.
    cells: list[object]


@dataclass(frozen=True)
class Misfits:
    rows: list[Misfit]
    columns: list[object]
    n_rows_checked: int
    median_loss: float


def misfits_in(X: Any, y: Any, features: list[Name], settings: dict[str, Any]) -> Misfits | None:
    options = Options.among({name: settings.get(name) for name in _ROLES})
    return find_misfits(read_selectable(X, y, None, options), features, thread_count(None))


def find_misfits(table: Table, features: list[Name], threads: int) -> Misfits | None:
    """By the loss of `loo`, whichever method chose the columns."""
    if not features or len(table.targets) > 1 or np.ptp(table.target.values) == 0:
        return None
    table = table.sampled(_MOST_ROWS_CHECKED, np.random.default_rng(0))
    few = table.columns.compact(subset_columns(table.columns, table.layout, features))
    # Otherwise every row of a rare class would be a misfit.
    judged = with_class_weight(
        winsorised(replace(table, columns=few)), "balanced", spares_strays=True
    )
    subset = np.flatnonzero(few.kinds != UNUSED).tolist() + [members[0] for members in few.fuzzy]
    losses = Evaluator(Recipe.of(judged, LOO, None), (threads, None)).row_values(subset)
    names = features[:_MOST_COLUMNS_SHOWN]
    shown = [table.source.cell_reader(table.layout.lookup.one(name, "X")) for name in names]
    target = table.target
    rows = [
        Misfit(
            row=int(table.rows[k]),
            target=target.labels[target.classes[k]] if target.labels else target.values[k].item(),
            loss=float(losses[k]),
            cells=[cell_at(int(table.rows[k])) for cell_at in shown],
        )
        for k in np.argsort(-losses, kind="stable")[:_MOST_ROWS_SHOWN]
    ]
    return Misfits(rows, [*names], len(table.rows), float(np.median(losses)))
