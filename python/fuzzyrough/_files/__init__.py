"""From a file to a typed frame, and from chosen columns back to a file."""

from fuzzyrough._files.loading import load, read_table
from fuzzyrough._files.model import LoadedTable, ReadOptions
from fuzzyrough._files.sequels import read_as_sequel
from fuzzyrough._files.writing import atomic_write, check_destination, write_columns

__all__ = [
    "LoadedTable",
    "ReadOptions",
    "atomic_write",
    "check_destination",
    "load",
    "read_as_sequel",
    "read_table",
    "write_columns",
]
