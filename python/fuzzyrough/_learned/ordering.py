"""From the fitted weights to a list of the wanted length, most important first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fuzzyrough._learned import tuning
from fuzzyrough._learned.model import Weights
from fuzzyrough._learned.search import Search

#: The columns of a group, or a single one, or none for a kept column that is constant.
Item: TypeAlias = Sequence[int]

#: While the list is too long, this share of it goes before the rest is fitted again.
_SHRINK = 0.25


@dataclass(frozen=True)
class Ordered:
    items: list[int]
    #: The skill that is lost without each item.
    importances: list[float]
    #: The skill before the first item, and after each.
    scores: list[float]
    weights: Weights


def ordered(
    search: Search,
    items: dict[int, Item],
    kept: list[int],
    fewest: int,
    most: int,
    is_hurried: bool,
) -> Ordered:
    """`items` are those that may be chosen, and the `kept` ones come first."""
    learner, weights = search.learner, dict(search.weights)
    queries = learner.sampler.draw(tuning.PRUNE_QUERIES)
    references = learner.sampler.draw(tuning.PRUNE_REFERENCES)
    owners = {column: item for item, columns in items.items() for column in columns}
    chosen = [*dict.fromkeys([*kept, *(owners[column] for column in weights)])]

    def only(wanted: list[int]) -> Weights:
        return {k: weights.get(k, tuning.LEAST_WEIGHT) for item in wanted for k in items[item]}

    def losses(models: list[Weights]) -> list[float]:
        found: list[float] = learner.losses(models, queries, references).sum(axis=1).tolist()
        return found

    additive = search.evidence.all_trends.additive([*only(chosen)])

    def by_neighbours() -> tuple[dict[int, float], float]:
        without = (only([other for other in chosen if other != item]) for item in chosen)
        whole, *rest = losses([only(chosen), *without])
        return {item: loss - whole for item, loss in zip(chosen, rest, strict=True)}, whole

    def importances(costs: dict[int, float]) -> tuple[dict[int, float], float]:
        found, left = additive.shares([*only(chosen)])
        shares = dict(zip(only(chosen), found.tolist(), strict=True))
        return {item: max(0.0, costs[item], sum(shares[k] for k in items[item])) for item in chosen}, left

    costs, loss = by_neighbours()
    while True:
        worth, left = importances(costs)
        chosen = [*kept, *sorted(chosen[len(kept) :], key=lambda item: -worth[item])]
        left = min(loss, left)
        price = min(tuning.PRICE_OF_ERROR * left, tuning.PRICE_IN_ROWS * (1 - left) / learner.problem.n_units)
        if len(chosen) > max(len(kept), fewest, 1) and worth[chosen[-1]] < price:
            chosen.pop()
        elif len(chosen) > most:
            chosen = chosen[: most if is_hurried else max(most, int((1 - _SHRINK) * len(chosen)))]
            if not is_hurried and only(chosen):
                weights = learner.fit(only(chosen), tuning.LATER_STEPS)
            costs, loss = by_neighbours()
        else:
            break
    if len(chosen) < fewest:
        chosen += [item for item in _by_promise(search, items, owners) if item not in chosen][: fewest - len(chosen)]
    empty, *steps = losses([only(chosen[:size]) for size in range(len(chosen) + 1)])
    scores = [0.0, *(1 - loss / (empty or 1) for loss in steps)]
    return Ordered(chosen, [worth.get(item, 0.0) for item in chosen], scores, only(chosen))


def _by_promise(search: Search, items: dict[int, Item], owners: dict[int, int]) -> list[int]:
    """Columns that carry some signal come first, and among equals those that add the most."""
    order = np.argsort(
        -(search.beside.clip(min=0) + np.log1p(search.alone.clip(min=0))), kind="stable"
    )
    return [*dict.fromkeys([*(owners[column] for column in order.tolist()), *items])]
