"""ARFF, and KEEL's dialect of it."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .arff_syntax import QUOTED, Instance, parse_list, parse_row, unquote
from .cells import Cells, Row, collect, tidy, unique_names, with_gaps
from .columns import Declaration, typed_column
from .dialect import lines_of
from .numerals import as_array, plain_numbers
from .stored import sparse_columns

_NAME = rf"""{QUOTED}|[^\s{{'"%][^\s{{]*+"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s++({_NAME})\s*+(?:(\{{.*)|(numeric|real|integer|string|date)\b\s*+({_NAME})?)",
    re.IGNORECASE,
)
#: Java's letters, by how many times they are repeated; the last stands for any more.
_JAVA_DATE = {
    **{"y": ["%Y", "%y", "%Y"], "M": ["%m", "%m", "%b", "%B"], "E": ["%a", "%a", "%a", "%A"]},
    **{"d": ["%d"], "D": ["%j"], "H": ["%H"], "h": ["%I"], "m": ["%M"], "s": ["%S"]},
    **{"S": ["%f"], "a": ["%p"], "z": ["%Z"], "Z": ["%z"], "X": ["%z"]},
}
_MISSING = ("", "?", "<null>")
#: Stands for a question mark that is a value until the gaps are known. `tidy` takes the zero off.
_LITERAL_MARK = "?\0"
_Lines = Iterator[tuple[int, str]]
#: A line number, and all the cells on that line or some by their position.
_Row = tuple[int, list[str] | dict[int, str]]


def read_arff(text: bytes, options: ReadOptions, table: LoadedTable) -> None:
    content = (
        (number, stripped)
        for number, line in enumerate(lines_of(text), 1)
        if (stripped := line.strip()) and stripped[0] != "%" and number > (options.skip_rows or 0)
    )
    written, declared, outputs = _read_header(content)
    weights: dict[int, str] = {}
    rows: Iterable[_Row] = _rows(content, declared, weights)
    first, names = list(islice(rows, 1)), unique_names(written, table)
    rows, sparse = chain(first, rows), {}
    if first and isinstance(first[0][1], dict):
        rows = list(rows)
        sparse = _sparse(rows, declared, options)
    dense = [k for k in range(len(names)) if k not in sparse]
    cells = collect(_dense(rows, dense, declared, options), len(dense))
    texts = {
        names[k]: (column, declared[k]) for k, column in zip(dense, cells.columns, strict=True)
    }
    columns = {name: sparse.get(k) for k, name in enumerate(names)}
    if weights:
        table.set_weight(weight := unique_names([*names, "weight"], LoadedTable(None))[-1])
        stated = collect(((line, [weights.get(line, "1")]) for line in cells.places), 1)
        # First, so that the last column is still the class.
        texts[weight], columns = (stated.columns[0], Declaration("numeric")), {weight: 0} | columns
    for name, (column, declaration) in texts.items():
        columns[name] = typed_column(column, name, cells.places, declaration, ".", options, table)
    table.frame = pd.DataFrame(columns, copy=False)

    def spelt() -> pd.DataFrame:
        plain = [pc.replace_substring(column, _LITERAL_MARK, "?") for column, _ in texts.values()]
        return pd.DataFrame(columns | dict(Cells(plain, cells.places).frame([*texts])), copy=False)

    table.spell = spelt
    if outputs in names:
        table.target = outputs
    elif outputs:
        table.warnings.append(f"ignored @outputs {quoted(outputs)}, which is not one column")


def _read_header(content: _Lines) -> tuple[list[str], list[Declaration], str]:
    names: list[str] = []
    declared: list[Declaration] = []
    outputs = ""
    for line, text in content:
        keyword = re.split(r"[\s%]", text, maxsplit=1)[0].lower()
        if keyword == "@data" and names:
            return names, declared, outputs
        if match := _ATTRIBUTE.match(text):
            name, values, kind, pattern = match.groups("")
            names.append(unquote(name))
            declared.append(_nominal(values, line) if values else _plain(kind.lower(), pattern))
        elif keyword in ("@output", "@outputs"):
            outputs = tidy(unquote(text[len(keyword) :].strip()))
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise ValueError(
                f"line {line}: expected a numeric, nominal, string or date @attribute, "
                f"not {quoted(text)}"
            )
    raise ValueError("the ARFF header has no @data line")


def _nominal(text: str, line: int) -> Declaration:
    values = parse_list(text)
    if values is None:
        raise ValueError(f"line {line}: cannot read the values {quoted(text)}")
    labels = (tidy(unquote(value)) for value in values if value not in _MISSING)
    return Declaration("nominal", _MISSING, [label for label in labels if label])


def _plain(kind: str, java_pattern: str) -> Declaration:
    def translate(part: re.Match[str]) -> str:
        if not part[2]:
            return "%%" if part[0] == "%" else part[1].replace("%", "%%") or "'"
        spellings = _JAVA_DATE.get(part[2], [part[0]])
        return spellings[min(len(part[0]), len(spellings)) - 1]

    if kind != "date":
        return Declaration("string" if kind == "string" else "numeric", _MISSING)
    pattern = re.sub(r"'([^']*+)'|([A-Za-z])\2*+|%", translate, unquote(java_pattern))
    return Declaration("date", _MISSING, date_pattern=pattern or "ISO8601")


def _rows(content: _Lines, declared: list[Declaration], weights: dict[int, str]) -> Iterator[_Row]:
    """The cells of each line. Weights go into `weights`, by line."""
    takes_mark = [each.kind == "string" or "?" in (each.categories or ()) for each in declared]

    def cell(position: int, value: str) -> str:
        is_literal = takes_mark[position] and value in ("'?'", '"?"')
        return _LITERAL_MARK if is_literal else unquote(value) or "?"

    for line, text in content:
        row = parse_row(text)
        values = row and _by_position(row, len(declared))
        if row is None or values is None:
            raise ValueError(
                f"line {line}: expected {len(declared)} values, with quotes around any that "
                f"hold spaces or commas, not {quoted(text)}"
            )
        if row.weight:
            weights[line] = _checked_weight(row.weight, line)
        if isinstance(values, dict):
            yield line, {position: cell(position, value) for position, value in values.items()}
        elif "'" in text or '"' in text or "" in values:
            yield line, [cell(position, value) for position, value in enumerate(values)]
        else:
            yield line, values


def _sparse(rows: list[_Row], declared: list[Declaration], options: ReadOptions) -> dict[int, Any]:
    """The columns of plain numbers by position, but for the last, which is usually the class."""
    # Flags stay the categories that they are declared to be, as long as those fit.
    flags = ["0", "1"] if 8 * len(rows) * len(declared) > options.max_bytes else False
    wanted = {
        k for k, d in enumerate(declared[:-1]) if d.kind == "numeric" or d.categories == flags
    }
    cells = [
        (row, position, value)
        for row, (_, values) in enumerate(rows)
        for position, value in (values.items() if isinstance(values, dict) else enumerate(values))
        if position in wanted
    ]
    text = with_gaps(pa.array([value for _, _, value in cells], pa.string()), _MISSING)
    if (numbers := plain_numbers(text, options.decimal or ".")) is None:
        return {}
    places = np.array([cell[:2] for cell in cells], np.int64).reshape(-1, 2).T
    shape = len(rows), max(wanted, default=-1) + 1
    columns = sparse_columns(np.asarray(as_array(numbers)), places[0], places[1], shape, options)
    return {position: column for position, column in enumerate(columns) if position in wanted}


def _dense(
    rows: Iterable[_Row], wanted: list[int], declared: list[Declaration], options: ReadOptions
) -> Iterator[Row]:
    omitted = [(each.categories or ["0"])[0] for each in declared]
    omitted = [_LITERAL_MARK if value == "?" else value for value in omitted]
    for count, (line, values) in enumerate(rows, 1):
        if isinstance(values, dict):
            options.check_size(8 * len(wanted) * count)
            yield line, [values.get(k, omitted[k]) for k in wanted]
        else:
            yield line, values if len(values) == len(wanted) else [values[k] for k in wanted]


def _by_position(row: Instance, width: int) -> list[str] | dict[int, str] | None:
    if not row.is_sparse:
        # A comma may end the line.
        values = row.values[:-1] if row.values[width:] == [""] else row.values
        return values if len(values) == width else None
    words = [word for word in row.values if word]
    indices = [int(word) if word.isdecimal() and len(word) < 10 else width for word in words[::2]]
    if len(words) % 2 or max(indices, default=0) >= width:
        return None
    return dict(zip(indices, words[1::2], strict=True))


def _checked_weight(text: str, line: int) -> str:
    try:
        if 0 <= float(text) < math.inf:
            return text
    except ValueError:
        pass
    raise ValueError(f"line {line}: a weight must be a number of 0 or more, not {quoted(text)}")
