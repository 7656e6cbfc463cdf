"""From a table to the codes that LEM2 works on."""

from collections.abc import Sequence

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._models.rules.cuts import Cut, by_column, find_cuts, intervals
from fuzzyrough._models.rules.lem2 import CodedRule, induce
from fuzzyrough._table.schema import Schema


def learn(
    schema: Schema, values: Floats, classes: Indices, max_cuts: int | None
) -> tuple[list[Cut], list[CodedRule]]:
    cuts = find_cuts(values, schema.numeric, classes, max_cuts)
    return cuts, induce(coded(schema, cuts, values), classes)


def kept_columns(schema: Schema, cuts: Sequence[Cut]) -> list[int]:
    """The nominal columns, and the numeric ones with a cut."""
    return sorted({*schema.labels, *(cut[0] for cut in cuts)})


def coded(schema: Schema, cuts: Sequence[Cut], values: Floats) -> Indices:
    """The kept columns as codes. A gap in a numeric column comes after its last interval."""
    columns, grouped = kept_columns(schema, cuts), by_column(cuts)
    codes = np.empty((len(values), len(columns)), dtype=np.intp, order="F")
    for position, column in enumerate(columns):
        cells = values[:, column]
        if column in grouped:
            cells = np.nan_to_num(intervals(cells, grouped[column]), nan=len(grouped[column]) + 1)
        codes[:, position] = cells
    return codes
