"""How rows depend on each other: the user's groups of rows, and their order in time."""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._table.cells import Categories, Cells, as_categories, check_finite


@dataclass(frozen=True)
class Structure:
    groups: Indices | None = None
    times: Floats | None = None

    @property
    def is_given(self) -> bool:
        return self.groups is not None or self.times is not None

    def take(self, rows: Indices) -> "Structure":
        return Structure(
            None if self.groups is None else self.groups[rows],
            None if self.times is None else self.times[rows],
        )

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """Each row's fold: whole groups, dealt out at random, or else stretches of time."""
        if self.groups is not None:
            distinct, codes = np.unique(self.groups, return_inverse=True)
            return rng.permutation(len(distinct))[codes] % count
        assert self.times is not None
        # Rows of one moment stay together.
        return np.searchsorted(np.sort(self.times), self.times) * count // len(self.times)


def read_groups(cells: Cells) -> Indices:
    """A row without a group is a group of its own."""
    categories = as_categories(cells, "row_groups")
    codes = categories.codes.copy()
    if None in categories.labels:
        alone = codes == categories.labels.index(None)
        codes[alone] = len(categories.labels) + np.arange(alone.sum())
    return codes


def read_times(cells: Cells) -> Floats:
    if isinstance(cells, Categories):
        example = next(label for label in cells.labels if label is not None)
        raise ValueError(f"time must hold numbers or dates, not text such as {example!r}")
    times = cells.astype(np.float64)
    check_finite(times, "time")
    if gaps := int(np.isnan(times).sum()):
        raise ValueError(f"time is missing in {gaps:,} of the rows: fill it in, or drop those rows")
    return times
