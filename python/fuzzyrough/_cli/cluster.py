"""The connection behind ``--scheduler``."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from fuzzyrough._base.extras import require


def connect(address: str | None) -> AbstractContextManager[Any]:
    """A Dask client that closes with its block, or None for no address."""
    if address is None:
        return nullcontext()
    client: AbstractContextManager[Any] = require("distributed", "--scheduler").Client(
        address, set_as_default=False
    )
    return client
