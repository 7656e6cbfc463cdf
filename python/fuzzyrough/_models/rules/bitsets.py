"""Sets of rows as the bits of an int, so that a conjunction is one `&`."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from fuzzyrough._base.types import Indices, Mask

#: A column of ids has a condition a row, and keeping them all would take quadratic memory.
_MOST_KEPT = 4_096


def as_bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def rows_in(bits: int) -> Indices:
    packed = np.frombuffer(bits.to_bytes((bits.bit_length() + 7) // 8, "little"), dtype=np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def matcher(codes: Indices) -> Callable[[int, int], int]:
    """A function from a column and a code to the rows that have it."""
    return lru_cache(_MOST_KEPT)(lambda column, code: as_bits(codes[:, column] == code))
