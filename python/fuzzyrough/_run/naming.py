"""From what a search found, in items, to a result in the user's names.

An item is a column, or a group of columns under the number of its first one.
"""

from dataclasses import dataclass

from fuzzyrough._base.types import Indices, Name, StopReason, Task
from fuzzyrough._result.selection import Selection, Step
from fuzzyrough._search.trail import Move
from fuzzyrough._settings.options import Options, SearchOptions
from fuzzyrough._table.table import Table
from fuzzyrough._table.twins import twins_of


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What one search found."""

    items: list[int]
    steps: list[Step]
    score: float
    full_score: float | None = None
    higher_is_better: bool = True
    stop_reason: StopReason
    #: The columns that are not constant.
    varying: Indices
    notes: list[str]
    warnings: list[str]
    all_pairs_scanned: bool | None = None


def columns_of(table: Table, items: list[int]) -> list[int]:
    """The columns of X that `items` stand for, each once."""
    groups = {members[0]: members for members in table.layout.groups.values()}
    return list(dict.fromkeys(column for item in items for column in groups.get(item, [item])))


def items_of(table: Table, columns: list[int]) -> list[int]:
    """The item that holds each of `columns`."""
    first = {column: members[0] for members in table.layout.groups.values() for column in members}
    return [first.get(column, column) for column in columns]


def kept_items(table: Table, choosable: Indices, options: SearchOptions) -> list[int]:
    columns = table.layout.attributes(options.keep, "keep")
    if both := [column for column in columns if column in table.layout.excluded]:
        other = "exclude, row_groups or time" if table.structure.is_given else "exclude"
        raise ValueError(f"column {table.columns.names[both[0]]!r} is in both keep and {other}")
    kept = [*dict.fromkeys(items_of(table, columns))]
    for name in ("max_features", "n_features_to_select"):
        if (limit := getattr(options, name)) is not None and len(kept) > limit:
            raise ValueError(f"keep lists {len(kept)} columns, but {name} is {limit}")
    if (size := options.n_features_to_select) and size > (
        most := len({*kept, *choosable.tolist()})
    ):
        raise ValueError(
            f"n_features_to_select is {size}, but only {most} feature(s) "
            "are neither constant nor excluded"
        )
    return kept


def step_of(table: Table, move: Move, sign: float = 1.0) -> Step:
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


def selection_of(table: Table, options: Options, outcome: Outcome) -> Selection:
    names, indices = table.columns.names, columns_of(table, outcome.items)
    twins = {k: twins_of(table.columns, k) for k in indices}
    targets = tuple(target.name for target in table.targets)
    task: Task = (
        "classification" if all(target.labels for target in table.targets) else "regression"
    )
    return Selection(
        features=[names[index] for index in indices],
        indices=indices,
        score=outcome.score,
        full_score=outcome.full_score,
        steps=outcome.steps,
        stop_reason=outcome.stop_reason,
        warnings=outcome.warnings,
        notes=outcome.notes,
        interchangeable={
            names[k]: [names[twin] for twin in found] for k, found in twins.items() if found
        },
        all_pairs_scanned=outcome.all_pairs_scanned,
        frequencies=None,
        overlap=None,
        measure=options.preset.measure._title,
        higher_is_better=outcome.higher_is_better,
        task="unsupervised" if options.method == "unsupervised" else task,
        target=targets[0] if len(targets) == 1 or None in targets else targets,
        n_rows=table.n_input_rows,
        n_rows_used=len(table.rows),
        n_features=len(names),
        nominal=[names[column] for column in table.layout.nominal],
        settings=options.settings,
    )
