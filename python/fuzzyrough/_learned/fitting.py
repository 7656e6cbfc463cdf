"""One selection by the learned method."""

import sys
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.extras import require
from fuzzyrough._base.types import Floats, Move, StopReason
from fuzzyrough._learned import tuning
from fuzzyrough._learned.evidence import Evidence
from fuzzyrough._learned.model import Learner
from fuzzyrough._learned.ordering import Item, Ordered, ordered
from fuzzyrough._learned.passes import Passes, Points
from fuzzyrough._learned.problem import Problem, pose
from fuzzyrough._learned.search import Search, polished
from fuzzyrough._settings.options import Options
from fuzzyrough._table.items import Choice, items_of, kept_items
from fuzzyrough._table.table import Table


@dataclass(frozen=True, kw_only=True)
class LearnedModel(Choice):
    problem: Problem
    found: Ordered
    #: For each of the problem's columns, if they were asked for.
    p_values: Floats | None


def fit(
    table: Table,
    options: Options,
    control: Control,
    rng: np.random.Generator,
    *,
    with_p_values: bool,
) -> LearnedModel:
    # The time limit waits for a first result.
    current = control.untimed
    runner = control.threads, lambda: current.poll()
    problem = pose(table, options.class_weight == "auto", rng, runner)
    items: dict[int, list[int]] = {item: [] for item in items_of(table, problem.varying.tolist())}
    for line, item in enumerate(items_of(table, problem.columns.tolist())):
        items[item].append(line)
    kept = kept_items(table, np.array([*items]), options)
    members: dict[int, Item] = {**dict.fromkeys(kept, ()), **items}
    exact = options.n_features_to_select
    most = exact or options.max_features or sys.maxsize

    with closing(_passes(problem.points, runner, control.client)) as passes:
        learner = Learner(problem, passes, rng)
        search = Search(
            learner, Evidence(learner, runner[1]), [k for item in kept for k in members[item]]
        )

        def on_round(number: int) -> None:
            nonlocal current
            current = control
            control.show(
                f"round {number}, {len(search.weights):,} columns", number / (tuning.ROUNDS + 1)
            )

        with control.stoppable() as ending:
            if problem.columns.size:
                search.run(on_round)
        current = control.untimed
        found = ordered(search, members, kept, exact or 0, most, ending.reason is not None)
        p_values = None
        if with_p_values and problem.columns.size:
            # Every column that was found takes noise away, also those past `max_features`.
            beside = None if ending.reason else search.weights
            p_values = search.evidence.p_values(search.alone, beside)

    is_cut = len({*items_of(table, problem.columns[[*search.weights]].tolist()), *kept}) > most
    reason: StopReason = "max_features" if is_cut else "no_evidence"
    reason = ending.reason or ("n_features_to_select" if exact else reason)
    steps = []
    with control.stoppable() as ending:
        for item, before, score in zip(found.items, found.scores, found.scores[1:], strict=False):
            steps.append(Move("keep" if item in kept else "add", item, score, score - before))
            control.tell(steps[-1])
    return LearnedModel(
        items=found.items[: len(steps)],
        moves=steps,
        measure="leave-one-out skill",
        score=found.scores[len(steps)],
        stop_reason=ending.reason or reason,
        varying=problem.varying,
        notes=[_DRIFT] if problem.order else [],
        problem=problem,
        found=found,
        p_values=p_values,
    )


def weights_to_predict(table: Table, control: Control) -> dict[int, float]:
    """The weight of each of the table's columns that helps."""
    rng = np.random.default_rng(0)
    problem = pose(table, True, rng, control.runner)
    if not problem.columns.size:
        return {}
    learner = Learner(problem, Passes(problem.points, control.runner), rng)
    search = Search(learner, Evidence(learner, control.poll), [])
    search.run(lambda number: None)
    return {int(problem.columns[line]): weight for line, weight in polished(search).items()}


_DRIFT = (
    "The target drifts in time, so columns that drift too were judged by their changes from row to "
    "row. Interactions among those are not looked for."
)


def _passes(points: Points, runner: Runner, client: Any) -> Passes:
    if client is None:
        return Passes(points, runner)
    require("distributed", "a client")
    from fuzzyrough._learned.remote import DaskPasses

    return DaskPasses(points, runner, client)
