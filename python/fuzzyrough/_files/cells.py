"""Cells of text, held compactly."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

#: A line number and the cells on that line.
Row = tuple[int, list[str]]
MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<null>", "<NA>")
#: Categories in a column of text, but no argument against a column of numbers.
PLACEHOLDERS = r"(?i:none|null|nil|na|nan|n/a|n\.a\.|missing|unknown|[-–—.…]+|#[a-z/0]+[!?])"
#: The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'(?=\s*[-+=@])")
_BATCH_CELLS = 100_000
_FEWEST_BATCH_ROWS = 500


@dataclass(frozen=True)
class Cells:
    #: Arrow arrays of text, or NumPy arrays where the parser has already made numbers.
    columns: list[Any]
    #: Where each row is in the file. The index is named "line", or "column" once transposed.
    places: pd.Index
    #: Gives the same cells as text, where some are numbers.
    as_text: Callable[[], Any] | None = None

    @classmethod
    def of(cls, rows: Iterator[Row], width: int) -> "Cells":
        """Gather rows of one width. A batch at a time, since Python strings are large."""
        lines, batches = list[int](), list[Any]()
        while batch := list(islice(rows, max(_BATCH_CELLS // width, _FEWEST_BATCH_ROWS))):
            numbers, records = zip(*batch, strict=True)
            lines += numbers
            # One long array is much quicker to make than thousands of short ones.
            flat = pa.array([*chain.from_iterable(zip(*records, strict=True))], pa.large_string())
            batches.append([flat.slice(i * len(batch), len(batch)) for i in range(width)])
        columns = ([batch[i] for batch in batches] for i in range(width))
        chunked = [pa.chunked_array(parts, pa.large_string()) for parts in columns]
        return cls(chunked, pd.Index(lines, name="line"))

    def without(self, rows: NDArray[np.bool_]) -> "Cells":
        if not rows.any():
            return self
        kept = pa.array(~rows)
        return Cells([column.filter(kept) for column in self.columns], self.places[~rows])

    def frame(self, names: dict[int, str]) -> pd.DataFrame:
        """The text of the columns at these positions."""
        texts = (self.as_text() if self.as_text else self).columns
        columns = {name: pd.arrays.ArrowStringArray(texts[i]) for i, name in names.items()}
        return pd.DataFrame(columns, copy=False)


def is_text(column: Any) -> bool:
    return not isinstance(column, np.ndarray)


def as_mask(truths: Any) -> NDArray[np.bool_]:
    return np.asarray(truths, dtype=bool)


def is_blank(column: Any) -> NDArray[np.bool_]:
    if not is_text(column):
        return as_mask(np.isnan(column))
    return as_mask(pc.equal(pc.utf8_trim_whitespace(column), ""))


def tidy(text: str) -> str:
    """Remove the differences that nobody can see, or that a spreadsheet hides."""
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\0\ufeff")
    return _GUARD.sub("", text.strip()).strip()


def with_gaps(column: Any, markers: Sequence[str]) -> Any:
    """The cells without their padding, and null where they are missing."""
    text = pc.utf8_trim_whitespace(column)
    gaps = pc.is_in(text, pa.array(markers, text.type))
    return pc.if_else(gaps, pa.scalar(None, text.type), text) if pc.any(gaps).as_py() else text


def present_cells(text: Any, places: pd.Index, name: str) -> pd.Series:
    """The cells that are not null, indexed by their place in the file."""
    cells: pd.Series = pd.Series(pd.arrays.ArrowStringArray(text), index=places, name=name)
    return cells.dropna() if text.null_count else cells
