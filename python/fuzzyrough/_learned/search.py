"""The search for a model: rounds of terms and products, and then the relation."""

import sys
from dataclasses import replace

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import StopReason
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import started
from fuzzyrough._learned.evidence import p_of_predictions
from fuzzyrough._learned.model import Chooser, Judge, Model, Wanted
from fuzzyrough._learned.relation import tuning as relation_tuning
from fuzzyrough._learned.relation.search import Space
from fuzzyrough._learned.relation.widths import Weights
from fuzzyrough._learned.score_test import test
from fuzzyrough._learned.study import study_of
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table, items_of, kept_items


class Search:
    """Columns are numbered as the terms number them."""

    def __init__(
        self, table: Table, options: Options, control: Control, *, is_filtered: bool = True
    ) -> None:
        # The time limit waits for a first result, and for all that follows the search.
        self._control, self._current = control, control.untimed
        study = study_of(table, control, (control.threads, lambda: self._current.poll()))
        items = np.array(items_of(table, study.terms.columns.tolist()), dtype=np.intp)
        kept, exact = (
            kept_items(table, items[study.terms.varies], options),
            options.n_features_to_select,
        )
        self.kept: list[int] = np.flatnonzero(np.isin(items, kept)).tolist()
        control.show("testing each column alone", 0.1)
        self.selector, self.alone = started(study, self.kept, is_filtered)
        self.regression, self.study = self.selector.regression, self.selector.regression.study
        most = exact or options.max_features or sys.maxsize
        self.chooser = Chooser(self.selector, Wanted(items, kept, exact or 0, most))
        self.model = Model([])
        self.stopped: StopReason | None = None
        #: The relation's weights; and the relation itself, if it adds to the terms.
        self.weights: Weights = {}
        self.judge: Judge | None = None
        #: Whether it owes a column to the joint scan.
        self.needs_joint_scan = False
        self.target_names = [target.name for target in table.targets]
        self._space: Space | None = None

    def run(self) -> None:
        selector = self.selector
        selector.grow()
        selector.add_products()
        with self._control.stoppable() as ending:
            for number in range(1, tuning.ROUNDS + 1):
                self._control.show(
                    f"round {number}, {len(selector.chosen)} terms", 0.1 + number / 10
                )
                before, has_more = selector.chosen, selector.test()
                self._control.poll()
                if has_more and number < tuning.ROUNDS and len(before) < tuning.MOST_TERMS:
                    selector.grow()
                if {*selector.chosen} == {*before}:
                    break
            self.model, self._current = Model(selector.chosen), self._control
            self._relate()
        self.model, self._current = (
            replace(self.model, terms=selector.chosen),
            self._control.untimed,
        )
        self.stopped = ending.reason

    def _relate(self) -> None:
        """Learns the relation, which stays if its prediction passes the test beside the terms."""
        selector, regression = self.selector, self.regression
        start = [*dict.fromkeys([*self.kept, *selector.columns_of(selector.chosen)])]
        rows = min(regression.n_rows, relation_tuning.MOST_ROWS)
        most = min(relation_tuning.MOST_COLUMNS, relation_tuning.MOST_CELLS // rows)
        order = np.argsort(np.nan_to_num(selector.p_of_columns(), nan=1), kind="stable")
        columns = [
            *dict.fromkeys(
                [
                    *start,
                    *order[selector.terms.sizes[order] > 0][:most].tolist(),
                ]
            )
        ]
        # A row would be predicted from those that share its time, or else from those of its group.
        structure = regression.rows.local[0].structure
        ties = sum(x is not None for x in (structure.groups, structure.times, structure.places))
        if not columns or ties > 1 or regression.n_rows < tuning.FEWEST_CLUSTERS:
            return
        space, given = Space(regression, sorted(columns)), selector.base + selector.chosen
        learner = space.learner()
        joint = space.joint_nominees(learner, given, is_thorough=not selector.chosen)
        weights = space.search(learner, joint, start, space.columns, self.kept)
        self._space, self.weights = space, weights
        if not weights:
            return
        [lines] = space.lines(learner, [weights])
        asked = [(goal, given, [line]) for goal, line in zip(regression.goals, lines, strict=True)]
        if p_of_predictions(np.concatenate(test(regression, asked))) > tuning.INTERACTION_LEVEL:
            return
        regression.include(lines)
        _, left = regression.sums.fit(given, regression.goals + lines)
        count, (_, total) = len(lines), regression.sums.fit(regression.fixed, regression.goals)
        slope = left.diagonal(count).sum() / left.diagonal()[count:].sum()
        self.judge = Judge(
            space, learner, float(slope / np.sqrt(total.trace() / regression.n_rows))
        )
        self.model = Model(selector.chosen, weights)
        self.needs_joint_scan = any(k in joint and k not in start for k in weights)

    def space_with(self, columns: list[int]) -> Space:
        if self._space and {*columns} <= {*self._space.columns}:
            return self._space
        return Space(self.regression, sorted(columns))
