"""One selection by a method that scores subsets of columns."""

from contextlib import closing
from typing import Any

import numpy as np

from fuzzyrough._base.checks import require, spell
from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.types import Move, StopReason
from fuzzyrough._reducts.context import Context, SearchPath
from fuzzyrough._reducts.custom import CustomEvaluator
from fuzzyrough._reducts.evaluator import Evaluator, Recipe
from fuzzyrough._reducts.exhaustive import exhaustive
from fuzzyrough._reducts.incumbent import Incumbent
from fuzzyrough._reducts.loo import cautious, without_duplicates
from fuzzyrough._reducts.scorer import Scorer
from fuzzyrough._reducts.stepwise import backward, by_gain_ratio, cut_to_size, fill, greedy, prune
from fuzzyrough._reducts.stochastic import ant_colony, genetic
from fuzzyrough._settings.measures import OWA, Custom, Dependency
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Choice, Table, kept_items

_FORWARD = {"greedy": greedy, "cautious": cautious, "gain-ratio": by_gain_ratio}
#: These improve on the pruned result of the forward search.
_OVER_SUBSETS = {"exhaustive": exhaustive, "genetic": genetic, "ant-colony": ant_colony}
#: OWA is saturated if at most so many columns reach its degree, with no more of the strict one.
_SATURATED_SIZE, _SATURATED_DEPENDENCY = 3, 0.9


def evaluator_for(table: Table, options: Options, runner: Runner, client: Any = None) -> Evaluator:
    recipe = Recipe.of(table, method := options.reduct, options.relation)
    if isinstance(method.measure, Custom):
        if client is not None:
            raise ValueError("client does not apply to a measure that is a function")
        return CustomEvaluator(recipe, runner, method.measure.function, table)
    if client is None:
        return Evaluator(recipe, runner)
    require("distributed", "a client")
    from fuzzyrough._reducts.remote import DaskEvaluator

    return DaskEvaluator(recipe, runner, client)


def context_for(
    table: Table, options: Options, evaluator: Evaluator, rng: np.random.Generator
) -> Context:
    scorer = Scorer(evaluator, table.layout.groups.values(), options.ties)
    kept = kept_items(table, scorer.items, options)
    return Context(scorer, table, options, options.reduct, kept, rng)


def search(table: Table, options: Options, control: Control, rng: np.random.Generator) -> Choice:
    # The time limit waits for a first result.
    current = control.untimed

    def on_move(path: SearchPath, move: Move) -> None:
        nonlocal current
        current = control if len(path.subset) >= len(context.kept) else control.untimed
        fraction, start = None, scorer.empty_score
        if context.degree is not None and move.action == "add" and context.goal > start:
            fraction = (path.score - start) / (context.goal - start)
        control.show(f"{path.size:,} selected, score {scorer.sign * path.score:.4f}", fraction)
        control.tell(_signed(move, scorer.sign))

    runner = control.threads, lambda: current.poll()
    with closing(evaluator_for(table, options, runner, control.client)) as evaluator:
        context = context_for(table, options, evaluator, rng)
        scorer, remarks = context.scorer, context.remarks
        if control.is_quiet and scorer.is_relative_to_full_set and not scorer.items.size:
            raise ValueError("no column varies in it")
        path = SearchPath(scorer.empty_score, on_move)
        with control.stoppable() as ending:
            reason = _run(context, path)
        full_score = 1.0 if scorer.is_relative_to_full_set else None
        if ending.reason:
            reason, current = ending.reason, control.untimed
            if path.size > context.max_size and reason != "interrupted":
                path = cut_to_size(context, path)
        elif not control.is_quiet:
            with control.stoppable():
                full_score = scorer.sign * scorer.full_score + 0.0
                remarks.warnings += _saturation(context, path, reason)
    return Choice(
        items=path.subset,
        moves=[_signed(move, scorer.sign) for move in path.moves],
        measure=context.method.measure._title,
        score=scorer.sign * path.score + 0.0,
        full_score=full_score,
        higher_is_better=scorer.sign > 0,
        stop_reason=reason,
        varying=evaluator.candidates,
        notes=remarks.notes,
        warnings=remarks.warnings,
        all_pairs_scanned=remarks.all_pairs_scanned,
    )


def _run(context: Context, path: SearchPath) -> StopReason:
    options, preset = context.options, context.method
    search, size = options.search or preset.search, options.n_features_to_select
    for item in context.kept if search != "backward" else []:
        path.keep(item, context.scorer.score([*path.subset, item]))
    start = path.branch()

    first_search = backward if search == "backward" else _FORWARD[preset.forward]
    reason = first_search(context, path)
    if size:
        _fill_up(context, path, size)
        reason = "n_features_to_select"
    elif search in _OVER_SUBSETS or (preset.prune if options.prune is None else options.prune):
        prune(context, path)
    if search in _OVER_SUBSETS and context.free.size and len(context.kept) < context.max_size:
        return _OVER_SUBSETS[search](context, Incumbent(context, start, path))
    return reason


def _fill_up(context: Context, path: SearchPath, size: int) -> None:
    while path.size < size:
        candidates = distinct = context.others(path.subset)
        if context.method.forward == "cautious":
            for item in path.subset:
                distinct = without_duplicates(context, distinct, item)
        fill(context, path, distinct if distinct.size else candidates, path.size + 1)


def _signed(move: Move, sign: float) -> Move:
    """With the measure's own scores, where a search has higher always better."""
    alternatives = tuple((item, sign * score + 0.0) for item, score in move.alternatives)
    return move._replace(score=sign * move.score + 0.0, alternatives=alternatives)


def _saturation(context: Context, path: SearchPath, reason: StopReason) -> list[str]:
    is_short = 0 < path.size <= min(_SATURATED_SIZE, len(context.scorer.items) - 1)
    if not (isinstance(context.method.measure, OWA) and is_short and reason == "degree"):
        return []
    strict = context.scorer.with_measure(Dependency()._spec())
    if strict.row_values(path.subset).mean() >= _SATURATED_DEPENDENCY * path.score:
        return []
    return [
        "The OWA score is saturated: its quantifier overlooks so many conflicts that the search "
        "stopped early. For more columns, give OWA a quantifier that rises sooner, such as "
        f"Quantifier(0, 0.1), or use {spell('method', 'learned')}."
    ]
