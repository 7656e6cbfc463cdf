"""Parquet and Feather, whose columns come with their types."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import Cells, unique_names
from .columns import stored_without_marked
from .grid import fill_table
from .layout import Layout
from .row_names import mark_row_names

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_LZ4_AND_ZSTD_MAGIC = (0x184D2204, 0xFD2FB528)


def read_parquet(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    import pyarrow.parquet as pq

    with _reading("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(data))
        _refuse_nested(file.schema_arrow)
        meta = file.metadata
        groups = map(meta.row_group, range(meta.num_row_groups))
        options.check_size(sum(group.total_byte_size for group in groups))
        # Repeated values take no room in the file, but do in memory.
        columns = [file.schema.column(i) for i in range(meta.num_columns)]
        size = meta.num_rows * sum(max(8, column.length or 0) for column in columns)
        options.check_size(size)
        texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
        packed = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(columns=texts)
        for chunk in (chunk for column in packed.columns for chunk in column.chunks):
            if hasattr(chunk, "dictionary"):
                size += pc.binary_length(chunk.dictionary).take(chunk.indices).sum().as_py() or 0
        options.check_size(size)
        _fill(file.read(), options, table)


def read_feather(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    import pyarrow.feather

    # Arrow cannot be asked, but each compressed buffer is aligned and follows its unpacked size.
    words = np.frombuffer(data, "<u8", len(data) // 8)
    sizes = words[:-1][np.isin(words[1:].astype(np.uint32), _LZ4_AND_ZSTD_MAGIC)]
    # No codec packs tighter than zstd's 2**15 to 1, so a larger word is a value by coincidence.
    options.check_size(int(sizes[sizes < len(data) * 2**15].sum()))
    with _reading("Feather"):
        stored = pyarrow.feather.read_table(pa.BufferReader(data))
        _refuse_nested(stored.schema)
        options.check_size(8 * stored.num_rows * stored.num_columns)
        _fill(stored, options, table)


@contextmanager
def _reading(format: str) -> Iterator[None]:
    # Only its first export of periods makes pandas tell Arrow that they are more than integers.
    pa.array(pd.PeriodIndex([], freq="M").array)
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"cannot read this as {format}: {quoted(error)}") from error


def _refuse_nested(schema: Any) -> None:
    for field in schema:
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            raise ValueError(
                f"column {quoted(field.name)} holds lists or records; flatten or remove it"
            )


def _fill(stored: Any, options: ReadOptions, table: LoadedTable) -> None:
    stored.validate(full=True)
    # A range is described there rather than named.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    if options.transpose:
        _fill_transposed(stored, index, options, table)
        return
    kept = [i for i, name in enumerate(stored.column_names) if not _UNNAMED_INDEX.match(name)]
    stored = stored.select(kept).replace_schema_metadata()
    written = stored.column_names
    columns = dict(zip(unique_names(written, table), stored.columns, strict=True))
    typed = {name: _typed(column, options) for name, column in columns.items()}
    table.frame = pd.DataFrame(typed, copy=False)
    table.spell = lambda: pd.DataFrame({name: _exact(column) for name, column in columns.items()})
    mark_row_names(written, table, is_transposed=False)
    for spelt, name in zip(written, columns, strict=True):
        if spelt in index:
            table.not_features[name] = "the index of a pandas frame"


def _fill_transposed(
    stored: Any, index: list[Any], options: ReadOptions, table: LoadedTable
) -> None:
    pairs = zip(stored.column_names, stored.columns, strict=True)
    columns = [
        pa.chunked_array(
            [
                pa.array(["" if _UNNAMED_INDEX.match(name) else name], pa.large_string()),
                *column.cast(pa.large_string()).fill_null("").chunks,
            ]
        )
        for name, column in sorted(pairs, key=lambda pair: pair[0] not in index)
    ]
    cells = Cells(columns, pd.RangeIndex(stored.num_rows + 1))
    fill_table(cells, Layout(None, 0, len(columns), 0, []), options, table, usual=".")


def _typed(column: Any, options: ReadOptions) -> pd.Series:
    if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        # Through text, since the direct cast can miss the nearest float.
        column = column.cast("string").cast("float64")
    values: pd.Series = column.to_pandas(date_as_object=False)
    if pa.types.is_boolean(column.type) and column.null_count:
        values = values.astype("boolean")
    return stored_without_marked(values, options)


def _exact(column: Any) -> pd.Series:
    """The stored values, in a type that pandas can write."""
    kind = str(column.type)
    if kind == "extension<arrow.uuid>":
        keys = column.cast(column.type.storage_type).to_pylist()
        column = pa.array([key and str(UUID(bytes=key)) for key in keys], pa.string())
    elif kind in ("string_view", "binary_view"):
        column = column.cast(kind.removesuffix("_view"))
    elif kind.startswith("extension"):
        return pd.Series(column.to_pandas())
    return pd.Series(pd.arrays.ArrowExtensionArray(column))
