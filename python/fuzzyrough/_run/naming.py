"""From a search's trail, in items, to a result in the user's names."""

from fuzzyrough._base.types import Name
from fuzzyrough._result.selection import Selection, Step
from fuzzyrough._search.context import Context, StopReason
from fuzzyrough._search.trail import Move, Trail
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table
from fuzzyrough._table.twins import twins_of


def columns_of(table: Table, items: list[int]) -> list[int]:
    """The columns of X that `items` stand for, each once."""
    groups = {members[0]: members for members in table.layout.groups.values()}
    return list(dict.fromkeys(column for item in items for column in groups.get(item, [item])))


def step_of(context: Context, move: Move) -> Step:
    table, sign = context.table, context.scorer.sign
    groups = {members[0]: name for name, members in table.layout.groups.items()}

    def name(item: int) -> Name:
        return groups.get(item, table.columns.names[item])

    return Step(
        action=move.action,
        feature=name(move.item),
        score=sign * move.score + 0.0,
        gain=move.gain,
        alternatives={name(item): sign * score + 0.0 for item, score in move.alternatives},
    )


def selection_of(
    context: Context,
    options: Options,
    trail: Trail,
    reason: StopReason,
    full_score: float | None,
    warnings: list[str],
) -> Selection:
    table, names = context.table, context.table.columns.names
    indices = columns_of(table, trail.subset)
    if not indices and reason != "interrupted":
        cause = "does better than chance" if context.scorer.items.size else "varies"
        warnings = [*warnings, f"The selection is empty: no column {cause}."]
    twins = {k: twins_of(table.columns, k) for k in indices}
    return Selection(
        features=[names[index] for index in indices],
        indices=indices,
        score=context.scorer.sign * trail.score + 0.0,
        full_score=full_score,
        steps=[step_of(context, move) for move in trail.moves],
        stop_reason=reason,
        warnings=warnings + context.findings.warnings,
        notes=context.findings.notes,
        interchangeable={
            names[k]: [names[twin] for twin in found] for k, found in twins.items() if found
        },
        all_pairs_scanned=context.findings.all_pairs_scanned,
        frequencies=None,
        overlap=None,
        measure=options.preset.measure._title,
        higher_is_better=context.scorer.sign > 0,
        task=table.target.task,
        target=table.target_name,
        n_rows=table.n_input_rows,
        n_rows_used=len(table.rows),
        n_features=len(names),
        nominal=[names[column] for column in table.layout.nominal],
        settings=options.settings,
    )
