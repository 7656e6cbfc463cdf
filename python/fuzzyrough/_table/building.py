"""Puts a decision table together from what the user passed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Indices, Name, Task
from fuzzyrough._core import MAX_CLASSES
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.methods import DESIGN, Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.columns import NOMINAL, binned
from fuzzyrough._table.identifiers import identifiers
from fuzzyrough._table.layout import Lookup, build_columns, without
from fuzzyrough._table.repairs import gap_code, repaired, stray_classes, with_inferred_study
from fuzzyrough._table.roles import check_order, split_targets
from fuzzyrough._table.sources import Source, open_table
from fuzzyrough._table.study import Study, check_complete, check_study, read_study
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target, is_count, is_quantity, read_target, target_title
from fuzzyrough._table.weights import class_factors, class_shares, read_weights, with_class_shares


def read_selectable(X: Any, y: Any, sample_weight: Any, options: Options, **changes: Any) -> Table:
    """The table to select from: features only, and repaired as the method needs it.

    `changes` are those to the method's needs.
    """
    needs = replace(options.preset.needs, **changes)
    return _build(X, y, sample_weight, options, needs, selects=True, repairs=True)


def read_features(X: Any, y: Any, sample_weight: Any, options: Options) -> Table:
    """Features only, but as they are."""
    return _build(X, y, sample_weight, options, options.preset.needs, selects=True, repairs=False)


def read_exact(X: Any, y: Any, sample_weight: Any, options: Options, **changes: Any) -> Table:
    """All columns as they are, to score subsets of."""
    needs = replace(options.preset.needs, **changes)
    return _build(X, y, sample_weight, options, needs, selects=False, repairs=False)


def _build(
    X: Any, y: Any, sample_weight: Any, options: Options, needs: Needs, selects: bool, repairs: bool
) -> Table:
    """The rows that count, with their weights: those with a target and a weight above 0."""
    source, needs_target = open_table(X), needs.targets != "none"
    if sample_weight is not None and selects and not needs_target:
        raise ValueError("sample_weight does not apply to method 'unsupervised'")
    if sample_weight is not None and callable(options.measure):
        raise ValueError("sample_weight does not apply to a measure that is a function")
    if not needs_target:
        # A target that is named is still no feature.
        source, y = (
            split_targets(source, y)[0] if np.isscalar(y) else source,
            np.zeros(source.n_rows),
        )
    source, given = split_targets(source, y)
    if needs.targets == "one" and len(given) > 1:
        raise ValueError(
            f"y must have one value a row, not {len(given)}: only {spell('method', 'learned')} "
            "takes several targets"
        )
    passed = {name: getattr(options, name) for name in DESIGN}
    check_order(X, y=y, sample_weight=sample_weight, **passed)
    study, withheld = read_study(source, options, [name for name, _ in given])
    named = _named_columns(source, options)
    marked = [k for k in marked_columns(X, source) if selects and k not in {*named, *withheld}]
    columns, layout = build_columns(source, options, needs, [*withheld, *marked], study.covariates)
    covariates = {k: bool(columns.kinds[k] == NOMINAL) for k in study.covariates}
    columns, layout = without(columns, layout, [*covariates])
    ids = [k for k in identifiers(source, columns) if k not in named] if repairs else []
    columns, layout = without(columns, layout, ids)
    left_out = listing(source.names[column] for column in marked)
    notes = [f"Left out as the rows' names, numbers or notes: {left_out}."] * bool(marked)
    warnings = [_about_identifiers([source.names[k] for k in ids])] if ids else []
    task = _task_of(options, study, len(given))
    targets = [_read_target(*each, task, options, needs, notes, warnings) for each in given]
    if (count := len(targets[0].values)) != source.n_rows:
        raise ValueError(f"y has {count:,} values, but X has {source.n_rows:,} rows")
    has_target = ~np.any([np.isnan(target.values) for target in targets], axis=0)
    if not has_target.any():
        raise ValueError(f"{targets[0].title} is missing in every row")

    class_weight = _class_weight(options.class_weight, needs, targets)
    weights = read_weights(sample_weight, source.n_rows)
    if isinstance(class_weight, Mapping):
        classes = targets[0].values[has_target].astype(np.intp)
        weights[has_target] *= class_factors(class_weight, targets[0])[classes]
    is_used = has_target & (weights > 0)
    if needs.modelled and is_used.any():
        _check_design(source, study, targets[0], np.flatnonzero(is_used))
    if study.exposures is not None:
        is_used &= study.exposures > 0
    if study.groups is not None and study.groups.min() < 0:
        alone = study.groups.max() - study.groups
        study = replace(study, groups=np.where(study.groups < 0, alone, study.groups))
    table = Table(
        source=source,
        columns=columns,
        layout=layout,
        targets=targets,
        weights=weights,
        study=replace(study, covariates=covariates),
        rows=np.arange(source.n_rows),
        n_input_rows=source.n_rows,
        n_missing_targets=int((~has_target).sum()),
        notes=notes,
        warnings=warnings,
    ).take(np.flatnonzero(is_used))
    for target in table.targets if needs_target else []:
        _check_target(target)

    if cleans := repairs and needs.cleaned:
        table = repaired(table, needs)
    if cleans and needs.modelled:
        table = with_inferred_study(table, options.time is None)
    table = with_class_weight(table, class_weight, options.class_weight == "auto" and cleans)
    if needs.numbers == "binned":
        table = replace(table, columns=binned(table.columns, options.bins))
    return table


def marked_columns(X: Any, source: Source) -> list[int]:
    """Those that the file's reader found to be no features."""
    marks = getattr(X, "attrs", None)
    marked = marks.get("fuzzyrough", {}).get("not_features", []) if isinstance(marks, dict) else []
    return [source.names.index(name) for name in marked if name in source.names]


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


def _about_identifiers(names: list[Name]) -> str:
    subject = (
        f"Column {names[0]!r} looks like an id"
        if len(names) == 1
        else f"Columns {listing(names)} look like ids"
    )
    return f"{subject}, with a value of its own in most rows: left out, unless in {spell('keep')}."


def _task_of(options: Options, study: Study, n_targets: int) -> Task | None:
    if study.events is None and study.exposures is None:
        return options.task
    option = spell("event" if study.exposures is None else "exposure")
    if n_targets > 1 or options.task == "classification":
        raise ValueError(f"{option} needs one target, which holds times or counts")
    return "regression"


def _check_design(source: Source, study: Study, target: Target, rows: Indices) -> None:
    if study.groups is not None:
        check_complete(np.where(study.groups[rows] < 0, np.nan, 0), spell("row_groups"))
    check_study(study.take(rows), target.values[rows], target.title)
    for column in study.covariates:
        if isinstance(cells := source.cells(column), Categories):
            cells = np.array([np.nan if label is None else 0 for label in cells.labels])[
                cells.codes
            ]
        what = f"column {source.names[column]!r} of {spell('adjust')}"
        check_complete(cells[rows].astype(np.float64), what)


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
    if needs.modelled and task != "classification" and (code := gap_code(cells)) is not None:
        assert not isinstance(cells, Categories)
        warnings.append(
            f"{subject} is {code:.10g} in {np.count_nonzero(cells == code):,} of the rows, far "
            "from "
            "all other values. That is taken as a code for a gap."
        )
        cells = np.where(cells == code, np.nan, cells)
    # Class weights say that the user means classes.
    is_open = needs.cleaned and task is None and options.class_weight in ("auto", None)
    if is_open and ((is_many := is_quantity(cells)) or (needs.modelled and is_count(cells))):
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
    return replace(read_target(cells, task, title), name=name, gap_code=code)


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


def _check_target(target: Target) -> None:
    what = target.title
    if not len(target.values):
        raise ValueError("no row has both a target and a weight above 0")
    if target.values.min() == target.values.max():
        only = f"one class, {target.labels[target.classes[0]]!r}" if target.labels else "one value"
        raise ValueError(f"{what} has only {only}, so there is nothing to tell apart")
    if (classes := target.n_classes) > MAX_CLASSES:
        raise ValueError(
            f"{what} has {classes:,} classes, past the limit of {MAX_CLASSES:,}: "
            f"if it is a quantity, set {spell('task', 'regression')}; if it is an id, choose "
            "another target"
        )
