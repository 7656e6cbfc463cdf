"""One fit of the learned method, from a table to its columns' verdicts."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Mask, Move, StopReason
from fuzzyrough._learned import validation
from fuzzyrough._learned.chance import q_values
from fuzzyrough._learned.evidence import Evidence, Predictions
from fuzzyrough._learned.findings import Findings, completed
from fuzzyrough._learned.model import Model
from fuzzyrough._learned.search import Search
from fuzzyrough._learned.study import Study, by_group_means
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Choice, Table
from fuzzyrough._table.weights import effective_rows


@dataclass(frozen=True, kw_only=True)
class LearnedModel(Choice):
    findings: Findings | None


def fit(table: Table, options: Options, control: Control, *, with_findings: bool) -> LearnedModel:
    """The choice, the skill and the importances do not depend on `with_findings`."""
    used = by_group_means(table)
    search = Search(used, options, control)
    search.run()
    control.show("testing the columns", 0.6)
    model, relation = _chosen(search)
    evidence = Evidence(search.selector, search.alone, search.kept, relation)
    listed = np.delete(np.arange(len(table.columns.names)), table.layout.excluded)
    p = np.ones(len(table.columns.names))
    p[search.study.terms.columns] = evidence.p
    is_relevant = np.zeros(len(p), dtype=bool)
    is_relevant[listed] = q_values(p[listed]) <= options.fdr
    is_relevant = is_relevant[search.study.terms.columns]
    # No column is chosen without evidence, unless the user asks for it.
    wanted = search.chooser.wanted
    barred = np.setdiff1d(wanted.items, wanted.items[is_relevant]).tolist()
    if {*model.items} & ({*barred} - {*wanted.kept}):
        model, relation = _chosen(search, barred)
    model = _filled(search, model, evidence, is_relevant)

    importances = validation.importances(search, model, relation)
    free = sorted(model.items[len(wanted.kept) :], key=lambda item: -importances[item][0])
    model = replace(model, items=[*wanted.kept, *free])
    control.show("validating", 0.8)
    guess = 0.0 if used.study.events is None else 0.5
    score, error = (
        validation.skill(search)
        if model.items or (guess and used.study.covariates)
        else (guess, 0.0)
    )
    scores = guess + (score - guess) * validation.path(search, model)

    steps = []
    with control.stoppable() as ending:
        for item, before, after in zip(
            model.items, scores.tolist(), scores[1:].tolist(), strict=False
        ):
            steps.append(
                Move("keep" if item in wanted.kept else "add", item, after, after - before)
            )
            control.tell(steps[-1])
    is_cut = len(model.items) == wanted.most < len(search.chooser.items_of(search.model))
    reason: StopReason = "max_features" if is_cut else "no_evidence"
    findings = None
    if with_findings:
        findings = completed(
            search,
            model,
            evidence,
            is_relevant,
            Findings(
                p=p,
                p_conditional=p,
                importances=importances,
                has_relation=bool(model.weights),
                n_folds=len(validation.folds_of(search)),
            ),
        )
    is_whole = len(steps) == len(model.items)
    return LearnedModel(
        items=model.items[: len(steps)],
        moves=steps,
        measure="concordance" if guess else "cross-validated skill",
        score=score if is_whole else steps[-1].score,
        score_se=error if is_whole else None,
        stop_reason=ending.reason
        or search.stopped
        or ("n_features_to_select" if wanted.fewest else reason),
        varying=search.study.terms.columns[search.study.terms.varies],
        notes=used.notes[len(table.notes) :] + _notes(used, search.study),
        n_rows=search.regression.n_rows if table.stream else None,
        findings=findings,
    )


def _notes(table: Table, study: Study) -> list[str]:
    names, notes = table.columns.names, []
    if infinite := [names[k] for k in study.terms.columns[study.terms.n_infinite > 0]]:
        notes.append(f"Infinite cells are taken as gaps, in {listing(infinite)}.")
    if study.is_weighted:
        count = effective_rows(study.rows.gathered(lambda part: np.square(part.roots, dtype=float)))
        notes.append(f"With their weights, the effective number of rows is {count:,.0f}.")
    known = [listing(names[k] for k in table.study.covariates)] * bool(table.study.covariates)
    if calendar := study.fixed.calendar:
        periods = ", ".join(f"{1 / frequency:.3g}" for frequency in calendar.frequencies)
        known += ["a trend"] * calendar.has_trend + [f"cycles of {periods} steps"] * bool(periods)
    known += ["a forecast from each row's neighbours or group"] * table.study.is_dependent
    if known and table.study.events is None:
        notes.append(f"Importance and skill are what the columns add to {' and to '.join(known)}.")
    elif known:
        notes.append(
            f"Importance is what a column adds to {' and to '.join(known)}. The concordance "
            "includes that."
        )
    return notes


def _chosen(search: Search, barred: list[int] | None = None) -> tuple[Model, Predictions]:
    model = search.chooser.choose(search.regression.sums, search.model, search.judge, barred or ())
    if search.judge is None or not model.weights:
        return model, Predictions()
    items = search.chooser.wanted.items[[*model.weights]].tolist()
    models = {item: search.chooser.without(model.weights, item) for item in items}
    full, *rest = search.judge.space.lines(search.judge.learner, [model.weights, *models.values()])
    search.regression.include(line for lines in (full, *rest) for line in lines)
    of_items = dict(zip(models, rest, strict=True))
    return model, Predictions(
        full, {k: of_items[item] for k, item in zip(model.weights, items, strict=True)}
    )


def _filled(search: Search, model: Model, evidence: Evidence, is_relevant: Mask) -> Model:
    """Up to the size asked for: first by what relevant columns add, then by the evidence."""
    wanted, terms = search.chooser.wanted, search.study.terms
    if len(model.items) >= wanted.fewest:
        return model
    keys = np.where(is_relevant, np.nan_to_num(evidence.p_beside, nan=1) - 1, evidence.p)
    order = np.argsort(keys, kind="stable")
    spare = [k for k in order[terms.varies[order]].tolist() if wanted.items[k] not in model.items]
    items = [*dict.fromkeys([*model.items, *wanted.items[spare].tolist()])][: wanted.fewest]
    added = terms.of([column for column in spare if wanted.items[column] in items], 1)
    search.regression.include(added)
    return Model(model.terms + added, model.weights, items)
