"""Rows drawn evenly from the classes, with masses that make up for that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Indices, Singles
from fuzzyrough._learned.problem import Problem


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
        order, starts = self._units
        return np.add.reduceat(lines.take(order, axis=-1), starts, axis=-1)

    @lazy
    def _units(self) -> tuple[Indices, Indices]:
        units = self.problem.points.units[self.rows]
        order = np.argsort(units, kind="stable")
        return order, np.flatnonzero(np.diff(units[order], prepend=-1))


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
