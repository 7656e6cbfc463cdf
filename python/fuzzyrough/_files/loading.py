"""Choose the reader for a file."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fuzzyrough._base.checks import spell
from fuzzyrough._files import programs
from fuzzyrough._files.arff import read_arff
from fuzzyrough._files.arrow import read_feather, read_parquet, read_parquet_folder
from fuzzyrough._files.columns import without_marked
from fuzzyrough._files.delimited import read_delimited
from fuzzyrough._files.model import DEFAULT_MAX_BYTES, FilePath, LoadedTable, ReadOptions
from fuzzyrough._files.unpacking import as_utf8, read_bytes
from fuzzyrough._files.workbooks import read_workbook

_OF_GRIDS = "delimiter header skip_rows sheet"
#: Each format's reader, how it starts if it is binary, and the options that it has no use for.
_FORMATS = {
    "csv": (read_delimited, None, "sheet"),
    "arff": (read_arff, None, "delimiter header sheet"),
    "libsvm": (programs.read_libsvm, None, _OF_GRIDS),
    "parquet": (read_parquet, rb"PAR1\x15", f"{_OF_GRIDS} encoding"),
    "feather": (read_feather, rb"ARROW1\0\0|FEA1\0", f"{_OF_GRIDS} encoding"),
    "xlsx": (read_workbook, rb"PK\x03\x04|\xd0\xcf\x11\xe0", "delimiter encoding"),
    "stata": (programs.read_stata, rb"<stata_dta>|[h-s][\x01\x02]\x01", _OF_GRIDS),
    "spss": (programs.read_spss, rb"\$FL[23]@", _OF_GRIDS),
    "matlab": (programs.read_matlab, programs.MATLAB_START, f"{_OF_GRIDS} encoding"),
}
_ROWS_ARE_SAMPLES = ("arff", "libsvm", "stata", "spss")
_MOST_WARNED = 10
#: How some formats that are not read start, and what to say of them.
_REFUSED = {
    rb"(?s)(?=.{0,256}\0).{257}ustar[\0 ]": "a tar archive; take the table out of it first",
    rb"HEADER RECORD\*{7}LIB|\0{12}\xc2\xea\x81\x60": "a SAS file; save it as CSV or Parquet",
    rb"SQLite format 3\0": "an SQLite database; save one of its tables as CSV",
}
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*)*+@(?:relation|attribute)", re.IGNORECASE)
_MARKUP = re.compile(rb'\s*+(?:\{\s*+"|\[\s*+[\[{]|<\?xml|<!doctype|<html)', re.IGNORECASE)


def read_table(
    path: FilePath,
    *,
    format: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    missing: str | float | Sequence[str] | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    member: str | None = None,
    max_bytes: int = DEFAULT_MAX_BYTES,
    transpose: bool = False,
    all_rows: bool = False,
) -> pd.DataFrame:
    """Read a file of data, compressed or not, as a typed frame.

    The file may be delimited text, ARFF, KEEL, Orange's, libsvm's, Parquet, Feather, a workbook,
    or from Stata, SPSS or MATLAB. An option left at None is worked out from the file.

    Parameters
    ----------
    path : str or path-like
        The file, a folder of Parquet files, or ``"-"`` for standard input.
    format : str, optional
        ``"csv"`` (any delimited text), ``"arff"`` (KEEL too), ``"libsvm"``, ``"parquet"``,
        ``"feather"``, ``"xlsx"`` (any workbook), ``"stata"``, ``"spss"`` or ``"matlab"``.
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
    missing : str, number or sequence of str, optional
        Marks for a missing cell, besides a blank, ``?``, ``NA`` and the like.
    date_format : str, optional
        A `strptime` pattern such as ``"%d/%m/%Y"``, tried first on columns that are not numbers.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first visible one that holds a table.
    member : str, optional
        The file to read from a zip archive that holds several.
    max_bytes : int, default 1 GiB
        The most that a compressed or sparse file may unpack to.
    transpose : bool, default False
        Whether the samples are in the file's columns. Its first column then holds the names.
    all_rows : bool, default False
        Keep the rows that look like units, a repeated header, totals or footnotes.

    Returns
    -------
    pandas.DataFrame
        Columns of numbers, dates, booleans, categories or text, with unique string names.
        ``attrs["fuzzyrough"]["not_features"]`` lists any that only describe the rows, such as
        row names. The numbers of a sparse file have a `pandas.SparseDtype`.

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
    options = {name: value for name, value in locals().items() if name != "path"}
    table = load(path, ReadOptions(**options))
    if table.weight is not None:
        table.warnings.append(f"the file weights its rows: pass {table.weight!r} as sample_weight")
    return table.hand_over()


def load(
    path: FilePath,
    options: ReadOptions | None = None,
    *,
    whole: bool = True,
    has_header: bool = False,
) -> LoadedTable:
    """Read as `read_table` does, keeping the warnings, the assumptions and the cells' text.

    Unless the `whole` table is needed, the caller must `check` the columns that it uses. A caller
    may know that it `has_header`, which a few rows under numbered names would not show.
    """
    options = options or ReadOptions()
    table = LoadedTable(None if path == "-" else Path(path).absolute(), options)
    table.decimal, table.has_header = options.decimal, has_header or options.header
    if table.source and table.source.is_dir():
        format = "parquet"
        read_parquet_folder(table.source, table)
    else:
        format = _read_file(table)
    table.check(table.faults if whole else ())
    if table.frame.empty:
        raise ValueError("the file has no rows of data")
    if options.marks:
        columns = {name: without_marked(each, table) for name, each in table.frame.items()}
        table.frame = pd.DataFrame(columns, copy=False)
    table.warnings += [
        f"{spell(option)} has no effect on the {format} format"
        for option in _FORMATS[format][2].split()
        if getattr(options, option) is not None and not options.transpose
    ]
    table.warnings = _folded([*dict.fromkeys(table.warnings)])
    return table


def _read_file(table: LoadedTable) -> str:
    """Fills in the table, and returns the format."""
    data, options = read_bytes(table), table.options
    if not data:
        raise ValueError("the file is empty")
    for signature, advice in _REFUSED.items():
        if re.match(signature, data):
            raise ValueError(f"this is {advice}")
    signed = (name for name, (_, start, _) in _FORMATS.items() if start and re.match(start, data))
    format = options.format or next(signed, "")
    if not (format and _FORMATS[format][1]):
        data = as_utf8(data, table)
        format = format or _text_format(data, options)
    if options.transpose and format in _ROWS_ARE_SAMPLES:
        raise ValueError(f"the {format} format has its samples in rows; drop {spell('transpose')}")
    _FORMATS[format][0](data, table)
    return format


def _folded(messages: list[str]) -> list[str]:
    """A fault in every column of a wide table must not bury the other warnings."""
    further = [k for k, text in enumerate(messages) if text.startswith("column ")][_MOST_WARNED:]
    if len(further) < _MOST_WARNED:
        return messages
    kept = [messages[k] for k in sorted({*range(len(messages))} - {*further})]
    return [*kept, f"there are {len(further):,} more warnings about single columns"]


def _text_format(text: bytes, options: ReadOptions) -> str:
    if _ARFF.match(text):
        return "arff"
    if _MARKUP.match(text):
        raise ValueError(f"this looks like JSON or markup; if it is CSV, give {spell('format')}")
    return "libsvm" if options.delimiter is None and programs.is_libsvm(text) else "csv"
