"""Write chosen columns so that they read back the same: whole or not at all, never over input."""

import csv
import errno
import io
import math
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fuzzyrough._base.checks import require
from fuzzyrough._files.cells import MISSING
from fuzzyrough._files.model import TEXT, WEIGHT_KEY, FilePath, LoadedTable, quoted

_FORMULA = r"\s*(?:[=@]|[-+][-+.\s]*[^-+.\s])"
_SIGNED_NUMBER = r"\s*[-+](?i:[$€£]?[0-9., ]+(?:e[-+]?[0-9]+|%)?|inf|infinity)\s*"
#: By the kind of number: leading zeros, or more digits than a float holds.
_CODE = {"i": r"0[0-9]+", "f": r"0[0-9]+|-?[0-9]{16,}"}
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15
_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")


def write_columns(
    table: LoadedTable, columns: Sequence[str], path: FilePath, *, verbatim: bool = False
) -> None:
    """In the format that the name of `path` asks for. `verbatim` leaves formulas unguarded."""
    check_destination(table.source, path, table=True)
    names = list(dict.fromkeys(columns))
    table.check(names)
    suffix = _table_suffix(path)
    with atomic_write(path) as stream:
        if suffix == ".parquet":
            _write_parquet(table, names, stream)
        elif suffix == ".xlsx":
            values = {name: _values(table, name, name in table.lossy) for name in names}
            _write_xlsx(_with_every_row(pd.DataFrame(values)), stream)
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
    cells_of_a_note = 1 if frame.shape[1] > 2 else 0
    marked = blank & ((~blank).sum(axis=1, keepdims=True) <= cells_of_a_note)
    return frame.astype(object).mask(marked, "NA") if marked.any() else frame


class _Exact(float):
    """XlsxWriter would round a float to 16 digits."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def _write_xlsx(frame: pd.DataFrame, stream: BinaryIO) -> None:
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise ValueError(
            f"a sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns; "
            "write .csv or .parquet instead"
        )
    # In memory, so that a full disk fails in one write, and not halfway through the library.
    book = require("xlsxwriter").Workbook(content := io.BytesIO(), {"in_memory": True})
    sheet = book.add_worksheet()
    shown = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", timedelta: "[h]:mm:ss"}
    styles = {kind: book.add_format({"num_format": text}) for kind, text in shown.items()}
    for line, row in enumerate([list(frame.columns), *frame.astype(object).to_numpy().tolist()]):
        for column, value in enumerate(map(_sheet_value, row)):
            write = sheet.write_string if isinstance(value, str) else sheet.write
            write(line, column, value, styles.get(type(value)))
    book.close()
    stream.write(content.getbuffer())


def _sheet_value(value: Any) -> object:
    if pd.isna(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return _Exact(value)
    if isinstance(value, int) and abs(value) < _LARGEST_EXACT:
        return value
    if isinstance(value, Decimal) and Decimal(f"{value:.15g}") == value:
        return _Exact(value)
    # A sheet's times are whole milliseconds, in no time zone, and miscount the days of 1900.
    if isinstance(value, timedelta):
        seconds = value / timedelta(seconds=1)
        return timedelta(seconds=seconds) if round(seconds, 3) == seconds else _Exact(seconds)
    if isinstance(value, date) and value.year > 1900:
        moment = pd.Timestamp(value)
        if moment.tz is None and moment == moment.floor("ms"):
            return moment.date() if moment == moment.normalize() else moment.to_pydatetime()
    text = str(value)
    # XlsxWriter takes text in these tags for its own markup.
    if len(text) > _LONGEST_TEXT or (text.startswith("<r>") and text.endswith("</r>")):
        raise ValueError(f"a sheet cannot hold the text {quoted(text)}; write .csv or .parquet")
    return text


def _table_suffix(path: FilePath) -> str:
    for suffix in _SUFFIXES:
        if Path(path).name.lower().endswith(suffix):
            return suffix
    raise ValueError(f"cannot write {os.fspath(path)!r}: end its name in {', '.join(_SUFFIXES)}")


def check_destination(source: FilePath | None, path: FilePath, *, table: bool = False) -> None:
    """Refuse a path that cannot be written, or is the input (None or "-": standard input).

    With ``table=True``, also refuse a name whose format `write_columns` cannot write.
    """
    if _is_input(source, path):
        raise ValueError(f"{os.fspath(path)!r} is the input file; choose another name")
    if table and _table_suffix(path) == ".xlsx":
        require("xlsxwriter")
    _writable(path)


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary stream whose content replaces `path` only if the block succeeds."""
    target = _writable(path)
    # Not tempfile, whose files only their owner can read.
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        # A full disk names no file, and the draft's name means nothing to the user.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _is_input(source: FilePath | None, path: FilePath) -> bool:
    with suppress(OSError):
        if source is None or source == "-":
            return os.path.samestat(os.fstat(sys.stdin.fileno()), Path(path).stat())
        return Path(source).resolve() in Path(path).resolve().parents or Path(path).samefile(source)
    return False


def _writable(path: FilePath) -> Path:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "No such folder", str(target.parent))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    if not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        raise OSError(errno.EACCES, "Permission denied", os.fspath(path))
    return target
