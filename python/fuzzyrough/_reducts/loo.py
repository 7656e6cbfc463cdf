"""The forward search of `loo`: it adds only what beats chance, and tries pairs when it stalls.

The released results depend on every number here. Budgets count pairs of rows, of which one core
goes through a few billion a second. The other numbers were set by trial on the tables of
`tests/search/test_loo.py`, and follow from no theory.
"""

import math
from collections.abc import Iterator

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Indices, StopReason
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.context import Context, SearchPath
from fuzzyrough._reducts.nomination import nominate
from fuzzyrough._reducts.stepwise import drop_weakest
from fuzzyrough._settings.measures import LeaveOneOut
from fuzzyrough._table.checks.copies import duplicates_of

# Shuffled copies

#: Beating every copy in five shuffles of all candidates leaves a useless step one chance in six.
MOST_SHUFFLES = 5
#: Past this many copies, more shuffles hardly raise the best copy, and only cost time.
ENOUGH_COPIES = 8_000
#: Three times the usual `min_gain`. Little is lost by refusing less, so it faces more shuffles.
TINY_GAIN = 0.006
#: One chance in twenty.
STRICT_SHUFFLES = 19
#: Copies times rows squared that those further shuffles may cost.
STRICT_BUDGET = 2 * 10**9

# Luck: ln(2 × tries) / rows, about what the best of so many useless columns gains at first

#: No shuffle is needed for a gain above so many times the luck, plus so many times its root,
#: which is how luck grows beside other columns. Both err on the side of shuffling.
SURE_TIMES_LUCK, SURE_TIMES_ROOT = 4, 0.3
#: A pair has two columns to be lucky with.
PAIR_TIMES_LUCK = 2

# More columns than rows

#: Such a table is judged by its best columns together: this share of them.
TOP_SHARE = 0.02
#: Their mean gain may fall this far short of the shuffled copies', which vary from draw to draw.
LENIENCE = 0.9

# The look-ahead for pairs

#: By default a scan is complete while pairs times rows squared stay below this: a second or two.
SCAN_BUDGET = 10**10
#: With few rows, the calls cost more than the pairs of rows do.
MOST_SCANNED = 200_000
#: A nominated pair is scored alone, at about the cost of this many in a complete scan.
NOMINEE_COST = 10
#: A true pair is nearly always among the first few nominees, and more than this add nothing.
FEWEST_NOMINEES, MOST_NOMINEES = 8, 100
#: The rows' changes in loss must average so many standard errors, so that no few rows carry a pair.
STANDARD_ERRORS = 3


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
        if item in without.subset or _beats_chance(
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
        elif best >= len(repeats) and not _beats_chance(context, path, remaining, scores[best]):
            reason = "chance"
        if not reason:
            path.add(int(candidates[best]), scores[best], (candidates, scores))
        elif not _add_pair(context, path, remaining):
            if path.subset or reason != "chance" or not _hides_signal(context, path, remaining):
                return reason
            path.add(int(candidates[best]), scores[best], (candidates, scores))
            context.remarks.warnings.append(
                "The rows are too few for so many columns: the first column chosen is the best, "
                f"but a shuffled copy did as well. Check the choice with {spell('n_resamples')}."
            )


def without_duplicates(context: Context, items: Indices, item: int) -> Indices:
    """`items` without `item` and the single columns that have the same relation."""
    is_group = context.scorer.is_group
    duplicates = [] if is_group(item) else duplicates_of(context.table.columns, item)
    singles = [duplicate for duplicate in duplicates if not is_group(duplicate)]
    return items[~np.isin(items, [item, *singles])]


def _beats_chance(context: Context, path: SearchPath, candidates: Indices, score: float) -> bool:
    """Whether `score` is above that of every shuffled copy of the candidates."""
    if score - path.score > _beyond_doubt(context, len(candidates)):
        return True
    shuffles = min(MOST_SHUFFLES, max(1, ENOUGH_COPIES // len(candidates)))
    # Few groups make luck large, so their gains all face the strict test.
    if score - path.score < TINY_GAIN or context.table.study.groups is not None:
        affordable = STRICT_BUDGET // (len(candidates) * len(context.table.weights) ** 2)
        shuffles = max(shuffles, min(STRICT_SHUFFLES, affordable))
    return not any(
        context.scorer.shuffled_copy_reaches(path.subset, candidates, _seed(context), score)
        for _ in range(shuffles)
    )


def _hides_signal(context: Context, path: SearchPath, candidates: Indices) -> bool:
    """Whether a table with more columns than rows seems to hold signal that no one column proves.

    Among thousands of shuffled copies of a few rows, one nearly always does well by luck.
    """
    if len(candidates) <= len(context.table.weights):
        return False
    scorer, top = context.scorer, math.ceil(TOP_SHARE * len(candidates))
    real, shuffled = (
        np.sort(values)[-top:].mean() - path.score
        for values in (
            scorer.add_each(path.subset, candidates),
            scorer.add_each_shuffled(path.subset, candidates, _seed(context)),
        )
    )
    return bool(real > LENIENCE * shuffled)


def _seed(context: Context) -> int:
    return int(context.rng.integers(2**63))


def _luck(context: Context, n_tries: int) -> float:
    weights = context.table.by_group(context.table.weights)
    effective_rows = weights.sum() ** 2 / np.square(weights).sum()
    return float(math.log(2 * n_tries) / effective_rows)


def _beyond_doubt(context: Context, n_candidates: int) -> float:
    """A gain that needs no shuffles. The rule was made for the measure and relation of `loo`."""
    if not isinstance(context.method.measure, LeaveOneOut) or context.options.relation:
        return math.inf
    luck = _luck(context, n_candidates)
    return SURE_TIMES_LUCK * luck + SURE_TIMES_ROOT * math.sqrt(luck)


def _add_pair(context: Context, path: SearchPath, remaining: Indices) -> bool:
    """Adds the best pair if it gains twice the minimum, and clearly more than noise."""
    scorer, base = context.scorer, [*path.subset]
    if len(remaining) < 2 or path.size + 2 > context.max_size or context.options.max_pairs == 0:
        return False
    # What is left to explain limits what luck can explain.
    unexplained = 1 - path.score if scorer.sign > 0 else -path.score
    # About what the best useless pair gains. Shuffling them all would cost too much.
    lucky_gain = PAIR_TIMES_LUCK * _luck(context, math.comb(len(remaining), 2))
    lucky = path.score + unexplained * lucky_gain
    needed = max(lucky, context.least_score(path.score, items=2))
    pairs, scores = [], []
    for first, seconds in _pairs_to_scan(context, remaining):
        with_each = scorer.add_leaders([*base, first], seconds, np.max, needed, contenders=0)
        best = scorer.best(with_each)
        pairs.append([first, int(seconds[best])])
        scores.append(with_each[best])
        needed = max(needed, with_each[best] - TOLERANCE)
    if not pairs:
        return False
    best = scorer.best(np.array(scores))
    pair, score = pairs[best], scores[best]
    if score <= lucky or not context.gains_enough((score - path.score) / 2):
        return False
    if not _is_significant(context, base, pair):
        return False
    alone = scorer.add_each(base, np.array(pair))
    leader = scorer.best(alone)
    path.add(pair[leader], alone[leader])
    path.add(pair[1 - leader], score)
    return True


def _is_significant(context: Context, base: list[int], added: list[int]) -> bool:
    changes = context.scorer.row_values([*base, *added]) - context.scorer.row_values(base)
    shares = context.table.weights / context.table.weights.sum()
    mean = np.sum(shares * changes)
    deviations = context.table.by_group(shares * (changes - mean))
    return bool(abs(mean) > STANDARD_ERRORS * np.sqrt(np.sum(np.square(deviations))))


def _pairs_to_scan(context: Context, remaining: Indices) -> Iterator[tuple[int, Indices]]:
    """Each first item with its second items."""
    total, limit = math.comb(len(remaining), 2), context.options.max_pairs
    remarks, count = context.remarks, None
    if limit == "auto":
        affordable = min(MOST_SCANNED, SCAN_BUDGET // len(context.table.weights) ** 2)
        count = min(max(affordable // NOMINEE_COST, FEWEST_NOMINEES), MOST_NOMINEES)
        limit = max(affordable, FEWEST_NOMINEES)
    if limit is None or total <= limit:
        remarks.all_pairs_scanned = remarks.all_pairs_scanned is not False
        yield from ((int(remaining[k]), remaining[k + 1 :]) for k in range(len(remaining) - 1))
        return
    nominees = nominate(context.table, context.scorer, remaining, count or limit)
    if remarks.all_pairs_scanned is not False:
        remarks.all_pairs_scanned = False
        remarks.notes.append(
            f"The scan of pairs was not complete: a quick screen nominated {len(nominees):,} of "
            f"{total:,} pairs. {spell('max_pairs', None)} scans them all."
        )
    for first in np.unique(nominees[:, 0]).tolist():
        yield first, np.sort(nominees[nominees[:, 0] == first, 1])
