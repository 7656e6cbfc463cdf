"""Whether a gain is more than shuffled copies of the columns achieve."""

import math

import numpy as np

from fuzzyrough._base.types import Indices
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.loo import tuning
from fuzzyrough._reducts.path import SearchPath
from fuzzyrough._settings.measures import LeaveOneOut


def beats_chance(context: Context, path: SearchPath, candidates: Indices, score: float) -> bool:
    """Whether `score` is above that of every shuffled copy of the candidates."""
    if score - path.score > _beyond_doubt(context, len(candidates)):
        return True
    shuffles = min(tuning.MOST_SHUFFLES, max(1, tuning.ENOUGH_COPIES // len(candidates)))
    # Few groups make luck large, so their gains all face the strict test.
    if score - path.score < tuning.TINY_GAIN or context.table.study.groups is not None:
        affordable = tuning.STRICT_BUDGET // (len(candidates) * len(context.table.weights) ** 2)
        shuffles = max(shuffles, min(tuning.STRICT_SHUFFLES, affordable))
    return not any(
        context.scorer.shuffled_copy_reaches(path.subset, candidates, _seed(context), score)
        for _ in range(shuffles)
    )


def hides_signal(context: Context, path: SearchPath, candidates: Indices) -> bool:
    """Whether a table with more columns than rows seems to hold signal that no one column proves.

    Among thousands of shuffled copies of a few rows, one nearly always does well by luck.
    """
    if len(candidates) <= len(context.table.weights):
        return False
    scorer, top = context.scorer, math.ceil(tuning.TOP_SHARE * len(candidates))
    real, shuffled = (
        np.sort(values)[-top:].mean() - path.score
        for values in (
            scorer.add_each(path.subset, candidates),
            scorer.add_each_shuffled(path.subset, candidates, _seed(context)),
        )
    )
    return bool(real > tuning.LENIENCE * shuffled)


def _seed(context: Context) -> int:
    return int(context.rng.integers(2**63))


def lucky_pair_gain(context: Context, n_pairs: int) -> float:
    """About what the best of so many useless pairs gains. Shuffling them would cost too much."""
    return tuning.PAIR_TIMES_LUCK * _luck(context, n_pairs)


def _luck(context: Context, n_tries: int) -> float:
    weights = context.table.by_group(context.table.weights)
    effective_rows = weights.sum() ** 2 / np.square(weights).sum()
    return float(math.log(2 * n_tries) / effective_rows)


def _beyond_doubt(context: Context, n_candidates: int) -> float:
    """A gain that needs no shuffles. The rule was made for the measure and relation of `loo`."""
    if not isinstance(context.method.measure, LeaveOneOut) or context.options.relation:
        return math.inf
    luck = _luck(context, n_candidates)
    return tuning.SURE_TIMES_LUCK * luck + tuning.SURE_TIMES_ROOT * math.sqrt(luck)
