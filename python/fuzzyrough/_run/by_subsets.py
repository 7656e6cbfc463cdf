"""One selection by a method that scores subsets of columns."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from fuzzyrough import _search
from fuzzyrough._base.extras import require
from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._engine.evaluator import Evaluator, Recipe
from fuzzyrough._run.naming import Outcome, kept_items, step_of
from fuzzyrough._run.watch import Watch
from fuzzyrough._search.backward import cut_to_size
from fuzzyrough._search.context import Context
from fuzzyrough._search.scorer import Scorer
from fuzzyrough._search.trail import Move, Trail
from fuzzyrough._settings.measures import OWA, Dependency
from fuzzyrough._settings.options import Options, SearchOptions
from fuzzyrough._table.table import Table

#: OWA is saturated if at most so many columns reach its degree, with no more of the strict one.
_SATURATED_SIZE, _SATURATED_DEPENDENCY = 3, 0.9


@contextmanager
def context_for(
    table: Table, options: Options, watch: Watch, rng: np.random.Generator
) -> Iterator[tuple[Context, Indices]]:
    """A context for searching `table`, and the columns that are not constant."""
    recipe = Recipe.of(table, options.preset)
    if watch.client is None:
        evaluator = Evaluator(recipe, watch.runner)
    else:
        require("distributed", "a client")
        from fuzzyrough._engine.remote import DaskEvaluator

        evaluator = DaskEvaluator(recipe, watch.runner, watch.client)
    with closing(evaluator):
        scorer = Scorer(evaluator, table.layout.groups.values(), options.ties, watch.poll)
        part = options.part(SearchOptions)
        kept = kept_items(table, scorer.items, part)
        yield Context(scorer, table, part, options.preset, kept, rng), evaluator.candidates


def select_by_subsets(
    table: Table, options: Options, watch: Watch, rng: np.random.Generator
) -> Outcome:
    with context_for(table, options, watch, rng) as (context, varying):
        if watch.is_resampling and context.scorer.is_relative_to_full_set and not varying.size:
            raise ValueError("no column varies in it")
        trail, reason = _searched(context, watch)
        scorer, findings = context.scorer, context.findings
        full_score = 1.0 if scorer.is_relative_to_full_set else None
        if reason not in ("time_limit", "callback", "interrupted") and not watch.is_resampling:
            with watch.stoppable():
                full_score = scorer.sign * scorer.full_score + 0.0
                findings.warnings += _saturation(context, trail, reason)
    return Outcome(
        items=trail.subset,
        steps=[step_of(table, move, scorer.sign) for move in trail.moves],
        score=scorer.sign * trail.score + 0.0,
        full_score=full_score,
        higher_is_better=scorer.sign > 0,
        stop_reason=reason,
        varying=varying,
        notes=findings.notes,
        warnings=findings.warnings,
        all_pairs_scanned=findings.all_pairs_scanned,
    )


def _searched(context: Context, watch: Watch) -> tuple[Trail, StopReason]:
    def on_move(trail: Trail, move: Move) -> None:
        watch.has_result = len(trail.subset) >= len(context.kept)
        fraction, start = None, context.scorer.empty_score
        if context.degree is not None and move.action == "add" and context.goal > start:
            fraction = (trail.score - start) / (context.goal - start)
        score = context.scorer.sign * trail.score
        watch.show(f"{trail.size:,} selected, score {score:.4f}", fraction)
        watch.tell(lambda: step_of(context.table, move, context.scorer.sign))

    trail = Trail(context.scorer.empty_score, on_move)
    with watch.stoppable() as ending:
        return trail, _search.run(context, trail)
    assert ending.reason is not None
    if trail.size > context.max_size and ending.reason != "interrupted":
        with watch.overtime():
            trail = cut_to_size(context, trail)
    return trail, ending.reason


def _saturation(context: Context, trail: Trail, reason: StopReason) -> list[str]:
    is_short = 0 < trail.size <= min(_SATURATED_SIZE, len(context.scorer.items) - 1)
    if not (isinstance(context.method.measure, OWA) and is_short and reason == "degree"):
        return []
    strict = context.scorer.with_measure(Dependency()._spec())
    if strict.mean_value(trail.subset) >= _SATURATED_DEPENDENCY * trail.score:
        return []
    return [
        "The OWA score is saturated: its quantifier overlooks so many conflicts that the search "
        "stopped early. For more columns, give OWA a quantifier that rises sooner, such as "
        "Quantifier(0, 0.1), or use method='learned'."
    ]
