"""From a finished run of the learned method to a verdict on every column."""

from collections.abc import Callable

import numpy as np

from fuzzyrough._base.types import Indices
from fuzzyrough._learned.chance import q_values
from fuzzyrough._learned.findings import Findings
from fuzzyrough._result.ranking import Effect, Entry, Ranking, Verdict
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.columns import NOMINAL
from fuzzyrough._table.items import items_of
from fuzzyrough._table.table import Table

#: A picture has at most so many parts, of about so many rows at least, and so many classes.
_MOST_PARTS, _FEWEST_ROWS, _MOST_CLASSES = 10, 20, 5
_MOST_PICTURES, _MOST_PICTURED_ROWS = 24, 100_000


def ranking_of(table: Table, found: Findings, selection: Selection) -> Ranking:
    names, chosen, fdr = table.columns.names, selection.indices, selection.settings["fdr"]
    listed = np.delete(np.arange(len(names)), table.layout.excluded)
    q, q_conditional = np.ones((2, len(names)))
    q[listed] = q_values(found.p[listed])
    # A column that adds to all the others is related to the target, so the second implies the first.
    q_conditional[listed] = np.maximum(q[listed], q_values(found.p_conditional[listed]))
    items = items_of(table, chosen)
    importances = {k: found.importances[item] for k, item in zip(chosen, items, strict=True)}
    numbers = np.array([found.p, q, found.p_conditional, q_conditional]).T.tolist()

    def entry(k: int) -> Entry:
        verdict: Verdict = "relevant" if numbers[k][1] <= fdr else "no evidence"
        importance, error = importances.get(k, (0.0, 0.0))
        effect, effect_on = found.shapes.get(k, (None, None))
        overlap, similarity = found.overlaps.get(k, (None, None))
        return Entry(
            feature=names[k],
            verdict="chosen" if k in importances else verdict,
            importance=importance,
            importance_se=error,
            p_value=numbers[k][0],
            q_value=numbers[k][1],
            p_conditional=numbers[k][2],
            q_conditional=numbers[k][3],
            effect=effect,
            effect_on=effect_on,
            partner=names[found.partners[k]] if k in found.partners else None,
            overlaps=None if overlap is None else names[overlap],
            similarity=similarity,
        )

    by_evidence = listed[np.argsort(found.p[listed], kind="stable")].tolist()
    order = sorted(chosen, key=lambda k: -importances[k][0])
    order += [column for column in by_evidence if column not in importances]
    effects = [
        _effect(table, column, table.source.cell_reader(column))
        for column in order[: min(len(chosen), _MOST_PICTURES)]
    ]
    return Ranking(
        selection=selection,
        fdr=float(fdr),
        _entries=[*map(entry, order)],
        _effects=effects,
    )


def _effect(table: Table, column: int, cell_at: Callable[[int], object]) -> Effect:
    rows = np.arange(0, len(table.rows), -(-len(table.rows) // _MOST_PICTURED_ROWS))
    cells, is_nominal = table.columns.values[rows, column], table.columns.kinds[column] == NOMINAL
    present = np.flatnonzero(~np.isnan(cells))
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
        parts, titles = [*parts, rows[np.isnan(cells)]], [*titles, _text(None)]
    return Effect(
        feature=table.columns.names[column],
        parts=titles,
        counts=[*map(len, parts)],
        n_ordered=n_ordered,
        lines=_lines(table, parts),
    )


def _lines(table: Table, parts: list[Indices]) -> dict[str, list[float]]:
    target = table.target
    if target.labels is None:
        title = "mean target" if target.name is None else f"mean {target.name}"
        return {title: [float((target.values[part] / len(part)).sum()) for part in parts]}
    counts = np.bincount(classes := target.classes)
    largest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    titles = [label if isinstance(label, str) else f"class {label}" for label in target.labels]
    return {
        f"share of {titles[k]}": [float((classes[part] == k).mean()) for part in parts]
        for k in (largest[1:] if len(largest) == 2 else largest[:_MOST_CLASSES])
    }


def _text(cell: object) -> str:
    if cell is None:
        return "(missing)"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e9 else f"{cell:.3g}"
    return str(cell).removesuffix(" 00:00:00")
