"""A column of a second file, read as more cells of the first file's column.

By themselves a few cells may look like numbers though they name categories, and may not show their
decimal mark, the order of day and month, or the century.
"""

import re
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from fuzzyrough._base.checks import spell
from fuzzyrough._files.cells import MISSING, PLACEHOLDERS
from fuzzyrough._files.columns import Declaration, typed_column, without_marked
from fuzzyrough._files.model import TEXT, LoadedTable, quoted

#: What is left of a number without this is its unit.
_NUMERAL = re.compile(r"(?<=\d)[eE](?=[-+]?\d)|[-+−–<>≤≥=.,'’()\d\s]|(?i:inf(inity)?)")


def read_as_sequel(
    file: LoadedTable, name: str, first: LoadedTable, known: pd.Series, is_nominal: bool
) -> pd.Series:
    """The column `name` of `file`, in the form of the column `known` of `first`."""
    own, cells = file.frame[name], file.cells[name]
    is_text = cells.dtype == TEXT or (
        own.dtype.kind == "O" and pd.api.types.infer_dtype(own.astype(object)) == "string"
    )
    if not is_text:
        return own
    spelt = cells.astype(TEXT).str.strip()
    if known.dtype.kind == "O":
        labels = {str(label): label for label in known.dropna().unique()}
        return spelt.astype(object).map(labels).astype(object).combine_first(own.astype(object))
    if (earlier := first.cells[known.name]).dtype != TEXT:
        file.check([name])
        return own
    earlier, gaps = earlier.str.strip(), [*MISSING, *file.options.marks]
    fresh = spelt[~spelt.isin([*gaps, *earlier.unique()]) & ~spelt.str.fullmatch(PLACEHOLDERS)]
    fresh = fresh.dropna().drop_duplicates()
    if file.decimal in (None, first.decimal or file.decimal):
        text = pd.concat([earlier, fresh], ignore_index=True)
        if (values := _typed(text, first, known)) is not None:
            found = spelt.map(values.set_axis(text)[~text.duplicated().to_numpy()])
            if found.equals(own.astype(found.dtype, errors="ignore")):
                return found
            if not _has_marks_of_its_own(spelt, file, first):
                about = f"column {quoted(name)}"
                file.warnings = [each for each in file.warnings if not each.startswith(about)]
                return found
    if is_nominal:
        labels = dict(zip(earlier, known.astype(object), strict=True))
        return spelt.astype(object).map(({cell: cell for cell in fresh} | labels).get)
    # The file has conventions of its own.
    file.check([name])
    is_alike = (own.dtype.kind == "M") == (known.dtype.kind == "M") and own.dtype.kind != "O"
    if is_alike and not file.lossy.get(name) and _unit(spelt, own) == _unit(earlier, known):
        return own
    words = fresh[~fresh.str.contains("[0-9]")]
    odd = [*file.lossy.get(name, []), *words, *fresh, *spelt][0]
    raise ValueError(
        f"column {quoted(name)} holds {quoted(odd)}, which cannot be read like "
        f"{quoted(earlier[known.notna()].iloc[0])} in training; write both in one way, or name "
        f"marks for gaps with {spell('missing')}"
    )


def _has_marks_of_its_own(spelt: pd.Series, file: LoadedTable, first: LoadedTable) -> bool:
    """Whether it has a number such as 1,234, and an option or its delimiter speaks of that mark."""
    is_other_dialect = file.delimiter in {",", ";"} - {first.delimiter} and file.frame.shape[1] > 1
    marks = ".," if is_other_dialect else file.options.decimal
    return bool(marks and spelt.str.fullmatch(rf"\D*\d{{1,3}}[{marks}]\d{{3}}\D*").any())


def _typed(text: pd.Series, first: LoadedTable, known: pd.Series) -> pd.Series | None:
    """If the cells of `known`, which come first, stay as they are, and all others can be read."""
    table = LoadedTable(None, first.options, delimiter=first.delimiter, decimal=first.decimal)
    cells, name = pa.chunked_array([pa.array(text.fillna("").tolist())]), str(known.name)
    values = pd.Series(typed_column(cells, name, text.index, Declaration(), table))
    is_read = values[len(known) :].notna().all()
    values = without_marked(values, table) if first.options.marks else values
    with suppress(ValueError, TypeError):
        if is_read and values[: len(known)].equals(known.astype(values.dtype)):
            return values
    return None


def _unit(text: pd.Series, values: pd.Series) -> str:
    is_number = values.notna() & (values.dtype.kind in "iuf")
    return _NUMERAL.sub("", "".join(text[is_number][:1]))
