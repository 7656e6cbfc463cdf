"""Parquet, whose columns come with their types."""

import io
import re
from typing import IO, Any

import pandas as pd

from fuzzyrough._base.extras import require

from .cells import missing_markers, unique_names
from .columns import without_marked
from .model import LoadedTable, ReadOptions, quoted
from .source import check_size

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    pa, pq = require("pyarrow"), require("pyarrow.parquet")
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        if nested := [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]:
            raise ValueError(
                f"column {quoted(nested[0])} holds lists or records; flatten or remove it"
            )
        _check_unpacked_size(data, file, options.max_bytes)
        stored = file.read()
        stored.validate(full=True)
        kept = [i for i, name in enumerate(stored.column_names) if not _UNNAMED_INDEX.match(name)]
        stored = stored.select(kept).replace_schema_metadata()
        stored = stored.rename_columns(unique_names(stored.column_names, table))
        table.cells = stored.to_pandas(types_mapper=pd.ArrowDtype)
        columns = {name: _typed(stored[name], options) for name in stored.column_names}
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"cannot read this as Parquet: {quoted(error)}") from error
    table.frame = pd.DataFrame(columns, copy=False)


def write_parquet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    stored = require("pyarrow").Table.from_pandas(frame, preserve_index=False)
    require("pyarrow.parquet").write_table(stored.replace_schema_metadata(), stream)


def _check_unpacked_size(data: bytes, file: Any, max_bytes: int) -> None:
    """Count repeated values too: they take no room in the file, but do in memory."""
    meta = file.metadata
    check_size(
        sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)), max_bytes
    )
    columns = [file.schema.column(i) for i in range(meta.num_columns)]
    size = meta.num_rows * sum(max(8, column.length or 0) for column in columns)
    check_size(size, max_bytes)
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    packed = require("pyarrow.parquet").ParquetFile(io.BytesIO(data), read_dictionary=texts)
    binary_length = require("pyarrow.compute").binary_length
    for column in packed.read(columns=texts).columns:
        for chunk in column.chunks:
            if hasattr(chunk, "dictionary"):
                size += binary_length(chunk.dictionary).take(chunk.indices).sum().as_py() or 0
    check_size(size, max_bytes)


def _typed(column: Any, options: ReadOptions) -> pd.Series:
    types = require("pyarrow").types
    if types.is_decimal(column.type) or types.is_null(column.type):
        # Through text, since the direct cast can miss the nearest float.
        column = column.cast("string").cast("float64")
    values: pd.Series = column.to_pandas(date_as_object=False)
    if types.is_boolean(column.type) and column.null_count:
        values = values.astype("boolean")
    if options.missing:
        present = values[~values.isin(missing_markers(options, ()))]
        return without_marked(present, options).reindex(values.index)
    return values
