"""One fit of the learned method, from a table to its columns' verdicts."""

import itertools
import sys
from dataclasses import dataclass, field, replace

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Floats, Move, StopReason
from fuzzyrough._learned import errors, tuning
from fuzzyrough._learned.chance import q_values
from fuzzyrough._learned.effects import Shape, shape_of, similarities
from fuzzyrough._learned.evidence import Evidence, Predictions, p_of_predictions
from fuzzyrough._learned.model import Chooser, Judge, Model, Wanted
from fuzzyrough._learned.regression import times
from fuzzyrough._learned.relation import tuning as relation_tuning
from fuzzyrough._learned.relation.search import Space
from fuzzyrough._learned.score_test import test
from fuzzyrough._learned.selection import started
from fuzzyrough._learned.study import Study, by_group_means, study_of
from fuzzyrough._settings.options import Options
from fuzzyrough._table.items import Choice, items_of, kept_items
from fuzzyrough._table.table import Table

#: A column stands in for another from this squared correlation on.
_STAND_IN = 0.5


@dataclass(frozen=True, kw_only=True)
class Findings:
    """By the table's columns. One that has no terms has the p-value 1."""

    p: Floats
    p_conditional: Floats
    #: For each chosen item: its importance, and the standard error of that.
    importances: dict[int, tuple[float, float]]
    #: For the columns with evidence: how they act, and on which class or target if there are several.
    shapes: dict[int, tuple[Shape, object]] = field(default_factory=dict)
    partners: dict[int, int] = field(default_factory=dict)
    #: For each relevant column that is not chosen: the chosen one most like it, and how much.
    overlaps: dict[int, tuple[int, float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class LearnedModel(Choice):
    findings: Findings | None


def fit(table: Table, options: Options, control: Control, *, with_findings: bool) -> LearnedModel:
    """The choice, the skill and the importances do not depend on `with_findings`."""
    used = by_group_means(table)
    run = Run(used, options, control)
    run.search()
    control.show("testing the columns", 0.6)
    model, relation = run.chosen()
    evidence = Evidence(run.selector, run.alone, run.kept, relation)
    listed = np.delete(np.arange(len(table.columns.names)), table.layout.excluded)
    p = np.ones(len(table.columns.names))
    p[run.study.terms.columns] = evidence.p
    is_relevant = np.zeros(len(p), dtype=bool)
    is_relevant[listed] = q_values(p[listed]) <= options.fdr
    is_relevant = is_relevant[run.study.terms.columns]
    # No column is chosen without evidence, unless the user asks for it.
    wanted = run.chooser.wanted
    barred = np.setdiff1d(wanted.items, wanted.items[is_relevant]).tolist()
    if {*model.items} & ({*barred} - {*wanted.kept}):
        model, relation = run.chosen(barred)
    model = run.filled(model, evidence, is_relevant)

    importances = run.importances(model, relation)
    free = sorted(model.items[len(wanted.kept) :], key=lambda item: -importances[item][0])
    model = replace(model, items=[*wanted.kept, *free])
    control.show("validating", 0.8)
    guess = 0.0 if used.structure.events is None else 0.5
    score, error = (
        run.skill() if model.items or (guess and used.structure.covariates) else (guess, 0.0)
    )
    scores = guess + (score - guess) * run.path(model)

    steps = []
    with control.stoppable() as ending:
        for item, before, after in zip(
            model.items, scores.tolist(), scores[1:].tolist(), strict=False
        ):
            steps.append(
                Move("keep" if item in wanted.kept else "add", item, after, after - before)
            )
            control.tell(steps[-1])
    is_cut = len(model.items) == wanted.most < len(run.chooser.items_of(run.model))
    reason: StopReason = "max_features" if is_cut else "no_evidence"
    findings = None
    if with_findings:
        findings = run.findings(
            model, evidence, is_relevant, Findings(p=p, p_conditional=p, importances=importances)
        )
    is_whole = len(steps) == len(model.items)
    return LearnedModel(
        items=model.items[: len(steps)],
        moves=steps,
        measure="concordance" if guess else "cross-validated skill",
        score=score if is_whole else steps[-1].score,
        score_se=error if is_whole else None,
        stop_reason=ending.reason
        or run.stopped
        or ("n_features_to_select" if wanted.fewest else reason),
        varying=run.study.terms.columns[run.study.terms.varies],
        notes=used.notes[len(table.notes) :] + _about_infinities(table, run.study),
        findings=findings,
    )


def _about_infinities(table: Table, study: Study) -> list[str]:
    names = [table.columns.names[k] for k in study.terms.columns[study.terms.n_infinite > 0]]
    return [f"Infinite cells are taken as gaps, in {listing(names)}."] * bool(names)


class Run:
    """The state that the steps of `fit` share. Columns are numbered as the terms number them."""

    def __init__(self, table: Table, options: Options, control: Control) -> None:
        # The time limit waits for a first result, and for all that follows the search.
        self._control, self._current = control, control.untimed
        self.study = study = study_of(table, (control.threads, lambda: self._current.poll()))
        items = np.array(items_of(table, study.terms.columns.tolist()), dtype=np.intp)
        kept, exact = (
            kept_items(table, items[study.terms.varies], options),
            options.n_features_to_select,
        )
        self.kept: list[int] = np.flatnonzero(np.isin(items, kept)).tolist()
        control.show("testing each column alone", 0.1)
        self.selector, self.alone = started(study, self.kept)
        self.regression = self.selector.regression
        most = exact or options.max_features or sys.maxsize
        self.chooser = Chooser(self.selector, Wanted(items, kept, exact or 0, most))
        self.model, self.stopped = Model([]), list[StopReason | None]([None])[0]
        #: The relation, if it adds to the terms; and the columns that it nominated in either scan.
        self.judge: Judge | None = None
        self._joint, self._nominees = list[int](), list[int]()
        self._names = [target.name for target in table.targets]

    def search(self) -> None:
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
        order = np.argsort(np.nan_to_num(selector.p_of_columns(), nan=1), kind="stable")
        columns = [
            *dict.fromkeys(
                [
                    *start,
                    *order[selector.terms.sizes[order] > 0][
                        : relation_tuning.MOST_COLUMNS
                    ].tolist(),
                ]
            )
        ]
        if not columns or regression.n_rows < tuning.FEWEST_CLUSTERS:
            return
        space, given = Space(regression, sorted(columns)), selector.base + selector.chosen
        learner = space.learner()
        joint = space.joint_nominees(learner, given, is_thorough=not selector.chosen)
        weights = space.search(
            learner, [*dict.fromkeys([*joint, *start])], space.columns, self.kept
        )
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
        self._nominees = [column for column in weights if column not in start]
        self._joint = [column for column in self._nominees if column in joint]

    def chosen(self, barred: list[int] | None = None) -> tuple[Model, Predictions]:
        model = self.chooser.choose(self.regression.sums, self.model, self.judge, barred or ())
        if self.judge is None or not model.weights:
            return model, Predictions()
        items = self.chooser.wanted.items[[*model.weights]].tolist()
        models = {item: self.chooser.without(model.weights, item) for item in items}
        full, *rest = self.judge.space.lines(self.judge.learner, [model.weights, *models.values()])
        self.regression.include(line for lines in (full, *rest) for line in lines)
        of_items = dict(zip(models, rest, strict=True))
        return model, Predictions(
            full, {k: of_items[item] for k, item in zip(model.weights, items, strict=True)}
        )

    def filled(self, model: Model, evidence: Evidence, is_relevant: np.ndarray) -> Model:
        """Up to the size asked for: first by what relevant columns add, then by the evidence."""
        wanted, terms = self.chooser.wanted, self.study.terms
        if len(model.items) >= wanted.fewest:
            return model
        keys = np.where(is_relevant, np.nan_to_num(evidence.p_beside, nan=1) - 1, evidence.p)
        order = np.argsort(keys, kind="stable")
        spare = [
            k for k in order[terms.varies[order]].tolist() if wanted.items[k] not in model.items
        ]
        items = [*dict.fromkeys([*model.items, *wanted.items[spare].tolist()])][: wanted.fewest]
        added = terms.of([column for column in spare if wanted.items[column] in items], 1)
        self.regression.include(added)
        return Model(model.terms + added, model.weights, items)

    def importances(self, model: Model, relation: Predictions) -> dict[int, tuple[float, float]]:
        regression, chooser = self.regression, self.chooser
        of_items = {int(chooser.wanted.items[k]): lines for k, lines in relation.without.items()}

        def without(item: int | None) -> errors.Fit:
            rest = chooser.only(model, [other for other in model.items if other != item])
            predictions = (
                of_items.get(item or 0, relation.full) if item is not None else relation.full
            )
            return errors.fitted(regression, regression.sums, chooser.lines(rest), predictions)

        fixed = errors.fitted(regression, regression.sums, regression.fixed)
        found = errors.importances(regression, fixed, without(None), [*map(without, model.items)])
        return {
            item: (max(0.0, x), se)
            for item, (x, se) in zip(model.items, found.T.tolist(), strict=True)
        }

    def skill(self) -> tuple[float, float]:
        """Each fold selects its terms, learns its relation and chooses its columns without its rows."""
        regression, selector, models = self.regression, self.selector, []
        size = 1 + bool(self.judge) * sum(regression.n_rows >= rows for rows in tuning.FEWER_FOLDS_FROM)
        held_out = [range(start, start + size) for start in range(0, tuning.FOLDS, size)]
        for fold in held_out:
            sums, judge = regression.without(fold), self.judge
            model = Model(selector.select(sums))
            if judge:
                space, start = judge.space, [*self.kept, *selector.columns_of(model.terms)]
                judge = replace(judge, learner=space.learner(fold))
                if self._joint:
                    start = (
                        space.joint_nominees(
                            judge.learner, selector.base + model.terms, not model.terms
                        )
                        + start
                    )
                weights = space.search(
                    judge.learner, [*dict.fromkeys(start)], [*self.model.weights], self.kept
                )
                model = replace(model, weights=weights)
            model = self.chooser.choose(sums, model, judge)
            [lines] = (
                judge.space.lines(judge.learner, [model.weights])
                if judge and model.weights
                else [[]]
            )
            models.append((self.chooser.lines(model), lines))
        regression.include(line for _, lines in models for line in lines)
        folds = [*map(regression.without, held_out)]
        full = [
            errors.fitted(regression, sums, *model)
            for sums, model in zip(folds, models, strict=True)
        ]
        if self.study.rows.local[0].structure.events is not None:
            return errors.concordance(regression, regression.rows.local[0], full)
        return errors.skill(
            regression, [errors.fitted(regression, sums, regression.fixed) for sums in folds], full
        )

    def path(self, model: Model) -> Floats:
        """The share of the model's fit that its first items have: 0 before the first, 1 after all."""
        regression, places = self.regression, errors.scored(self.regression)
        firsts = [
            self.chooser.only(model, model.items[:size]) for size in range(len(model.items) + 1)
        ]
        sets = [*map(self.chooser.lines, firsts)]
        lines = [*dict.fromkeys(line for some in sets for line in some)]
        goals, shares = (
            [regression.goals[k] for k in places],
            [self.study.goals[k].share for k in places],
        )
        along = times(regression.sums.orthonormaliser(lines), regression.sums.among(lines, goals))
        explained = np.cumsum((np.square(along) * shares).sum(axis=1))[
            [len(some) - 1 for some in sets]
        ]
        total = (regression.sums.among(goals).diagonal() * shares).sum() - explained[0]
        found: Floats = (explained - explained[0]) / (total or 1)
        if self.judge and model.weights:
            losses = self.judge.space.losses(self.judge.learner, [each.weights for each in firsts])
            found = np.maximum.accumulate(np.maximum(found, 1 - losses / losses[0]))
        return found / found[-1] if found[-1] > 0 else np.linspace(0, 1, len(found))

    def findings(
        self, model: Model, evidence: Evidence, is_relevant: np.ndarray, so_far: Findings
    ) -> Findings:
        terms, goals = self.study.terms, [goal for goal in self.study.goals if goal.is_tested]
        is_chosen, positions = self.chooser.allowed(model.items), terms.columns.tolist()
        chosen = np.flatnonzero(is_chosen).tolist()
        alike = similarities(self.study, chosen)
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
                goal.marks[0] if goal.marks and len(self._names) == 1 else self._names[goal.target]
            )
            shapes[positions[column]] = shape, subject if len(goals) > 1 else None
        has_product = is_relevant & (evidence.p_product <= tuning.INTERACTION_LEVEL / 10)
        partners = {k: evidence.partners[k] for k in np.flatnonzero(has_product).tolist()}
        joint = [k for k in model.weights if evidence.p_relation[k] <= tuning.INTERACTION_LEVEL]
        partners = (
            self._partners([k for k in joint if not shows[k] and k not in partners], model)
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
            },
        )

    def _partners(self, columns: list[int], model: Model) -> dict[int, int]:
        """For each column, the one in the relation without which it is worth least."""
        if self.judge is None or not columns or len(model.weights) < 2:
            return {}
        pairs = [(a, b) for a, b in itertools.product(columns, model.weights) if a != b]
        sets = [*dict.fromkeys([*((k, k) for k in model.weights), *pairs])]
        models = [{k: w for k, w in model.weights.items() if k not in pair} for pair in sets]
        losses = dict(
            zip(sets, self.judge.space.losses(self.judge.learner, models).tolist(), strict=True)
        )
        ranked = sorted(pairs, key=lambda pair: losses[pair[1], pair[1]] - losses[pair])
        return dict(ranked)
