"""A table too large for memory: a sample that stands for it, and a reader of all its rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._table.partitions import Partitions
from fuzzyrough._table.schema import Schema
from fuzzyrough._table.sources import open_vector
from fuzzyrough._table.target import Target, read_target

#: The sample has about so many rows, or so many cells if that is fewer.
SAMPLE_ROWS, _SAMPLE_CELLS = 2**17, 2**23
#: Besides, it has a row of each value of a column with up to so many.
_LISTED_VALUES = 2001


@dataclass(frozen=True)
class Sample:
    partitions: Partitions
    #: A pandas frame, and the positions of its rows among all.
    frame: Any
    positions: Indices


@dataclass(frozen=True)
class Reader:
    """Reads a part's cells and targets with the sample's codes."""

    schema: Schema
    #: Without their values.
    targets: list[Target]

    def __call__(self, frame: Any) -> tuple[Floats, Floats]:
        cells = self.schema.encode(frame[self.schema.names], is_lenient=True)
        return cells, np.array(
            [self._values(frame[target.name], target) for target in self.targets]
        )

    @staticmethod
    def _values(series: Any, target: Target) -> Floats:
        own = read_target(open_vector(series, "y"), target.task, target.title)
        if own.labels is None or target.labels is None:
            return np.where(own.values == target.gap_code, np.nan, own.values)
        known: dict[Name, float] = {label: code for code, label in enumerate(target.labels)}
        codes = np.array([*(known.get(label, np.nan) for label in own.labels), np.nan])
        return codes[np.nan_to_num(own.values, nan=-1).astype(np.intp)]


@dataclass(frozen=True)
class Stream:
    sample: Sample
    reader: Reader


def draws(positions: Indices) -> Indices:
    """A number below 2³¹ for each position, as if at random; by SplitMix64."""
    bits = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(33)).astype(np.intp)


def sample_of(partitions: Partitions, control: Control) -> Sample:
    """In the table's order. A small table is taken whole."""
    import pandas as pd

    (n_rows, n_columns) = partitions.shape
    if not n_rows:
        raise ValueError("X has no rows")
    share = min(SAMPLE_ROWS, _SAMPLE_CELLS // n_columns) / n_rows
    control.show("drawing a sample", None)
    drawn, rare = partitions.map(partial(_drawn, share), _both, control)
    frame = pd.concat([*drawn, rare[~rare.index.isin(pd.concat(drawn).index)]]).sort_index()
    return Sample(partitions, frame.reset_index(drop=True), frame.index.to_numpy())


def _drawn(share: float, frame: Any, start: int, runner: Runner) -> tuple[list[Any], Any]:
    frame = frame.set_axis(positions := start + np.arange(len(frame)))
    return [frame[draws(positions) < share * 2**31]], _rarities(frame)


def _both(ours: tuple[list[Any], Any], theirs: tuple[list[Any], Any]) -> tuple[list[Any], Any]:
    import pandas as pd

    return ours[0] + theirs[0], _rarities(pd.concat([ours[1], theirs[1]]))


def _rarities(frame: Any) -> Any:
    """The first row of each category, and each number's extremes and first gap: all that gives a
    column a term, or a target a class."""
    rows = set[int]()
    for _, series in frame.items():
        if series.dtype.kind == "f":
            cells = series.to_numpy(np.float64, na_value=np.nan)
            is_gap = np.isnan(cells)
            ends = (
                np.where(is_gap, np.inf, cells).argmin(),
                np.where(is_gap, -np.inf, cells).argmax(),
            )
            rows.update(map(int, (*ends, is_gap.argmax())))
        else:
            firsts = np.flatnonzero(~series.duplicated().to_numpy())
            rows.update(firsts.tolist() if len(firsts) <= _LISTED_VALUES else [0])
    return frame.iloc[sorted(rows)]
