"""Columns whose type the file declares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .cells import Cells, missing_markers, present, tidy, with_gaps
from .columns import aligned, as_text, examples, report_stray, without_marked
from .dates import to_dates
from .numerals import as_array, parse_numbers, plain_numbers

Kind = Literal["numeric", "nominal", "string", "date"]


@dataclass(frozen=True)
class Declaration:
    #: None leaves the type to the cells.
    kind: Kind | None
    #: The format's marks for a gap.
    missing: Sequence[str]
    #: None leaves the categories to the cells.
    categories: list[str] | None = None
    date_pattern: str = "ISO8601"
    roles: set[str] = field(default_factory=set)


def declared_column(
    column: Any,
    name: str,
    cells: Cells,
    declared: Declaration,
    options: ReadOptions,
    table: LoadedTable,
) -> Any:
    cell_text = with_gaps(column, missing_markers(options, declared.missing))
    if declared.kind == "nominal":
        return _categories(cell_text, name, cells, declared.categories, table)
    if declared.kind == "numeric":
        plain = plain_numbers(cell_text, options.decimal or ".")
        if plain is not None:
            return without_marked(as_array(plain), options)
    text = present(cell_text, cells.places, name)
    if declared.kind == "numeric":
        values = parse_numbers(text, options.decimal, ".", table)
        report_stray(text, values, "numbers", table)
    elif declared.kind == "date":
        values = to_dates(text, declared.date_pattern)
        report_stray(text, values, "dates", table)
    else:
        values = as_text(text)
    return aligned(values, cells, options)


def _categories(
    text: Any, name: str, cells: Cells, declared: list[str] | None, table: LoadedTable
) -> Any:
    encoded = text.combine_chunks().dictionary_encode()
    spelt = encoded.dictionary.to_pylist()
    labels = [tidy(label) for label in spelt]
    known = dict.fromkeys(sorted(labels) if declared is None else declared)
    if undeclared := [
        cell for cell, label in zip(spelt, labels, strict=True) if label not in known
    ]:
        cell_text = present(text, cells.places, name)
        table.warnings.append(
            f"column {quoted(name)} has values that it does not declare, kept as "
            f"categories: {examples(cell_text[cell_text.isin(undeclared)])}"
        )
    code_of = {label: code for code, label in enumerate(known | dict.fromkeys(labels))}
    distinct = pd.Categorical.from_codes([code_of[label] for label in labels], pd.Index([*code_of]))
    return distinct.take(encoded.indices.fill_null(-1).to_numpy(), allow_fill=True)
