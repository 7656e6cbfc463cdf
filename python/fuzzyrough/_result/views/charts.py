"""What the plots and the pages draw, and where it lies in a page's SVG."""

import bisect
import math
from dataclasses import dataclass

from fuzzyrough._result.records import (
    Effect,
    EffectSize,
    SelectionRecord,
    Step,
)
from fuzzyrough._result.views.text import short_names, shortened

#: The standard errors on either side of a 95% interval.
INTERVAL = 1.96
_MOST_LABELS = 24
_LONGEST_LABEL = 22


@dataclass(frozen=True)
class Curve:
    #: Before the first step, and after each.
    scores: list[float]
    #: The labels of as many of those points as there is room for.
    labels: dict[int, str]
    #: For a validated curve, which goes on past the last step: the standard errors, and which point
    #: was chosen.
    errors: list[float] | None = None
    chosen: int | None = None


def curve_of(selection: SelectionRecord) -> Curve:
    steps = selection.steps
    if selection._curve:
        points = [point for point in selection._curve if point.n_features <= 2 * len(steps) + 10]
        sizes = [point.n_features for point in points]
        names = {size: _label(step) for size, step in enumerate(steps, 1)}
        shown = range(0, len(sizes), math.ceil(len(sizes) / _MOST_LABELS))
        return Curve(
            [point.score for point in points],
            {k: names.get(sizes[k], str(sizes[k])) for k in shown},
            [point.score_se for point in points],
            bisect.bisect(sizes, len(steps)) - 1,
        )
    if not steps:
        return Curve([selection.score], {0: "start"})
    start = steps[0].score - (steps[0].gain if selection.higher_is_better else -steps[0].gain)
    stride = math.ceil(len(steps) / _MOST_LABELS)
    labels = {k: _label(steps[k - 1]) for k in range(stride, len(steps) + 1, stride)}
    return Curve([start, *(step.score for step in steps)], {0: "start"} | labels)


def score_title(selection: SelectionRecord) -> str:
    return f"{selection.measure} ({'higher' if selection.higher_is_better else 'lower'} is better)"


def _label(step: Step) -> str:
    name = shortened(step.feature, _LONGEST_LABEL)
    return f"− {name}" if step.action == "remove" else name


_LEAST_SPAN = 0.01
_MOST_INTERVALS = 6
#: How far a slanted label reaches down for each character, in pixels.
_DROP_PER_CHARACTER = 4.6


@dataclass(frozen=True)
class Chart:
    curve: Curve
    ticks: list[float]
    width = 820
    left, right, top, bottom = 64, 800, 16, 256

    @property
    def height(self) -> int:
        longest = max(map(len, self.curve.labels.values()))
        return round(self.bottom + 28 + _DROP_PER_CHARACTER * longest)

    def x(self, position: int) -> float:
        share = position / max(1, len(self.curve.scores) - 1)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, score: float) -> float:
        share = (score - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.bottom - share * (self.bottom - self.top), 1)


def chart_of(curve: Curve, full_score: float | None) -> Chart:
    scores = curve.scores if full_score is None else [*curve.scores, full_score]
    scores = scores + [x + error for x, error in zip(scores, curve.errors or (), strict=False)]
    # Rounded, so that a score of −1e-17 does not add an interval to the axis.
    low, high = round(min(0, *scores), 6), round(max(scores), 6)
    return Chart(curve, ticks_between(low, max(high, low + _LEAST_SPAN), _MOST_INTERVALS))


def ticks_between(low: float, high: float, most_intervals: int) -> list[float]:
    """Round numbers, from at most `low` to at least `high`."""
    least = (high - low) / most_intervals
    unit = 10.0 ** math.floor(math.log10(least))
    interval = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    multiples = range(math.floor(low / interval), math.ceil(high / interval) + 1)
    return [k * interval for k in multiples]


_PICTURE_INTERVALS = 4


@dataclass(frozen=True)
class Picture:
    effect: Effect
    ticks: list[float]
    is_share: bool
    width = 280
    left, right, top, bottom = 56, 274, 8, 128

    @property
    def names(self) -> list[str]:
        return short_names([*self.effect.parts], _LONGEST_LABEL)

    @property
    def height(self) -> int:
        return round(self.bottom + 28 + _DROP_PER_CHARACTER * max(map(len, self.names)))

    def x(self, part: int) -> float:
        share = (part + 0.5) / len(self.effect.parts)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        share = min(1, max(0, (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])))
        return round(self.bottom - share * (self.bottom - self.top), 1)

    def label(self, value: float) -> str:
        return f"{100 * value:.3g}%" if self.is_share else f"{value:,.6g}"


def pictures_of(effects: list[Effect]) -> list[Picture]:
    """They share one axis, so that a steeper picture is a stronger effect."""
    values = [value for effect in effects for line in effect.lines.values() for value in line]
    # The intervals of a few small parts would flatten all the rest.
    ends = sorted(
        x
        for each in effects
        for both in (each.intervals or {}).values()
        for end in both
        for x in end
    )
    values += ends[len(ends) // 20 : len(ends) - len(ends) // 20]
    if not values:
        return []
    is_share = next(iter(effects[0].lines)).startswith("share")
    # A weighted share of all rows can round to just over 1.
    low, high = (0, min(1, max(values))) if is_share else (min(values), max(values))
    ticks = ticks_between(low, high if high > low else low + (abs(low) or 1), _PICTURE_INTERVALS)
    return [Picture(effect, ticks, is_share) for effect in effects]


@dataclass(frozen=True)
class Bar:
    """An effect size in a forest plot, in percent of the axis."""

    size: EffectSize
    none: float
    low: float
    estimate: float
    high: float


def forest_of(sizes: list[EffectSize]) -> list[Bar]:
    """Each scale has an axis of its own, which for ratios is logarithmic."""

    def placed(size: EffectSize) -> list[float]:
        values = size.low, size.estimate, size.high
        return [0, *(x if size.scale == "difference" else math.log(max(x, 1e-300)) for x in values)]

    points, bars = [*map(placed, sizes)], []
    for size, own in zip(sizes, points, strict=True):
        axis = [
            x / 2
            for other, xs in zip(sizes, points, strict=True)
            if other.scale == size.scale
            for x in xs
        ]
        span = max(axis) - min(axis) or 1
        bars.append(Bar(size, *(round((x / 2 - min(axis)) / span * 100, 1) for x in own)))
    return bars
