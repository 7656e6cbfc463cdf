"""Puts a decision table together from what the user passed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough import _core
from fuzzyrough._base.types import Name
from fuzzyrough._settings.class_weights import ClassWeight
from fuzzyrough._settings.methods import Method
from fuzzyrough._settings.options import TableOptions
from fuzzyrough._table.cells import Cells
from fuzzyrough._table.columns import binned
from fuzzyrough._table.layout import build_columns
from fuzzyrough._table.repairs import repaired, stray_classes
from fuzzyrough._table.roles import column_or_values, out_of_order, split_targets
from fuzzyrough._table.rows import Structure, read_groups, read_times
from fuzzyrough._table.sources import Source, open_table
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target, is_quantity, read_target, target_title
from fuzzyrough._table.weights import (
    class_factors,
    class_shares,
    read_weights,
    with_class_shares,
)


def build_table(
    X: Any,
    y: Any,
    sample_weight: Any,
    options: TableOptions,
    method: Method,
    *,
    needs_target: bool = True,
    repair: bool = False,
) -> Table:
    """The rows that count, with their weights: those with a target and a weight above 0.

    With `repair`, a method that corrects faulty tables does so.
    """
    source = open_table(X)
    if not needs_target:
        # A target that is named is still no feature.
        source, y = (
            split_targets(source, y)[0] if np.isscalar(y) else source,
            np.zeros(source.n_rows),
        )
    source, given = split_targets(source, y)
    if needs_target and len(given) > 1 and method.forward != "learned":
        raise ValueError(
            f"y must have one value a row, not {len(given)}: only method='learned' takes "
            "several targets"
        )
    structure, withheld = _read_structure(source, options)
    columns, layout = build_columns(source, options, method, withheld)
    notes: list[str] = []
    targets = [_read_target(name, cells, options, method, notes) for name, cells in given]
    if (count := len(targets[0].values)) != source.n_rows:
        raise ValueError(f"y has {count:,} values, but X has {source.n_rows:,} rows")
    has_target = ~np.any([np.isnan(target.values) for target in targets], axis=0)
    if not has_target.any():
        raise ValueError(f"{targets[0].title} is missing in every row")

    class_weight = _class_weight(options.class_weight, method, targets)
    weights = read_weights(sample_weight, source.n_rows)
    if isinstance(class_weight, Mapping):
        classes = targets[0].values[has_target].astype(np.intp)
        weights[has_target] *= class_factors(class_weight, targets[0])[classes]
    passed = {"row_groups": options.row_groups, "time": options.time}
    table = Table(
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

    if repair := repair and method.repairs:
        table = repaired(table, method)
    table = _with_class_shares(table, class_weight, options.class_weight == "auto" and repair)
    if method.numbers == "binned":
        table = replace(table, columns=binned(table.columns, options.bins))
    return table


def _read_structure(source: Source, options: TableOptions) -> tuple[Structure, list[int]]:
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
    name: Name | None, cells: Cells, options: TableOptions, method: Method, notes: list[str]
) -> Target:
    task, title = options.task, target_title(name)
    # Class weights say that the user means classes.
    is_open = task is None and options.class_weight in ("auto", None)
    if method.repairs and is_open and is_quantity(cells):
        task = "regression"
        notes.append(
            f"T{title[1:]} has many distinct whole numbers or dates, so it is taken as continuous. "
            "If they are classes, set task='classification'."
        )
    return replace(read_target(cells, task, title), name=name)


def _class_weight(given: ClassWeight, method: Method, targets: list[Target]) -> ClassWeight:
    has_classes = targets[0].task == "classification"
    if given == "auto":
        return "balanced" if method.balanced and has_classes else None
    if given is not None and len(targets) > 1:
        raise ValueError("class_weight needs one target, but there are several")
    if given is not None and not has_classes:
        raise ValueError("class_weight needs classes, but the target is continuous")
    return given


def _with_class_shares(table: Table, class_weight: ClassWeight, spares_strays: bool) -> Table:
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
    if (classes := target.n_classes) > _core.MAX_CLASSES:
        raise ValueError(
            f"{what} has {classes:,} classes, past the limit of {_core.MAX_CLASSES:,}: "
            "if it is a quantity, set task='regression'; if it is an id, choose another target"
        )
