"""Write chosen columns with their values unchanged."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fuzzyrough._files.model import TEXT, FilePath, LoadedTable, quoted

from .destination import atomic_write, check_destination, table_suffix
from .excel import write_xlsx

_FORMULA = r"\s*(?:[=@].|[-+].*[A-Za-z(=|!+*/^&])"
_SIGNED_NUMBER = r"\s*[-+](?i:[0-9.,]+e[-+]?[0-9]+|inf|infinity)\s*"
#: Leading zeros, or more digits than a float holds.
_CODE = r"\s*(?:0[0-9]+|-?[0-9]{16,})\s*"


def write_columns(table: LoadedTable, columns: Sequence[str], path: FilePath) -> list[str]:
    """Write `columns` in the format that the name of `path` asks for, and return warnings."""
    check_destination(table.source, path, table=True)
    names = list(dict.fromkeys(columns))
    if not names:
        raise ValueError("there are no columns to write")
    if unknown := [name for name in names if name not in table.frame]:
        raise ValueError(f"the table has no column {quoted(unknown[0])}")
    suffix = table_suffix(path)
    # The spreadsheet that saved semicolons expects them back.
    csv_delimiter = ";" if table.delimiter == ";" else ","
    with atomic_write(path) as stream:
        if suffix == ".xlsx":
            write_xlsx(_stored_values(table, names), stream)
        elif suffix == ".parquet":
            stored = pa.Table.from_pandas(_stored_values(table, names), preserve_index=False)
            pq.write_table(stored.replace_schema_metadata(), stream)
        else:
            table.cells[names].to_csv(
                stream,
                sep="\t" if suffix.startswith(".tsv") else csv_delimiter,
                index=False,
                # Python quotes only the line-end characters that it is told to write.
                lineterminator="\r\n" if _has_carriage_return(table, names) else "\n",
                compression={"method": "gzip", "filename": "", "mtime": 0}
                if suffix.endswith(".gz")
                else None,
            )
            return _formula_warnings(table, names)
    return []


def _stored_values(table: LoadedTable, names: list[str]) -> pd.DataFrame:
    """Typed columns, but the cells themselves where typing would lose something."""
    columns = {}
    for name in names:
        cells = table.cells[name]
        as_is = cells.dtype != TEXT or name in table.lossy or cells.str.fullmatch(_CODE).any()
        columns[name] = (cells if as_is else table.frame[name]).array
    return pd.DataFrame(columns, copy=False)


def _texts(table: LoadedTable, name: str) -> pd.Series:
    """A column's name and whatever text it holds."""
    texts = [pd.Series([name], dtype=TEXT)]
    if table.frame[name].dtype.kind == "O" or name in table.lossy:
        cells = table.cells[name].dropna()
        texts.append(cells if cells.dtype == TEXT else cells.astype(object).map(str).astype(TEXT))
    return pd.concat(texts, ignore_index=True)


def _has_carriage_return(table: LoadedTable, names: list[str]) -> bool:
    return any(_texts(table, name).str.contains("\r").any() for name in names)


def _formula_warnings(table: LoadedTable, names: list[str]) -> list[str]:
    for name in names:
        texts = _texts(table, name)
        formulas = texts[texts.str.match(_FORMULA) & ~texts.str.fullmatch(_SIGNED_NUMBER)]
        if len(formulas):
            return [
                f"a spreadsheet would run {quoted(formulas.iloc[0])} in column {quoted(name)} "
                "as a formula; write .xlsx instead to keep it as text"
            ]
    return []
