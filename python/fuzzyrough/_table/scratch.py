"""Tables too large for memory, in temporary files that are mapped and then read as any other.

The files have no name, so the system removes each with its last array, however the process ends.
"""

import io
import mmap
import pickle
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from fuzzyrough._base.types import Floats, Singles

#: The key in a pandas frame's `attrs` which says that its columns are mapped.
MAPPED = "fuzzyrough.mapped"
#: A cell is stored as it was read, as a float, and coded.
BYTES_PER_CELL = 8 + 8 + 5
_ALIGNMENT = 64


class _Map(mmap.mmap):
    """Its type tells our files from a user's own."""


def is_mapped(values: Any) -> bool:
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    return isinstance(values, _Map)


def check_room(size: int) -> None:
    folder = tempfile.gettempdir()
    if (free := shutil.disk_usage(folder).free) < size:
        raise OSError(
            f"the table needs {size / 1e6:,.0f} MB more in the temporary folder {folder}, which "
            f"has {free / 1e6:,.0f} MB free: make room, or set TMPDIR to a folder on a larger disk"
        )


def mapped_matrix(shape: tuple[int, int], columns: Iterable[tuple[int, Any]]) -> Floats:
    """From the cells of some columns, each with its position. The others hold zeros."""
    size = 8 * shape[0] * shape[1]
    if not size:
        return np.zeros(shape)
    check_room(size)
    with tempfile.TemporaryFile() as file:
        # Writing is faster than filling the map, and a full disk is then an error, not a crash.
        for position, cells in columns:
            file.seek(8 * shape[0] * position)
            file.write(np.ascontiguousarray(cells, np.float64).data)
        file.truncate(size)
        return np.frombuffer(_Map(file.fileno(), size)).reshape(shape, order="F")


def mapped_lines(lines: Iterable[Singles]) -> Singles:
    """A matrix with these rows, of which there is at least one."""
    with tempfile.TemporaryFile() as file:
        for line in lines:
            check_room(line.nbytes)
            file.write(line.data)
        file.flush()
        return np.frombuffer(_Map(file.fileno(), 0), np.float32).reshape(-1, len(line))


@dataclass(frozen=True)
class _Stored:
    """An object's pickle without its arrays, and where those lie in the file."""

    pickled: bytes
    extents: list[slice]


class _Pickler(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        """Numpy would keep times, and arrays with gaps between their cells, within the pickle."""
        if type(item) is not np.ndarray or item.dtype.hasobject:
            return NotImplemented
        if item.dtype.kind in "mM":
            return np.ndarray.view, (item.view(np.int64), item.dtype)
        return NotImplemented if item.flags.forc else item.copy().__reduce_ex__(5)


class Shelf:
    """Takes pandas objects, from any thread, and gives them back with their arrays mapped."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()

    def put(self, item: Any) -> _Stored:
        pickled, buffers, extents = io.BytesIO(), list[pickle.PickleBuffer](), []
        _Pickler(pickled, protocol=5, buffer_callback=buffers.append).dump(item)
        arrays = [buffer.raw() for buffer in buffers]
        with self._lock:
            check_room(sum(map(len, arrays)))
            for array in arrays:
                start = self._file.tell()
                self._file.write(array)
                self._file.write(bytes(-len(array) % _ALIGNMENT))
                extents.append(slice(start, start + len(array)))
        return _Stored(pickled.getvalue(), extents)

    def mapped(self, items: Iterable[_Stored]) -> list[Any]:
        """What `put` took. Nothing more can be put after that."""
        items = [*items]
        # An empty file cannot be mapped.
        self._file.write(b"\0")
        self._file.flush()
        whole = memoryview(_Map(self._file.fileno(), 0))
        return [pickle.loads(x.pickled, buffers=[whole[at] for at in x.extents]) for x in items]


@contextmanager
def new_shelf() -> Iterator[Shelf]:
    with tempfile.TemporaryFile() as file:
        yield Shelf(file)


def mapped_frame(names: Any, columns: Iterable[Any]) -> Any:
    """A pandas frame of these series, without an index. Only one need be in memory at a time."""
    import pandas as pd

    def compact(series: Any) -> Any:
        # Python's strings cannot be mapped, but their codes can.
        is_text = pd.api.types.infer_dtype(series) in ("string", "bytes")
        return series.astype("category") if is_text else series

    with new_shelf() as shelf:
        stored = shelf.mapped(shelf.put(compact(series)) for series in columns)
    frame = pd.DataFrame(dict(enumerate(stored)), copy=False)
    frame.columns, frame.attrs[MAPPED] = names, True
    return frame
