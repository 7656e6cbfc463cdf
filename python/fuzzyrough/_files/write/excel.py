"""xlsx workbooks in which text stays text."""

import math
import re
from datetime import date
from decimal import Decimal
from typing import IO, Any

import pandas as pd

from fuzzyrough._base.extras import require
from fuzzyrough._files.model import quoted

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_xlsx(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    openpyxl = require("openpyxl")
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise ValueError(
            f"a sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns; "
            "write .csv or .parquet instead"
        )
    rows = [
        [_sheet_value(value) for value in row]
        for row in [list(frame.columns), *frame.astype(object).to_numpy().tolist()]
    ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> Any:
        # Left alone, openpyxl takes "=1" for a formula and rounds floats to 16 digits.
        made = openpyxl.cell.WriteOnlyCell(sheet, repr(value) if type(value) is float else value)
        if isinstance(value, str | float):
            made.data_type = "s" if isinstance(value, str) else "n"
        return made

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(stream)


def _sheet_value(value: Any) -> object:
    if pd.isna(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, int) and abs(value) < _LARGEST_EXACT:
        return value
    if isinstance(value, Decimal) and Decimal(f"{value:.15g}") == value:
        return float(value)
    if isinstance(value, date) and value.year >= 1900 and not getattr(value, "tzinfo", None):
        return value
    text = str(value)
    if len(text) > _LONGEST_TEXT or _NOT_IN_XML.search(text):
        raise ValueError(f"a sheet cannot hold the text {quoted(text)}; write .csv or .parquet")
    return text
