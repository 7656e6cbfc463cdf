"""What the methods choose among, and what they return.

An item is a column, or a group of columns under the number of its first one.
"""

from dataclasses import dataclass, field

from fuzzyrough._base.spelling import spell
from fuzzyrough._base.types import Indices, Move, StopReason
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What one method found, by position."""

    items: list[int]
    moves: list[Move]
    measure: str
    score: float
    score_se: float | None = None
    full_score: float | None = None
    higher_is_better: bool = True
    stop_reason: StopReason
    #: The columns that are not constant.
    varying: Indices
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    all_pairs_scanned: bool | None = None
    #: If it read more rows than the table holds.
    n_rows: int | None = None


def columns_of(table: Table, items: list[int]) -> list[int]:
    """The columns of X that `items` stand for, each once."""
    groups = {members[0]: members for members in table.layout.groups.values()}
    return list(dict.fromkeys(column for item in items for column in groups.get(item, [item])))


def items_of(table: Table, columns: list[int]) -> list[int]:
    """The item that holds each of `columns`."""
    first = {column: members[0] for members in table.layout.groups.values() for column in members}
    return [first.get(column, column) for column in columns]


def kept_items(table: Table, choosable: Indices, options: Options) -> list[int]:
    columns = table.layout.attributes(options.keep, "keep")
    if both := [column for column in columns if column in table.layout.excluded]:
        raise ValueError(f"column {table.columns.names[both[0]]!r} is in both keep and exclude")
    kept = [*dict.fromkeys(items_of(table, columns))]
    for name in ("max_features", "n_features_to_select"):
        if (limit := getattr(options, name)) is not None and len(kept) > limit:
            raise ValueError(f"keep lists {len(kept)} columns, but {spell(name)} is {limit}")
    if (size := options.n_features_to_select) and size > (
        most := len({*kept, *choosable.tolist()})
    ):
        raise ValueError(
            f"{spell('n_features_to_select')} is {size}, but only {most} feature(s) "
            "are neither constant nor excluded"
        )
    return kept
