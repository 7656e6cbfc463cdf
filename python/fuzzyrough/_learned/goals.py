"""The lines that stand for the target."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import normal_quantiles
from fuzzyrough._table.checks.classes import stray_classes
from fuzzyrough._table.checks.outliers import find_wild
from fuzzyrough._table.schema import label_order
from fuzzyrough._table.study import Study as Structure
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target

#: Normal scores are exact at so many values, and straight between them.
_KNOTS = 4096


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A function of one target, with mean 0 and variance 1."""

    target: int
    #: It is straight between these points, whose abscissae are halves, and level beyond them.
    knots: Floats
    levels: Floats
    #: What an event takes off.
    drop: float = 0
    is_tested: bool = True
    #: Its share in the skill.
    share: float = 1
    #: The class that it marks, in a list of one.
    marks: tuple[object, ...] = ()

    def line(self, targets: Floats, structure: Structure) -> Floats:
        values = targets[self.target] / (1 if structure.exposures is None else structure.exposures)
        line: Floats = np.interp(values / 2, self.knots, self.levels)
        return line if structure.events is None else line - self.drop * structure.events


def lines_of(goals: list[Goal], targets: Floats, structure: Structure) -> Singles:
    return np.array([goal.line(targets, structure) for goal in goals], dtype=np.float32)


def goals_of(table: Table, weights: Floats) -> list[Goal]:
    targets, found = np.array([target.values for target in table.targets]), []
    for index, target in enumerate(table.targets):
        of_one = _of_numbers if target.labels is None else _of_classes
        goals = []
        for goal in of_one(index, target, table.study):
            line = goal.line(targets, table.study)
            mean = np.average(line, weights=weights)
            if deviation := np.sqrt(np.average((line - mean) ** 2, weights=weights)):
                changes = {
                    "levels": (goal.levels - mean) / deviation,
                    "drop": goal.drop / deviation,
                }
                goals.append(replace(goal, share=goal.share * deviation**2, **changes))
        if not goals:
            raise ValueError(f"{target.title} has one class or value only")
        total = len(targets) * sum(goal.share for goal in goals)
        found += [replace(goal, share=goal.share / total) for goal in goals]
    return found


def _of_numbers(index: int, target: Target, structure: Structure) -> list[Goal]:
    """Normal scores are tested, and the skill is that for the numbers themselves."""
    values = target.values / 2
    if structure.events is not None:
        # Less the event, Nelson and Aalen's hazard is the martingale residual with its sign turned.
        times, at, counts = np.unique(values, return_inverse=True, return_counts=True)
        hazard = np.cumsum(np.bincount(at, structure.events) / np.cumsum(counts[::-1])[::-1])
        return [Goal(target=index, knots=times, levels=hazard, drop=1)]
    if structure.exposures is not None:
        values, wild = values / structure.exposures, None
    else:
        wild = find_wild(values)
    ends = np.array([wild.low, wild.high] if wild else [values.min(), values.max()])
    itself = Goal(target=index, knots=ends, levels=np.array([0.0, 1.0]))
    # Ranks would bend a series that drifts, and would ignore that a rate of 0 is no rate at all.
    if structure.times is not None or structure.exposures is not None:
        return [itself]
    distinct, counts = np.unique(values, return_counts=True)
    shares = (np.cumsum(counts) - counts / 2) / len(values)
    at = np.arange(len(distinct))
    if len(distinct) > _KNOTS:
        # Closer together in the tails.
        wanted = (1 - np.cos(np.linspace(0, np.pi, _KNOTS))) / 2
        at = np.unique(np.searchsorted(shares, wanted).clip(max=len(distinct) - 1))
    scores = Goal(target=index, knots=distinct[at], levels=normal_quantiles(shares[at]), share=0)
    return [scores, replace(itself, is_tested=False)]


def _of_classes(index: int, target: Target, structure: Structure) -> list[Goal]:
    labels = target.labels or []
    counts, knots = np.bincount(target.classes, minlength=len(labels)), np.arange(len(labels)) / 2
    marked = np.flatnonzero((counts > 0) & ~stray_classes(counts)).tolist()
    marked.sort(key=lambda k: label_order(labels[k]) if target.order is None else target.order[k])
    if len(marked) > tuning.MOST_GOALS:
        codes = np.zeros((tuning.MOST_GOALS, len(labels)))
        codes[:, marked] = np.random.default_rng(0).choice([-1, 1], codes[:, marked].shape)
        goals = [Goal(target=index, knots=knots, levels=line) for line in codes]
    else:
        goals = [
            Goal(target=index, knots=knots, levels=1.0 * (2 * knots == k), marks=(labels[k],))
            for k in marked[len(marked) == 2 :]
        ]
    if target.order is None or len(goals) == 1:
        return goals
    below = np.array([counts[target.order < place].sum() for place in target.order])
    scores = normal_quantiles(((below + counts / 2) / counts.sum()).clip(1e-9, 1 - 1e-9))
    ordered = Goal(target=index, knots=knots, levels=scores, share=0)
    return [ordered, *(replace(goal, is_tested=False) for goal in goals)]
