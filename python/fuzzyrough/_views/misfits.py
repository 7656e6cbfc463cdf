"""The rows whose target the chosen columns predict worst: often wrong labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrough._engine.evaluator import Evaluator, Recipe
from fuzzyrough._engine.threads import thread_count
from fuzzyrough._result.selection import Selection
from fuzzyrough._run.preparation import subset_columns, table_for
from fuzzyrough._settings.options import Options
from fuzzyrough._table.display import cell_reader
from fuzzyrough._table.roles import split_targets
from fuzzyrough._table.sources import open_table

_MOST_ROWS_CHECKED = 10_000
_MOST_ROWS_SHOWN = 10
_MOST_COLUMNS_SHOWN = 5
_ROLES = ("nominal", "fuzzy", "groups", "exclude", "row_groups")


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


def find_misfits(
    selection: Selection, X: Any, y: Any, sample_weight: Any = None, n_jobs: int | None = None
) -> Misfits | None:
    """By the leave-one-out loss of the default method, whichever method chose the columns."""
    if not selection.features or selection.task == "unsupervised":
        return None
    roles = {name: selection.settings.get(name) for name in _ROLES}
    options = Options.among(roles | {"task": selection.task})
    if len(split_targets(open_table(X), y)[1]) > 1:
        return None
    rng = np.random.default_rng(selection.settings["random_state"])
    table = table_for(X, y, sample_weight, options, repair=True).sampled(_MOST_ROWS_CHECKED, rng)
    subset = subset_columns(table.columns, table.layout, selection.features)
    evaluator = Evaluator(Recipe.of(table, options.preset), (thread_count(n_jobs), None))
    losses = evaluator.row_values(subset)

    source, names = open_table(X), selection.features[:_MOST_COLUMNS_SHOWN]
    shown = [cell_reader(X, source, name) for name in names]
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
