"""A model: some terms and a relation. Also the choice of the few columns that it keeps."""

from dataclasses import dataclass, field, replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._core import drop_costs
from fuzzyrough._learned import tuning
from fuzzyrough._learned.regression import Lines, Sums
from fuzzyrough._learned.relation.search import Space
from fuzzyrough._learned.relation.widths import Learner, Weights
from fuzzyrough._learned.selection import Selector


@dataclass(frozen=True)
class Model:
    #: The selected lines, without those that are in every model.
    terms: list[int]
    weights: Weights = field(default_factory=dict)
    #: What it was asked to choose among are items: see `_table/items.py`.
    items: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Wanted:
    #: The item of each of the terms' columns.
    items: Indices
    kept: list[int]
    fewest: int
    most: int


@dataclass(frozen=True)
class Judge:
    """The relation on some rows, and the slope that its prediction has in the regression."""

    space: Space
    learner: Learner
    slope: float


class Chooser:
    def __init__(self, selector: Selector, wanted: Wanted) -> None:
        self.selector, self.wanted = selector, wanted
        self._last_item = int(wanted.items.max(initial=0))

    def allowed(self, items: list[int]) -> Mask:
        is_listed = np.zeros(max([self._last_item, *items]) + 1, dtype=bool)
        is_listed[items] = True
        return is_listed[self.wanted.items]

    def only(self, model: Model, items: list[int]) -> Model:
        is_allowed = self.allowed(items)
        is_left = is_allowed[self.selector.owners_of(model.terms)].min(axis=1)
        terms = [line for line, stays in zip(model.terms, is_left.tolist(), strict=True) if stays]
        return Model(terms, {k: w for k, w in model.weights.items() if is_allowed[k]}, items)

    def lines(self, model: Model) -> list[int]:
        """With the fixed lines, and the terms of those kept columns that it has."""
        base, fixed = self.selector.base, self.selector.regression.fixed
        owners = self.wanted.items[self.selector.terms.owners[base[len(fixed) :]]].tolist()
        kept = [
            line
            for line, item in zip(base[len(fixed) :], owners, strict=True)
            if item in model.items
        ]
        return [*fixed, *kept, *model.terms]

    def items_of(self, model: Model) -> list[int]:
        columns = [*self.selector.columns_of(model.terms), *model.weights]
        return [*dict.fromkeys([*self.wanted.kept, *self.wanted.items[columns].tolist()])]

    def choose(self, sums: Sums, model: Model, judge: Judge | None, barred: Lines = ()) -> Model:
        """Drops the item of least worth while it is not worth its place, or there are too many.

        An item's worth is the error that comes without it: in the sum of terms or, if that is more,
        in the relation.
        """
        wanted, goals = self.wanted, self.selector.regression.goals
        items = [k for k in self.items_of(model) if k in wanted.kept or k not in barred]
        model, size = self.only(model, items), len(items)
        in_relation, loss = self._relation_costs(model, judge)
        total = sums.fit(self.selector.regression.fixed, goals)[1].trace() or 1
        while len(model.items) > max(len(wanted.kept), wanted.fewest):
            lines, free = self.lines(model), model.items[len(wanted.kept) :]
            places = np.full(self._last_item + 1, -1)
            places[free] = range(len(free))
            owners = np.full((len(lines), 2), -1)
            owners[len(lines) - len(model.terms) :] = places[
                wanted.items[self.selector.owners_of(model.terms)]
            ]
            costs = drop_costs(sums.among(lines + goals), owners, len(free)) / total
            worth = np.maximum(costs[:-1], [in_relation.get(item, 0) for item in free])
            left = min(costs[-1], loss)
            least = min(
                tuning.LEAST_GAIN * left, tuning.LEAST_GAIN_IN_ROWS * (1 - left) / sums.n_rows
            )
            is_crowded = len(model.items) > wanted.most
            if not is_crowded and (worth.min() >= least or len(model.items) == 1):
                break
            model = self.only(model, [k for k in model.items if k != free[worth.argmin()]])
            # Each time that a quarter has gone for lack of room, the rest takes over what it can.
            if is_crowded and (4 * len(model.items) <= 3 * size or len(model.items) == wanted.most):
                model, size = self.completed(sums, model), len(model.items)
                if judge and model.weights:
                    model = replace(
                        model, weights=judge.space.refitted(judge.learner, model.weights)
                    )
                    in_relation, loss = self._relation_costs(model, judge)
        return self.completed(sums, model)

    def completed(self, sums: Sums, model: Model) -> Model:
        """With any further terms of its own columns that now pay."""
        return replace(
            model, terms=self.selector.select(sums, model.terms, self.allowed(model.items))
        )

    def _relation_costs(self, model: Model, judge: Judge | None) -> tuple[dict[int, float], float]:
        if judge is None or not model.weights:
            return {}, np.inf
        items = [*dict.fromkeys(self.wanted.items[[*model.weights]].tolist())]
        models = [model.weights, *(self.without(model.weights, item) for item in items)]
        losses: Floats = judge.space.losses(judge.learner, models)
        costs = min(1, judge.slope) * (losses[1:] - losses[0])
        return dict(zip(items, costs.tolist(), strict=True)), float(losses[0])

    def without(self, weights: Weights, item: int) -> Weights:
        return {k: weight for k, weight in weights.items() if self.wanted.items[k] != item}
