"""From the fitted weights to a list of the wanted length, most important first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from fuzzyrough._learned import tuning
from fuzzyrough._learned.model import Schedule, Weights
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
    owners = {column: item for item, columns in items.items() for column in columns}
    chosen = [*dict.fromkeys([*kept, *(owners[column] for column in search.weights)])]
    judge = _Judge(search, items, chosen)
    while True:
        worth, price = judge.worth(chosen)
        chosen = [*kept, *sorted(chosen[len(kept) :], key=lambda item: -worth[item])]
        if len(chosen) > max(len(kept), fewest, 1) and worth[chosen[-1]] < price:
            chosen.pop()
        elif len(chosen) > most:
            chosen = chosen[: most if is_hurried else max(most, int((1 - _SHRINK) * len(chosen)))]
            judge.adapt(chosen, steps=0 if is_hurried else tuning.LATER_STEPS)
        else:
            break
    if len(chosen) < fewest:
        spare = [item for item in _by_promise(search, items, owners) if item not in chosen]
        chosen += spare[: fewest - len(chosen)]
    empty, *steps = judge.losses([chosen[:size] for size in range(len(chosen) + 1)])
    scores = [0.0, *(1 - loss / (empty or 1) for loss in steps)]
    return Ordered(chosen, [worth.get(item, 0.0) for item in chosen], scores, judge.only(chosen))


class _Judge:
    """Says what each item is worth beside the others.

    Neighbours show interactions and any shape, but blur a weak column. A sum of trends is exact
    about weak columns, and blind to interactions. An item counts by whichever shows more.
    """

    def __init__(self, search: Search, items: dict[int, Item], chosen: list[int]) -> None:
        self._learner, self._items, self._weights = search.learner, items, search.weights
        self._queries = self._learner.sampler.draw(tuning.PRUNE_QUERIES)
        self._references = self._learner.sampler.draw(tuning.PRUNE_REFERENCES)
        self._additive = search.evidence.all_trends.additive([*self.only(chosen)])
        self.adapt(chosen, steps=0)

    def only(self, chosen: list[int]) -> Weights:
        columns = (column for item in chosen for column in self._items[item])
        return {column: self._weights.get(column, tuning.LEAST_WEIGHT) for column in columns}

    def losses(self, subsets: list[list[int]]) -> list[float]:
        models = [*map(self.only, subsets)]
        found = self._learner.losses(models, self._queries, self._references).sum(axis=1)
        return [*map(float, found)]

    def adapt(self, chosen: list[int], steps: int) -> None:
        """Fits the weights again for `chosen`, and finds what the neighbours lose without each."""
        if steps and self.only(chosen):
            self._weights = self._learner.fit(self.only(chosen), Schedule(steps))
        without = ([other for other in chosen if other != item] for item in chosen)
        self._loss, *rest = self.losses([chosen, *without])
        self._costs = {item: loss - self._loss for item, loss in zip(chosen, rest, strict=True)}

    def worth(self, chosen: list[int]) -> tuple[dict[int, float], float]:
        """Each item's worth, and the least that earns a place."""
        columns = [*self.only(chosen)]
        found, left = self._additive.shares(columns)
        shares, left = dict(zip(columns, found.tolist(), strict=True)), min(left, self._loss)
        trends = {item: sum(shares[column] for column in self._items[item]) for item in chosen}
        per_row = (1 - left) / self._learner.problem.n_units
        price = min(tuning.PRICE_OF_ERROR * left, tuning.PRICE_IN_ROWS * per_row)
        return {item: max(0.0, self._costs[item], trends[item]) for item in chosen}, price


def _by_promise(search: Search, items: dict[int, Item], owners: dict[int, int]) -> list[int]:
    """Columns that carry some signal come first, and among equals those that add the most."""
    order = np.argsort(
        -(search.beside.clip(min=0) + np.log1p(search.alone.clip(min=0))), kind="stable"
    )
    return [*dict.fromkeys([*(owners[column] for column in order.tolist()), *items])]
