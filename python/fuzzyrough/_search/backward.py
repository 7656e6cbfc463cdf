"""Taking items out of a subset."""

import numpy as np

from fuzzyrough._base.types import StopReason
from fuzzyrough._search.context import Context
from fuzzyrough._search.trail import Trail


def backward(context: Context, trail: Trail) -> StopReason:
    """Starts from all items and drops the one that is missed least, while it can be spared."""
    everything = [*context.kept, *context.free.tolist()]
    trail.subset, trail.score = everything, context.scorer.score(everything)
    # The kept items are in from the start, so keeping them changes no score.
    for item in context.kept:
        trail.note_kept(item)
    return drop_weakest(context, trail, context.options.n_features_to_select or 1)


def drop_weakest(context: Context, trail: Trail, fewest: int) -> StopReason:
    kept, was_too_large = len(context.kept), False
    while len(trail.subset) > max(fewest, kept):
        scores = context.scorer.drop_each(trail.subset)[kept:]
        best = context.scorer.best(scores)
        if not context.can_spare(trail.score, scores[best]):
            if trail.size <= context.max_size:
                break
            was_too_large = True
        trail.remove(trail.subset[kept + best], scores[best])
    return "max_features" if was_too_large else "minimal"


def prune(context: Context, trail: Trail) -> None:
    """Goes through the subset in order and drops each item that can be spared."""
    position = len(context.kept)
    while position < len(trail.subset) > 1:
        scores = context.scorer.drop_each(trail.subset)[position:]
        spare = np.flatnonzero([context.can_spare(trail.score, score) for score in scores])
        if not spare.size:
            return
        position += int(spare[0])
        trail.remove(trail.subset[position], scores[spare[0]])


def cut_to_size(context: Context, trail: Trail) -> Trail:
    """For a backward search that must end now: the items that do best beside the kept ones."""
    kept, scorer = len(context.kept), context.scorer
    scores = scorer.add_each(context.kept, np.array(trail.subset[kept:], dtype=np.intp))
    order = np.argsort(-scores, kind="stable")
    short = Trail(scorer.empty_score, lambda trail, move: None)
    for item in context.kept:
        short.keep(item, scorer.score([*short.subset, item]))
    for item in (trail.subset[kept + k] for k in order[: context.max_size - kept].tolist()):
        short.add(item, scorer.score([*short.subset, item]))
    return short
