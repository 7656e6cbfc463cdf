"""Greedy searches, which add or take out one item at a time."""

import math

import numpy as np

from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.context import Context, SearchPath


def greedy(context: Context, path: SearchPath) -> StopReason:
    """Adds the best item, again and again. It always takes a first one."""
    scorer, remaining = context.scorer, context.others(path.subset)
    patience, stalled = context.options.patience or 1, 0
    while not (reason := context.reason_to_stop(path, remaining)):
        is_last_chance = bool(path.subset) and stalled + 1 == patience
        needed = context.least_score(path.score) if is_last_chance else -math.inf
        scores = scorer.add_leaders(path.subset, remaining, path.cutoff, needed)
        best = scorer.best(scores)
        has_stalled = bool(path.subset) and not context.gains_enough(scores[best] - path.score)
        stalled = stalled + 1 if has_stalled else 0
        if stalled == patience:
            if stalled > 1:
                path.take_back(stalled - 1)
            return "stall" if context.options.patience else "min_gain"
        path.add(int(remaining[best]), scores[best], (remaining, scores))
        remaining = remaining[remaining != remaining[best]]
    return reason


def by_gain_ratio(context: Context, path: SearchPath) -> StopReason:
    """GRAF: adds by gain over the item's own entropy: a first item, then while that is positive."""
    scorer, remaining = context.scorer, context.others(path.subset)
    entropies = scorer.with_measure(("entropy", None)).add_each([], remaining).clip(min=TOLERANCE)
    while not (reason := context.reason_to_stop(path, remaining)):
        scores = scorer.add_each(path.subset, remaining)
        ratios = (scores - path.score) / entropies
        best = scorer.best(ratios)
        if path.subset and not context.gains_enough(scores[best] - path.score):
            return "min_gain"
        path.add(int(remaining[best]), scores[best], (remaining, scores))
        left = remaining != remaining[best]
        remaining, entropies = remaining[left], entropies[left]
    return reason


def fill(context: Context, path: SearchPath, candidates: Indices, size: int) -> None:
    """Adds the best of `candidates` until the subset has `size` items, whatever they gain."""
    while path.size < size and candidates.size:
        scores = context.scorer.add_leaders(path.subset, candidates, path.cutoff)
        best = context.scorer.best(scores)
        path.add(int(candidates[best]), scores[best], (candidates, scores))
        candidates = candidates[candidates != candidates[best]]


def backward(context: Context, path: SearchPath) -> StopReason:
    """Starts from all items and drops the one that is missed least, while it can be spared."""
    everything = [*context.kept, *context.free.tolist()]
    path.subset, path.score = everything, context.scorer.score(everything)
    # The kept items are in from the start, so keeping them changes no score.
    for item in context.kept:
        path.note_kept(item)
    return drop_weakest(context, path, context.options.n_features_to_select or 1)


def drop_weakest(context: Context, path: SearchPath, fewest: int) -> StopReason:
    kept, was_too_large = len(context.kept), False
    while len(path.subset) > max(fewest, kept):
        scores = context.scorer.drop_each(path.subset)[kept:]
        best = context.scorer.best(scores)
        if not context.can_spare(path.score, scores[best]):
            if path.size <= context.max_size:
                break
            was_too_large = True
        path.remove(path.subset[kept + best], scores[best])
    return "max_features" if was_too_large else "minimal"


def prune(context: Context, path: SearchPath) -> None:
    """Goes through the subset in order and drops each item that can be spared."""
    position = len(context.kept)
    while position < len(path.subset) > 1:
        scores = context.scorer.drop_each(path.subset)[position:]
        spare = np.flatnonzero([context.can_spare(path.score, score) for score in scores])
        if not spare.size:
            return
        position += int(spare[0])
        path.remove(path.subset[position], scores[spare[0]])


def cut_to_size(context: Context, path: SearchPath) -> SearchPath:
    """For a backward search that must end now: the items that do best beside the kept ones."""
    kept, scorer = len(context.kept), context.scorer
    scores = scorer.add_each(context.kept, np.array(path.subset[kept:], dtype=np.intp))
    order = np.argsort(-scores, kind="stable")
    short = SearchPath(scorer.empty_score, lambda path, move: None)
    for item in context.kept:
        short.keep(item, scorer.score([*short.subset, item]))
    for item in (path.subset[kept + k] for k in order[: context.max_size - kept].tolist()):
        short.add(item, scorer.score([*short.subset, item]))
    return short
