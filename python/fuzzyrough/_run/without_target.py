"""Selection without a target (Mac Parthaláin and Jensen 2013)."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Action
from fuzzyrough._core import TOLERANCE
from fuzzyrough._engine.evaluator import Recipe
from fuzzyrough._run.naming import Outcome, items_of, kept_items, step_of
from fuzzyrough._run.watch import Watch
from fuzzyrough._search.trail import Move
from fuzzyrough._settings.options import Options, SearchOptions
from fuzzyrough._table.table import Table


def select_without_target(table: Table, options: Options, watch: Watch) -> Outcome:
    """From the last item to the first, drops each that the remaining ones determine.

    A step's score is how far they do. The selection's is the lowest among the dropped items.
    """
    if watch.client is not None:
        raise ValueError("client does not apply to method 'unsupervised'")
    if len(table.rows) < 2:
        raise ValueError("X has 1 sample, so there are no rows to tell apart")
    # The dependency is made for a target that varies. Each column then takes its place.
    stand_in = (np.arange(len(table.rows)) % 2).astype(np.float64)
    evaluator = replace(Recipe.of(table, options.preset), target=stand_in).build(watch.runner)
    varying = evaluator.candidates().astype(np.intp)
    left: dict[int, list[int]] = {}
    for item, column in zip(items_of(table, varying.tolist()), varying.tolist(), strict=True):
        left.setdefault(item, []).append(column)
    kept = kept_items(table, np.array([*left]), options.part(SearchOptions))
    visited, steps, score = [item for item in sorted(left)[::-1] if item not in kept], [], 1.0
    with watch.stoppable() as ending:
        for item in visited:
            watch.poll()
            if not (others := [k for other in left if other != item for k in left[other]]):
                break
            value = min(evaluator.dependency_of(k, others, watch.runner) for k in left[item])
            action: Action = "keep"
            if value >= (options.degree or 1) - TOLERANCE:
                action, score = "remove", min(score, value)
                del left[item]
            steps.append(step_of(table, Move(action, item, value, 0.0)))
            watch.has_result = True
            watch.show(f"{len(left):,} columns left", len(steps) / len(visited))
            watch.tell(lambda: steps[-1])
    return Outcome(
        items=sorted({*left, *kept}),
        steps=steps,
        score=score,
        stop_reason=ending.reason or "minimal",
        varying=varying,
        notes=[],
        warnings=[],
    )
