"""Conditions on encoded columns, and which rule of a list decides each row."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask


class CodedCondition(NamedTuple):
    """A number meets it if `low <= number < high`, and a gap if `or_missing`.

    If it names `categories`, a cell meets it if it is one of them or, with `excludes`, is none.
    """

    column: int
    low: float = -math.inf
    high: float = math.inf
    or_missing: bool = False
    categories: tuple[int, ...] = ()
    excludes: bool = False

    def met_by(self, values: Floats) -> Mask:
        cells = values[:, self.column]
        if self.categories:
            is_named = np.any([cells == code for code in self.categories], axis=0)
            return np.asarray(is_named != self.excludes)
        met: Mask = (self.low <= cells) & (cells < self.high)
        return met | np.isnan(cells) if self.or_missing else met

    def negated(self, has_gaps: bool) -> "CodedCondition":
        """Of a condition with at most one threshold."""
        if self.categories:
            return self._replace(excludes=not self.excludes)
        low, high = (self.high, math.inf) if self.low == -math.inf else (-math.inf, self.low)
        return CodedCondition(self.column, low, high, has_gaps and not self.or_missing)


Conjunction: TypeAlias = tuple[CodedCondition, ...]


def joined(conditions: Conjunction, condition: CodedCondition) -> Conjunction:
    """In the order of the columns, so that the same rule is found only once."""
    return tuple(sorted((*conditions, condition)))


def meeting(conditions: Conjunction, values: Floats) -> Mask:
    met = np.ones(len(values), dtype=bool)
    for condition in conditions:
        met &= condition.met_by(values)
    return met


def first_met(masks: Sequence[Mask], n_rows: int) -> Indices:
    """The position of each row's first rule. If it meets none, the number of rules."""
    deciders = np.full(n_rows, len(masks))
    for position in reversed(range(len(masks))):
        deciders[masks[position]] = position
    return deciders
