"""Files and Dask dataframes as X. One that is too large for memory is streamed."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.control import Control
from fuzzyrough._settings.methods import SUPERVISED, Learned
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.columns import NOMINAL, NUMERIC
from fuzzyrough._table.partitions import DaskFrame, Parquet, Partitions
from fuzzyrough._table.schema import schema_of
from fuzzyrough._table.stream import Reader, Sample, Stream, sample_of
from fuzzyrough._table.table import Table

#: A Parquet table of more cells is streamed.
MOST_LOADED_CELLS = 2**26
#: These options need all rows at once.
_IN_MEMORY = ("row_groups", "time", "place", "event", "exposure", "n_resamples", "sample_weight")


def table_of(X: Any, y: Any, sample_weight: Any, options: Options, control: Control) -> Table:
    hindrances = hindering(vars(options) | {"sample_weight": sample_weight})
    is_named = all(map(np.isscalar, y)) and len(y) < 100 if isinstance(y, list) else np.isscalar(y)
    if (dask := sys.modules.get("dask.dataframe")) and isinstance(X, dask.DataFrame):
        if hindrances or not is_named:
            cause = (
                f"{listing(hindrances)} needs"
                if hindrances
                else "a target that is not one of its columns needs"
            )
            raise ValueError(
                f"X is a Dask dataframe, but {cause} all rows in memory: pass X.compute()"
            )
        sample = sample_of(DaskFrame(X, control.client), control)
    elif not isinstance(X, str | os.PathLike):
        return read_selectable(X, y, sample_weight, options)
    elif is_named and not hindrances and (found := large_parquet(Path(X), control.client)):
        sample = sample_of(found, control)
    else:
        return _table_of_file(X, y, sample_weight, options)
    return streamed(read_selectable(sample.frame, y, None, options), sample.frame, sample)


def _table_of_file(path: Any, y: Any, sample_weight: Any, options: Options) -> Table:
    """The rows are weighted as the file declares, unless the caller has another use for that."""
    from fuzzyrough._files import load

    file = load(path)
    frame, given = file.hand_over(), (y, options.keep, options.exclude)
    lists = (each if isinstance(each, list | tuple | set) else [each] for each in given)
    named = {name for each in lists for name in each if isinstance(name, str)}
    takes_weights = options.method in SUPERVISED and not callable(options.measure)
    if file.weight in (None, *named) or sample_weight is not None or not takes_weights:
        return read_selectable(frame, y, sample_weight, options)
    table = read_selectable(frame, y, frame[file.weight], options)
    note = f"The rows were weighted by {file.weight!r}, as the file declares."
    return replace(table, notes=[*table.notes, note])


def hindering(given: Mapping[str, Any]) -> list[str]:
    """The options that keep a table from being streamed."""
    found = [
        spell(name)
        for name in _IN_MEMORY
        if (x := given.get(name)) is not None and not (np.isscalar(x) and not x)
    ]
    found += [spell("class_weight")] * (given.get("class_weight") not in ("auto", None))
    return found + [spell("method", given["method"])] * (
        not isinstance(Options.among(given).preset, Learned)
    )


def large_parquet(path: Path, client: Any) -> Partitions | None:
    if not path.is_dir() and not (path.is_file() and path.suffix.lower() in (".parquet", ".pq")):
        return None
    try:
        found = Parquet(path)
        is_large = found.shape[0] * found.shape[1] > MOST_LOADED_CELLS
    except (ValueError, OSError, NotImplementedError):
        # The reader of whole files explains what is wrong.
        return None
    from fuzzyrough._files.arrow import is_delta_table
    from fuzzyrough._files.model import WEIGHT_KEY

    if not is_large or WEIGHT_KEY in (found.schema.metadata or {}) or is_delta_table(path):
        return None
    if client is None:
        return found
    import dask.dataframe as dd

    path = path.resolve()
    keys = {"partition_base_dir": (path if path.is_dir() else path.parent).as_posix()}
    return DaskFrame(dd.read_parquet(path, blocksize="128MiB", dataset=keys), client)


def streamed(table: Table, X: Any, sample: Sample) -> Table:
    """The sample's table, which was built from `X`, with the stream of all rows."""
    if (n_rows := sample.partitions.shape[0]) == len(sample.frame):
        return table
    table = replace(table, n_input_rows=n_rows, n_missing_targets=0)
    if table.study.is_inferred:
        note = f"For that, only a sample of {len(table.rows):,} of the {n_rows:,} rows was used."
        return replace(table, notes=[*table.notes, note])
    kinds = table.columns.kinds.copy()
    for column, is_nominal in table.study.covariates.items():
        kinds[column] = NOMINAL if is_nominal else NUMERIC
    schema = schema_of(table.source, replace(table.columns, kinds=kinds))
    reader = Reader(schema, [target.take(table.rows[:0]) for target in table.targets])
    note = (
        f"The rows were streamed. A sample of {len(table.rows):,} gave the ranks, the "
        "relation, the "
        "pictures and the warnings; all rows gave the tests, the importances and the skill."
    )
    return replace(table, stream=Stream(sample, reader), notes=[*table.notes, note])
