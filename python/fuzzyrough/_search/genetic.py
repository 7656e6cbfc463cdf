"""A genetic search over subsets, in which every child is trimmed before it competes."""

from fuzzyrough._base.types import StopReason
from fuzzyrough._search.context import Context
from fuzzyrough._search.incumbent import Incumbent, Subset

_POPULATION = 30
_GENERATIONS = 40
#: Generations without a better subset, after which the search has converged.
_PATIENCE = 10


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
        if idle > _PATIENCE:
            break
        population += [child(population) for _ in range(_POPULATION)]
    incumbent.offer(max(population, key=incumbent.merit))
    return "converged"
