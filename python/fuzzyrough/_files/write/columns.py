"""Write chosen columns so that they read back the same."""

import csv
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fuzzyrough._files.model import TEXT, WEIGHT_KEY, FilePath, LoadedTable
from fuzzyrough._files.read.cells import MISSING

from .destination import atomic_write, check_destination, table_suffix
from .excel import write_xlsx

_FORMULA = r"\s*(?:[=@]|[-+][-+.\s]*[^-+.\s])"
_SIGNED_NUMBER = r"\s*[-+](?i:[$€£]?[0-9., ]+(?:e[-+]?[0-9]+|%)?|inf|infinity)\s*"
#: By the kind of number: leading zeros, or more digits than a float holds.
_CODE = {"i": r"0[0-9]+", "f": r"0[0-9]+|-?[0-9]{16,}"}


def write_columns(
    table: LoadedTable, columns: Sequence[str], path: FilePath, *, verbatim: bool = False
) -> None:
    """In the format that the name of `path` asks for. `verbatim` leaves formulas unguarded."""
    check_destination(table.source, path, table=True)
    names = list(dict.fromkeys(columns))
    table.check(names)
    suffix = table_suffix(path)
    with atomic_write(path) as stream:
        if suffix == ".parquet":
            _write_parquet(table, names, stream)
        elif suffix == ".xlsx":
            values = {name: _values(table, name, name in table.lossy) for name in names}
            write_xlsx(_with_every_row(pd.DataFrame(values)), stream)
        else:
            _write_text(table, names, suffix, verbatim, stream)


def _write_parquet(table: LoadedTable, names: list[str], stream: BinaryIO) -> None:
    frame = pd.DataFrame({name: _values(table, name) for name in names})
    # pandas' description is wanted for the categories, and misleads it about Arrow's own types.
    notes = pa.Schema.from_pandas(frame.select_dtypes("category"), preserve_index=False).metadata
    notes |= {WEIGHT_KEY: table.weight} if table.weight in names else {}
    stored = pa.Table.from_pandas(frame, preserve_index=False)
    pq.write_table(stored.replace_schema_metadata(notes), stream)


def _write_text(
    table: LoadedTable, names: list[str], suffix: str, verbatim: bool, stream: BinaryIO
) -> None:
    header, columns = pd.Series(names, dtype=TEXT), {}
    for name in names:
        values, cells = table.frame[name], table.cells[name]
        if cells.dtype == TEXT:
            # A gap keeps its spelling unless only this file's options or format made it one.
            is_kept = cells.str.strip().isin([*MISSING, *table.lossy.get(name, [])])
            cells = cells.where(values.notna() | is_kept)
        elif values.dtype.kind == "O":
            cells = _values(table, name).astype(object).map(str, na_action="ignore").astype(TEXT)
        elif values.dtype.kind == "m":
            cells = pd.to_timedelta(values) / pd.Timedelta(seconds=1)
        else:
            cells = _values(table, name)
        if cells.dtype == TEXT and not verbatim:
            cells = _guarded(cells, values.isna() | (values.dtype.kind == "O"))
        columns[name] = cells
    texts = pd.concat([header, *(cells for cells in columns.values() if cells.dtype == TEXT)])
    # Alone on its line, a phrase or a date with its time would be split at its spaces.
    is_split = len(names) == 1 and (
        values.dtype.kind == "M" or texts.str.contains("[ \t,;|]").any()
    )
    _with_every_row(pd.DataFrame(columns)).to_csv(
        stream,
        # The spreadsheet that saved semicolons expects them back.
        sep="\t" if suffix.startswith(".tsv") else ";" if table.delimiter == ";" else ",",
        header=names if verbatim else _guarded(header, True).tolist(),
        index=False,
        quoting=csv.QUOTE_ALL if is_split else csv.QUOTE_MINIMAL,
        # Python quotes only the line-end characters that it is told to write.
        lineterminator="\r\n" if texts.str.contains("\r").any() else "\n",
        compression={"method": "gzip", "filename": "", "mtime": 0} if ".gz" in suffix else None,
    )


def _values(table: LoadedTable, name: str, as_text: bool = False) -> pd.Series:
    """The column as it was read, but its cells where they are codes, or more exact."""
    values, cells = table.frame[name], table.cells[name]
    if isinstance(values.dtype, pd.SparseDtype):
        return pd.Series(np.asarray(values), values.index)
    if values.dtype == "category":
        return values
    if cells.dtype != TEXT:
        return cells.mask(values.isna()) if values.count() < cells.count() else cells
    cells = cells.str.strip()
    cells = cells.where(values.notna() | cells.isin(table.lossy.get(name, [])))
    code = _CODE.get(values.dtype.kind)
    return cells if as_text or (code and cells.str.fullmatch(code).any()) else values


def _guarded(text: pd.Series, is_text: pd.Series | bool) -> pd.Series:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = is_text & text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
    return text.mask(is_formula.fillna(False), "'" + text) if is_formula.any() else text


def _with_every_row(frame: pd.DataFrame) -> pd.DataFrame:
    """With a mark for the gaps of a row that would pass for a blank line or a note."""
    blank = np.column_stack(
        [each.isna() | (each.dtype == TEXT and each == "") for _, each in frame.items()]
    ).astype(bool)
    marked = blank & ((~blank).sum(axis=1, keepdims=True) <= (frame.shape[1] > 2))
    return frame.astype(object).mask(marked, "NA") if marked.any() else frame
