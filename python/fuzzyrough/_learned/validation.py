"""What the chosen columns are worth: each one's importance, and the skill of all on new rows."""

from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Floats
from fuzzyrough._learned import errors, tuning
from fuzzyrough._learned.evidence import Predictions
from fuzzyrough._learned.model import Model
from fuzzyrough._learned.regression import times
from fuzzyrough._learned.search import Search


def importances(
    search: Search, model: Model, relation: Predictions
) -> dict[int, tuple[float, float]]:
    regression, chooser = search.regression, search.chooser
    of_items = {int(chooser.wanted.items[k]): lines for k, lines in relation.without.items()}

    def without(item: int | None) -> errors.Fit:
        rest = chooser.only(model, [other for other in model.items if other != item])
        predictions = of_items.get(item or 0, relation.full) if item is not None else relation.full
        return errors.fitted(regression, regression.sums, chooser.lines(rest), predictions)

    fixed = errors.fitted(regression, regression.sums, regression.fixed)
    found = errors.importances(regression, fixed, without(None), [*map(without, model.items)])
    return {
        item: (max(0.0, x), se) for item, (x, se) in zip(model.items, found.T.tolist(), strict=True)
    }


def folds_of(search: Search) -> list[range]:
    size = 1 + bool(search.judge) * sum(
        search.regression.n_rows >= rows for rows in tuning.FEWER_FOLDS_FROM
    )
    return [range(start, start + size) for start in range(0, tuning.FOLDS, size)]


def skill(search: Search) -> tuple[float, float]:
    """Each fold selects its terms, learns its relation and chooses its columns without its rows."""
    regression, selector, models = search.regression, search.selector, []
    held_out = folds_of(search)
    for fold in held_out:
        sums, judge = regression.without(fold), search.judge
        model = Model(selector.select(sums))
        if judge:
            space, start = judge.space, [*search.kept, *selector.columns_of(model.terms)]
            judge = replace(judge, learner=space.learner(fold))
            joint = {}
            if search.needs_joint_scan:
                joint = space.joint_nominees(
                    judge.learner, selector.base + model.terms, not model.terms
                )
            weights = space.search(
                judge.learner, joint, start, [*search.model.weights], search.kept
            )
            model = replace(model, weights=weights)
        model = search.chooser.choose(sums, model, judge)
        [lines] = (
            judge.space.lines(judge.learner, [model.weights]) if judge and model.weights else [[]]
        )
        models.append((search.chooser.lines(model), lines))
    regression.include(line for _, lines in models for line in lines)
    folds = [*map(regression.without, held_out)]
    full = [
        errors.fitted(regression, sums, *model) for sums, model in zip(folds, models, strict=True)
    ]
    if search.study.rows.local[0].structure.events is not None:
        return errors.concordance(regression, regression.rows.local[0], full)
    return errors.skill(
        regression, [errors.fitted(regression, sums, regression.fixed) for sums in folds], full
    )


def path(search: Search, model: Model) -> Floats:
    """The share of the model's fit that its first items have: 0 before the first, 1 after all."""
    regression, places = search.regression, errors.scored(search.regression)
    firsts = [
        search.chooser.only(model, model.items[:size]) for size in range(len(model.items) + 1)
    ]
    sets = [*map(search.chooser.lines, firsts)]
    lines = [*dict.fromkeys(line for some in sets for line in some)]
    goals, shares = (
        [regression.goals[k] for k in places],
        [search.study.goals[k].share for k in places],
    )
    along = times(regression.sums.orthonormaliser(lines), regression.sums.among(lines, goals))
    explained = np.cumsum((np.square(along) * shares).sum(axis=1))[[len(some) - 1 for some in sets]]
    total = (regression.sums.among(goals).diagonal() * shares).sum() - explained[0]
    found: Floats = (explained - explained[0]) / (total or 1)
    if search.judge and model.weights:
        losses = search.judge.space.losses(search.judge.learner, [each.weights for each in firsts])
        found = np.maximum.accumulate(np.maximum(found, 1 - losses / losses[0]))
    return found / found[-1] if found[-1] > 0 else np.linspace(0, 1, len(found))
