"""Parquet and Feather, whose columns come with their types."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
from pyarrow.types import is_dictionary

from fuzzyrough._base.control import Control
from fuzzyrough._files.delimited import read_delimited
from fuzzyrough._files.model import WEIGHT_KEY, LoadedTable, quoted, refusing
from fuzzyrough._files.names import mark_row_names, unique_names
from fuzzyrough._files.numerals import as_array, as_numbers
from fuzzyrough._table.scratch import BYTES_PER_CELL, check_room, mapped_frame

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_LZ4_AND_ZSTD_MAGIC = (0x184D2204, 0xFD2FB528)
#: Spark's timestamps would overflow as nanoseconds.
_INT96_UNIT = "us"
#: So many cells of a large table are read at a time, but at least a column.
_READ_CELLS = 2**22
# Only its first export of periods makes pandas tell Arrow that they are more than integers.
pa.array(pd.PeriodIndex([], freq="M").array)


def read_parquet(data: bytes, table: LoadedTable) -> None:
    _fill(_parquet_table(data, table), table)


def read_parquet_folder(folder: Path, table: LoadedTable) -> None:
    files, parts, size = _files_in(folder), [], 0
    with refusing("a folder of Parquet files"):
        for path, keys in files:
            parts.append(_with_keys(_parquet_table(path.read_bytes(), table, size), keys))
            size += parts[-1].nbytes
        whole = _joined(parts)
    _fill(whole, table)


def _joined(parts: list[Any]) -> Any:
    """An empty column has no type to insist on, and one part's categories are another's values."""
    kinds = defaultdict[str, set[Any]](set)
    for part in parts:
        for name, column in zip(part.column_names, part.columns, strict=True):
            if column.null_count < len(column):
                kinds[name].add(column.type)

    def alike(part: Any) -> Any:
        for k, (name, column) in enumerate(zip(part.column_names, part.columns, strict=True)):
            if kinds[name] and column.type not in kinds[name]:
                part = part.set_column(k, name, pa.nulls(len(column)))
            elif is_dictionary(column.type) and not all(map(is_dictionary, kinds[name])):
                part = part.set_column(k, name, column.cast(column.type.value_type))
        return part

    return pa.concat_tables(map(alike, parts), promote_options="permissive")


def _files_in(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    """Each with the columns that its `key=value` subfolders stand for."""
    import pyarrow.dataset as ds

    if any((each / "_delta_log").is_dir() for each in (folder, *folder.resolve().parents)):
        raise ValueError("this is a Delta Lake table, which keeps removed rows; save it as Parquet")
    files = []
    with refusing("a folder of Parquet files"):
        found = ds.dataset(folder, format="parquet", partitioning="hive")
        for file in found.get_fragments():
            keys = ds.get_partition_keys(file.partition_expression)
            files.append((Path(file.path), {n: keys[n] for n in found.schema.names if n in keys}))
    return files


def _with_keys(part: Any, keys: dict[str, Any]) -> Any:
    for name in (name for name in keys if name not in part.column_names):
        part = part.append_column(name, pa.repeat(keys[name], len(part)))
    return part


def map_parquet(path: Path, most_cells: int, control: Control) -> LoadedTable | None:
    """A file or a folder with a mapped frame, if it is Parquet and has more cells than that."""
    if not path.is_dir() and not (path.is_file() and path.suffix.lower() in (".parquet", ".pq")):
        return None
    try:
        parts = [_Part(*each) for each in (_files_in(path) if path.is_dir() else [(path, {})])]
        # It refuses a name that repeats.
        fields = {field.name: field for x in parts for field in pa.unify_schemas([x.schema])}
        schema = pa.schema(fields.values(), parts[0].schema.metadata)
    except (ValueError, IndexError, OSError, pa.ArrowException):
        # The reader of whole files explains what is wrong, or mends it.
        return None
    n_rows, table = sum(part.metadata.num_rows for part in parts), LoadedTable(path.absolute())
    if n_rows * len(schema) <= most_cells:
        return None
    names = _named(_flat_columns(schema, table))
    table.check(table.faults)
    check_room(BYTES_PER_CELL * n_rows * len(names))

    def columns() -> Iterator[Any]:
        step = max(1, _READ_CELLS // n_rows)
        for start in range(0, len(names), step):
            control.show("reading", start / len(names))
            some = names[start : start + step]
            with refusing("Parquet"):
                pieces = [part.read(some, control.threads > 1) for part in parts]
                stored = _joined(pieces).select(some)
                stored.validate(full=True)
            yield from stored.columns

    _set_frame(schema, columns(), table, mapped_frame)
    return table


class _Part:
    """One file of a large table."""

    def __init__(self, path: Path, keys: dict[str, Any]) -> None:
        self._path, self._keys = path, keys
        self.metadata: Any = None
        with self._opened() as file:
            self.metadata, self._names = file.metadata, {*file.schema_arrow.names}
            added = [
                (name, pa.scalar(x).type) for name, x in keys.items() if name not in self._names
            ]
            self.schema = pa.schema([*file.schema_arrow, *added], file.schema_arrow.metadata)

    def _opened(self) -> Any:
        return pq.ParquetFile(
            self._path, metadata=self.metadata, coerce_int96_timestamp_unit=_INT96_UNIT
        )

    def read(self, names: list[str], use_threads: bool) -> Any:
        """All its rows, of those columns that it has."""
        with self._opened() as file:
            stored = file.read([name for name in names if name in self._names], use_threads)
        return _with_keys(stored, {name: x for name, x in self._keys.items() if name in names})


def _parquet_table(data: bytes, table: LoadedTable, size: int = 0) -> Any:
    """`size` is what other parts of the table have taken."""
    with refusing("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit=_INT96_UNIT)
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
    if table.options.transpose:
        # The cells of a row share no type, so they are typed as text would be.
        index, _ = _described(stored.schema)
        names = sorted(stored.column_names, key=lambda name: name not in index)
        frame = stored.select(names).to_pandas(ignore_metadata=True)
        text = frame.to_csv(index=False, header=[_UNNAMED_INDEX.sub("", name) for name in names])
        table.options, table.decimal = replace(table.options, delimiter=",", skip_rows=0), "."
        read_delimited(text.encode(), table)
        return
    kept = [i for i, name in enumerate(stored.column_names) if not _UNNAMED_INDEX.match(name)]
    stored = stored.select(kept)
    _set_frame(stored.schema, stored.columns, table, _frame_of)
    names = [*table.frame.columns]
    table.spell = lambda: _frame_of(names, map(_exact, stored.columns))


def _frame_of(names: list[str], columns: Iterable[pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _described(schema: Any) -> tuple[list[Any], dict[str, bool]]:
    """What pandas noted: the columns of its index, and which categories are ordered."""
    with refusing("Parquet or Feather"):
        described = schema.pandas_metadata or {}
        # Parquet itself keeps only categories of text.
        is_ordered = {
            column["name"]: column["metadata"]["ordered"]
            for column in described.get("columns", [])
            if column["pandas_type"] == "categorical"
        }
        # A range is described there rather than named.
        return described.get("index_columns", []), is_ordered


def _set_frame(
    schema: Any, columns: Iterable[Any], table: LoadedTable, frame_of: Callable[..., pd.DataFrame]
) -> None:
    """From the `columns` of the schema, but for an unnamed index."""
    index, is_ordered = _described(schema)
    written = _named(schema.names)
    names = unique_names(written, table)

    def typed(name: str, column: Any) -> pd.Series:
        with refusing("Parquet or Feather"):
            return _typed(column, is_ordered.get(name))

    table.frame = frame_of(names, map(typed, names, columns))
    mark_row_names(written, table)
    for spelt, name in zip(written, names, strict=True):
        if spelt in index:
            table.not_features[name] = "the index of a pandas frame"
        if spelt.encode() == (schema.metadata or {}).get(WEIGHT_KEY):
            table.set_weight(name)


def _named(names: list[str]) -> list[str]:
    return [name for name in names if not _UNNAMED_INDEX.match(name)]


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
