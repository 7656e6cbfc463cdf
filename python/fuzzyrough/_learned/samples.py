"""Rows drawn evenly from the classes, with masses that make up for that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Indices, Singles
from fuzzyrough._learned.problem import Problem


class Partition:
    """Rows by their labels, lowest first."""

    def __init__(self, labels: Indices | NDArray[np.uint32]) -> None:
        self._order = np.argsort(labels, kind="stable")
        self._starts = np.flatnonzero(np.diff(labels[self._order], prepend=-1))
        self.sizes = np.diff(self._starts, append=len(labels))

    def sums(self, lines: Singles) -> Singles:
        return np.add.reduceat(lines.take(self._order, axis=-1), self._starts, axis=-1)

    def spread(self, values: Singles) -> Singles:
        """For each row, the value of its part."""
        lines = np.empty((len(values), len(self._order)), dtype=np.float32)
        lines[:, self._order] = np.repeat(values, self.sizes, axis=1)
        return lines


@dataclass(frozen=True)
class Sample:
    problem: Problem
    rows: NDArray[np.uint32]
    #: They average 1.
    masses: Singles

    @lazy
    def targets(self) -> Singles:
        return self.problem.points.targets.take(self.rows, axis=1)

    def by_unit(self, lines: Singles) -> Singles:
        """Each line's sums over the rows of each unit. Units are independent, rows are not."""
        if self.problem.n_units == self.problem.n_rows:
            return lines
        return self._units.sums(lines)

    @lazy
    def moments(self) -> Partition | None:
        moments = self.problem.moments
        return None if moments is None else Partition(moments.places[self.rows])

    @lazy
    def _units(self) -> Partition:
        return Partition(self.problem.points.units[self.rows])


class Sampler:
    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._rng = problem, rng
        shuffled = rng.permutation(problem.n_rows).astype(np.uint32)
        counts = np.bincount(problem.strata)
        self._counts = counts[counts > 0]
        members = shuffled[np.argsort(problem.strata[shuffled], kind="stable")]
        # Each stratum is there twice, so that a run can start anywhere in it.
        ends = np.cumsum(self._counts)
        self._members = np.concatenate([np.tile(part, 2) for part in np.split(members, ends[:-1])])
        self._starts = 2 * (ends - self._counts)
        self._plans: dict[int, tuple[Indices, Indices, Singles]] = {}
        self.all = Sample(problem, np.arange(problem.n_rows, dtype=np.uint32), problem.masses)

    def draw(self, size: int) -> Sample:
        if size >= self._problem.n_rows:
            return self.all
        if size not in self._plans:
            self._plans[size] = self._plan(size)
        quotas, places, factors = self._plans[size]
        # The members are shuffled, so any run of them is a random sample.
        starts = self._starts + (self._rng.random(len(quotas)) * self._counts).astype(np.intp)
        rows = self._members.take(np.repeat(starts, quotas) + places)
        masses = self._problem.masses.take(rows) * factors
        return Sample(self._problem, rows, masses * (len(rows) / (masses.sum() or 1)))

    def _plan(self, size: int) -> tuple[Indices, Indices, Singles]:
        """Each stratum's quota; and each row's place in its run, and how many it stands for."""
        quotas = np.zeros_like(self._counts)
        for done, stratum in enumerate(np.argsort(self._counts, kind="stable").tolist()):
            quotas[stratum] = min(self._counts[stratum], max(1, size // (len(quotas) - done)))
            size -= quotas[stratum]
        strata = np.repeat(np.arange(len(quotas)), quotas)
        places = np.arange(len(strata)) - (np.cumsum(quotas) - quotas)[strata]
        return quotas, places, (self._counts / quotas).astype(np.float32)[strata]
