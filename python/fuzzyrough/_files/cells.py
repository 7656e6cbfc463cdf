"""Lines and cells of text, held compactly, and the names of columns."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrough._base.checks import listing
from fuzzyrough._files.model import LoadedTable

#: A line number and the cells on that line.
Row = tuple[int, list[str]]
MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<null>", "<NA>")
#: Categories in a column of text, but no argument against a column of numbers.
PLACEHOLDERS = r"(?i:none|null|nil|na|nan|n/a|n\.a\.|missing|unknown|[-–—.…]+|#[a-z/0]+[!?])"
#: The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'(?=\s*[-+=@])")
NO_ROWS = "the file has column names but no rows of data"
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


def text_lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def is_text(column: Any) -> bool:
    return not isinstance(column, np.ndarray)


def as_mask(truths: Any) -> NDArray[np.bool_]:
    return np.asarray(truths, dtype=bool)


def is_blank(column: Any) -> NDArray[np.bool_]:
    if not is_text(column):
        return as_mask(np.isnan(column))
    return as_mask(pc.equal(pc.utf8_trim_whitespace(column), ""))


def as_one_cell(data: bytes | memoryview) -> Any:
    """All the bytes as an Arrow array of one value, without a copy."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])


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


def collect(rows: Iterator[Row], width: int) -> Cells:
    """Gather rows of one width. A batch at a time, since Python strings are large."""
    lines: list[int] = []
    batches = []
    while batch := list(islice(rows, max(_BATCH_CELLS // width, _FEWEST_BATCH_ROWS))):
        numbers, records = zip(*batch, strict=True)
        lines += numbers
        # One long array is much quicker to make than thousands of short ones.
        flat = pa.array(list(chain.from_iterable(zip(*records, strict=True))), pa.large_string())
        batches.append([flat.slice(i * len(batch), len(batch)) for i in range(width)])
    if not batches:
        raise ValueError(NO_ROWS)
    columns = [pa.chunked_array(parts) for parts in zip(*batches, strict=True)]
    return Cells(columns, pd.Index(lines, name="line"))


def unique_names(written: Iterable[str], table: LoadedTable) -> list[str]:
    wanted = [tidy(name) or f"column_{i}" for i, name in enumerate(written, 1)]
    taken, suffixes = set(wanted), dict[str, Iterator[int]]()
    names = []
    for name in wanted:
        if name in suffixes:
            names.append(next(f"{name}_{k}" for k in suffixes[name] if f"{name}_{k}" not in taken))
        else:
            names.append(name)
            suffixes[name] = count(2)
    if renamed := [new for old, new in zip(wanted, names, strict=True) if old != new]:
        table.warnings.append(f"renamed repeated column names to {listing(renamed)}")
    return names
