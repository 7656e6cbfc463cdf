"""A decision list in the user's column names and units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fuzzyrough._base.types import Name
from fuzzyrough._models.rules.short.conditions import CodedCondition
from fuzzyrough._models.rules.short.model import CodedShortRule
from fuzzyrough._models.rules.wording import Condition, counted_rows, in_unit, spelled
from fuzzyrough._table.schema import Schema


@dataclass(frozen=True, repr=False)
class ShortCondition(Condition):
    """The column is `value`, or is `one_of` some, or `none_of` them, or lies in `[low, high)`.

    With none of those, it asks only whether the cell is `missing`. A gap meets it if `missing`.
    """

    one_of: tuple[Any, ...] = ()
    none_of: tuple[Any, ...] = ()
    missing: bool = False

    def __repr__(self) -> str:
        name, listed = self.title, ", ".join(map(spelled, self.one_of or self.none_of))
        if self.none_of:
            text = f"{name} != {listed}" if len(self.none_of) == 1 else f"{name} not in ({listed})"
            return text if self.missing else f"{text} and {name} is not missing"
        if self.one_of:
            text = f"{name} in ({listed})"
        elif any(operand is not None for operand in (self.value, self.low, self.high)):
            text = super().__repr__()
        else:
            return f"{name} is missing" if self.missing else f"{name} is not missing"
        return f"({text} or missing)" if self.missing else text


@dataclass(frozen=True, repr=False)
class ShortRule:
    """It decides the `support` training rows that meet its `conditions` and no earlier rule's.

    `accuracy` is the share of them, by weight, that have the class `label`. Positions start at 0.
    """

    conditions: tuple[ShortCondition, ...]
    label: Any
    support: int
    accuracy: float
    position: int

    def __repr__(self) -> str:
        evidence = f"{counted_rows(self.support)}, {percent(self.accuracy)} right"
        outcome = f"{spelled(self.label)} ({evidence})"
        if not self.conditions:
            return f"{'else' if self.position else 'always'} {outcome}"
        conditions = " and ".join(map(repr, self.conditions))
        return f"{'else if' if self.position else 'if'} {conditions} then {outcome}"


def worded_list(
    rules: Sequence[CodedShortRule], schema: Schema, classes: Sequence[Any]
) -> list[ShortRule]:
    return [
        ShortRule(
            tuple(_worded(CodedCondition(*fields), schema) for fields in conditions),
            classes[tallies.index(max(tallies))],
            support,
            max(tallies) / sum(tallies),
            position,
        )
        for position, (conditions, tallies, support) in enumerate(rules)
    ]


def thresholds(rules: Sequence[ShortRule]) -> list[tuple[Name, Any]]:
    """Each threshold with its column, once, in the order of reading."""
    conditions = (condition for rule in rules for condition in rule.conditions)
    bounds = ((each.column, bound) for each in conditions for bound in (each.low, each.high))
    return list(dict.fromkeys(pair for pair in bounds if pair[1] is not None))


def percent(share: float) -> str:
    """100% means that there is no exception."""
    return f"{min(round(100 * share), 100 if share == 1 else 99)}%"


def _worded(condition: CodedCondition, schema: Schema) -> ShortCondition:
    name, unit = schema.names[condition.column], schema.units[condition.column]
    if not condition.categories:
        low, high = (
            in_unit(bound, unit) if math.isfinite(bound) else None
            for bound in (condition.low, condition.high)
        )
        return ShortCondition(name, low=low, high=high, missing=condition.or_missing)
    labels = [schema.labels[condition.column][code] for code in condition.categories]
    named = tuple(in_unit(label, unit) for label in labels if label is not None)
    missing = (len(named) < len(labels)) != condition.excludes
    if condition.excludes:
        return ShortCondition(name, none_of=named, missing=missing)
    if len(named) == 1:
        return ShortCondition(name, named[0], missing=missing)
    return ShortCondition(name, one_of=named, missing=missing)
