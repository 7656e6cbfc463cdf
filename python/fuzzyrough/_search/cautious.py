"""The forward search of `loo`: it adds only what beats chance, and tries pairs when it stalls."""

import numpy as np

from fuzzyrough._search.backward import drop_weakest
from fuzzyrough._search.chance import beats_chance, is_crowded_with_signal
from fuzzyrough._search.context import Context, StopReason
from fuzzyrough._search.pairs import add_pair
from fuzzyrough._search.trail import Trail
from fuzzyrough._table.twins import twins_of
from fuzzyrough._types import Indices


def cautious(context: Context, trail: Trail) -> StopReason:
    reason = _grow(context, trail)
    if reason not in ("degree", "max_features"):
        # A column that looked useful early on may have been chance, or be covered by later ones.
        drop_weakest(context, trail, fewest=1)
    return reason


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

        scores = scorer.add_each(trail.subset, candidates)
        best = scorer.best(scores)
        if not context.gains_enough(scores[best] - trail.score):
            reason = "min_gain"
        elif best >= len(repeats) and not beats_chance(context, trail, remaining, scores[best]):
            reason = "chance"
        if not reason:
            trail.add(int(candidates[best]), scores[best], (candidates, scores))
        elif not add_pair(context, trail, remaining):
            if (
                reason == "chance"
                and not trail.subset
                and is_crowded_with_signal(context, remaining, scores)
            ):
                trail.add(int(candidates[best]), scores[best], (candidates, scores))
                continue
            return reason


def without_twins(context: Context, items: Indices, item: int) -> Indices:
    """`items` without `item` and the single columns that have the same relation."""
    twins = [] if context.scorer.is_group(item) else twins_of(context.table.columns, item)
    for gone in [item, *(twin for twin in twins if not context.scorer.is_group(twin))]:
        items = items[items != gone]
    return items
