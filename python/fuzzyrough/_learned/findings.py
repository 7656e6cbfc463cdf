"""What a ranking says of each column beyond the choice."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from fuzzyrough._base.types import Floats, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.effects import Shape, shape_of, similarities
from fuzzyrough._learned.evidence import Evidence
from fuzzyrough._learned.model import Model
from fuzzyrough._learned.search import Search

#: From these squared correlations on, a column overlaps another, and stands in for it.
_OVERLAP, _STAND_IN = 0.01, 0.5


@dataclass(frozen=True, kw_only=True)
class Findings:
    """By the table's columns. One that has no terms has the p-value 1."""

    p: Floats
    p_conditional: Floats
    #: For each chosen item: its importance, and the standard error of that.
    importances: dict[int, tuple[float, float]]
    has_relation: bool
    n_folds: int
    #: For the columns with evidence: how they act, and on which class or target if there are
    #: several.
    shapes: dict[int, tuple[Shape, object]] = field(default_factory=dict)
    partners: dict[int, int] = field(default_factory=dict)
    #: For each relevant column that is not chosen: the chosen one most like it, and how much.
    overlaps: dict[int, tuple[int, float]] = field(default_factory=dict)


def completed(
    search: Search, model: Model, evidence: Evidence, is_relevant: Mask, so_far: Findings
) -> Findings:
    terms, goals = search.study.terms, [goal for goal in search.study.goals if goal.is_tested]
    is_chosen, positions = search.chooser.allowed(model.items), terms.columns.tolist()
    chosen = np.flatnonzero(is_chosen).tolist()
    alike = similarities(search.study, chosen)
    alike[chosen, range(len(chosen))] = 0
    has_stand_in = np.zeros(len(positions), dtype=bool)
    has_stand_in[chosen] = alike.max(axis=0, initial=0) > _STAND_IN
    p_conditional = np.ones(len(so_far.p))
    p_conditional[positions] = evidence.conditional(has_stand_in)

    shows = evidence.p_main <= np.maximum(evidence.p, tuning.INTERACTION_LEVEL)
    shapes = {}
    for column in np.flatnonzero(is_relevant & shows).tolist():
        shape, place = shape_of(terms, evidence, column, bool(is_chosen[column]))
        goal = goals[place]
        subject = (
            goal.marks[0]
            if goal.marks and len(search.target_names) == 1
            else search.target_names[goal.target]
        )
        shapes[positions[column]] = shape, subject if len(goals) > 1 else None
    has_product = is_relevant & (evidence.p_product <= tuning.INTERACTION_LEVEL / 10)
    partners = {k: evidence.partners[k] for k in np.flatnonzero(has_product).tolist()}
    joint = [k for k in model.weights if evidence.p_relation[k] <= tuning.INTERACTION_LEVEL]
    partners = (
        _partners(search, [k for k in joint if not shows[k] and k not in partners], model)
        | partners
    )
    redundant = np.flatnonzero(is_relevant & ~is_chosen).tolist() if chosen else []
    return replace(
        so_far,
        p_conditional=p_conditional,
        shapes=shapes,
        partners={positions[k]: positions[other] for k, other in partners.items()},
        overlaps={
            positions[k]: (positions[chosen[alike[k].argmax()]], float(alike[k].max()))
            for k in redundant
            if alike[k].max() >= _OVERLAP
        },
    )


def _partners(search: Search, columns: list[int], model: Model) -> dict[int, int]:
    """For each column, the one in the relation without which it is worth least."""
    if search.judge is None or not columns or len(model.weights) < 2:
        return {}
    pairs = [(a, b) for a, b in itertools.product(columns, model.weights) if a != b]
    sets = [*dict.fromkeys([*((k, k) for k in model.weights), *pairs])]
    models = [{k: w for k, w in model.weights.items() if k not in pair} for pair in sets]
    losses = dict(
        zip(sets, search.judge.space.losses(search.judge.learner, models).tolist(), strict=True)
    )
    ranked = sorted(pairs, key=lambda pair: losses[pair[1], pair[1]] - losses[pair])
    return dict(ranked)
