"""How many threads a call runs on."""

import os
from collections.abc import Callable
from numbers import Integral
from typing import TypeAlias

#: A number of threads, and a callable that is polled while they work and may raise to stop them.
Runner: TypeAlias = tuple[int, Callable[[], None] | None]


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs`, else the environment, else all cores. Negative values count back, as in joblib."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if n_jobs is None:
        # The workers of joblib and Dask set only the second.
        for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
            value = os.environ.get(variable, "").partition(",")[0].strip()
            if value.isdecimal() and int(value) > 0:
                return min(int(value), _most(cores))
        return cores
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, or None, not {n_jobs!r}")
    return min(int(n_jobs), _most(cores)) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


def _most(cores: int) -> int:
    """Threads far beyond the cores only use up memory."""
    return max(64, 2 * cores)
