"""The target: classes or numbers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Task
from fuzzyrough._table.cells import Categories, Cells, as_categories, check_finite


@dataclass(frozen=True)
class Target:
    #: Class codes or numbers, with NaN where the target is missing.
    values: Floats
    #: The label of each class code; None for a continuous target.
    labels: list[Any] | None

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def classes(self) -> Indices:
        """Each row's class code. A continuous target has all rows in one class."""
        return (np.zeros(len(self.values)) if self.labels is None else self.values).astype(np.intp)

    @property
    def n_classes(self) -> int:
        """The classes that these rows have, which may be fewer than `labels`."""
        return int(np.count_nonzero(np.bincount(self.classes)))

    def take(self, rows: Indices) -> "Target":
        return replace(self, values=self.values[rows])


def read_target(cells: Cells, task: Task | None, what: str) -> Target:
    if isinstance(cells, Categories):
        if task == "regression":
            raise ValueError(f"task='regression' needs numbers, but {what} holds categories")
    else:
        check_finite(cells, what)
        if task == "regression" or (task is None and _has_fractions(cells)):
            return Target(cells.astype(np.float64), None)
    categories = as_categories(cells, what)
    values = categories.codes.astype(np.float64)
    if None in categories.labels:
        values[categories.codes == categories.labels.index(None)] = np.nan
    return Target(values, categories.labels)


def _has_fractions(numbers: Any) -> bool:
    return numbers.dtype.kind == "f" and bool((numbers % 1 > 0).any())
