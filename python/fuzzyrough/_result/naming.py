"""From the positions that a method returns to a result in the user's names."""

from fuzzyrough._base.types import Move, Name, Task
from fuzzyrough._learned.choice import LearnedChoice
from fuzzyrough._learned.validation import Curve
from fuzzyrough._result.records import Point, Step
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.options import Options
from fuzzyrough._table.checks.copies import duplicates_of
from fuzzyrough._table.table import Choice, Table, columns_of


def step_of(table: Table, move: Move) -> Step:
    groups = {members[0]: name for name, members in table.layout.groups.items()}

    def name(item: int) -> Name:
        return groups.get(item, table.columns.names[item])

    return Step(
        action=move.action,
        feature=name(move.item),
        score=move.score,
        gain=move.gain,
        alternatives={name(item): score for item, score in move.alternatives},
    )


def _points(curve: Curve) -> list[Point]:
    return [*map(Point, curve.sizes.tolist(), curve.scores.tolist(), curve.errors.tolist())]


def selection_of(table: Table, options: Options, choice: Choice) -> Selection:
    names, indices = table.columns.names, columns_of(table, choice.items)
    duplicates = {k: duplicates_of(table.columns, k) for k in indices}
    targets = tuple(target.name for target in table.targets)
    task: Task = (
        "classification" if all(target.labels for target in table.targets) else "regression"
    )
    return Selection(
        features=[names[index] for index in indices],
        indices=indices,
        score=choice.score,
        score_se=choice.score_se,
        full_score=choice.full_score,
        steps=[step_of(table, move) for move in choice.moves],
        stop_reason=choice.stop_reason,
        warnings=choice.warnings,
        notes=choice.notes,
        interchangeable={
            names[k]: [names[duplicate] for duplicate in found]
            for k, found in duplicates.items()
            if found
        },
        all_pairs_scanned=choice.all_pairs_scanned,
        frequencies=None,
        overlap=None,
        measure=choice.measure,
        higher_is_better=choice.higher_is_better,
        task="unsupervised" if options.preset.needs.targets == "none" else task,
        target=targets[0] if len(targets) == 1 or None in targets else targets,
        n_rows=table.n_input_rows,
        n_rows_used=len(table.rows),
        n_features=len(names),
        nominal=[names[column] for column in table.layout.nominal],
        settings=options.settings,
        _curve=_points(choice.curve) if isinstance(choice, LearnedChoice) else None,
    )
