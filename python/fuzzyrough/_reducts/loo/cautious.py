"""The forward search of `loo`: it adds only what beats chance, and tries pairs when it stalls."""

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.loo.chance import beats_chance, hides_signal
from fuzzyrough._reducts.loo.pairs import add_pair
from fuzzyrough._reducts.path import SearchPath
from fuzzyrough._reducts.stepwise import drop_weakest
from fuzzyrough._table.duplicates import duplicates_of


def cautious(context: Context, path: SearchPath) -> StopReason:
    reason = _grow(context, path)
    if reason not in ("degree", "max_features") and not context.options.n_features_to_select:
        _reexamine(context, path)
    return reason


def _reexamine(context: Context, path: SearchPath) -> None:
    """Drops earlier choices that were luck, or that later ones have made needless.

    The weakest must pass the test of a new column again, now beside all the others.
    """
    scorer, kept = context.scorer, len(context.kept)
    while True:
        drop_weakest(context, path, fewest=1)
        # The newest item has just passed that test, unless something was dropped since.
        end = len(path.subset) - (bool(path.moves) and path.moves[-1].action != "remove")
        if end <= kept or len(path.subset) < 2:
            return
        scores = scorer.drop_each(path.subset)[kept:end]
        weakest = scorer.best(scores)
        item, without = path.subset[kept + weakest], path.branch()
        without.remove(item, scores[weakest])
        if item in without.subset or beats_chance(
            context, without, context.others(without.subset), path.score
        ):
            return
        path.remove(item, scores[weakest])


def _grow(context: Context, path: SearchPath) -> StopReason:
    scorer, remaining, seen = context.scorer, context.others(path.subset), 0
    while True:
        for item in path.subset[seen:]:
            remaining = without_duplicates(context, remaining, item)
        seen = len(path.subset)
        repeats = sorted(set(path.subset) - set(context.kept)) if context.options.compact else []
        candidates = np.concatenate([np.array(repeats, dtype=np.intp), remaining])
        if reason := context.reason_to_stop(path, candidates):
            return reason

        needed = context.least_score(path.score)
        scores = scorer.add_leaders(path.subset, candidates, path.cutoff, needed)
        best = scorer.best(scores)
        if not context.gains_enough(scores[best] - path.score):
            reason = "min_gain"
        elif best >= len(repeats) and not beats_chance(context, path, remaining, scores[best]):
            reason = "chance"
        if not reason:
            path.add(int(candidates[best]), scores[best], (candidates, scores))
        elif not add_pair(context, path, remaining):
            if path.subset or reason != "chance" or not hides_signal(context, path, remaining):
                return reason
            path.add(int(candidates[best]), scores[best], (candidates, scores))
            context.findings.warnings.append(
                "The rows are too few for so many columns: the first column chosen is the best, "
                f"but a shuffled copy did as well. Check the choice with {spell('n_resamples')}."
            )


def without_duplicates(context: Context, items: Indices, item: int) -> Indices:
    """`items` without `item` and the single columns that have the same relation."""
    duplicates = [] if context.scorer.is_group(item) else duplicates_of(context.table.columns, item)
    for gone in [
        item,
        *(duplicate for duplicate in duplicates if not context.scorer.is_group(duplicate)),
    ]:
        items = items[items != gone]
    return items
