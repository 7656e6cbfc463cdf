"""Parquet and Feather, whose columns come with their types."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq

from fuzzyrough._files.delimited import read_delimited
from fuzzyrough._files.model import WEIGHT_KEY, LoadedTable, quoted, refusing
from fuzzyrough._files.names import mark_row_names, unique_names
from fuzzyrough._files.numerals import as_array, as_numbers

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_LZ4_AND_ZSTD_MAGIC = (0x184D2204, 0xFD2FB528)
# Only its first export of periods makes pandas tell Arrow that they are more than integers.
pa.array(pd.PeriodIndex([], freq="M").array)


def read_parquet(data: bytes, table: LoadedTable) -> None:
    _fill(_parquet_table(data, table), table)


def is_delta_table(folder: Path) -> bool:
    return any((each / "_delta_log").is_dir() for each in (folder, *folder.resolve().parents))


def read_parquet_folder(folder: Path, table: LoadedTable) -> None:
    import pyarrow.dataset as ds

    if is_delta_table(folder):
        raise ValueError("this is a Delta Lake table, which keeps removed rows; save it as Parquet")
    parts, size = [], 0
    with refusing("a folder of Parquet files"):
        found = ds.dataset(folder, format="parquet", partitioning="hive")
        for file in found.get_fragments():
            part = _parquet_table(Path(file.path).read_bytes(), table, size)
            keys = ds.get_partition_keys(file.partition_expression)
            for name in (n for n in found.schema.names if n in keys.keys() - part.column_names):
                part = part.append_column(name, pa.repeat(keys[name], len(part)))
            parts.append(part)
            size += part.nbytes
        whole = pa.concat_tables(parts, promote_options="permissive")
    _fill(whole, table)


def _parquet_table(data: bytes, table: LoadedTable, size: int = 0) -> Any:
    """`size` is what other parts of the table have taken."""
    with refusing("Parquet"):
        # Spark's timestamps would overflow as nanoseconds.
        file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
        meta, flat = file.metadata, _flat_columns(file.schema_arrow, table)
        columns = [file.schema.column(i) for i in range(meta.num_columns)]
        table.check_size(sum(meta.row_group(k).total_byte_size for k in range(meta.num_row_groups)))
        # Repeated values take no room in the file, but do in memory.
        size += meta.num_rows * sum(max(8, column.length or 0) for column in columns)
        table.check_size(size)
        texts = [c.path for c in columns if c.physical_type == "BYTE_ARRAY" and c.path == c.name]
        packed = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(columns=texts)
        for chunk in (chunk for column in packed.columns for chunk in column.chunks):
            if hasattr(chunk, "dictionary"):
                size += pc.binary_length(chunk.dictionary).take(chunk.indices).sum().as_py() or 0
        table.check_size(size)
        return file.read(flat if table.faults else None)


def read_feather(data: bytes, table: LoadedTable) -> None:
    # Arrow cannot be asked, but each compressed buffer is aligned and follows its unpacked size.
    words = np.frombuffer(data, "<u8", len(data) // 8)
    sizes = words[:-1][np.isin(words[1:].astype(np.uint32), _LZ4_AND_ZSTD_MAGIC)]
    # No codec packs tighter than zstd's 2**15 to 1, so a larger word is a value by coincidence.
    table.check_size(int(sizes[sizes < len(data) * 2**15].sum()))
    with refusing("Feather"):
        stored = pyarrow.feather.read_table(pa.BufferReader(data))
    table.check_size(8 * stored.num_rows * stored.num_columns)
    flat = _flat_columns(stored.schema, table)
    _fill(stored.select(flat) if table.faults else stored, table)


def _flat_columns(schema: Any, table: LoadedTable) -> list[str]:
    for name, kind in zip(schema.names, schema.types, strict=True):
        if pa.types.is_nested(getattr(kind, "storage_type", kind)):
            table.faults[name] = f"column {quoted(name)} holds lists or records; flatten it first"
    return [name for name in schema.names if name not in table.faults]


def _fill(stored: Any, table: LoadedTable) -> None:
    with refusing("Parquet or Feather"):
        stored.validate(full=True)
        described = stored.schema.pandas_metadata or {}
        # A range is described there rather than named.
        index = described.get("index_columns", [])
        # Parquet itself keeps only categories of text.
        is_ordered = {
            column["name"]: column["metadata"]["ordered"]
            for column in described.get("columns", [])
            if column["pandas_type"] == "categorical"
        }
    if table.options.transpose:
        # The cells of a row share no type, so they are typed as text would be.
        names = sorted(stored.column_names, key=lambda name: name not in index)
        frame = stored.select(names).to_pandas(ignore_metadata=True)
        text = frame.to_csv(index=False, header=[_UNNAMED_INDEX.sub("", name) for name in names])
        table.options, table.decimal = replace(table.options, delimiter=",", skip_rows=0), "."
        read_delimited(text.encode(), table)
        return
    kept = [i for i, name in enumerate(stored.column_names) if not _UNNAMED_INDEX.match(name)]
    stored = stored.select(kept)
    written = stored.column_names
    columns = dict(zip(unique_names(written, table), stored.columns, strict=True))
    with refusing("Parquet or Feather"):
        typed = {name: _typed(column, is_ordered.get(name)) for name, column in columns.items()}
    table.frame = pd.DataFrame(typed, copy=False)
    table.spell = lambda: pd.DataFrame({name: _exact(column) for name, column in columns.items()})
    mark_row_names(written, table)
    for spelt, name in zip(written, columns, strict=True):
        if spelt in index:
            table.not_features[name] = "the index of a pandas frame"
        if spelt.encode() == (stored.schema.metadata or {}).get(WEIGHT_KEY):
            table.set_weight(name)


def _typed(column: Any, is_ordered: bool | None) -> pd.Series:
    """`is_ordered` is None unless pandas had the column as categories."""
    if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        # Through text, since the direct cast can miss the nearest float.
        column = as_numbers(column.cast("string"))
    if pa.types.is_integer(column.type):
        values = pd.Series(as_array(column))
    else:
        values = column.to_pandas(date_as_object=False)
    if is_ordered is not None and values.dtype != "category":
        return values.astype(pd.CategoricalDtype(ordered=is_ordered))
    return values.astype("boolean") if column.type == pa.bool_() and column.null_count else values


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
