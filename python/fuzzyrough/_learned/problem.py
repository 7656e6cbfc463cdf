"""A table as the learned method sees it: points, standardised targets, masses and units."""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import points_of
from fuzzyrough._learned.order import Moments, Order, moments_of, order_in_time
from fuzzyrough._learned.passes import Points
from fuzzyrough._table.columns import NOMINAL, UNUSED
from fuzzyrough._table.table import Table
from fuzzyrough._table.target import Target

#: This share of each tail of a continuous target is pulled in, and at least its last row.
_TAIL = 0.005
#: More classes are coded in this many dimensions, in which they are still nearly orthogonal.
_MOST_CODES = 32
_SAMPLED_PAIRS = 600


@dataclass(frozen=True, kw_only=True)
class Problem:
    #: The table's columns that can tell rows apart and predict one from another.
    columns: Indices
    #: All those that are not constant.
    varying: Indices
    is_nominal: Mask
    points: Points
    #: They average 1.
    masses: Singles
    #: Samples take rows evenly from these.
    strata: Indices
    n_units: int
    #: Set if the rows follow each other in time, and the target drifts.
    order: Order | None
    #: Set if the rows have both groups and times.
    moments: Moments | None
    #: For each column, the distances of some pairs of rows.
    distances: Singles

    @property
    def n_rows(self) -> int:
        return len(self.masses)


def pose(table: Table, balances: bool, rng: np.random.Generator, runner: Runner) -> Problem:
    """With `balances`, a class's total mass goes with the square root of its size.

    A rare class then counts, and one mistyped label does not.
    """
    used, n_rows = np.flatnonzero(table.columns.kinds != UNUSED), len(table.rows)
    is_nominal = table.columns.kinds[used] == NOMINAL
    wanted = [*zip(used.tolist(), is_nominal.tolist(), strict=True)]
    cells, caps = points_of(table.columns, table.columns.values, wanted, runner)
    highest = cells.max(axis=1)
    varies = highest > cells.min(axis=1)
    is_usable = varies.copy()
    for line in np.flatnonzero(is_nominal & (highest >= 2 * (n_rows - 1))).tolist():
        is_usable[line] &= len(np.unique(cells[line])) < n_rows
    if not is_usable.all():
        cells, caps = cells[is_usable], caps[is_usable]

    strata = table.target.classes if len(table.targets) == 1 else np.zeros(n_rows, dtype=np.intp)
    masses = table.weights / table.weights.max()
    if balances:
        masses = masses / np.sqrt(np.bincount(strata, masses))[strata]
    masses = masses / masses.mean()
    targets = np.vstack([_standardised(target, masses, rng) for target in table.targets])
    targets /= np.sqrt(len(table.targets))
    units, order = _units(table, cells, targets, rng)
    groups, times, moments = table.structure.groups, table.structure.times, None
    if groups is not None and times is not None:
        moments = moments_of(times, groups, cells, targets)
    one = rng.integers(n_rows, size=_SAMPLED_PAIRS)
    other = (one + rng.integers(1, n_rows, size=_SAMPLED_PAIRS)) % n_rows
    return Problem(
        columns=used[is_usable],
        varying=used[varies],
        is_nominal=is_nominal[is_usable],
        points=Points(cells, caps, np.ascontiguousarray(targets), units.astype(np.uint32)),
        masses=masses.astype(np.float32),
        strata=strata,
        n_units=int(np.count_nonzero(np.bincount(units))),
        order=order,
        moments=moments,
        distances=np.minimum(np.abs(cells[:, one] - cells[:, other]), caps[:, None]),
    )


def _standardised(target: Target, masses: Floats, rng: np.random.Generator) -> Singles:
    """Lines of mean 0, whose variances add up to 1."""
    if not target.values.size or target.values.min() == target.values.max():
        raise ValueError(f"{target.title} has one class or value only")
    if target.labels is None:
        lines = _tamed(target.values / np.abs(target.values).max())[None]
        lines = lines - np.median(lines)
    else:
        present = np.flatnonzero(np.bincount(target.classes))
        codes = np.zeros((min(len(present), _MOST_CODES), present[-1] + 1), dtype=np.float32)
        is_few = len(present) <= _MOST_CODES
        codes[:, present] = (
            np.eye(len(present)) if is_few else rng.choice([-1, 1], codes[:, present].shape)
        )
        lines = codes[: 1 if len(present) == 2 else None, target.classes]
    lines -= (lines * masses).mean(axis=1, keepdims=True)
    lines /= np.abs(lines).max()
    scaled: Singles = (lines / np.sqrt((lines**2 * masses).mean(axis=1).sum())).astype(np.float32)
    return scaled


def _tamed(values: Floats) -> Floats:
    ordered = np.sort(values)
    tail = int(np.ceil(_TAIL * len(values))) if len(values) >= 20 else 0
    low, high = ordered[tail], ordered[-1 - tail]
    return values.clip(low, high) if low < high else values


def _units(
    table: Table, cells: Singles, targets: Singles, rng: np.random.Generator
) -> tuple[Indices, Order | None]:
    groups, times = table.structure.groups, table.structure.times
    if times is not None and (order := order_in_time(times, groups, cells, targets, rng)):
        return order.stretches, order
    if groups is not None:
        return groups, None
    # Copies are gone by now, but rows that differ in the target alone are still one case.
    repeats = table.repeats
    if repeats.rows.size and repeats.are_copies(table.columns.values):
        return repeats.sets(len(table.rows)), None
    return np.arange(len(table.rows)), None
