"""Faults of ordinary tables that would mislead a method: found for all, corrected for some."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.cells import Categories, Cells
from fuzzyrough._table.extremes import Wild, find_wild
from fuzzyrough._table.serial import follows_in_time
from fuzzyrough._table.table import Table

#: Copies mislead from this share of all rows on, or of one class. Clean tables have a few.
_COPIES_OF_ALL, _COPIES_OF_CLASS = 0.12, 0.25
_FEWEST_COPIES = 10
#: Equal rows are repeated trials if this share of their sets differ in the target. They are groups
#: if they are this share of all rows.
_MIXED_SHARE, _TRIALS_OF_ALL = 0.2, 0.5
_CODE = re.compile(r"-?\d?9{3,}(\.9+)?|-99(\.9+)?")
#: A code lies so many times the range of the other values away; or so many, if it is any number.
_CODE_DISTANCE, _WILD_DISTANCE = 3, 10


def repaired(table: Table, needs: Needs) -> Table:
    """The table without copies of rows and, if the method needs that, without wild cells."""
    if (copies := surplus_rows(table, needs)).size:
        if needs.weighs_copies:
            originals = originals_of(table, copies)
            weights = np.bincount(originals, table.weights, len(originals)).astype(np.float64)
            return replace(table, weights=weights / weights.max()).take(np.unique(originals))
        said = f"{describe_copies(copies, table)} Each counts once."
        is_many = len(copies) >= _FEWEST_COPIES and _are_many(copies, table)
        table = replace(
            table.take(np.delete(np.arange(len(table.rows)), copies)),
            warnings=table.warnings + [said] * is_many,
            notes=table.notes + [said] * (not is_many),
        )
    return winsorised(table) if needs.winsorised else table


def surplus_rows(table: Table, needs: Needs) -> Indices:
    if needs.modelled and _are_trials(table):
        return table.rows[:0]
    return copied_rows(table, however_few=not needs.winsorised)


def _are_trials(table: Table) -> bool:
    """Whether rows with equal columns often differ in the target, which copies never do."""
    repeats, target = table.repeats_despite_ids, table.target.values
    mixed = np.unique(repeats.firsts[target[repeats.rows] != target[repeats.firsts]])
    return len(mixed) > _MIXED_SHARE * len(np.unique(repeats.firsts))


def with_inferred_study(table: Table, may_be_series: bool) -> Table:
    """With the groups or the times that the rows show, if none were given."""
    if table.study.is_dependent:
        return table
    repeats, found = table.repeats, dict[str, Any]()
    is_repeated = len(repeats.rows) >= max(_FEWEST_COPIES, _TRIALS_OF_ALL * len(table.rows))
    if is_repeated and repeats.are_copies(table.columns.values):
        found["groups"] = repeats.sets(len(table.rows))
        note = "Most rows equal another in every column, and such rows are taken as a group."
    elif may_be_series and follows_in_time(table):
        found["times"] = table.rows.astype(np.float64)
        note = (
            "Neighbouring rows are alike, so their order is taken as time. "
            f"{spell('time', False)} takes them as independent."
        )
    else:
        return table
    study = replace(table.study, is_inferred=True, **found)
    return replace(table, study=study, notes=[*table.notes, note])


def gap_code(cells: Cells) -> float | None:
    """A number far from all others that is written as such codes are, or is wild and recurs."""
    if isinstance(cells, Categories) or cells.dtype == object:
        return None
    distinct, counts = np.unique(cells[np.isfinite(cells)].astype(np.float64), return_counts=True)
    for end, rest in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 2 else ():
        code = float(distinct[end])
        distance = np.abs(rest / 2 - code / 2).min() / (rest[-1] / 2 - rest[0] / 2)
        if _CODE.fullmatch(f"{code:.10g}") and distance > _CODE_DISTANCE:
            return code
        if (
            code < 0
            and counts[end] > 1
            and len(rest) > _FEWEST_COPIES
            and distance > _WILD_DISTANCE
        ):
            return code
    return None


def stray_classes(counts: Indices) -> Mask:
    """Which classes are too small to be given a class's share: often mistyped labels."""
    is_tiny = ((counts <= 2) & (5 * counts <= counts.max())) | (
        (counts <= 5) & (100 * counts < counts.sum())
    )
    is_stray: Mask = is_tiny & (counts > 0) & (np.count_nonzero(counts[~is_tiny]) >= 2)
    return is_stray


def copied_rows(table: Table, *, however_few: bool = False) -> Indices:
    """The rows that are copies of earlier ones, if there are enough of them to mislead."""
    repeats = table.repeats_despite_ids
    # A few rows that differ in their ids alone are more likely lookalikes than copies.
    however_few &= repeats is table.repeats
    if len(repeats.rows) < (2 if however_few else _FEWEST_COPIES):
        return repeats.rows[:0]
    copies = repeats.surplus(_keys(table))
    is_enough = however_few or (len(copies) >= _FEWEST_COPIES and _are_many(copies, table))
    return copies if is_enough and repeats.are_copies(table.columns.values) else copies[:0]


def _keys(table: Table) -> Floats:
    """What else a copy shares. Equal rows of two patients, or of two days, are two observations."""
    keys = [*(target.values for target in table.targets), *table.study.by_row.values()]
    return np.column_stack(keys + [table.columns.values[:, k] for k in table.study.covariates])


def originals_of(table: Table, copies: Indices) -> Indices:
    """For every row: the row that it copies, or else itself."""
    originals = np.arange(len(table.rows))
    if copies.size:
        keys = np.column_stack([table.repeats_despite_ids.sets(len(originals)), _keys(table)])
        _, firsts, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        originals[copies] = firsts[codes.ravel()[copies]]
    return originals


def _are_many(copies: Indices, table: Table) -> bool:
    counts = np.bincount(classes := table.target.classes)
    copied = np.bincount(classes[copies], minlength=len(counts))
    return len(copies) >= _COPIES_OF_ALL * len(classes) or bool(
        (copied >= np.maximum(_FEWEST_COPIES, _COPIES_OF_CLASS * counts)).any()
    )


def describe_copies(copies: Indices, table: Table) -> str:
    return (
        f"{len(copies):,} of {len(table.rows):,} rows repeat an earlier row, and a repeated row "
        "vouches for itself."
    )


def wild_columns(table: Table) -> dict[int, Wild]:
    values = table.columns.values
    suspects = table.stretched.tolist()
    return {column: wild for column in suspects if (wild := find_wild(values[:, column]))}


def wild_target(table: Table) -> Wild | None:
    return None if table.target.labels else find_wild(table.target.values)


def describe_wild_columns(found: dict[int, Wild], table: Table) -> str:
    names, wild = [table.columns.names[column] for column in found], next(iter(found.values()))
    subject = f"Column {names[0]!r} has" if len(names) == 1 else f"Columns {listing(names)} have"
    return f"{subject} {_outliers(wild, sum(each.count for each in found.values()))}"


def describe_wild_target(wild: Wild, table: Table) -> str:
    return f"T{table.target.title[1:]} has {_outliers(wild, wild.count)}"


def _outliers(wild: Wild, count: int) -> str:
    values = "an outlier," if count == 1 else f"{count:,} outliers, such as"
    return (
        f"{values} {wild.example:.10g}, where the rest lie from {wild.low:.4g} to {wild.high:.4g}."
    )


def winsorised(table: Table) -> Table:
    said, remedy = [], "It is taken as the nearest ordinary value; a code for a gap should be NaN."
    if found := wild_columns(table):
        values = table.columns.values.copy(order="K")
        for column, each in found.items():
            values[:, column] = values[:, column].clip(each.low, each.high)
        said.append(f"{describe_wild_columns(found, table)} {remedy}")
        table = replace(table, columns=replace(table.columns, values=values))
    if wild := wild_target(table):
        said.append(f"{describe_wild_target(wild, table)} {remedy}")
        clipped = replace(table.target, values=table.target.values.clip(wild.low, wild.high))
        table = replace(table, targets=[clipped])
    return replace(table, warnings=table.warnings + said)
