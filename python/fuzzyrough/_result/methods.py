"""A paragraph that says how a ranking was made, for the methods section of a paper."""

from collections.abc import Iterator

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._core import VERSION
from fuzzyrough._learned.findings import Findings
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table
from fuzzyrough._table.weights import effective_rows


def methods_paragraph(table: Table, selection: Selection, found: Findings, n_tested: int) -> str:
    response, model = found.words
    if len(table.targets) > 1:
        response, model = f"{len(table.targets)} targets", "a linear or logistic model of each"
    relation = (
        ", and by a fuzzy-rough relation with learned widths that predicted each row from others"
    )
    sentences = [
        f"We ranked {n_tested:,} variables in {selection.n_rows_used:,} rows with fuzzyrough "
        f"{VERSION}.",
        f"We modelled {response} by least squares on forward-selected terms (values, polynomials "
        "of ranks, indicators of categories and gaps, and products of two)"
        f"{relation if found.has_relation else ''}.",
        *_design(table, selection, found),
        "Each variable was tested by itself, beside the selected terms, and beside all other "
        "variables (their slopes where the rows allowed, and terms from double selection). The "
        "tests were score tests with saddlepoint approximations to a stratified resampling of the "
        "residuals, joined by the Cauchy combination with weights learned from the others.",
        f"The false discovery rate of each family of tests was set to "
        f"{selection.settings['fdr']:g} by the Benjamini–Hochberg procedure.",
    ]
    if selection.features:
        kind = selection.measure.split()[-1].replace(
            "skill", "skill (the share of squared error removed)"
        )
        rule = "the smallest within one standard error of the best"
        if selection.stop_reason in ("max_features", "n_features_to_select"):
            rule = "set in advance"
        sentences += [
            f"Variables were ordered anew in each of {found.n_folds} folds, and the first so many "
            f"were scored on the held-out rows. The number chosen, {len(selection.steps):,}, was "
            f"{rule}; its {kind} was {selection.score:.3f} (standard error "
            f"{selection.score_se:.3f}).",
            "A variable's importance is the rise in squared error without it, as a share of the "
            "error without any variable, given the other chosen ones.",
        ]
    if found.effects.contrasts:
        sentences.append(
            f"Effect sizes come from {model} with all chosen and needed variables. Their 95% "
            "intervals use the larger of the model's and the sandwich variance, and are "
            "conditional on the choice."
        )
    return " ".join(sentences)


def _design(table: Table, selection: Selection, found: Findings) -> Iterator[str]:
    study = table.study

    def named(option: str) -> str:
        value = selection.settings.get(option)
        names = value if isinstance(value, list) else [value]
        return f" ({listing(names, len(names))})" if all(isinstance(x, str) for x in names) else ""

    if study.events is not None:
        yield f"Times without the event{named('event')} were taken as right-censored."
    if study.exposures is not None:
        yield f"Counts were taken over their exposure{named('exposure')}."
    if adjusted := [table.columns.names[column] for column in study.covariates]:
        yield (
            f"All models were adjusted for {listing(adjusted, len(adjusted))}, with a constant for "
            "each category and with forward-selected curves, steps and products."
        )
    if study.groups is not None:
        yield (
            f"Rows fell into {len(np.unique(study.groups)):,} groups{named('row_groups')}. Each "
            "variable was tested within the groups, with a moderated cluster variance, and between "
            "their means; effect sizes had random intercepts."
        )
    if study.times is not None:
        source = " (the order of the rows)" if study.is_inferred else named("time")
        harmonics, added = found.harmonics, list[str]()
        if harmonics and harmonics.has_trend:
            added.append(", a linear trend")
        if harmonics and harmonics.frequencies:
            periods = ", ".join(f"{1 / each:.3g}" for each in harmonics.frequencies)
            added.append(f", cycles of {periods} steps")
        yield (
            f"For dependence in time{source}, the tests had an autoregression{''.join(added)} and "
            "clusters of neighbouring times; each fold was predicted from earlier rows only."
        )
    if study.places is not None:
        yield f"Places{named('place')} had a Matérn covariance, and regions as clusters."
    if table.weights.min() < table.weights.max():
        yield f"Rows had sampling weights (effective number {effective_rows(table.weights):,.0f})."
    if kept := selection.settings.get("keep"):
        yield f"All models held {listing(kept if isinstance(kept, list) else [kept])}."
