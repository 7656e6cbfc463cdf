"""Puts a decision table together from what the user passed.

Every door goes through `read_rows`, and all but the published predictors through `prepared`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Indices, Mask, Name, Names, Task
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.methods import DESIGN, OF_TARGET, Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.checks.classes import is_count, is_quantity, stray_classes
from fuzzyrough._table.checks.copies import without_copies
from fuzzyrough._table.checks.dependence import with_inferred_groups, with_inferred_time
from fuzzyrough._table.checks.ids import about_identifiers, identifiers, marked_columns
from fuzzyrough._table.checks.outliers import gap_code, winsorised
from fuzzyrough._table.columns import NOMINAL, Lookup, binned, build_columns, without
from fuzzyrough._table.sources import Source, check_order, open_table
from fuzzyrough._table.study import Study, check_complete, check_study, read_study
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target, check_target, read_target, split_targets, target_title
from fuzzyrough._table.weights import class_factors, class_shares, read_weights, with_class_shares


def read_selectable(X: Any, y: Any, sample_weight: Any, options: Options, **changes: Any) -> Table:
    """The table to select from: features only, and repaired as the method needs it.

    `changes` are those to the method's needs.
    """
    needs = replace(options.preset.needs, **changes)
    return prepared(read_rows(X, y, sample_weight, options, needs), options, needs)


def read_features(X: Any, y: Any, sample_weight: Any, options: Options) -> Table:
    """Features only, but as they are."""
    repairs = options.preset.needs.repairs & (OF_TARGET | {"marks"})
    return read_selectable(X, y, sample_weight, options, repairs=repairs)


def read_exact(X: Any, y: Any, sample_weight: Any, options: Options, **changes: Any) -> Table:
    """All columns as they are, to score subsets of."""
    repairs = options.preset.needs.repairs & OF_TARGET
    return read_selectable(X, y, sample_weight, options, repairs=repairs, **changes)


def read_unrepaired(
    X: Any, y: Any, sample_weight: Any, nominal: Names | None, task: Task | None
) -> Table:
    """All rows and columns as they are, for rules and for the published predictors."""
    options = Options.among({"nominal": nominal, "task": task})
    return read_rows(X, y, sample_weight, options, Needs(repairs=frozenset()))


@np.errstate(all="ignore")
def read_rows(X: Any, y: Any, sample_weight: Any, options: Options, needs: Needs) -> Table:
    """Every row of the input, even one without a target or a weight."""
    if sample_weight is not None and options.preset.needs.targets == "none":
        raise ValueError("sample_weight does not apply to method 'unsupervised'")
    if sample_weight is not None and callable(options.measure):
        raise ValueError("sample_weight does not apply to a measure that is a function")
    source, given = _split(open_table(X), y, needs)
    passed = {name: getattr(options, name) for name in DESIGN}
    check_order(X, y=y, sample_weight=sample_weight, **passed)
    study, withheld = read_study(source, options, [name for name, _ in given])
    notes, warnings = list[str](), list[str]()

    named = _named_columns(source, options)
    marked = marked_columns(X, source) if "marks" in needs.repairs else []
    if marked := [k for k in marked if k not in {*named, *withheld}]:
        left_out = listing(source.names[k] for k in marked)
        notes.append(f"Left out as the rows' names, numbers or notes: {left_out}.")
    columns, layout = build_columns(source, options, needs, [*withheld, *marked], study.covariates)
    covariates = {k: bool(columns.kinds[k] == NOMINAL) for k in study.covariates}
    columns, layout = without(columns, layout, [*covariates])
    ids = identifiers(source, columns) if "ids" in needs.repairs else []
    if ids := [k for k in ids if k not in named]:
        columns, layout = without(columns, layout, ids)
        warnings += about_identifiers(source, ids)

    task = _task_of(options, study, len(given))
    targets = [_read_target(*each, task, options, needs, notes, warnings) for each in given]
    if (count := len(targets[0].values)) != source.n_rows:
        raise ValueError(f"y has {count:,} values, but X has {source.n_rows:,} rows")
    for target in targets:
        if not target.is_known.any():
            raise ValueError(f"{target.title} is missing in every row")
    return Table(
        source=source,
        columns=columns,
        layout=layout,
        targets=targets,
        weights=read_weights(sample_weight, source.n_rows),
        study=replace(study, covariates=covariates),
        rows=np.arange(source.n_rows),
        n_input_rows=source.n_rows,
        n_missing_targets=int((~_has_any_target(targets)).sum()),
        notes=notes,
        warnings=warnings,
    )


@np.errstate(all="ignore")
def prepared(table: Table, options: Options, needs: Needs) -> Table:
    """The rows that count, repaired, weighted and binned as the method needs them."""
    class_weight = _class_weight(options.class_weight, needs, table.targets)
    table = _rows_that_count(table, class_weight, needs)
    if "copies" in needs.repairs:
        table = without_copies(table, needs)
    if "outliers" in needs.repairs:
        table = winsorised(table)
    if "groups" in needs.repairs:
        table = with_inferred_groups(table)
    if "time" in needs.repairs and options.time is None:
        table = with_inferred_time(table)
    spares_strays = options.class_weight == "auto" and "stray classes" in needs.repairs
    table = with_class_weight(table, class_weight, spares_strays)
    if needs.numbers == "binned":
        table = replace(table, columns=binned(table.columns, options.bins))
    return table


def _split(source: Source, y: Any, needs: Needs) -> tuple[Source, list[tuple[Name | None, Cells]]]:
    if needs.targets == "none":
        # A target that is named is still no feature.
        source = split_targets(source, y)[0] if np.isscalar(y) else source
        return source, [(None, np.zeros(source.n_rows))]
    source, given = split_targets(source, y)
    if needs.targets == "one" and len(given) > 1:
        raise ValueError(
            f"y must have one value a row, not {len(given)}: only {spell('method', 'learned')} "
            "takes several targets"
        )
    return source, given


def _has_any_target(targets: list[Target]) -> Mask:
    """A row with only some of several targets stays in the table, with NaN for the others."""
    return np.asarray(np.any([target.is_known for target in targets], axis=0))


def _rows_that_count(table: Table, class_weight: ClassWeight, needs: Needs) -> Table:
    """Those with a target, and with a weight and any exposure above 0."""
    has_target, weights, study = _has_any_target(table.targets), table.weights.copy(), table.study
    if isinstance(class_weight, Mapping):
        classes = table.target.values[has_target].astype(np.intp)
        weights[has_target] *= class_factors(class_weight, table.target)[classes]
    is_used = has_target & (weights > 0)
    if needs.has_tests and is_used.any():
        _check_design(table, np.flatnonzero(is_used))
    if study.exposures is not None:
        is_used &= study.exposures > 0
    if study.groups is not None and study.groups.min() < 0:
        alone = study.groups.max() - study.groups
        study = replace(study, groups=np.where(study.groups < 0, alone, study.groups))
    table = replace(table, weights=weights, study=study).take(np.flatnonzero(is_used))
    if needs.targets != "none":
        for target in table.targets:
            check_target(target)
    return table


def _check_design(table: Table, rows: Indices) -> None:
    check_study(table.study.take(rows), table.target.values[rows], table.target.title)
    for column in table.study.covariates:
        if isinstance(cells := table.source.cells(column), Categories):
            gaps = np.array([np.nan if label is None else 0 for label in cells.labels])
            cells = gaps[cells.codes]
        what = f"column {table.source.names[column]!r} of {spell('adjust')}"
        # A filled-in confounder leaves its effect in, and the columns that follow it are found.
        check_complete(cells[rows].astype(np.float64), what, "drop those rows")


def _named_columns(source: Source, options: Options) -> set[int]:
    """Those whose part the user has settled."""
    lookup, groups = Lookup(source.names), {**(options.groups or {}), **(options.fuzzy or {})}
    lists = {"keep": options.keep, "exclude": options.exclude}
    lists |= {f"groups[{name!r}]": members for name, members in groups.items()}
    return {
        lookup.one(name, option)
        for option, names in lists.items()
        for name in lookup.listed(names)
        if name not in groups or option.startswith("groups")
    }


def _task_of(options: Options, study: Study, n_targets: int) -> Task | None:
    if study.events is None and study.exposures is None:
        return options.task
    option = spell("event" if study.exposures is None else "exposure")
    if n_targets > 1 or options.task == "classification":
        raise ValueError(f"{option} needs one target, which holds times or counts")
    return "regression"


def _read_target(
    name: Name | None,
    cells: Cells,
    task: Task | None,
    options: Options,
    needs: Needs,
    notes: list[str],
    warnings: list[str],
) -> Target:
    title = target_title(name)
    subject, code = f"T{title[1:]}", None
    # The times of a study that ends on one day pile up there.
    if "gap codes" in needs.repairs and task != "classification" and options.event is None:
        code, said = gap_code(cells, title)
        warnings += said
        if code is not None and not isinstance(cells, Categories):
            cells = np.where(cells == code, np.nan, cells)
    # Class weights say that the user means classes.
    is_open = (
        "quantities" in needs.repairs and task is None and options.class_weight in ("auto", None)
    )
    if is_open and (
        (is_many := is_quantity(cells)) or ("counts" in needs.repairs and is_count(cells))
    ):
        task = "regression"
        kind = (
            "has many distinct whole numbers or dates"
            if is_many
            else "looks like a count or a measurement"
        )
        notes.append(
            f"{subject} {kind}, so it is taken as continuous. "
            f"If they are classes, set {spell('task', 'classification')}."
        )
    return replace(read_target(cells, task, title), name=name)


def _class_weight(given: ClassWeight, needs: Needs, targets: list[Target]) -> ClassWeight:
    has_classes = targets[0].task == "classification"
    if given == "auto":
        return "balanced" if needs.balanced and has_classes else None
    if given is not None and len(targets) > 1:
        raise ValueError(f"{spell('class_weight')} needs one target, but there are several")
    if given is not None and not has_classes:
        raise ValueError(f"{spell('class_weight')} needs classes, but the target is continuous")
    return given


def with_class_weight(table: Table, class_weight: ClassWeight, spares_strays: bool) -> Table:
    classes = table.target.classes
    if (shares := class_shares(class_weight, classes)) is None:
        return table
    if spares_strays:
        # Each of their rows weighs as one of the largest class does.
        counts = np.bincount(classes)
        shares = np.where(stray_classes(counts), counts / counts.max(), shares)
    return replace(table, weights=with_class_shares(table.weights, classes, shares))
