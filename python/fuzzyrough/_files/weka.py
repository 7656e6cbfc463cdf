"""ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import arff
import pandas as pd

from .cells import Row, collect, missing_markers, present_cells, tidy, unique_names
from .columns import as_frame, as_text, examples, report_stray, without_marked
from .dates import to_dates
from .model import LoadedTable, ReadOptions, quoted
from .numerals import parse_numbers, plain_numbers
from .source import check_size

_NAME = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_NAME})\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date)\b\s*({_NAME})?)",
    re.IGNORECASE,
)
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"},
    **{"ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "XXX": "%z", "EEE": "%a"},
}
_MISSING = ("", "?", "<null>")


class _Attribute(NamedTuple):
    name: str
    kind: str
    categories: list[str]
    date_pattern: str


def read_arff(lines: Iterable[str], options: ReadOptions, table: LoadedTable) -> None:
    content = (
        (number, text)
        for number, line in enumerate(lines, 1)
        if (text := line.strip()) and text[0] != "%" and number > (options.skip_rows or 0)
    )
    attributes, outputs = _read_header(content)
    names = unique_names((attribute.name for attribute in attributes), table)
    cells = collect(_rows(content, attributes, options.max_bytes), len(names))
    table.cells = cells.set_axis(names, axis="columns")
    columns = {
        name: _typed(table.cells[name], attribute, options, table)
        for name, attribute in zip(names, attributes, strict=True)
    }
    table.frame = as_frame(columns, table)
    if outputs in names:
        table.target = outputs
    elif outputs:
        table.warnings.append(f"ignored @outputs {quoted(outputs)}, which is not one column")


def _read_header(content: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], str]:
    attributes: list[_Attribute] = []
    outputs = ""
    for line, text in content:
        keyword = text.split()[0].lower()
        if keyword == "@data" and attributes:
            return attributes, outputs
        if match := _ATTRIBUTE.match(text):
            name, values, kind, pattern = match.groups("")
            attributes.append(
                _Attribute(
                    _unquote(name), kind.lower(), _categories(values, line), _unquote(pattern)
                )
            )
        elif keyword in ("@output", "@outputs"):
            outputs = tidy(_unquote(text[len(keyword) :].strip()))
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise ValueError(
                f"line {line}: expected a numeric, nominal, string or date @attribute, "
                f"not {quoted(text)}"
            )
    raise ValueError("the ARFF header has no @data line")


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text


def _categories(values: str, line: int) -> list[str]:
    if not values.strip():
        return []
    try:
        declared = arff.loads(f"@relation r\n@attribute a {{{values}}}\n@data")["attributes"][0][1]
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"line {line}: cannot read the values {quoted(values)}") from error
    return [tidy(value or "?") for value in declared]


def _rows(
    content: Iterator[tuple[int, str]], attributes: list[_Attribute], max_bytes: int
) -> Iterator[Row]:
    # Every attribute is declared a string, so that liac-arff splits cells and changes none.
    header = ["@relation r", *(f"@attribute a{i} string" for i in range(len(attributes))), "@data"]
    waiting: list[str] = []
    decoders = {
        sparse: arff.load(chain(header, iter(waiting.pop, None)), return_type=kind)["data"]
        for sparse, kind in ((False, arff.DENSE_GEN), (True, arff.LOD_GEN))
    }
    omitted = [(attribute.categories or ["0"])[0] for attribute in attributes]
    unpacked = 0
    for line, text in content:
        sparse = text.startswith("{")
        waiting.append(text if text.count(",") < len(attributes) else text.removesuffix(","))
        try:
            values = next(decoders[sparse])
        except (arff.ArffException, ValueError, TypeError, IndexError) as error:
            raise ValueError(
                f"line {line}: expected {len(attributes)} values, with quotes around any that "
                f"hold spaces or commas, not {quoted(text)}"
            ) from error
        if sparse:
            unpacked += 8 * len(attributes)
            check_size(unpacked, max_bytes)
            values = [values.get(i, default) for i, default in enumerate(omitted)]
        yield line, ["?" if value is None else value for value in values]


def _typed(
    cells: pd.Series, attribute: _Attribute, options: ReadOptions, table: LoadedTable
) -> pd.Series:
    markers = missing_markers(options, _MISSING)
    numeric = attribute.kind in ("numeric", "real", "integer")
    if numeric and (numbers := plain_numbers(cells, markers)) is not None:
        return without_marked(numbers, options)
    text = present_cells(cells, markers)
    if attribute.kind == "string":
        return as_text(text)
    if attribute.kind == "date":
        dates = to_dates(text, _strptime_pattern(attribute.date_pattern) or "ISO8601")
        report_stray(text, dates, "dates", table)
        return dates
    if numeric:
        numbers = parse_numbers(text, options.decimal or ".", None, table)
        report_stray(text, numbers, "numbers", table)
        return without_marked(numbers, options)
    labels = as_text(text)
    declared = [value for value in attribute.categories if value not in _MISSING]
    if len(undeclared := labels[~labels.isin(declared)]):
        table.warnings.append(
            f"column {quoted(text.name)} has values that it does not declare, kept as "
            f"categories: {examples(undeclared)}"
        )
    return labels.astype(pd.CategoricalDtype(list(dict.fromkeys([*declared, *undeclared]))))


def _strptime_pattern(java: str) -> str:
    return re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda part: part[1] or _JAVA_DATE.get(part[0], part[0]),
        java,
    )
