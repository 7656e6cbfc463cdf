"""Whether a target's values are classes at all, and which classes look mistyped."""

from collections import defaultdict

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Indices, Mask
from fuzzyrough._settings.methods import Needs
from fuzzyrough._table.cells import Categories, Cells, has_fractions
from fuzzyrough._table.table import Table

#: Whole numbers are classes up to so many distinct values. Up to the second limit they are if each
#: has a few rows, and they count up from 0 or 1 or are scattered, as codes are.
_MOST_PLAIN_CLASSES, _MOST_CODED_CLASSES = 20, 100
_FEWEST_IN_CLASS = 3
#: Counts take at least so many values, and the highest is so many times rarer than the commonest.
_FEWEST_COUNTS, _THIN_TAIL = 4, 10
_FEWEST_ROWS, _FEW_CLASSES = 20, 4


def is_quantity(cells: Cells) -> bool:
    """Whether whole numbers, or dates, measure something and do not name classes."""
    if isinstance(cells, Categories) or cells.dtype == object or has_fractions(cells[:100]):
        return False
    present = cells[np.isfinite(cells)].astype(np.float64)
    if not present.size or np.ptp(present) < _MOST_PLAIN_CLASSES:
        return False
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) <= _MOST_PLAIN_CLASSES or has_fractions(distinct):
        return False
    span = distinct[-1] - distinct[0]
    counts_up = distinct[0] in (0, 1) and span == len(distinct) - 1
    if counts_up and counts.min() == counts.max():
        # Numbered classes of one size, or an id.
        return False
    steps = np.diff(distinct)
    # Months count as evenly spaced too.
    is_regular = np.isclose(steps, np.median(steps), rtol=0.15).mean() > 0.8
    has_full_classes = counts.min() >= _FEWEST_IN_CLASS and len(distinct) <= _MOST_CODED_CLASSES
    return not (has_full_classes and (counts_up or not is_regular))


def is_count(cells: Cells) -> bool:
    """Whether a few whole numbers seldom repeat, or thin out as counts do. Classes do neither."""
    if isinstance(cells, Categories) or cells.dtype == object or has_fractions(cells):
        return False
    distinct, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if _FEWEST_COUNTS <= len(distinct) <= _MOST_PLAIN_CLASSES and counts.mean() < _FEWEST_IN_CLASS:
        return True
    if len(distinct) < _FEWEST_COUNTS or distinct[0] < 0 or np.ptp(distinct[:3]) != 2:
        return False
    # Roots of counts have a deviation of a half.
    roots, peak = np.sqrt(counts), counts.argmax()
    is_single_peaked = all(
        (side - np.minimum.accumulate(side) < 2).all() for side in (roots[peak:], roots[peak::-1])
    )
    return is_single_peaked and bool(_THIN_TAIL * counts[-1] <= counts[peak])


def stray_classes(counts: Indices) -> Mask:
    """Which classes are too small to be given a class's share: often mistyped labels."""
    is_tiny = ((counts <= 2) & (5 * counts <= counts.max())) | (
        (counts <= 5) & (100 * counts < counts.sum())
    )
    is_stray: Mask = is_tiny & (counts > 0) & (np.count_nonzero(counts[~is_tiny]) >= 2)
    return is_stray


def about_classes(table: Table, needs: Needs) -> list[str]:
    labels, rows, found = table.target.labels, len(table.rows), []
    if labels is None:
        return []
    counts = np.bincount(table.target.classes, minlength=len(labels))
    spellings = defaultdict(list)
    for label in (labels[k] for k in np.flatnonzero(counts) if isinstance(labels[k], str)):
        spellings["".join(label.split()).casefold()].append(label)
    if alike := [label for each in spellings.values() if len(each) > 1 for label in each]:
        found.append(
            f"The classes {listing(alike, 6)} differ only in case or spaces, and are kept apart."
        )
    n_classes = int(np.count_nonzero(counts))
    # The papers' worked examples have a handful of rows, but a few in each class.
    if rows < _FEWEST_ROWS and n_classes <= max(_FEW_CLASSES, rows / 2):
        return found
    if n_classes > rows / 4 or (
        "quantities" not in needs.repairs and _names_a_quantity(labels, counts)
    ):
        return [
            *found,
            f"The target has {n_classes:,} classes in {rows:,} rows. "
            f"If it is a quantity, set {spell('task', 'regression')}.",
        ]
    is_stray = stray_classes(counts)
    is_tiny = is_stray | ((counts > 0) & (counts <= 2) & (n_classes == 2))
    if is_tiny.any():
        names = [labels[k] for k in np.flatnonzero(is_tiny)]
        subject = f"Class {names[0]!r} has" if len(names) == 1 else f"Classes {listing(names)} have"
        most = int(counts[is_tiny].max())
        size = (
            "only one row"
            if most == 1
            else f"{'at most' if len(names) > 1 else 'only'} {most} rows"
        )
        shares = np.bincount(table.target.classes, table.weights, len(labels)) / table.weights.sum()
        is_heavy = shares[is_tiny].max() * n_classes > 0.9
        effect = (
            "Such rows weigh as much as a whole class, and can spoil the selection."
            if is_heavy
            else "Such rows get no extra weight."
        )
        found.append(f"{subject} {size}: check for a mistyped label. {effect}")
    return found


def _names_a_quantity(labels: list[object], counts: np.ndarray) -> bool:
    if not all(isinstance(label, int | float | None) for label in labels):
        return False
    return is_quantity(np.repeat(np.array(labels, dtype=np.float64), counts))
