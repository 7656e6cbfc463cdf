"""xlsx workbooks in which text stays text."""

import io
import math
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import IO, Any

import pandas as pd

from fuzzyrough._base.checks import require
from fuzzyrough._files.model import quoted

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_LARGEST_EXACT = 10**15


class _Exact(float):
    """XlsxWriter would round a float to 16 digits."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def write_xlsx(frame: pd.DataFrame, stream: IO[bytes]) -> None:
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
