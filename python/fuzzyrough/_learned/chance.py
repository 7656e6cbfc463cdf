"""From sums to surprise: minus the logarithm of a p-value, which cannot underflow."""

import math

import numpy as np

from fuzzyrough._base.types import Floats, Singles

_erfc = np.frompyfunc(math.erfc, 1, 1)
#: From here on the normal tail is too small for a float, and its first term is as good.
_FAR = 30


def surprise(z: Floats | Singles) -> Floats:
    """That of a standard normal value as high as `z`."""
    near = np.clip(z, -_FAR, _FAR).astype(np.float64)
    tail = np.asarray(_erfc(near / math.sqrt(2)), dtype=np.float64) / 2
    found: Floats = -np.log(tail) + (np.square(np.maximum(z, near)) - near**2) / 2
    return found


def either(*tests: tuple[Floats, float]) -> Floats:
    """Bonferroni's rule, for tests that each come with their share of the chance."""
    found: Floats = np.max([values + math.log(share) for values, share in tests], axis=0)
    return found


def p_value(surprises: Floats) -> Floats:
    found: Floats = np.exp(-surprises.clip(min=0))
    return found


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment."""
    order = np.argsort(-p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(
        p_values[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return np.maximum(adjusted, p_values)
