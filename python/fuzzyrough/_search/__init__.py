"""The searches. Each works on a `Context` and leaves its result in a `Trail`."""

from fuzzyrough._base.types import StopReason
from fuzzyrough._search.ant_colony import ant_colony
from fuzzyrough._search.backward import backward, prune
from fuzzyrough._search.context import Context
from fuzzyrough._search.exhaustive import exhaustive
from fuzzyrough._search.forward import by_gain_ratio, fill, greedy
from fuzzyrough._search.genetic import genetic
from fuzzyrough._search.incumbent import Incumbent
from fuzzyrough._search.loo.cautious import cautious, without_twins
from fuzzyrough._search.trail import Trail

_FORWARD = {"greedy": greedy, "cautious": cautious, "gain-ratio": by_gain_ratio}
#: These improve on the pruned result of the forward search.
_OVER_SUBSETS = {"exhaustive": exhaustive, "genetic": genetic, "ant-colony": ant_colony}


def run(context: Context, trail: Trail) -> StopReason:
    options, preset = context.options, context.method
    search, size = options.search or preset.search, options.n_features_to_select
    for item in context.kept if search != "backward" else []:
        trail.keep(item, context.scorer.score([*trail.subset, item]))
    start = trail.branch()

    reason = (
        backward(context, trail)
        if search == "backward"
        else _FORWARD[preset.forward](context, trail)
    )
    if size:
        _fill_up(context, trail, size)
        reason = "n_features_to_select"
    elif search in _OVER_SUBSETS or (preset.prune if options.prune is None else options.prune):
        prune(context, trail)
    if search in _OVER_SUBSETS and context.free.size and len(context.kept) < context.max_size:
        return _OVER_SUBSETS[search](context, Incumbent(context, start, trail))
    return reason


def _fill_up(context: Context, trail: Trail, size: int) -> None:
    while trail.size < size:
        candidates = distinct = context.others(trail.subset)
        if context.method.forward == "cautious":
            for item in trail.subset:
                distinct = without_twins(context, distinct, item)
        fill(context, trail, distinct if distinct.size else candidates, trail.size + 1)
