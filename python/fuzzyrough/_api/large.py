"""Files and Dask dataframes as X. One that is too large for memory is mapped from scratch files."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzyrough._base.checks import spell
from fuzzyrough._base.control import Control
from fuzzyrough._settings.methods import DESIGN, SUPERVISED
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.scratch import mapped_frame, new_shelf
from fuzzyrough._table.table import Table

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable

#: A Parquet table of more cells is not loaded into memory.
MOST_LOADED_CELLS = 2**26


def table_of(X: Any, y: Any, sample_weight: Any, options: Options, control: Control) -> Table:
    if isinstance(X, str | os.PathLike):
        return _table_of_file(X, y, sample_weight, options, control)
    if _is_dask(X):
        X, y, sample_weight = _computed_together(X, [y, sample_weight], options, control)
    return read_selectable(X, y, sample_weight, options)


def _table_of_file(
    path: Any, y: Any, sample_weight: Any, options: Options, control: Control
) -> Table:
    """The rows are weighted as the file declares, unless the caller has another use for that."""
    from fuzzyrough._files import load

    file = large_parquet(path, control) or load(path)
    frame, given = file.hand_over(), (y, options.keep, options.exclude)
    lists = (each if isinstance(each, list | tuple | set) else [each] for each in given)
    named = {name for each in lists for name in each if isinstance(name, str)}
    takes_weights = options.method in SUPERVISED and not callable(options.measure)
    if file.weight in (None, *named) or sample_weight is not None or not takes_weights:
        return read_selectable(frame, y, sample_weight, options)
    table = read_selectable(frame, y, frame[file.weight], options)
    note = f"The rows were weighted by {file.weight!r}, as the file declares."
    return replace(table, notes=[*table.notes, note])


def large_parquet(path: Any, control: Control) -> "LoadedTable | None":
    """With its frame mapped; None for a small table, and for any other kind of file."""
    from fuzzyrough._files.arrow import map_parquet

    return map_parquet(Path(path), MOST_LOADED_CELLS, control)


def _is_dask(value: Any) -> bool:
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(value, dask.DataFrame | dask.Series)


def _computed_together(X: Any, others: list[Any], options: Options, control: Control) -> list[Any]:
    """X, and those `others` that are Dask's, as mapped pandas objects.

    A shuffle gives its rows in another order each time, so all come from one computation.
    """
    for name in DESIGN:
        if _is_dask(getattr(options, name)):
            raise ValueError(f"{spell(name)} is a Dask collection: give a column of X by its name")
    lazy = [X, *filter(_is_dask, others)]
    if any(each.npartitions != X.npartitions for each in lazy):
        raise ValueError("y and sample_weight must have the partitions of X: take them from it")
    parts = _partitions(lazy, control)
    count = X.npartitions
    found = (_joined(parts[start : start + count]) for start in range(0, len(parts), count))
    return [next(found) if _is_dask(each) else each for each in (X, *others)]


def _partitions(collections: list[Any], control: Control) -> list[Any]:
    """Those of each collection in turn. They go to disk as they come."""
    import dask

    # Dask would rewrite each collection's graph by itself, and so compute what they share twice.
    is_alone, client = len(collections) == 1, control.client
    tasks = [part for each in collections for part in each.to_delayed(optimize_graph=is_alone)]
    if client is None:
        with suppress(ImportError, ValueError):
            from distributed import default_client

            client = default_client()  # type: ignore[no-untyped-call]
    control.show("computing the Dask dataframe", None)
    with new_shelf() as shelf:
        if client is None:
            put = dask.delayed(shelf.put, pure=False)  # type: ignore[attr-defined]
            local = {"scheduler": "threads", "num_workers": control.threads}
            return shelf.mapped(dask.compute(*map(put, tasks), **local))  # type: ignore[attr-defined,no-untyped-call]
        from fuzzyrough._base.cluster import computed

        stored = computed(client, tasks, shelf.put, control.poll)
        return shelf.mapped(stored)


def _joined(parts: list[Any]) -> Any:
    """As `compute` joins them: with the categories of all."""
    from dask.dataframe.dispatch import concat

    if parts[0].ndim == 1:
        return concat(parts)  # type: ignore[no-untyped-call]
    names = parts[0].columns
    pieces = ([part.iloc[:, k] for part in parts] for k in range(len(names)))
    frame = mapped_frame(names, (concat(each, ignore_index=True) for each in pieces))  # type: ignore[no-untyped-call]
    frame.index = parts[0].index.append([part.index for part in parts[1:]])
    return frame
