"""How a command runs: on the cluster of ``--scheduler``, and with a result after Ctrl-C."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from fuzzyrough._base.control import Control, control_for
from fuzzyrough._base.extras import require


@contextmanager
def controlled(
    n_jobs: int | None, scheduler: str | None, progress: bool | None
) -> Iterator[Control]:
    dask = scheduler and require("distributed", "--scheduler")
    with dask.Client(scheduler, set_as_default=False) if dask else nullcontext() as client:
        yield replace(control_for(n_jobs, client, progress), interruptible=True)
