"""Selection without a target (Mac Parthaláin and Jensen 2013)."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Action, Move
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.evaluator import Recipe
from fuzzyrough._settings.methods import QUICKREDUCT, Unsupervised
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Choice, Table, items_of, kept_items


def drop_determined(
    table: Table, method: Unsupervised, options: Options, control: Control
) -> Choice:
    """From the last item to the first, drops each that the remaining ones determine.

    A step's score is how far they do. The selection's is the lowest among the dropped items.
    """
    if control.client is not None:
        raise ValueError("client does not apply to method 'unsupervised'")
    if len(table.rows) < 2:
        raise ValueError("X has 1 sample, so there are no rows to tell apart")
    # The dependency is made for a target that varies. Each column then takes its place.
    any_target = (np.arange(len(table.rows)) % 2).astype(np.float64)
    recipe = Recipe.of(table, replace(QUICKREDUCT, relation=method.relation), options.relation)
    evaluator = replace(recipe, target=any_target).build(control.untimed.runner)
    varying = evaluator.candidates().astype(np.intp)
    left: dict[int, list[int]] = {}
    for item, column in zip(items_of(table, varying.tolist()), varying.tolist(), strict=True):
        left.setdefault(item, []).append(column)
    kept = kept_items(table, np.array([*left]), options)
    visited, moves, score = [k for k in sorted(left)[::-1] if k not in kept], list[Move](), 1.0
    with control.stoppable() as ending:
        for item in visited:
            # The time limit waits for a first result.
            current = control if moves else control.untimed
            current.poll()
            if not (others := [k for other in left if other != item for k in left[other]]):
                break
            value = min(evaluator.dependency_of(k, others, current.runner) for k in left[item])
            action: Action = "keep"
            if value >= (options.degree or 1) - TOLERANCE:
                action, score = "remove", min(score, value)
                del left[item]
            moves.append(Move(action, item, value, 0.0))
            control.show(f"{len(left):,} columns left", len(moves) / len(visited))
            control.tell(moves[-1])
    return Choice(
        items=sorted({*left, *kept}),
        moves=moves,
        measure=QUICKREDUCT.measure._title,
        score=score,
        stop_reason=ending.reason or "minimal",
        varying=varying,
    )
