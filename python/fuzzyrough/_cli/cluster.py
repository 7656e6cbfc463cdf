"""How a command runs: on the cluster of ``--scheduler``, and with a result after Ctrl-C."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from fuzzyrough._base.checks import require
from fuzzyrough._base.control import Control, control_for
from fuzzyrough._cli.terminal import warn


@contextmanager
def controlled(
    n_jobs: int | None, scheduler: str | None, progress: bool | None
) -> Iterator[Control]:
    with ExitStack() as stack:
        client = None
        if threading.current_thread() is threading.main_thread():
            # As an exception, it lets the run take its table off the cluster and its files away.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        if scheduler is not None:
            dask = require("distributed", "--scheduler")
            # Dask logs a traceback for what is reported here in one line.
            for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
                stack.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
            stack.enter_context(warnings.catch_warnings())
            warnings.showwarning = lambda message, *_: warn([str(message)])
            client = stack.enter_context(dask.Client(scheduler, set_as_default=False))
        yield replace(control_for(n_jobs, client, progress), interruptible=True)
