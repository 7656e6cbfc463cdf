"""Warnings about a table that would otherwise mislead its user."""

from fuzzyrough._base.types import Indices
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.diagnostics.columns import about_columns
from fuzzyrough._table.diagnostics.rows import about_classes, about_rows, about_unrepaired
from fuzzyrough._table.table import Table


def diagnose(table: Table, needs: Needs, varying: Indices) -> list[str]:
    """What holds whichever columns are chosen. `varying` lists those that are not constant."""
    found = [*about_columns(table, varying), *about_rows(table), *table.warnings]
    found += about_classes(table, needs)
    return found if needs.cleaned else found + about_unrepaired(table)
