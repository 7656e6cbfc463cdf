"""Cell text, held compactly, and the names of columns."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice

import pandas as pd

from .model import LoadedTable, ReadOptions, quoted

#: A line number and the cells on that line.
Row = tuple[int, list[str]]
#: Arrow holds a short cell in about a quarter of the memory.
TEXT = pd.StringDtype("pyarrow" if find_spec("pyarrow") else "python")
MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<null>", "<NA>")
_BATCH_CELLS = 100_000
_FEWEST_BATCH_ROWS = 500


def missing_markers(options: ReadOptions, usual: Sequence[str] = MISSING) -> list[str]:
    extra = [options.missing] if isinstance(options.missing, str) else options.missing or ()
    return [*usual, *(str(marker).strip() for marker in extra)]


def tidy(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\0\ufeff").strip()


def present_cells(cells: pd.Series, markers: Sequence[str]) -> pd.Series:
    stripped = cells.str.strip()
    return stripped[~stripped.isin(markers)]


def collect(rows: Iterator[Row], width: int) -> pd.DataFrame:
    """Gather rows of one width. A batch at a time, since Python strings are large."""
    batches = []
    while batch := list(islice(rows, max(_BATCH_CELLS // width, _FEWEST_BATCH_ROWS))):
        lines, records = zip(*batch, strict=True)
        # One long array is much quicker to make than thousands of short ones.
        flat = pd.Series(list(chain.from_iterable(zip(*records, strict=True))), dtype=TEXT).array
        columns = {i: flat[i * len(lines) : (i + 1) * len(lines)] for i in range(width)}
        batches.append(pd.DataFrame(columns, index=pd.Index(lines), copy=False))
    if not batches:
        raise ValueError("the file has column names but no rows of data")
    return batches[0] if len(batches) == 1 else pd.concat(batches)


def unique_names(written: Iterable[str], table: LoadedTable) -> list[str]:
    wanted = [tidy(name) or f"column_{i}" for i, name in enumerate(written, 1)]
    taken = set(wanted)
    last_suffix: dict[str, int] = {}
    names, renamed = [], []
    for name in wanted:
        unique = name
        if name in last_suffix:
            while unique in taken:
                last_suffix[name] += 1
                unique = f"{name}_{last_suffix[name]}"
            taken.add(unique)
            renamed.append(f"{quoted(name)} to {quoted(unique)}")
        last_suffix.setdefault(name, 1)
        names.append(unique)
    if renamed:
        more = f" and {len(renamed) - 5} more" if len(renamed) > 5 else ""
        table.warnings.append(f"renamed repeated column names: {', '.join(renamed[:5])}{more}")
    return names
