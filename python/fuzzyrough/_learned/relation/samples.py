"""Rows drawn evenly from the classes, with masses that make up for that."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.types import Floats, Indices, Singles


class Sample(NamedTuple):
    rows: NDArray[np.uint32]
    #: They average 1.
    masses: Singles


class Sampler:
    """Draws from `rows`, whose order does not depend on the table's, and so needs no seed."""

    def __init__(self, rows: Indices, strata: Indices, masses: Floats | Singles) -> None:
        self._rng, self._masses = np.random.default_rng(0), masses.astype(np.float32)
        shuffled = self._rng.permutation(rows).astype(np.uint32)
        counts = np.bincount(strata[rows])
        self._counts = counts[counts > 0]
        members = shuffled[np.argsort(strata[shuffled], kind="stable")]
        # Each stratum is there twice, so that a run can start anywhere in it.
        ends = np.cumsum(self._counts)
        self._members = np.concatenate([np.tile(part, 2) for part in np.split(members, ends[:-1])])
        self._starts = 2 * (ends - self._counts)
        self._plans: dict[int, tuple[Indices, Indices, Singles]] = {}
        self.all = Sample(rows.astype(np.uint32), _averaging_one(self._masses[rows]))

    def draw(self, size: int) -> Sample:
        return self.draws(size, 1)[0]

    def draws(self, size: int, count: int) -> list[Sample]:
        if size >= len(self.all.rows):
            return [self.all] * count
        if size not in self._plans:
            self._plans[size] = self._plan(size)
        quotas, places, factors = self._plans[size]
        # The members are shuffled, so any run of them is a random sample.
        offsets = (self._rng.random((count, len(quotas))) * self._counts).astype(np.intp)
        rows = self._members.take((self._starts + offsets).repeat(quotas, axis=1) + places)
        return [*map(Sample, rows, _averaging_one(self._masses.take(rows) * factors))]

    def _plan(self, size: int) -> tuple[Indices, Indices, Singles]:
        """Each stratum's quota; and each row's place in its run, and how many it stands for."""
        quotas = np.zeros_like(self._counts)
        for done, stratum in enumerate(np.argsort(self._counts, kind="stable").tolist()):
            quotas[stratum] = min(self._counts[stratum], max(1, size // (len(quotas) - done)))
            size -= quotas[stratum]
        strata = np.repeat(np.arange(len(quotas)), quotas)
        places = np.arange(len(strata)) - (np.cumsum(quotas) - quotas)[strata]
        return quotas, places, (self._counts / quotas).astype(np.float32)[strata]


def _averaging_one(masses: Singles) -> Singles:
    scaled: Singles = masses / masses.mean(axis=-1, keepdims=True).clip(min=1e-30)
    return scaled
