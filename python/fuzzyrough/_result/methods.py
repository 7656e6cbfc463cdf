"""A paragraph that says how a ranking was made, for the methods section of a paper."""

from fuzzyrough._base.checks import listing
from fuzzyrough._core import VERSION
from fuzzyrough._learned.findings import Findings
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table
from fuzzyrough._table.weights import effective_rows


def methods_paragraph(table: Table, selection: Selection, found: Findings, n_tested: int) -> str:
    study, target = table.study, table.target
    if study.events is not None:
        goal = "the martingale residuals of the censored times"
    elif study.exposures is not None:
        goal = "the counts per exposure, weighted by exposure"
    elif len(table.targets) > 1:
        goal = f"{len(table.targets)} targets"
    elif target.labels is not None and (target.order is None or target.n_classes == 2):
        goal = "indicators of the target's classes"
    else:
        goal = (
            "the target"
            if study.times is not None and not target.labels
            else "normal scores of the target"
        )
    relation = (
        ", and by a fuzzy-rough relation with learned widths that predicted each row from others"
    )
    sentences = [
        f"We ranked {n_tested:,} variables in {selection.n_rows_used:,} rows with fuzzyrough "
        f"{VERSION}.",
        f"We modelled {goal} by least squares on forward-selected terms (values, polynomials "
        "of ranks, "
        f"indicators of categories and gaps, and products of two){relation * found.has_relation}.",
    ]
    if adjusted := [table.columns.names[column] for column in study.covariates]:
        sentences.append(f"All models were adjusted for {listing(adjusted, len(adjusted))}.")
    filters = {
        "an autoregression in time": study.times is not None,
        "random intercepts for the groups": study.groups is not None and study.times is None,
        "a Matérn covariance in space": study.places is not None,
    }
    if used := [words for words, is_used in filters.items() if is_used]:
        sentences.append(f"We allowed for dependence among rows by {' and '.join(used)}.")
    if table.weights.min() < table.weights.max():
        sentences.append(
            f"Rows were weighted (effective number {effective_rows(table.weights):,.0f})."
        )
    sentences += [
        "Each variable was tested alone and beside the selected terms, by score tests with "
        "saddlepoint "
        "approximations to a stratified resampling of the residuals, joined by the Cauchy "
        "combination.",
        "Its contribution beside all other variables was tested after double selection.",
        "The false discovery rate of each family of tests was set to "
        f"{selection.settings['fdr']:g} "
        "by the Benjamini–Hochberg procedure.",
    ]
    if selection.features and selection.score_se is not None:
        kind = (
            "concordance"
            if study.events is not None
            else "skill (the share of squared error removed)"
        )
        sentences += [
            "A variable's importance is the rise in squared error without it, as a share of "
            "the error "
            "without any variable, given the other selected ones.",
            f"By {found.n_folds}-fold cross-validation with the selection repeated in each "
            "fold, the "
            f"{kind} was {selection.score:.3f} (standard error {selection.score_se:.3f}).",
        ]
    return " ".join(sentences)
