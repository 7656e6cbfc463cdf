"""A decision table, and what a method chooses from it.

An item is a column, or a group of columns under the number of its first one.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Floats, Indices, Move, StopReason
from fuzzyrough._settings.options import Options
from fuzzyrough._table.columns import Columns, Layout
from fuzzyrough._table.sources import Source
from fuzzyrough._table.study import Study
from fuzzyrough._table.target import Target
from fuzzyrough._table.weights import stratified_sample, with_class_shares


@dataclass(frozen=True, kw_only=True)
class Table:
    #: The user's own columns, without the targets.
    source: Source
    columns: Columns
    layout: Layout
    #: Only the learned method takes more than one. A row may then lack all but one of them.
    targets: list[Target]
    weights: Floats
    study: Study
    #: Which of the input's rows these are.
    rows: Indices
    n_input_rows: int
    n_missing_targets: int
    #: What was assumed, doubted or corrected on the way.
    notes: list[str]
    warnings: list[str]

    @property
    def target(self) -> Target:
        return self.targets[0]

    def by_group(self, values: Floats) -> Floats:
        """The sums within the groups of rows, if there are any."""
        groups = self.study.groups
        return values if groups is None else np.bincount(groups, values).astype(np.float64)

    def take(self, rows: Indices) -> "Table":
        if len(rows) == len(self.rows):
            return self
        return replace(
            self,
            columns=self.columns.take(rows),
            targets=[target.take(rows) for target in self.targets],
            weights=self.weights[rows],
            study=self.study.take(rows),
            rows=self.rows[rows],
        )

    def with_first_target(self) -> "Table":
        """The rows that have it, by which the checks judge a table."""
        return self.take(np.flatnonzero(self.target.is_known))

    def sampled(self, size: int, rng: np.random.Generator) -> "Table":
        """A stratified sample in which every class keeps its total weight."""
        if size >= len(self.rows):
            return self
        rows = stratified_sample(self.target.classes, size, rng)
        return self.standing_for_all(rows)

    def standing_for_all(self, rows: Indices) -> "Table":
        """These rows, weighted so that every class among them keeps its total weight."""
        sample = self.take(rows)
        totals = np.bincount(self.target.classes, self.weights).astype(np.float64)
        return replace(
            sample, weights=with_class_shares(sample.weights, sample.target.classes, totals)
        )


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
