"""From a file to a typed frame, and from chosen columns back to a file."""

from .destination import atomic_write, check_destination
from .loading import load, read_table
from .model import LoadedTable, ReadOptions
from .writing import write_columns

__all__ = [
    "LoadedTable",
    "ReadOptions",
    "atomic_write",
    "check_destination",
    "load",
    "read_table",
    "write_columns",
]
