"""Choose the reader for a file."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from fuzzyrough._base.warnings import FuzzyRoughWarning

from .columns import infer_frame
from .delimited import delimited_rows
from .excel import read_xlsx
from .layout import find_table
from .model import DEFAULT_MAX_BYTES, FilePath, LoadedTable, ReadOptions, flag
from .parquet import read_parquet
from .source import open_text, read_bytes
from .weka import read_arff

_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_table(
    path: FilePath,
    *,
    format: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    missing: str | Sequence[str] | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    max_bytes: int = DEFAULT_MAX_BYTES,
) -> pd.DataFrame:
    """Read a CSV, TSV, ARFF, KEEL, Parquet or xlsx file, gzipped or not, as a typed frame.

    An option left at None is worked out from the file.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input.
    format : {"csv", "arff", "parquet", "xlsx"}, optional
        ``"csv"`` is any delimited text, and ``"arff"`` includes KEEL.
    delimiter : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark. The other one may then group thousands.
    encoding : str, optional
        The encoding of a text file, such as ``"cp1252"``.
    header : bool, optional
        Whether the first row names the columns. If not, they are ``column_1``, ``column_2``...
    skip_rows : int, optional
        The number of lines above the table, blank ones included.
    missing : str or sequence of str, optional
        Marks for a missing cell, besides a blank, ``?``, ``NA`` and the like.
    date_format : str, optional
        A `strptime` pattern such as ``"%d/%m/%Y"``, tried first on columns that are not numbers.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first visible one that holds a table.
    max_bytes : int, default 1 GiB
        The most that a gzip, xlsx, Parquet or sparse ARFF file may unpack to.

    Returns
    -------
    pandas.DataFrame
        Columns of numbers, dates, booleans, categories or text, with unique string names.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous. The message names the option that settles it.
    OSError
        If the file cannot be opened.

    Warns
    -----
    FuzzyRoughWarning
        If cells or rows were left out, or a guess may be wrong.

    Examples
    --------
    >>> frame = read_table("survey.csv", missing="-999")  # doctest: +SKIP
    """
    options = ReadOptions(
        format=format,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        header=header,
        skip_rows=skip_rows,
        missing=missing,
        date_format=date_format,
        sheet=sheet,
        max_bytes=max_bytes,
    )
    table = load(path, options)
    for message in table.warnings:
        warnings.warn(message, FuzzyRoughWarning, stacklevel=2)
    return table.frame


def load(path: FilePath, options: ReadOptions | None = None) -> LoadedTable:
    """Read as `read_table` does, keeping the warnings, the assumptions and the cells' text."""
    options = options or ReadOptions()
    table = LoadedTable(source=None if path == "-" else Path(path).absolute())
    data = read_bytes(table.source, options.max_bytes)
    if not data:
        raise ValueError("the file is empty")
    if data.startswith(_OLD_OFFICE):
        raise ValueError("this is an old .xls or a locked workbook; save it as plain .xlsx or CSV")
    signed = (name for signature, name in _SIGNATURES.items() if data.startswith(signature))
    match options.format or next(signed, None):
        case "parquet":
            read_parquet(data, options, table)
        case "xlsx":
            read_xlsx(data, options, table)
        case _:
            try:
                _read_text(open_text(data, options, table), options, table)
            except UnicodeError as error:
                raise ValueError(f"{error}; give the right {flag('encoding')}") from error
    if table.frame.empty:
        raise ValueError("the file has no rows of data")
    return table


def _read_text(lines: Iterator[str], options: ReadOptions, table: LoadedTable) -> None:
    opening = [next(lines, "").removeprefix("\ufeff")]
    while opening[-1] and opening[-1].strip()[:1] in ("", "%"):
        opening.append(next(lines, ""))
    first = opening[-1].lstrip().lower()
    lines = chain(opening, lines)
    declared = first.startswith(("@relation", "@attribute"))
    if options.format == "arff" or (declared and not options.format):
        read_arff(lines, options, table)
    elif first.startswith(('{"', "[{", "<?xml", "<!doctype", "<html")) and not options.format:
        raise ValueError(f"this looks like JSON or markup; if it is CSV, give {flag('format')}")
    else:
        table.cells = find_table(delimited_rows(lines, options, table), options, table)
        table.frame = infer_frame(options, table)
