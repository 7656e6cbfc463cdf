"""Parquet, whose columns come with their types."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .cells import missing_markers, unique_names
from .columns import without_marked
from .model import LoadedTable, ReadOptions, quoted
from .source import check_size


def read_parquet(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        meta = file.metadata
        size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        # Runs of one value take no room in the file, but do in memory.
        check_size(max(size, 8 * meta.num_rows * meta.num_columns), options.max_bytes)
        stored = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"cannot read this as Parquet: {quoted(error)}") from error
    kept = [i for i, n in enumerate(stored.column_names) if not re.match(r"__index_level_\d", n)]
    stored = stored.select(kept).replace_schema_metadata()
    stored = stored.rename_columns(unique_names(stored.column_names, table))
    table.cells = stored.to_pandas(types_mapper=pd.ArrowDtype)
    table.frame = pd.DataFrame(
        {name: _typed(name, stored[name], options) for name in stored.column_names}, copy=False
    )


def _typed(name: str, column: pa.ChunkedArray, options: ReadOptions) -> pd.Series:
    if pa.types.is_nested(column.type):
        raise ValueError(f"column {quoted(name)} holds lists or records; flatten or remove it")
    if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.float64())
    values: pd.Series = column.to_pandas(date_as_object=False)
    if options.missing:
        present = values[~values.isin(missing_markers(options, ()))]
        return without_marked(present, options).reindex(values.index)
    return values
