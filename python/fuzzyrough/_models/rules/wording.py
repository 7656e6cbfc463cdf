"""Rules in the user's column names and units."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrough._base.types import Name
from fuzzyrough._models.rules.bins import SINGLE_ROUNDING, CodedCondition
from fuzzyrough._models.rules.cuts import Cut, by_column
from fuzzyrough._models.rules.decision_list import CodedShortRule
from fuzzyrough._models.rules.lem2 import CodedRule, kept_columns
from fuzzyrough._table.cells import Unit
from fuzzyrough._table.schema import Schema

_EPOCH = dt.datetime(1970, 1, 1)
_DAY = 86_400
#: A printed bound may differ from its cut by the rounding error of 32-bit floats, but by no
#: more than this share of the gap between the training values around it.
_GAP_SHARE = 1e-3


@dataclass(frozen=True, repr=False)
class Condition:
    """`column = value`, or `low <= column < high`. If all three are None, the cell is missing."""

    column: Name
    value: Any = None
    low: Any = None
    high: Any = None

    @property
    def title(self) -> str:
        name = str(self.column)
        return name if name.isprintable() and name else repr(name)

    def __repr__(self) -> str:
        name = self.title
        if self.low is not None and self.high is not None:
            return f"{spelled(self.low)} <= {name} < {spelled(self.high)}"
        for sign, operand in (("=", self.value), (">=", self.low), ("<", self.high)):
            if operand is not None:
                return f"{name} {sign} {spelled(operand)}"
        return f"{name} is missing"


@dataclass(frozen=True, repr=False)
class Rule:
    """All `support` training rows that meet the `conditions` have the class `label`."""

    conditions: tuple[Condition, ...]
    label: Any
    support: int

    def __repr__(self) -> str:
        rows = counted_rows(self.support)
        return f"if {' and '.join(map(repr, self.conditions))} then {spelled(self.label)} ({rows})"


def worded_rules(
    rules: Sequence[CodedRule], schema: Schema, cuts: Sequence[Cut], classes: Sequence[Any]
) -> list[Rule]:
    grouped = by_column(cuts)
    by_code = [
        _conditions(schema, column, grouped.get(column, []))
        for column in kept_columns(schema, cuts)
    ]
    return [
        Rule(tuple(by_code[column][code] for column, code in conditions), classes[label], support)
        for label, conditions, support in rules
    ]


def worded_cuts(cuts: Sequence[Cut], schema: Schema) -> list[tuple[Name, Any]]:
    """Each cut's column, and its exact number or its time."""
    return [
        (schema.names[cut[0]], cut[1] if unit == "numbers" else _bound(cut, unit))
        for cut in cuts
        if (unit := schema.units[cut[0]])
    ]


def _conditions(schema: Schema, column: int, cuts: Sequence[Cut]) -> list[Condition]:
    """The condition that each code of a column stands for."""
    name, unit = schema.names[column], schema.units[column]
    if column in schema.labels:
        return [Condition(name, in_unit(label, unit)) for label in schema.labels[column]]
    bounds = [_bound(cut, unit) for cut in cuts]
    spans = zip([None, *bounds], [*bounds, None], strict=True)
    return [*(Condition(name, low=low, high=high) for low, high in spans), Condition(name)]


def _bound(cut: Cut, unit: Unit | None) -> Any:
    """A short value near the cut that divides the training rows exactly as the cut does."""
    _, middle, below, above = cut
    if unit != "numbers":
        for step in (_DAY, 1):
            if below % step == above % step == 0:
                return in_unit(math.ceil(middle / step) * step, unit)
        return in_unit(middle, unit)
    slack = min(SINGLE_ROUNDING * max(abs(below), abs(above)), _GAP_SHARE * (above - below))
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(near for near in (0.0, *rounded) if abs(near - middle) <= slack)


def in_unit(number: Any, unit: Unit | None) -> Any:
    if number is None or unit in (None, "numbers"):
        return number
    since = dt.timedelta(seconds=number)
    if unit == "durations":
        return since
    try:
        moment = _EPOCH + since
    except OverflowError:
        # numpy's dates reach past the years 1 to 9999.
        return np.datetime64(round(number), "s")
    if unit == "times":
        return moment.time()
    if unit == "UTC dates":
        return moment.replace(tzinfo=dt.UTC)
    return moment if number % _DAY else moment.date()


def counted_rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def spelled(value: Any) -> str:
    """Text is quoted, so that it cannot pass for a number, a gap or a terminal's command."""
    text = str(value)
    if isinstance(value, str) or not text.isprintable():
        return repr(text)
    return text.removesuffix(".0") if isinstance(value, float) else text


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
