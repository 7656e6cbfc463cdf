"""Warnings about rows and their labels."""

from collections import defaultdict

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table import repairs
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import is_quantity

_FEWEST_ROWS, _FEW_CLASSES = 20, 4


def about_rows(table: Table, needs: Needs) -> list[str]:
    found = []
    if count := table.n_missing_targets:
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        found.append(f"{rows} dropped for a missing target.")
    # A model of chances expects such rows.
    if table.target.labels and not needs.modelled and (repeats := table.repeats).rows.size:
        classes = table.target.classes
        mixed = repeats.firsts[classes[repeats.rows] != classes[repeats.firsts]]
        if conflicts := int(np.isin(repeats.firsts, mixed).sum()):
            found.append(
                f"{conflicts:,} rows are identical to a row of a different class; "
                "no column can tell them apart."
            )
    return found


def about_classes(table: Table, needs: Needs) -> list[str]:
    labels, rows, found = table.target.labels, len(table.rows), []
    if labels is None:
        return []
    counts = np.bincount(table.target.classes, minlength=len(labels))
    spellings = defaultdict(list)
    for label in (labels[k] for k in np.flatnonzero(counts) if isinstance(labels[k], str)):
        spellings["".join(label.split()).casefold()].append(label)
    if alike := [label for each in spellings.values() if len(each) > 1 for label in each]:
        found.append(
            f"The classes {listing(alike, 6)} differ only in case or spaces, and are kept apart."
        )
    n_classes = int(np.count_nonzero(counts))
    # The papers' worked examples have a handful of rows, but a few in each class.
    if rows < _FEWEST_ROWS and n_classes <= max(_FEW_CLASSES, rows / 2):
        return found
    if n_classes > rows / 4 or (not needs.cleaned and _names_a_quantity(labels, counts)):
        return [
            *found,
            f"The target has {n_classes:,} classes in {rows:,} rows. "
            f"If it is a quantity, set {spell('task', 'regression')}.",
        ]
    is_stray = repairs.stray_classes(counts)
    is_tiny = is_stray | ((counts > 0) & (counts <= 2) & (n_classes == 2))
    if is_tiny.any():
        names = [labels[k] for k in np.flatnonzero(is_tiny)]
        subject = f"Class {names[0]!r} has" if len(names) == 1 else f"Classes {listing(names)} have"
        most = int(counts[is_tiny].max())
        size = (
            "only one row"
            if most == 1
            else f"{'at most' if len(names) > 1 else 'only'} {most} rows"
        )
        shares = np.bincount(table.target.classes, table.weights, len(labels)) / table.weights.sum()
        is_heavy = shares[is_tiny].max() * n_classes > 0.9
        effect = (
            "Such rows weigh as much as a whole class, and can spoil the selection."
            if is_heavy
            else "Such rows get no extra weight."
        )
        found.append(f"{subject} {size}: check for a mistyped label. {effect}")
    return found


def _names_a_quantity(labels: list[object], counts: np.ndarray) -> bool:
    if not all(isinstance(label, int | float | None) for label in labels):
        return False
    return is_quantity(np.repeat(np.array(labels, dtype=np.float64), counts))


def about_unrepaired(table: Table) -> list[str]:
    """What `loo` would have corrected."""
    found, advice = [], f"Mend that, or use {spell('method', 'learned')}."
    if (copies := repairs.copied_rows(table)).size:
        found.append(f"{repairs.describe_copies(copies, table)} {advice}")
    if columns := repairs.wild_columns(table):
        said = repairs.describe_wild_columns(columns, table)
        found.append(f"{said} That stretches the width, and can hide a column. {advice}")
    if wild := repairs.wild_target(table):
        said = repairs.describe_wild_target(wild, table)
        found.append(f"{said} That can hide every column. {advice}")
    return found
