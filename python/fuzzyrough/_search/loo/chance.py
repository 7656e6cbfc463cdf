"""Whether a gain is more than shuffled copies of the columns achieve."""

import math

import numpy as np

from fuzzyrough._base.types import Indices
from fuzzyrough._search.context import Context
from fuzzyrough._search.trail import Trail
from fuzzyrough._settings.measures import LeaveOneOut

#: The candidates are shuffled this often, or less once that makes this many copies.
_MOST_SHUFFLES = 5
_ENOUGH_COPIES = 8_000
#: Little is lost by refusing a tiny gain, so it faces more shuffles, where copies times rows
#: squared stay within the budget.
_TINY_GAIN = 0.006
_STRICT_SHUFFLES = 19
_STRICT_BUDGET = 2 * 10**9
#: A wide table is judged by its best columns together: this share of them.
_TOP_SHARE = 0.02
#: Their mean gain may fall this far short of the shuffled copies', which vary from draw to draw.
_LENIENCE = 0.9


def beats_chance(context: Context, trail: Trail, candidates: Indices, score: float) -> bool:
    """Whether `score` is above that of every shuffled copy of the candidates."""
    if score - trail.score > _beyond_doubt(context, len(candidates)):
        return True
    shuffles = min(_MOST_SHUFFLES, max(1, _ENOUGH_COPIES // len(candidates)))
    if score - trail.score < _TINY_GAIN:
        affordable = _STRICT_BUDGET // (len(candidates) * len(context.table.weights) ** 2)
        shuffles = max(shuffles, min(_STRICT_SHUFFLES, affordable))
    return not any(
        context.scorer.shuffled_copy_reaches(trail.subset, candidates, _seed(context), score)
        for _ in range(shuffles)
    )


def hides_signal(context: Context, trail: Trail, candidates: Indices) -> bool:
    """Whether a table with more columns than rows seems to hold signal that no one column proves.

    Among thousands of shuffled copies of a few rows, one nearly always does well by luck.
    """
    if len(candidates) <= len(context.table.weights):
        return False
    scorer, top = context.scorer, math.ceil(_TOP_SHARE * len(candidates))
    real, shuffled = (
        np.sort(values)[-top:].mean() - trail.score
        for values in (
            scorer.add_each(trail.subset, candidates),
            scorer.add_each_shuffled(trail.subset, candidates, _seed(context)),
        )
    )
    return bool(real > _LENIENCE * shuffled)


def _seed(context: Context) -> int:
    return int(context.rng.integers(2**63))


def lucky_pair_gain(context: Context, n_pairs: int) -> float:
    """About what the best of so many useless pairs gains. Shuffling them would cost too much."""
    return 2 * _luck(context, n_pairs)


def _luck(context: Context, n_tries: int) -> float:
    weights = context.table.weights
    effective_rows = weights.sum() ** 2 / np.square(weights).sum()
    return float(math.log(2 * n_tries) / effective_rows)


def _beyond_doubt(context: Context, n_candidates: int) -> float:
    """A gain that needs no shuffles.

    The best of m useless columns gains in proportion to log(m) / n as a first column, and to its
    root later. The factors are a rule of thumb that errs on the side of shuffling.
    """
    if not isinstance(context.options.used_measure, LeaveOneOut) or context.options.relation:
        return math.inf
    luck = _luck(context, n_candidates)
    return 4 * luck + 0.3 * math.sqrt(luck)
