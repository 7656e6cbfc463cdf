"""Warnings about a table that would otherwise mislead its user."""

from fuzzyrough._base.types import Indices
from fuzzyrough._doubts.choice import about_choice
from fuzzyrough._doubts.columns import about_columns
from fuzzyrough._doubts.dependence import about_dependence
from fuzzyrough._doubts.rows import about_classes, about_rows, about_unrepaired
from fuzzyrough._settings.methods import Method
from fuzzyrough._table.table import Table


def doubts_about(table: Table, method: Method, varying: Indices, chosen: list[int]) -> list[str]:
    """`varying` lists the columns that are not constant."""
    found = [*about_columns(table, varying), *about_rows(table), *table.warnings]
    found += about_classes(table, method)
    if not method.repairs:
        found += about_unrepaired(table)
    if method.forward != "learned" and method.search != "unsupervised":
        found += about_choice(table, varying, chosen)
    if method.repairs:
        found += about_dependence(table, method, varying, chosen)
    return found
