"""Files and Dask dataframes as X. One that is too large for memory is mapped from scratch files."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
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
    found = map(_joined, _partitions([X, *filter(_is_dask, others)], control))
    return [next(found) if _is_dask(each) else each for each in (X, *others)]


def _partitions(collections: list[Any], control: Control) -> list[list[Any]]:
    """Those of each collection, mapped."""
    # Dask would rewrite each collection's graph by itself, and so compute what they share twice.
    tasks = [each.to_delayed(optimize_graph=len(collections) == 1) for each in collections]
    control.show("computing the Dask dataframe", None)
    with new_shelf() as shelf:
        parts = iter(shelf.mapped(_computed([*chain(*tasks)], shelf.put, control)))
    return [[*islice(parts, len(each))] for each in tasks]


def _computed(tasks: list[Any], keep: Callable[[Any], Any], control: Control) -> list[Any]:
    """What `keep` makes of each result, as soon as that is ready."""
    import dask

    client = control.client
    if client is None:
        with suppress(ImportError, ValueError):
            from distributed import default_client

            client = default_client()  # type: ignore[no-untyped-call]
    if client is not None:
        from fuzzyrough._base.cluster import computed

        return computed(client, tasks, keep, control.poll)
    kept = map(dask.delayed(keep, pure=False), tasks)  # type: ignore[attr-defined]
    return [*dask.compute(*kept, scheduler="threads", num_workers=control.threads)]  # type: ignore[attr-defined,no-untyped-call]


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
