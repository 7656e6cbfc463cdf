"""What would mislead a method or its user. Each module finds one kind of fault.

The builder repairs those that the method's `Needs` list, and `diagnose` words the others.
Numpy's warnings are off in them: an infinite or huge cell only makes a check pass it over.
"""

from collections.abc import Iterable

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.checks.classes import about_classes
from fuzzyrough._table.checks.copies import about_conflicts, about_copies
from fuzzyrough._table.checks.dependence import about_places
from fuzzyrough._table.checks.leaks import about_leaks, about_survival
from fuzzyrough._table.columns import NUMERIC, UNUSED, about
from fuzzyrough._table.table import Table
from fuzzyrough._table.weights import effective_rows

_FEWEST_ROWS = 20
_PROBE_ROWS = 64
#: Weights are very uneven if they leave less than this share of the rows' worth.
_UNEVEN = 0.1


@np.errstate(all="ignore")
def diagnose(table: Table, needs: Needs, varying: Indices) -> list[str]:
    """What holds whichever columns are chosen. `varying` lists those that are not constant."""
    found = [*table.warnings, *_about_columns(table, varying)]
    table = table.with_first_target()
    found += about_leaks(table, varying)
    if count := table.n_missing_targets:
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        found.append(f"{rows} dropped for a missing target.")
    if not needs.has_tests:
        found += about_conflicts(table)
    found += about_classes(table, needs) + about_copies(table, needs)
    return found + _about_tests(table, varying) if needs.has_tests else found


def _about_columns(table: Table, varying: Indices) -> list[str]:
    columns, found = table.columns, []

    def report(positions: Iterable[int], one: str, several: str, advice: str) -> None:
        if names := [columns.names[position] for position in positions]:
            found.append(f"{about(names, one, several)}{advice}.")

    is_constant = columns.kinds != UNUSED
    is_constant[[members[0] for members in columns.fuzzy]] = True
    is_constant[varying] = False
    constant = np.flatnonzero(is_constant).tolist()
    closed = [k for k in constant if not columns.is_sparse and _has_spread(columns.values[:, k])]
    report(
        sorted({*constant} - {*closed}),
        "is constant",
        "are constant",
        ", or empty, and cannot be chosen",
    )
    # The others were constant only as the means of groups.
    closed = [k for k in closed if np.isnan(columns.values[:, k]).any()]
    report(
        closed, "relates all rows", "relate all rows", ": a missing cell joins them in the closure"
    )
    report(
        columns.numbers_as_text,
        "holds numbers as text",
        "hold numbers as text",
        ", taken as categories",
    )

    return found


def _has_spread(cells: Floats) -> bool:
    return bool(np.fmin.reduce(cells) < np.fmax.reduce(cells))


def _about_tests(table: Table, varying: Indices) -> list[str]:
    """What would spoil a test."""
    if len(table.rows) < _FEWEST_ROWS:
        return []
    numeric = varying[table.columns.kinds[varying] == NUMERIC]
    probe = table.columns.lines(numeric, np.arange(_PROBE_ROWS) * len(table.rows) // _PROBE_ROWS)
    found = about_survival(table, varying)
    return found + about_places(table, numeric) + _shares(probe) + _uneven_weights(table)


def _shares(probe: Floats) -> list[str]:
    parts = probe[(probe >= 0).all(axis=1) & (probe <= 100).all(axis=1)]
    totals = parts.sum(axis=0)
    is_whole = any(np.allclose(totals, whole, rtol=1e-3) for whole in (1, 100))
    if len(parts) <= 2 or not is_whole or np.isin(parts, (0, 1)).all():
        return []
    return [
        "The columns add up to a whole, so one that grows makes all others shrink, and they may be "
        "relevant for that alone. Ratios to a steady column, or log-ratios, avoid that."
    ]


def _uneven_weights(table: Table) -> list[str]:
    if (count := effective_rows(table.weights)) >= _UNEVEN * len(table.rows):
        return []
    return [
        f"The weights are so uneven that the {len(table.rows):,} rows are worth about "
        f"{count:,.0f}. "
        "Only a strong column can show."
    ]
