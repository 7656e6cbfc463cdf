"""A target's trend and cycles. Any two series that have such would otherwise seem related."""

from dataclasses import dataclass

import numpy as np

from fuzzyrough._base.types import Floats

_MOST_CYCLES, _FEWEST_TIMES = 3, 24
#: A peak is set against so many frequencies on either side, and is sought on a grid so much finer.
_SIDE, _FINER = 10, 16
#: The chance of a cycle where there is none.
_LEVEL = 0.01


@dataclass(frozen=True)
class Calendar:
    #: The distinct times, which count as evenly spaced.
    times: Floats
    #: In cycles per step.
    frequencies: list[float]
    has_trend: bool = True

    def lines(self, times: Floats) -> Floats:
        steps = np.searchsorted(self.times, times)
        angles = 2 * np.pi * np.outer(self.frequencies, steps)
        trend = [steps / len(self.times) - 0.5] * self.has_trend
        return np.vstack([*trend, np.sin(angles), np.cos(angles)])


def calendar_of(times: Floats, residuals: Floats) -> Calendar | None:
    """A line, and the periodogram's peaks that stand far above their surroundings."""
    distinct, at = np.unique(times, return_inverse=True)
    if len(distinct) < _FEWEST_TIMES:
        return None
    calendar = Calendar(distinct, [])
    left = np.array([np.bincount(at, line) / np.bincount(at) for line in residuals])
    for _ in range(_MOST_CYCLES):
        for line in (np.ones(len(distinct)), *calendar.lines(distinct)):
            left -= np.outer((left * line).sum(axis=1) / (np.square(line).sum() + 1e-9), line)
        powers = np.square(np.abs(np.fft.rfft(left, _FINER * len(distinct)))).sum(axis=0)
        coarse = np.pad(powers[::_FINER], _SIDE, mode="reflect")
        windows = np.lib.stride_tricks.sliding_window_view(coarse, 2 * _SIDE + 1)
        ratios = powers / (np.repeat(np.median(windows, axis=1), _FINER)[: len(powers)] + 1e-300)
        # Slower cycles cannot be told from a drift.
        ratios[: _FINER * _SIDE // 2] = 0
        # Over their median, powers are exponential with a mean of 1 / log 2. Twice that allows for
        # the median's own error.
        if ratios.max() < 2 * np.log2(len(distinct) / _LEVEL):
            break
        near = slice(ratios.argmax() - _FINER, ratios.argmax() + _FINER)
        calendar.frequencies.append((near.start + powers[near].argmax()) / (_FINER * len(distinct)))
    return calendar
