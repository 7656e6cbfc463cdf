"""ARFF, and KEEL's dialect of it, by Weka's rules and in linear time."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrough._files.cells import Cells, Row, tidy, with_gaps
from fuzzyrough._files.columns import Declaration, typed_column
from fuzzyrough._files.model import TEXT, LoadedTable, quoted
from fuzzyrough._files.names import unique_names
from fuzzyrough._files.numerals import as_array, plain_numbers
from fuzzyrough._files.programs import sparse_columns
from fuzzyrough._files.unpacking import text_lines

#: Every repeat is possessive, so that no text is looked at twice.
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
#: Weka takes any % for a comment. Here 50% stays a value, as other programs write it.
_WORD = r"""[^\s,{}%'"](?:[^\s,{}%]|%(?!\s++[^\s,}]))*+"""
_TOKEN = re.compile(rf"\s*+({_QUOTED}|[,{{}}]|{_WORD}|%.*+|\S.*+)", re.DOTALL)
_IS_QUOTED = re.compile(_QUOTED, re.DOTALL)
_SPECIAL = re.compile(r"""[\s{}%'"]""")
_ESCAPE = re.compile(r"\\(?:u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_NAME = rf"""{_QUOTED}|[^\s{{'"%][^\s{{]*+"""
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


def read_arff(text: bytes, table: LoadedTable) -> None:
    lines = islice(enumerate(map(str.strip, text_lines(text)), 1), table.options.skip_rows, None)
    content = ((number, line) for number, line in lines if line and line[0] != "%")
    written, declared, outputs = _read_header(content)
    weights, table.decimal = dict[int, str](), table.decimal or "."
    rows: Iterable[_Row] = _rows(content, declared, weights)
    first, names = list(islice(rows, 1)), unique_names(written, table)
    rows, sparse = chain(first, rows), {}
    if first and isinstance(first[0][1], dict):
        sparse = _sparse(rows := list(rows), declared, table)
    dense = [k for k in range(len(names)) if k not in sparse]
    cells = Cells.of(_dense(rows, dense, declared, table), len(dense))
    texts = {names[k]: (cells.columns[i], declared[k]) for i, k in enumerate(dense)}
    columns = {name: sparse.get(k) for k, name in enumerate(names)}
    if weights:
        table.set_weight(weight := unique_names([*names, "weight"], LoadedTable(None))[-1])
        stated = pa.chunked_array([[weights.get(line, "1") for line in cells.places]])
        # First, so that the last column is still the class.
        texts[weight], columns = (stated, Declaration("numeric")), {weight: None} | columns
    for name, (column, declaration) in texts.items():
        columns[name] = typed_column(column, name, cells.places, declaration, table)
    table.frame = pd.DataFrame(columns, copy=False)

    def spelt(column: Any) -> Any:
        return pd.array(pc.replace_substring(column, _LITERAL_MARK, "?"), TEXT)

    table.spell = lambda: pd.DataFrame(columns | {k: spelt(v[0]) for k, v in texts.items()})
    if outputs in names:
        table.target = outputs
    elif outputs:
        table.warnings.append(f"ignored @outputs {quoted(outputs)}, which is not one column")


def _read_header(content: _Lines) -> tuple[list[str], list[Declaration], str]:
    names, declared, outputs = list[str](), list[Declaration](), ""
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
    tokens = _tokens(text)
    values = _values(tokens[1 : tokens.index("}")]) if "}" in tokens else None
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
        values, weight = parse_row(text, len(declared))
        if values is None:
            raise ValueError(
                f"line {line}: expected {len(declared)} values, with quotes around any that "
                f"hold spaces or commas, not {quoted(text)}"
            )
        if weight:
            if not 0 <= pd.to_numeric(weight, errors="coerce") < np.inf:
                raise ValueError(f"line {line}: a weight must be a number of 0 or more")
            weights[line] = weight
        if isinstance(values, dict):
            yield line, {position: cell(position, value) for position, value in values.items()}
        elif "'" in text or '"' in text or "" in values:
            yield line, [cell(position, value) for position, value in enumerate(values)]
        else:
            yield line, values


def _sparse(rows: list[_Row], declared: list[Declaration], table: LoadedTable) -> dict[int, Any]:
    """The columns of plain numbers by position, but for the last, which is usually the class."""
    # Flags stay the categories that they are declared to be, as long as those fit.
    flags = ["0", "1"] if 8 * len(rows) * len(declared) > table.options.max_bytes else False
    numeric = (k for k, d in enumerate(declared) if d.kind == "numeric" or d.categories == flags)
    wanted = {*numeric} - {len(declared) - 1}
    cells = [
        (row, position, value)
        for row, (_, values) in enumerate(rows)
        for position, value in (values.items() if isinstance(values, dict) else enumerate(values))
        if position in wanted
    ]
    text = with_gaps(pa.array([value for _, _, value in cells], pa.string()), _MISSING)
    if (numbers := plain_numbers(text, table.decimal)) is None:
        return {}
    places = np.array([cell[:2] for cell in cells], np.int64).reshape(-1, 2).T
    values = np.asarray(as_array(numbers))
    return dict(sparse_columns(values, places, len(rows), sorted(wanted), table))


def _dense(
    rows: Iterable[_Row], wanted: list[int], declared: list[Declaration], table: LoadedTable
) -> Iterator[Row]:
    omitted = [(each.categories or ["0"])[0] for each in declared]
    omitted = [_LITERAL_MARK if value == "?" else value for value in omitted]
    for count, (line, values) in enumerate(rows, 1):
        if isinstance(values, dict):
            table.check_size(8 * len(wanted) * count)
            yield line, [values.get(k, omitted[k]) for k in wanted]
        else:
            yield line, values if len(values) == len(wanted) else [values[k] for k in wanted]


def parse_row(text: str, width: int) -> tuple[list[str] | dict[int, str] | None, str]:
    """The values as written, or None if they make no row, and the row's weight."""
    is_plain, weight = not _SPECIAL.search(text), ""
    tokens = [] if is_plain else _tokens(text)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight, tokens = tokens[-2], tokens[: -4 if tokens[-4] == "," else -3]
    if tokens[:1] == ["{"] and tokens[-1] == "}" and (pairs := _values(tokens[1:-1])) is not None:
        words = [word for word in pairs if word]
        indices = [int(w) if w.isdecimal() and len(w) < 10 else width for w in words[::2]]
        is_row = len(words) % 2 == 0 and max(indices, default=0) < width
        return dict(zip(indices, words[1::2], strict=True)) if is_row else None, weight
    values = text.split(",") if is_plain else _values(tokens) or []
    # A comma may end the line.
    return values[:width] if len(values) >= width and values[width:] in ([], [""]) else None, weight


def unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return _ESCAPE.sub(_unescape, value[1:-1])


def _unescape(match: re.Match[str]) -> str:
    code, octal, letter = match.groups()
    if letter:
        return _CONTROLS.get(letter, letter)
    return chr(int(code, 16) if code else int(octal, 8))


def _tokens(text: str) -> list[str]:
    """None at all if a quote is left open."""
    tokens: list[str] = _TOKEN.findall(text.rstrip())
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    # An open quote takes the rest of the line, so it can only be the last.
    is_open = tokens and tokens[-1][0] in "'\"" and not _IS_QUOTED.fullmatch(tokens[-1])
    return [] if is_open else tokens


def _values(tokens: list[str]) -> list[str] | None:
    """Commas, spaces and tabs all separate values, and nothing between commas is an empty one."""
    if "{" in tokens or "}" in tokens:
        return None
    values, previous = [], ","
    for token in [*tokens, ","] if tokens else []:
        if token != "," or previous == ",":
            values.append("" if token == "," else token)
        previous = token
    return values
