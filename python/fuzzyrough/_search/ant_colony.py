"""Ant-colony search: ants add items at random, led by gains and by the trails of good subsets."""

import numpy as np

from fuzzyrough._base.types import Floats, StopReason
from fuzzyrough._search.context import Context
from fuzzyrough._search.incumbent import Incumbent, Subset

_ANTS = 15
_ROUNDS = 30
#: Rounds without a better subset, after which the search has converged.
_PATIENCE = 8
_EVAPORATION = 0.2
#: No trail fades below this, so no item is ever ruled out.
_FAINTEST = 0.1
#: An ant may pass the best size by this much, since trimming often takes as much off again.
_SLACK = 2


def ant_colony(context: Context, incumbent: Incumbent) -> StopReason:
    pheromone = np.ones(len(context.free))
    visited: dict[Subset, Floats] = {}

    def walk() -> Subset:
        subset: Subset = frozenset()
        left = np.ones(len(context.free), dtype=bool)
        while len(subset) < min(incumbent.most, len(incumbent.best) + _SLACK):
            if subset not in visited:
                visited[subset] = incumbent.add_each(subset, context.free[left])
            scores = visited[subset]
            # By rank, so that the choice is alike for every measure and any number of items.
            appeal = pheromone[left] / (1 + np.argsort(np.argsort(-scores, kind="stable"))) ** 1.5
            finishing = context.which_reach(scores)
            step = (
                finishing[0]
                if finishing.size
                else context.rng.choice(len(scores), p=appeal / appeal.sum())
            )
            position = np.flatnonzero(left)[step]
            subset, left[position] = subset | {int(context.free[position])}, False
            if finishing.size and len(subset) >= incumbent.fewest:
                break
        return incumbent.trimmed(subset)

    idle = 0
    for _ in range(_ROUNDS):
        leader = max((walk() for _ in range(_ANTS)), key=incumbent.merit)
        idle = 0 if incumbent.offer(leader) else idle + 1
        if idle > _PATIENCE:
            break
        laid = np.isin(context.free, [*leader])
        pheromone = ((1 - _EVAPORATION) * pheromone + _EVAPORATION * laid).clip(min=_FAINTEST)
    return "converged"
