"""The forward search of `loo`: it adds only what beats chance, and tries pairs when it stalls."""

import numpy as np

from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._search.backward import drop_weakest
from fuzzyrough._search.context import Context
from fuzzyrough._search.loo.chance import beats_chance, hides_signal
from fuzzyrough._search.loo.pairs import add_pair
from fuzzyrough._search.trail import Trail
from fuzzyrough._table.twins import twins_of


def cautious(context: Context, trail: Trail) -> StopReason:
    reason = _grow(context, trail)
    if reason not in ("degree", "max_features") and not context.options.n_features_to_select:
        _reexamine(context, trail)
    return reason


def _reexamine(context: Context, trail: Trail) -> None:
    """Drops earlier choices that were luck, or that later ones have made needless.

    The weakest must pass the test of a new column again, now beside all the others.
    """
    scorer, kept = context.scorer, len(context.kept)
    while True:
        drop_weakest(context, trail, fewest=1)
        # The newest item has just passed that test, unless something was dropped since.
        end = len(trail.subset) - (bool(trail.moves) and trail.moves[-1].action != "remove")
        if end <= kept or len(trail.subset) < 2:
            return
        scores = scorer.drop_each(trail.subset)[kept:end]
        weakest = scorer.best(scores)
        item, without = trail.subset[kept + weakest], trail.branch()
        without.remove(item, scores[weakest])
        if item in without.subset or beats_chance(
            context, without, context.others(without.subset), trail.score
        ):
            return
        trail.remove(item, scores[weakest])


def _grow(context: Context, trail: Trail) -> StopReason:
    scorer, remaining, seen = context.scorer, context.others(trail.subset), 0
    while True:
        for item in trail.subset[seen:]:
            remaining = without_twins(context, remaining, item)
        seen = len(trail.subset)
        repeats = sorted(set(trail.subset) - set(context.kept)) if context.options.compact else []
        candidates = np.concatenate([np.array(repeats, dtype=np.intp), remaining])
        if reason := context.reason_to_stop(trail, candidates):
            return reason

        needed = context.least_score(trail.score)
        scores = scorer.add_leaders(trail.subset, candidates, trail.cutoff, needed)
        best = scorer.best(scores)
        if not context.gains_enough(scores[best] - trail.score):
            reason = "min_gain"
        elif best >= len(repeats) and not beats_chance(context, trail, remaining, scores[best]):
            reason = "chance"
        if not reason:
            trail.add(int(candidates[best]), scores[best], (candidates, scores))
        elif not add_pair(context, trail, remaining):
            if trail.subset or reason != "chance" or not hides_signal(context, trail, remaining):
                return reason
            trail.add(int(candidates[best]), scores[best], (candidates, scores))
            context.findings.warnings.append(
                "The rows are too few for so many columns: the first column chosen is the best, "
                "but a shuffled copy did as well. Check the choice with n_resamples."
            )


def without_twins(context: Context, items: Indices, item: int) -> Indices:
    """`items` without `item` and the single columns that have the same relation."""
    twins = [] if context.scorer.is_group(item) else twins_of(context.table.columns, item)
    for gone in [item, *(twin for twin in twins if not context.scorer.is_group(twin))]:
        items = items[items != gone]
    return items
