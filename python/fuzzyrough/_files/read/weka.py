"""ARFF, and KEEL's dialect of it."""

import math
import re
from collections.abc import Iterator

import pandas as pd
import pyarrow.compute as pc

from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

from .arff_syntax import QUOTED, Instance, parse_list, parse_row, unquote
from .cells import Cells, Row, collect, tidy, unique_names
from .declared import Declaration, declared_column
from .dialect import lines_of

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


def read_arff(text: bytes, options: ReadOptions, table: LoadedTable) -> None:
    content = (
        (number, stripped)
        for number, line in enumerate(lines_of(text), 1)
        if (stripped := line.strip()) and stripped[0] != "%" and number > (options.skip_rows or 0)
    )
    written, declared, outputs = _read_header(content)
    weights: dict[int, str] = {}
    cells = collect(_rows(content, declared, weights, options), len(declared))
    names = unique_names(written, table)
    if weights:
        # First, so that the last column is still the class.
        table.weight = unique_names([*names, "weight"], LoadedTable(None))[-1]
        table.not_features[table.weight] = "the weights of the rows"
        stated = collect(((line, [weights.get(line, "1")]) for line in cells.places), 1)
        cells = Cells(stated.columns + cells.columns, cells.places)
        names, declared = [table.weight, *names], [Declaration("numeric", ()), *declared]
    columns = {
        name: declared_column(column, name, cells, declaration, options, table)
        for name, column, declaration in zip(names, cells.columns, declared, strict=True)
    }
    table.frame = pd.DataFrame(columns, copy=False)
    table.spell = lambda: Cells(
        [pc.replace_substring(column, _LITERAL_MARK, "?") for column in cells.columns], cells.places
    ).frame(names)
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


def _rows(
    content: _Lines, declared: list[Declaration], weights: dict[int, str], options: ReadOptions
) -> Iterator[Row]:
    """The cells of each line. Weights go into `weights`, by line."""
    omitted = [(each.categories or ["0"])[0] for each in declared]
    omitted = [_LITERAL_MARK if value == "?" else value for value in omitted]
    takes_mark = [each.kind == "string" or "?" in (each.categories or ()) for each in declared]
    unpacked = 0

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
            unpacked += 8 * len(declared)
            options.check_size(unpacked)
            cells = omitted.copy()
            for position, value in values.items():
                cells[position] = cell(position, value)
            yield line, cells
        elif "'" in text or '"' in text or "" in values:
            yield line, [cell(position, value) for position, value in enumerate(values)]
        else:
            yield line, values


def _by_position(row: Instance, width: int) -> list[str] | dict[int, str] | None:
    if not row.is_sparse:
        # A comma may end the line.
        values = row.values[:-1] if row.values[width:] == [""] else row.values
        return values if len(values) == width else None
    words = [word for word in row.values if word]
    indices = [int(word) if re.fullmatch("[0-9]{1,9}", word) else width for word in words[::2]]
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
