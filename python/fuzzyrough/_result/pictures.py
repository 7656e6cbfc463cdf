"""How the target moves with one column: its weighted mean in each stretch or category."""

from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._result.ranking import Effect
from fuzzyrough._table.checks.outliers import find_wild
from fuzzyrough._table.columns import NOMINAL
from fuzzyrough._table.schema import label_order
from fuzzyrough._table.table import Table

#: A picture has at most so many parts, of about so many rows at least, and so many classes.
_MOST_PARTS, _FEWEST_ROWS, _MOST_CLASSES = 10, 20, 5
_MOST_ROWS = 100_000
#: Survival is averaged up to this quantile of the times, past which few rows are left.
_HORIZON = 0.9

#: By title, what a picture shows of some rows.
Summaries = dict[str, Callable[[Indices], float]]


def effect_of(table: Table, column: int, summaries: Summaries) -> Effect:
    cell_at = table.source.cell_reader(column)
    rows = np.arange(0, len(table.rows), -(-len(table.rows) // _MOST_ROWS))
    cells, is_nominal = table.columns.values[rows, column], table.columns.kinds[column] == NOMINAL
    present = np.flatnonzero(np.isfinite(cells))
    present = present[np.argsort(cells[present], kind="stable")]
    starts = np.flatnonzero(np.diff(cells[present] / 2, prepend=-np.inf))
    most = int(np.clip(len(present) // _FEWEST_ROWS, 3, _MOST_PARTS))
    if not is_nominal and len(starts) > _MOST_PARTS:
        # Equal cells stay in one part.
        wanted = np.searchsorted(starts, np.arange(most) * len(present) // most)
        starts = np.unique(starts[wanted.clip(max=len(starts) - 1)])
    parts = np.split(rows[present], starts[1:]) if present.size else []
    if is_nominal:
        parts.sort(key=len, reverse=True)
    titles = [_text(cell_at(int(table.rows[part[len(part) // 2]]))) for part in parts[:_MOST_PARTS]]
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS - 1 :], titles[-1] = (
            [np.concatenate(parts[_MOST_PARTS - 1 :])],
            "(others)",
        )
    n_ordered = 0 if is_nominal else len(parts)
    if len(present) < len(cells):
        parts, titles = [*parts, rows[~np.isfinite(cells)]], [*titles, _text(None)]
    return Effect(
        feature=table.columns.names[column],
        parts=titles,
        counts=[*map(len, parts)],
        n_ordered=n_ordered,
        lines={title: [*map(summary, parts)] for title, summary in summaries.items()},
    )


def summaries_of(table: Table) -> Summaries:
    target, study, weights = table.target, table.study, table.weights
    name, values = "target" if target.name is None else target.name, target.values

    def mean_of(line: Floats, masses: Floats = weights) -> Callable[[Indices], float]:
        return lambda rows: float((line[rows] * (masses[rows] / masses[rows].sum())).sum())

    if (events := study.events) is not None:
        end = float(np.quantile(values, _HORIZON))
        title = f"mean {name} without the event, up to {_text(end)}"
        return {
            title: lambda rows: _restricted_mean(values[rows], events[rows], weights[rows], end)
        }
    if (exposures := study.exposures) is not None:
        return {f"rate of {name}": mean_of(values / exposures, weights * exposures)}
    if target.labels is None:
        wild = find_wild(values)
        return {f"mean {name}": mean_of(values.clip(wild.low, wild.high) if wild else values)}
    counts, labels = np.bincount(classes := target.classes), target.labels
    shown = np.argsort(-counts, kind="stable")[
        : min(_MOST_CLASSES, np.count_nonzero(counts))
    ].tolist()
    shown.sort(key=lambda k: label_order(labels[k]) if target.order is None else target.order[k])
    titles = [label if isinstance(label, str) else f"class {label}" for label in labels]
    return {
        f"share of {titles[k]}": mean_of(1.0 * (classes == k)) for k in shown[len(shown) == 2 :]
    }


def _restricted_mean(times: Floats, events: Floats, weights: Floats, end: float) -> float:
    """The area under Kaplan and Meier's curve."""
    distinct, at = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(at, weights)[::-1])[::-1]
    survival = np.cumprod(1 - np.bincount(at, weights * events) / at_risk)
    return float((np.r_[1, survival] * np.diff(np.r_[0, distinct.clip(max=end), end])).sum())


def _text(cell: object) -> str:
    if cell is None:
        return "(missing)"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e9 else f"{cell:.3g}"
    return str(cell).removesuffix(" 00:00:00")
