"""Searches that try every subset which could matter: a best one, all reducts, the core."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, StopReason
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.incumbent import Incumbent

#: By default a search may face this many subsets, and this many subsets times rows squared.
_MOST_SUBSETS = 2**22
_MOST_WORK = 10**12


def exhaustive(context: Context, incumbent: Incumbent) -> StopReason:
    """To a degree, finds a shortest subset that reaches it; otherwise the one of highest merit."""
    is_to_degree = context.degree is not None and not context.options.n_features_to_select
    # Bounds hold only once some allowed subset is known to reach the degree.
    is_bounded = is_to_degree and context.reaches(incumbent.score(incumbent.best))
    forced = indispensable(context) if is_bounded and _is_monotone(context) else []
    base, free = [*context.kept, *forced], context.others([*context.kept, *forced])

    def most_added() -> int:
        is_reached = is_to_degree and context.reaches(incumbent.score(incumbent.best))
        return (len(incumbent.best) - 1 if is_reached else incumbent.most) - len(forced)

    _check_work(context, len(free), most_added())
    if base:
        incumbent.offer(frozenset(forced))
    for added, candidates, scores in _extensions(
        context, base, free, most_added, is_to_degree, is_bounded
    ):
        best = context.scorer.best(scores)
        incumbent.offer(frozenset([*forced, *added, int(candidates[best])]), float(scores[best]))
    return "optimal"


def all_reducts(context: Context) -> list[list[int]]:
    """Every subset that reaches the degree and has no smaller part that does, shortest first."""
    base = indispensable(context) if _is_monotone(context) else []
    if base and context.reaches(context.scorer.score(base)):
        return [base] if len(base) <= context.max_size else []
    free = context.others(base)
    most_added = min(len(free), context.max_size - len(base))
    _check_work(context, len(free), most_added)
    reaching = [
        [*added, int(item)]
        for added, candidates, scores in _extensions(
            context, base, free, lambda: most_added, True, True
        )
        for item in candidates[context.which_reach(scores)]
    ]
    return [sorted([*base, *subset]) for subset in _minimal(reaching, free)]


def core_items(context: Context) -> list[int]:
    """The items that are in every reduct."""
    if _is_monotone(context):
        return indispensable(context)
    reducts = all_reducts(context)
    return sorted(set(reducts[0]).intersection(*reducts)) if reducts else []


def indispensable(context: Context) -> list[int]:
    """The free items without which all the others miss the degree."""
    everything = [*context.kept, *context.free.tolist()]
    if len(everything) == 1:
        return everything[len(context.kept) :]
    scores = context.scorer.drop_each(everything)[len(context.kept) :]
    return [int(item) for item in np.delete(context.free, context.which_reach(scores))]


def _is_monotone(context: Context) -> bool:
    return context.method.measure._monotone


def _extensions(
    context: Context,
    base: list[int],
    free: Indices,
    most_added: Callable[[], int],
    ends_at_degree: bool,
    is_bounded: bool,
) -> Iterator[tuple[list[int], Indices, Floats]]:
    """Depth first: items added to `base`, the later items, and the score with each of those.

    With `ends_at_degree`, a subset that reaches the degree is not extended. With `is_bounded` and a
    monotone measure, neither is one that would miss it with all later items.
    """
    scorer, is_bounded = context.scorer, is_bounded and _is_monotone(context)

    def visit(added: list[int], later: Indices) -> Iterator[tuple[list[int], Indices, Floats]]:
        scores = scorer.add_each([*base, *added], later)
        yield added, later, scores
        later = np.delete(later, context.which_reach(scores)) if ends_at_degree else later
        for k in range(len(later) - 1):
            depth_left = most_added() - len(added)
            if depth_left < 2:
                return
            # One level above the deepest, the bound would cost as much as the visit.
            if (
                is_bounded
                and depth_left > 2
                and not context.reaches(scorer.score([*base, *added, *later[k:].tolist()]))
            ):
                return
            yield from visit([*added, int(later[k])], later[k + 1 :])

    if free.size and most_added() > 0:
        yield from visit([], free)


def _minimal(subsets: list[list[int]], items: Indices) -> Iterator[list[int]]:
    masks = np.zeros((len(subsets), -(-len(items) // 8)), dtype=np.uint8)
    count = 0
    for subset in sorted(subsets, key=lambda subset: (len(subset), subset)):
        members = np.zeros(len(items), dtype=bool)
        members[np.searchsorted(items, subset)] = True
        masks[count] = np.packbits(members)
        if (masks[:count] & ~masks[count]).any(axis=1).all():
            count += 1
            yield subset


def _check_work(context: Context, n_free: int, most_added: int) -> None:
    limit = context.options.max_subsets
    if limit == "auto":
        limit = max(1024, min(_MOST_SUBSETS, _MOST_WORK // len(context.table.weights) ** 2))
    subsets = 0
    for size in range(1, most_added + 1):
        subsets += math.comb(n_free, size)
        if limit is not None and subsets > limit:
            raise ValueError(
                f"trying every subset of up to {most_added:,} of {n_free:,} columns is past "
                f"the limit of {limit:,} subsets: set {spell('max_features')}, raise "
                f"{spell('max_subsets')}, or "
                "select one subset with the search 'genetic', 'ant-colony' or 'forward'"
            )
