"""The look-ahead for two columns that help only together."""

import math
from collections.abc import Iterator

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Indices
from fuzzyrough._core import TOLERANCE
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.loo import tuning
from fuzzyrough._reducts.loo.chance import lucky_pair_gain
from fuzzyrough._reducts.loo.nomination import nominate
from fuzzyrough._reducts.path import SearchPath


def add_pair(context: Context, path: SearchPath, remaining: Indices) -> bool:
    """Adds the best pair if it gains twice the minimum, and clearly more than noise."""
    scorer, base = context.scorer, [*path.subset]
    if len(remaining) < 2 or path.size + 2 > context.max_size or context.options.max_pairs == 0:
        return False
    # What is left to explain limits what luck can explain.
    unexplained = 1 - path.score if scorer.sign > 0 else -path.score
    lucky = path.score + unexplained * lucky_pair_gain(context, math.comb(len(remaining), 2))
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
    return bool(abs(mean) > tuning.STANDARD_ERRORS * np.sqrt(np.sum(np.square(deviations))))


def _pairs_to_scan(context: Context, remaining: Indices) -> Iterator[tuple[int, Indices]]:
    """Each first item with its second items."""
    total, limit = math.comb(len(remaining), 2), context.options.max_pairs
    affordable = min(tuning.MOST_SCANNED, tuning.SCAN_BUDGET // len(context.table.weights) ** 2)
    findings = context.findings
    if limit is None or total <= (
        max(affordable, tuning.FEWEST_NOMINEES) if limit == "auto" else limit
    ):
        findings.all_pairs_scanned = findings.all_pairs_scanned is not False
        yield from ((int(remaining[k]), remaining[k + 1 :]) for k in range(len(remaining) - 1))
        return
    count = (
        int(
            np.clip(affordable // tuning.NOMINEE_COST, tuning.FEWEST_NOMINEES, tuning.MOST_NOMINEES)
        )
        if limit == "auto"
        else limit
    )
    nominees = nominate(context.table, context.scorer, remaining, count)
    if findings.all_pairs_scanned is not False:
        findings.all_pairs_scanned = False
        findings.notes.append(
            f"The scan of pairs was not complete: a quick screen nominated {len(nominees):,} of "
            f"{total:,} pairs. {spell('max_pairs', None)} scans them all."
        )
    for first in np.unique(nominees[:, 0]).tolist():
        yield first, np.sort(nominees[nominees[:, 0] == first, 1])
