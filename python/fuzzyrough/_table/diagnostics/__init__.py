"""Warnings about a table that would otherwise mislead its user."""

import numpy as np

from fuzzyrough._base.types import Indices
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.diagnostics.columns import about_columns
from fuzzyrough._table.diagnostics.rows import about_classes, about_rows, about_unrepaired
from fuzzyrough._table.diagnostics.study import about_study
from fuzzyrough._table.table import Table


def diagnose(table: Table, needs: Needs, varying: Indices) -> list[str]:
    """What holds whichever columns are chosen. `varying` lists those that are not constant."""
    # An infinite cell is a gap to some methods, and the others have refused it by now.
    with np.errstate(invalid="ignore", over="ignore"):
        found = [*table.warnings, *about_columns(table, varying), *about_rows(table, needs)]
        found += about_classes(table, needs) + (
            about_study(table, varying) if needs.modelled else []
        )
    return found if needs.cleaned else found + about_unrepaired(table)
