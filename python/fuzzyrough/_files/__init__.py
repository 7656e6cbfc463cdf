"""From a file to a typed frame, and from chosen columns back to a file."""

from .model import LoadedTable, ReadOptions
from .read.loading import load, read_table
from .write.columns import write_columns
from .write.destination import atomic_write, check_destination

__all__ = [
    "LoadedTable",
    "ReadOptions",
    "atomic_write",
    "check_destination",
    "load",
    "read_table",
    "write_columns",
]
