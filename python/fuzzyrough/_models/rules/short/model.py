"""From a table to a decision list as plain data, and from that to probabilities."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._models.rules.short.bins import Bins
from fuzzyrough._models.rules.short.conditions import (
    CodedCondition,
    Conjunction,
    first_met,
    meeting,
)
from fuzzyrough._models.rules.short.likelihood import prior_counts
from fuzzyrough._models.rules.short.search import Search
from fuzzyrough._models.rules.weights import as_counts
from fuzzyrough._table.schema import Schema

#: The fields of each `CodedCondition`, then the class weights and the number of the rows decided.
#: The last rule of a list has no conditions.
CodedShortRule: TypeAlias = tuple[list[tuple[Any, ...]], list[float], int]

#: By default a list has room for two rules a class, within these bounds.
_LEAST_ROOM, _MOST_ROOM = 15, 100


def learn_list(
    schema: Schema,
    values: Floats,
    classes: Indices,
    sample_weight: Any,
    max_rules: int | None,
    ignored: Sequence[int] = (),
) -> list[CodedShortRule]:
    """Rows of the class UNSEEN, or of weight 0, play no part."""
    n_classes = int(classes.max()) + 1
    weights = as_counts(sample_weight, classes)
    used = weights > 0
    values, classes, weights = np.asfortranarray(values[used]), classes[used], weights[used]
    bins = Bins(schema, values, classes, weights, ignored)
    prior = prior_counts(np.bincount(classes, weights, n_classes).astype(np.float64))
    search = Search(bins, values, classes, weights, prior)
    room = max_rules or min(max(_LEAST_ROOM, 2 * n_classes), _MOST_ROOM)
    found = search.run(room - 1)
    final = search.listed([search.candidate(conditions) for conditions in found])
    supports = np.bincount(final.deciders)
    # A revision can leave a rule without rows. The last that has some takes all that are left.
    found = [*found[: len(supports) - 1], ()]
    return [
        ([tuple(condition) for condition in _tidied(conditions, values)], tallies, support)
        for conditions, tallies, support in zip(
            found, final.tallies.T.tolist(), supports.tolist(), strict=False
        )
        if support
    ]


def probabilities(rules: Sequence[CodedShortRule], values: Floats) -> Floats:
    """For each row, the class shares of the first rule that it meets."""
    masks = [
        meeting(tuple(CodedCondition(*fields) for fields in conditions), values)
        for conditions, _, _ in rules
    ]
    counts = np.array([tallies for _, tallies, _ in rules])
    # One more row is spread evenly: no class is impossible, and a rule's own stays the likeliest.
    counts += 1 / counts.shape[1]
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares[first_met(masks, len(values))]


def _tidied(conditions: Conjunction, values: Floats) -> list[CodedCondition]:
    """The same training rows in fewer words: one condition a column, naming what it can."""
    tidy = []
    for column, group in groupby(conditions, key=lambda condition: condition.column):
        first, *_ = parts = list(group)
        if first.categories:
            others = np.setdiff1d(values[:, column], first.categories).astype(np.intp).tolist()
            is_shorter = first.excludes and len(others) <= len(first.categories)
            tidy.append(CodedCondition(column, categories=tuple(others)) if is_shorter else first)
        else:
            low, high = max(part.low for part in parts), min(part.high for part in parts)
            low, high = (low, high) if low < high else (np.inf, np.inf)
            tidy.append(CodedCondition(column, low, high, all(part.or_missing for part in parts)))
    return tidy
