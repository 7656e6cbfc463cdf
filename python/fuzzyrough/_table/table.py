"""A decision table: typed columns, targets and row weights."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.columns import NUMERIC, Columns
from fuzzyrough._table.extremes import stretched
from fuzzyrough._table.layout import Layout
from fuzzyrough._table.repeats import Repeats, find_repeats, serial_columns
from fuzzyrough._table.sources import Source
from fuzzyrough._table.stream import Stream
from fuzzyrough._table.structure import Structure
from fuzzyrough._table.target import Target
from fuzzyrough._table.weights import stratified_sample, with_class_shares


@dataclass(frozen=True, kw_only=True)
class Table:
    #: The user's own columns, without the targets.
    source: Source
    columns: Columns
    layout: Layout
    #: Only the learned method takes more than one.
    targets: list[Target]
    weights: Floats
    structure: Structure
    #: Which of the input's rows these are.
    rows: Indices
    n_input_rows: int
    n_missing_targets: int
    #: What was assumed, doubted or corrected on the way.
    notes: list[str]
    warnings: list[str]
    #: Set if these rows are only a sample of a table that is too large for memory.
    stream: Stream | None = None

    @property
    def target(self) -> Target:
        return self.targets[0]

    @lazy
    def repeats(self) -> Repeats:
        return find_repeats(self.columns)

    @lazy
    def repeats_despite_ids(self) -> Repeats:
        ids = serial_columns(self.columns)
        return find_repeats(self.columns, ids) if ids.size else self.repeats

    @lazy
    def stretched(self) -> Indices:
        """The numeric columns that may have wild cells or a long tail."""
        return stretched(self.columns.values, self.columns.of_kind(NUMERIC))

    def by_group(self, values: Floats) -> Floats:
        """The sums within the groups of rows, if there are any."""
        groups = self.structure.groups
        return values if groups is None else np.bincount(groups, values).astype(np.float64)

    def take(self, rows: Indices) -> "Table":
        if len(rows) == len(self.rows):
            return self
        return replace(
            self,
            columns=self.columns.take(rows),
            targets=[target.take(rows) for target in self.targets],
            weights=self.weights[rows],
            structure=self.structure.take(rows),
            rows=self.rows[rows],
        )

    def sampled(self, size: int, rng: np.random.Generator) -> "Table":
        """A stratified sample in which every class keeps its total weight."""
        if size >= len(self.rows):
            return self
        rows = stratified_sample(self.target.classes, size, rng)
        return replace(self.standing_for_all(rows), stream=None)

    def standing_for_all(self, rows: Indices) -> "Table":
        """These rows, weighted so that every class among them keeps its total weight."""
        sample = self.take(rows)
        totals = np.bincount(self.target.classes, self.weights).astype(np.float64)
        return replace(
            sample, weights=with_class_shares(sample.weights, sample.target.classes, totals)
        )
