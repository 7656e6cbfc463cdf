"""The learned method. `fit` takes the steps of `docs/statistics.md`, in the order of that page."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from fuzzyrough._base.control import Control, one_blas_thread
from fuzzyrough._learned.building import designed
from fuzzyrough._learned.choice import LearnedChoice, choice_of, notes_on, size_of
from fuzzyrough._learned.dependence import whiten
from fuzzyrough._learned.findings import Findings, effects_in, infer, overlaps_in
from fuzzyrough._learned.groups import by_group_means
from fuzzyrough._learned.importance import importances
from fuzzyrough._learned.path import fit_path
from fuzzyrough._learned.validation import Fold, curve_of, sizes_of
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table, kept_items


@one_blas_thread()
def fit(given: Table, options: Options, control: Control, *, with_findings: bool) -> LearnedChoice:
    """The choice does not depend on `with_findings`."""
    # The design. The choice serves a forecast, so only the tests whiten in time.
    table = by_group_means(given)
    plain = designed(table, control.untimed.runner)
    kept = kept_items(table, plain.items[plain.terms.varies & plain.is_feature], options)
    design = whiten(plain, replace(plain.study, times=None), plain.columns_in(kept)).adjusted

    # The model: on all rows, and then without each fold.
    control.show("fitting", 0.1)
    model = fit_path(design, kept, control)
    timely, folds = None if model.stopped else control, list[Fold]()
    for training, held_out in design.splits():
        control.show(f"fold {len(folds) + 1}", 0.3 + len(folds) / 12)
        fitted = fit_path(design.take(training), kept, timely if model.kernel else None, model)
        folds.append(Fold(fitted, held_out))

    # The curve and the size. The tests are held only if something asks for them.
    curve = curve_of(design, folds, sizes_of(design, model, options.n_features_to_select))
    control.show("testing the columns", 0.75)
    tests = cache(partial(infer, table, plain, (design, model), kept, timely))
    choice = choice_of(
        design, model, curve, size_of(curve, len(kept), options, tests), kept, control
    )
    choice = replace(choice, notes=table.notes[len(given.notes) :] + notes_on(table, design))
    if not with_findings:
        return choice

    # What each column is worth, and how it acts.
    chosen, p_values = plain.columns_in(choice.items), tests().p_values
    findings = Findings(
        p_values=p_values,
        importances=importances(design, model, len(choice.items)),
        effects=effects_in(table, plain, tests(), chosen, options.fdr),
        overlaps=overlaps_in(plain, chosen, np.flatnonzero(p_values.q <= options.fdr)),
        words=design.family.words,
        has_relation=model.kernel is not None,
        harmonics=tests().whitened.harmonics,
        n_folds=len(folds),
    )
    return replace(choice, findings=findings)
