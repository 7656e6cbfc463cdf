"""Where the parts of a curve lie in the page's SVG."""

import math
from dataclasses import dataclass

from fuzzyrough._views.curve import Curve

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
