"""Warnings about what a fixed width cannot see, and about a choice that may be luck."""

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.types import Indices
from fuzzyrough._table.checks.association import association, correlation, mid_ranks
from fuzzyrough._table.checks.outliers import bulk_share
from fuzzyrough._table.columns import NOMINAL, NUMERIC, about
from fuzzyrough._table.table import Table

_FEWEST_ROWS = 20
#: The checks read at most so many rows, and so many suspect or chosen columns.
_MOST_ROWS, _MOST_COLUMNS = 2000, 100
#: An association counts from this p-value, and this share of variance.
_CLEAR, _LEAST_SHARE = 3e-5, 0.03
#: Below the first bulk share a width sees nearly nothing. Below the second it sees little, which
#: matters for a column that is about as strong as the best chosen one.
_BLIND_BULK, _DIM_BULK, _AS_STRONG = 0.05, 0.25, 0.8
#: Distinct measurements of one thing, such as a radius and a perimeter, reach about 0.99.
_NEAR_COPY = 0.994
_LEVEL, _PROBE_ROWS = 0.05, 64


@np.errstate(all="ignore")
def about_choice(
    table: Table, varying: Indices, stretched: Indices, chosen: list[int]
) -> list[str]:
    if len(table.rows) < _FEWEST_ROWS:
        return []
    found, names = [], table.columns.names
    sample, learned = _Sample(table), spell("method", "learned")
    if skewed := [names[k] for k in _skewed(table, sample, stretched, chosen)]:
        found.append(
            f"{about(skewed, 'is', 'are')} so heavily skewed that one width cannot tell most "
            f"rows apart. Take logarithms, or use {learned}."
        )
    if gappy := [names[k] for k in _telling_gaps(table, sample)]:
        found.append(
            f"{about(gappy, 'has', 'have')} gaps that follow the target, but here a missing "
            f"number tells no rows apart. Add a column that marks them, or use {learned}."
        )
    if pair := _near_copies(table, sample, chosen):
        found.append(
            f"The chosen columns {names[pair[0]]!r} and {names[pair[1]]!r} are near-copies. "
            f"One may do: {learned} keeps only one."
        )
    if (
        chosen
        and len(varying) > len(table.rows)
        and not _beats_chance(sample, chosen, len(varying))
    ):
        found.append(
            f"With {len(varying):,} columns and {len(table.rows):,} rows, shuffled labels would "
            f"give as good a choice, so this one may be chance. {learned} tests for that."
        )
    return found


class _Sample:
    def __init__(self, table: Table) -> None:
        step = -(-len(table.rows) // _MOST_ROWS)
        self.values, self._kinds = table.columns.values[::step], table.columns.kinds
        self.target = table.target.take(np.arange(0, len(table.rows), step))

    def association(self, column: int) -> tuple[float, float]:
        return association(self.values[:, column], self._kinds[column] == NOMINAL, self.target)


def _skewed(table: Table, sample: _Sample, stretched: Indices, chosen: list[int]) -> list[int]:
    found, strongest = [], None
    for column in stretched[: 10 * _MOST_COLUMNS].tolist():
        bulk = bulk_share(table.columns.values[:, column])
        if bulk >= (_BLIND_BULK if column in chosen else _DIM_BULK):
            continue
        share, p_value = sample.association(column)
        if p_value > _CLEAR or share < _LEAST_SHARE:
            continue
        if strongest is None and bulk >= _BLIND_BULK:
            strongest = max((sample.association(k)[0] for k in chosen[:_MOST_COLUMNS]), default=0)
        if bulk < _BLIND_BULK or share >= _AS_STRONG * (strongest or 0):
            found.append(column)
    return found


def _telling_gaps(table: Table, sample: _Sample) -> list[int]:
    # Gaps that could explain enough show in a few dozen rows.
    probe = sample.values[:: max(1, len(sample.values) // _PROBE_ROWS)]
    has_gaps = np.isnan(probe.min(axis=0)) & (table.columns.kinds == NUMERIC)
    found = []
    for column in np.flatnonzero(has_gaps)[: 10 * _MOST_COLUMNS].tolist():
        share, p_value = association(np.isnan(sample.values[:, column]) * 1.0, True, sample.target)
        if p_value <= _CLEAR and share >= _LEAST_SHARE:
            found.append(column)
    return found


def _near_copies(table: Table, sample: _Sample, chosen: list[int]) -> tuple[int, int] | None:
    numeric = [k for k in chosen[:_MOST_COLUMNS] if table.columns.kinds[k] == NUMERIC]
    cells = sample.values[:, numeric]
    with np.errstate(all="ignore"):
        cells = cells / np.fmax.reduce(np.abs(cells))
        cells = np.nan_to_num(cells - np.nansum(cells, axis=0) / (~np.isnan(cells)).sum(axis=0))
        probe = cells[:: -(-len(cells) // 64)]
        sums = np.einsum("nk,nl->kl", probe, probe)
        is_suspect = np.triu(sums**2 > 0.8 * np.outer(sums.diagonal(), sums.diagonal()), 1)
    for one, other in np.argwhere(is_suspect).tolist():
        pair = cells[:, one], cells[:, other]
        # One far row makes any two columns correlate, but not their ranks.
        if abs(correlation(*pair)) > _NEAR_COPY and abs(correlation(*map(mid_ranks, pair))) > 0.9:
            return numeric[one], numeric[other]
    return None


def _beats_chance(sample: _Sample, chosen: list[int], n_columns: int) -> bool:
    """Whether any chosen column follows the target better than the luckiest of so many."""
    return any(
        sample.association(column)[1] < _LEVEL / n_columns for column in chosen[:_MOST_COLUMNS]
    )
