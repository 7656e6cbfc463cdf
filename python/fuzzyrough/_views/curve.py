"""The score after each step: what the plot and the page both draw."""

import math
from dataclasses import dataclass

from fuzzyrough._result.selection import Selection, Step
from fuzzyrough._views.text import shortened

_MOST_LABELS = 24
_LONGEST_LABEL = 22


@dataclass(frozen=True)
class Curve:
    #: Before the first step, and after each.
    scores: list[float]
    #: The labels of as many of those points as there is room for.
    labels: dict[int, str]


def curve_of(selection: Selection) -> Curve:
    steps = selection.steps
    if not steps:
        return Curve([selection.score], {0: "start"})
    start = steps[0].score - (steps[0].gain if selection.higher_is_better else -steps[0].gain)
    stride = math.ceil(len(steps) / _MOST_LABELS)
    labels = {k: _label(steps[k - 1]) for k in range(stride, len(steps) + 1, stride)}
    return Curve([start, *(step.score for step in steps)], {0: "start"} | labels)


def score_title(selection: Selection) -> str:
    return f"{selection.measure} ({'higher' if selection.higher_is_better else 'lower'} is better)"


def _label(step: Step) -> str:
    name = shortened(step.feature, _LONGEST_LABEL)
    return f"− {name}" if step.action == "remove" else name
