"""Cells that are merged down a sheet, as pandas and people do with a label that repeats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fuzzyrough._base.extras import require

SheetRow = tuple[int, tuple[object, ...]]
# openpyxl reports merged cells only in the mode that holds every cell as an object.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


def filled_down(rows: Iterable[SheetRow], xml: bytes) -> Iterator[SheetRow]:
    """Gives the value of each range that starts among `rows` to all its rows."""
    column_number = require("openpyxl").utils.column_index_from_string
    starting = defaultdict(list)
    for letters, top, bottom in _MERGED.findall(xml):
        starting[int(top)].append((column_number(letters.decode()) - 1, int(bottom)))
    held: dict[int, tuple[int, object]] = {}
    for line, row in rows:
        held = {
            column: (bottom, value) for column, (bottom, value) in held.items() if bottom >= line
        }
        held |= {k: (bottom, row[k]) for k, bottom in starting.get(line, ()) if k < len(row)}
        cells = [*row, *[None] * (max(held, default=0) + 1 - len(row))]
        for column, (_, value) in held.items():
            if cells[column] is None:
                cells[column] = value
        yield line, tuple(cells)
