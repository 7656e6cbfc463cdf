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
        self.all = self._sample(rows.astype(np.uint32), self._masses[rows])

    def draw(self, size: int) -> Sample:
        if size >= len(self.all.rows):
            return self.all
        if size not in self._plans:
            self._plans[size] = self._plan(size)
        quotas, places, factors = self._plans[size]
        # The members are shuffled, so any run of them is a random sample.
        starts = self._starts + (self._rng.random(len(quotas)) * self._counts).astype(np.intp)
        rows = self._members.take(starts.repeat(quotas) + places)
        return self._sample(rows, self._masses.take(rows) * factors)

    @staticmethod
    def _sample(rows: NDArray[np.uint32], masses: Singles) -> Sample:
        return Sample(rows, masses * np.float32(len(rows) / (masses.sum() or 1)))

    def _plan(self, size: int) -> tuple[Indices, Indices, Singles]:
        """Each stratum's quota; and each row's place in its run, and how many it stands for."""
        quotas = np.zeros_like(self._counts)
        for done, stratum in enumerate(np.argsort(self._counts, kind="stable").tolist()):
            quotas[stratum] = min(self._counts[stratum], max(1, size // (len(quotas) - done)))
            size -= quotas[stratum]
        strata = np.repeat(np.arange(len(quotas)), quotas)
        places = np.arange(len(strata)) - (np.cumsum(quotas) - quotas)[strata]
        return quotas, places, (self._counts / quotas).astype(np.float32)[strata]
