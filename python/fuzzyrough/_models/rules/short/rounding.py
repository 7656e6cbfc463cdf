"""The roundest number, date or time that parts two values."""

import math
from collections.abc import Iterator

import numpy as np

from fuzzyrough._table.schema import Unit

#: A day, an hour, a minute and a second.
_PERIODS = (86_400, 3_600, 60, 1)
#: The relative error of a 32-bit float.
_SINGLE_ROUNDING = 2**-23
#: Grids outside this range would leave that of floats.
_FINEST, _WIDEST = 1e-300, 1e307


def round_cut(below: float, above: float, unit: Unit | None) -> float:
    """The roundest value with `below < value <= above`; of several, the nearest to the middle."""
    if unit == "numbers":
        # 2.6 in 32 bits is 2.5999999, and no reader would take it to meet "x < 2.6".
        below += min(_SINGLE_ROUNDING * abs(below), above / 4 - below / 4)
    middle = below / 2 + above / 2
    for pair in _neighbours(middle, above - below, unit):
        if inside := [cut for cut in pair if below < cut <= above]:
            return min(inside, key=lambda cut: abs(cut - middle))
    return above


def _neighbours(number: float, width: float, unit: Unit | None) -> Iterator[list[float]]:
    """The values on either side of the number, on ever finer grids."""
    if unit in ("dates", "UTC dates"):
        for period in ("Y", "M"):
            start = np.datetime64(math.floor(number), "s").astype(f"datetime64[{period}]")
            ends = start + np.arange(2).astype(f"timedelta64[{period}]")
            yield ends.astype("datetime64[s]").astype(np.float64).tolist()
    if unit != "numbers":
        for seconds in _PERIODS:
            yield [(number // seconds + k) * seconds for k in (0, 1)]
    # A grid wider than the interval has at most one value in it, so none coarser need be tried.
    top = math.floor(math.log10(min(max(width, _FINEST), _WIDEST))) + 1
    for factor, exponent in ((1, top), (5, top - 1), (1, top - 1), (5, top - 2)):
        steps = math.floor(number / (factor * 10.0**exponent))
        yield [float(f"{(steps + k) * factor}e{exponent}") for k in (0, 1)]
