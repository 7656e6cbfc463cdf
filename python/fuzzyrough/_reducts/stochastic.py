"""The genetic and the ant-colony search."""

import numpy as np

from fuzzyrough._base.types import Floats, StopReason
from fuzzyrough._reducts.context import Context
from fuzzyrough._reducts.incumbent import Incumbent, Subset

_POPULATION = 30
_GENERATIONS = 40
#: Generations without a better subset, after which the search has converged.
_GENERATIONS_IDLE = 10


def genetic(context: Context, incumbent: Incumbent) -> StopReason:
    rng, free = context.rng, context.free

    def drawn(count: int) -> Subset:
        return frozenset(rng.choice(free, min(count, len(free)), replace=False).tolist())

    def grown(subset: Subset) -> Subset:
        while len(subset) < max(1, incumbent.fewest):
            subset |= drawn(1)
        return incumbent.trimmed(subset)

    def child(population: list[Subset]) -> Subset:
        # The population is sorted, so the lower of two positions wins a tournament.
        mother, father = (population[rng.integers(len(population), size=2).min()] for _ in range(2))
        inherited = frozenset(item for item in sorted(mother ^ father) if rng.random() < 0.7)
        shared = frozenset(item for item in sorted(mother & father) if rng.random() < 0.9)
        return grown(shared | inherited | drawn(int(rng.integers(1, 3))))

    population = [
        incumbent.best,
        *(grown(drawn(len(incumbent.best) + 2)) for _ in range(_POPULATION)),
    ]
    idle = 0
    for _ in range(_GENERATIONS):
        distinct = list(dict.fromkeys(population))
        population = sorted(distinct, key=incumbent.merit, reverse=True)[:_POPULATION]
        idle = 0 if incumbent.offer(population[0]) else idle + 1
        if idle > _GENERATIONS_IDLE:
            break
        population += [child(population) for _ in range(_POPULATION)]
    incumbent.offer(max(population, key=incumbent.merit))
    return "converged"


_ANTS = 15
_ROUNDS = 30
#: Rounds without a better subset, after which the search has converged.
_ROUNDS_IDLE = 8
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
            if finishing.size:
                step = finishing[0]
            else:
                step = context.rng.choice(len(scores), p=appeal / appeal.sum())
            position = np.flatnonzero(left)[step]
            subset, left[position] = subset | {int(context.free[position])}, False
            if finishing.size and len(subset) >= incumbent.fewest:
                break
        return incumbent.trimmed(subset)

    idle = 0
    for _ in range(_ROUNDS):
        leader = max((walk() for _ in range(_ANTS)), key=incumbent.merit)
        idle = 0 if incumbent.offer(leader) else idle + 1
        if idle > _ROUNDS_IDLE:
            break
        laid = np.isin(context.free, [*leader])
        pheromone = ((1 - _EVAPORATION) * pheromone + _EVAPORATION * laid).clip(min=_FAINTEST)
    return "converged"
