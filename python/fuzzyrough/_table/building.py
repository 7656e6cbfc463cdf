"""Puts a decision table together from what the user passed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing
from fuzzyrough._base.spelling import spell
from fuzzyrough._base.types import Name
from fuzzyrough._core import MAX_CLASSES
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.methods import Needs
from fuzzyrough._settings.options import Options
from fuzzyrough._table.cells import Cells
from fuzzyrough._table.columns import binned
from fuzzyrough._table.layout import build_columns
from fuzzyrough._table.names import Lookup
from fuzzyrough._table.repairs import repaired, stray_classes
from fuzzyrough._table.roles import column_or_values, out_of_order, split_targets
from fuzzyrough._table.rows import Structure, read_groups, read_times
from fuzzyrough._table.sources import Source, open_table
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target, is_quantity, read_target, target_title
from fuzzyrough._table.weights import class_factors, class_shares, read_weights, with_class_shares


def read_selectable(X: Any, y: Any, sample_weight: Any, options: Options) -> Table:
    """The table to select from: features only, and repaired as the method needs it."""
    return _build(X, y, sample_weight, options, options.preset.needs, selects=True, repairs=True)


def read_features(X: Any, y: Any, sample_weight: Any, options: Options) -> Table:
    """Features only, but as they are."""
    return _build(X, y, sample_weight, options, options.preset.needs, selects=True, repairs=False)


def read_exact(X: Any, y: Any, sample_weight: Any, options: Options, **changes: Any) -> Table:
    """All columns as they are, to score subsets of. `changes` are those to the method's needs."""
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
    structure, withheld = _read_structure(source, options)
    marked = _marked_columns(X, source, options, withheld) if selects else []
    columns, layout = build_columns(source, options, needs, [*withheld, *marked])
    left_out = listing(source.names[column] for column in marked)
    notes = [f"Left out as the rows' names, numbers or notes: {left_out}."] * bool(marked)
    targets = [_read_target(name, cells, options, needs, notes) for name, cells in given]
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
    passed = {"row_groups": options.row_groups, "time": options.time}
    table = Table(
        source=source,
        columns=columns,
        layout=layout,
        targets=targets,
        weights=weights,
        structure=structure,
        rows=np.arange(source.n_rows),
        n_input_rows=source.n_rows,
        n_missing_targets=int((~has_target).sum()),
        notes=notes,
        warnings=[
            f"The index of {name} is in another order than that of X, and rows are paired by "
            f"position. To pair them by label, pass {name}.loc[X.index]."
            for name in out_of_order(X, y=y, sample_weight=sample_weight, **passed)
        ],
    ).take(np.flatnonzero(has_target & (weights > 0)))
    for target in table.targets if needs_target else []:
        _check_target(target)

    if cleans := repairs and needs.cleaned:
        table = repaired(table, needs)
    table = with_class_weight(table, class_weight, options.class_weight == "auto" and cleans)
    if needs.numbers == "binned":
        table = replace(table, columns=binned(table.columns, options.bins))
    return table


def _marked_columns(X: Any, source: Source, options: Options, withheld: list[int]) -> list[int]:
    """Those that the file's reader found to be no features, and that no option names."""
    marks = getattr(X, "attrs", None)
    marked = marks.get("fuzzyrough", {}).get("not_features", []) if isinstance(marks, dict) else []
    if not marked:
        return []
    lookup = Lookup(source.names)
    grouped = [*(options.groups or {}).values(), *(options.fuzzy or {}).values()]
    lists = (options.keep, options.exclude, *grouped)
    named = {name for names in lists for name in lookup.listed(names)}
    named |= {source.names[k] for k in named if isinstance(k, int) and abs(k) < len(source.names)}
    found = (source.names.index(name) for name in marked if name in source.names)
    return [k for k in found if source.names[k] not in named and k not in withheld]


def _read_structure(source: Source, options: Options) -> tuple[Structure, list[int]]:
    """Also the positions of the columns that it was read from."""
    structure, withheld = Structure(), list[int]()
    if options.row_groups is not None:
        cells, withheld = column_or_values(source, options.row_groups, "row_groups")
        structure = Structure(read_groups(cells))
    if options.time is not None:
        cells, position = column_or_values(source, options.time, "time")
        structure, withheld = Structure(structure.groups, read_times(cells)), withheld + position
    return structure, withheld


def _read_target(
    name: Name | None, cells: Cells, options: Options, needs: Needs, notes: list[str]
) -> Target:
    task, title = options.task, target_title(name)
    # Class weights say that the user means classes.
    is_open = task is None and options.class_weight in ("auto", None)
    if needs.cleaned and is_open and is_quantity(cells):
        task = "regression"
        notes.append(
            f"T{title[1:]} has many distinct whole numbers or dates, so it is taken as continuous. "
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
