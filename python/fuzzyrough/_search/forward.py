"""Greedy forward selection."""

import math

from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._core import TOLERANCE
from fuzzyrough._search.context import Context
from fuzzyrough._search.trail import Trail


def greedy(context: Context, trail: Trail) -> StopReason:
    """Adds the best item, again and again. It always takes a first one."""
    scorer, remaining = context.scorer, context.others(trail.subset)
    patience, stalled = context.options.patience or 1, 0
    while not (reason := context.reason_to_stop(trail, remaining)):
        is_last_chance = bool(trail.subset) and stalled + 1 == patience
        needed = context.least_score(trail.score) if is_last_chance else -math.inf
        scores = scorer.add_leaders(trail.subset, remaining, trail.cutoff, needed)
        best = scorer.best(scores)
        has_stalled = bool(trail.subset) and not context.gains_enough(scores[best] - trail.score)
        stalled = stalled + 1 if has_stalled else 0
        if stalled == patience:
            if stalled > 1:
                trail.take_back(stalled - 1)
            return "stall" if context.options.patience else "min_gain"
        trail.add(int(remaining[best]), scores[best], (remaining, scores))
        remaining = remaining[remaining != remaining[best]]
    return reason


def by_gain_ratio(context: Context, trail: Trail) -> StopReason:
    """GRAF: adds by gain over the item's own entropy: a first item, then while that is positive."""
    scorer, remaining = context.scorer, context.others(trail.subset)
    entropies = scorer.with_measure(("entropy", None)).add_each([], remaining).clip(min=TOLERANCE)
    while not (reason := context.reason_to_stop(trail, remaining)):
        scores = scorer.add_each(trail.subset, remaining)
        ratios = (scores - trail.score) / entropies
        best = scorer.best(ratios)
        if trail.subset and not context.gains_enough(scores[best] - trail.score):
            return "min_gain"
        trail.add(int(remaining[best]), scores[best], (remaining, scores))
        left = remaining != remaining[best]
        remaining, entropies = remaining[left], entropies[left]
    return reason


def fill(context: Context, trail: Trail, candidates: Indices, size: int) -> None:
    """Adds the best of `candidates` until the subset has `size` items, whatever they gain."""
    while trail.size < size and candidates.size:
        scores = context.scorer.add_leaders(trail.subset, candidates, trail.cutoff)
        best = context.scorer.best(scores)
        trail.add(int(candidates[best]), scores[best], (candidates, scores))
        candidates = candidates[candidates != candidates[best]]
