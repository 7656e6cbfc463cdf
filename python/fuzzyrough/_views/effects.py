"""Where the parts of an effect's picture lie in the page's SVG."""

from dataclasses import dataclass

from fuzzyrough._result.ranking import Effect
from fuzzyrough._views.chart import ticks_between

_MOST_INTERVALS = 4


@dataclass(frozen=True)
class Picture:
    effect: Effect
    ticks: list[float]
    is_share: bool
    width, height = 280, 196
    left, right, top, bottom = 56, 274, 8, 128

    def x(self, part: int) -> float:
        share = (part + 0.5) / len(self.effect.parts)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.bottom - share * (self.bottom - self.top), 1)

    def label(self, value: float) -> str:
        return f"{100 * value:.3g}%" if self.is_share else f"{value:,.6g}"


def pictures_of(effects: list[Effect]) -> list[Picture]:
    """They share one axis, so that a steeper picture is a stronger effect."""
    values = [value for effect in effects for line in effect.lines.values() for value in line]
    if not values:
        return []
    is_share = next(iter(effects[0].lines)).startswith("share")
    low, high = 0 if is_share else min(values), max(values)
    ticks = ticks_between(low, high if high > low else low + (abs(low) or 1), _MOST_INTERVALS)
    return [Picture(effect, ticks, is_share) for effect in effects]
