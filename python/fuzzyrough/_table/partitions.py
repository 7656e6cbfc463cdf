"""Tables that are read a part at a time: Parquet on disk, and Dask dataframes."""

import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.lazy import lazy

T = TypeVar("T")
#: Takes some rows as a pandas frame, the position of the first, and the threads to use.
Task: TypeAlias = Callable[[Any, int, Runner], T]

#: The cells that are read at a time.
_PART_CELLS, _MOST_PART_ROWS = 2**22, 32_768


class Partitions(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    def map(self, task: Task[T], join: Callable[[T, T], T], control: Control) -> T:
        """The results for all parts, joined in their order."""

    def remove(self, folder: Path) -> None:
        """Wherever tasks may have made it."""


def _part_rows(n_columns: int) -> int:
    return max(1, min(_MOST_PART_ROWS, _PART_CELLS // max(1, n_columns)))


def _joined(results: Iterator[T], join: Callable[[T, T], T]) -> T:
    total = next(results)
    for result in results:
        total = join(total, result)
    return total


class Parquet:
    """A file, or a folder of parts, whose `key=value` subfolders are columns."""

    def __init__(self, path: Path) -> None:
        import pyarrow.dataset as ds

        # For a file, Arrow would take columns from the folders above it.
        keys = "hive" if path.is_dir() else None
        self.path, self._dataset = path, ds.dataset(path, format="parquet", partitioning=keys)
        self.schema = self._dataset.schema

    @lazy
    def shape(self) -> tuple[int, int]:
        return self._dataset.count_rows(), len(self.schema)

    def map(self, task: Task[T], join: Callable[[T, T], T], control: Control) -> T:
        return _joined(self._results(task, control), join)

    def _results(self, task: Task[T], control: Control) -> Iterator[T]:
        import pyarrow.dataset as ds
        import pyarrow.parquet as pq

        start, size = 0, _part_rows(self.shape[1])
        for fragment in self._dataset.get_fragments():
            keys = ds.get_partition_keys(fragment.partition_expression)
            # With a buffer it reads page by page, however large a row group is.
            with pq.ParquetFile(fragment.path, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(size, use_threads=control.threads > 1):
                    control.poll()
                    # In place, since `assign` would copy every column.
                    frame = batch.to_pandas()
                    for name, value in keys.items():
                        frame[name] = value
                    yield task(frame, start, control.runner)
                    start += len(batch)

    def remove(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)


class DaskFrame:
    """Its rows stay on the workers, which compute them for every pass unless it is persisted."""

    def __init__(self, frame: Any, client: Any) -> None:
        self._parts, self._n_columns, self._client = frame.to_delayed(), frame.shape[1], client
        if client is None:
            with suppress(ImportError, ValueError):
                from distributed import default_client

                self._client = default_client()  # type: ignore[no-untyped-call]

    @lazy
    def _sizes(self) -> list[int]:
        return [
            *self._each(
                [(len, part) for part in self._parts], Control(threads=1, client=self._client)
            )
        ]

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self._sizes), self._n_columns

    def map(self, task: Task[T], join: Callable[[T, T], T], control: Control) -> T:
        # As bytes, since arrays come off the wire at any address, and the extension needs them
        # aligned.
        work, calls, start = pickle.dumps((task, join)), [], 0
        for part, size in zip(self._parts, self._sizes, strict=True):
            calls += [(partial(_on_partition, work, start), part)] * bool(size)
            start += size
        results: Iterator[T] = map(pickle.loads, self._each(calls, control))
        return _joined(results, join)

    def _each(
        self, calls: Sequence[tuple[Callable[[Any], T], Any]], control: Control
    ) -> Iterator[T]:
        """A few at a time, since the results are only joined here."""
        import dask

        tasks = [dask.delayed(call, pure=False)(part) for call, part in calls]  # type: ignore[attr-defined]
        if self._client is None:
            for start in range(0, len(tasks), control.threads):
                control.poll()
                yield from dask.compute(*tasks[start : start + control.threads])  # type: ignore[attr-defined,no-untyped-call]
        else:
            from fuzzyrough._base.cluster import computed

            yield from computed(self._client, tasks, control.poll)

    def remove(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if self._client is not None:
            with suppress(OSError):
                self._client.run(shutil.rmtree, folder, True, on_error="ignore")


def _on_partition(work: bytes, start: int, frame: Any) -> bytes:
    """With one thread, as Dask expects of a task."""
    (task, join), size = pickle.loads(work), _part_rows(frame.shape[1])
    parts = (
        task(frame.iloc[at : at + size], start + at, (1, None)) for at in range(0, len(frame), size)
    )
    return pickle.dumps(_joined(parts, join))
