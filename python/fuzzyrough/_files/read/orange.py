"""Orange's header: types and roles on two lines below the names, or in front of each name."""

import re

from fuzzyrough._files.model import LoadedTable

from .cells import Row, tidy
from .columns import Declaration, Kind
from .layout import Layout, count_figures, usual_length

_KINDS: dict[str, Kind | None] = {
    "c": "numeric",
    "continuous": "numeric",
    "d": "nominal",
    "discrete": "nominal",
    "s": "string",
    "string": "string",
    "text": "string",
    # Dates, times of day and seconds all go by this name.
    "t": None,
    "time": None,
    "": None,
}
_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_MISSING = ("", "?", "~", ".", "NA", "nan")
_MOST_TITLES = 5
_PREFIXED = re.compile(r"(?=[^#])([cmiw]?)([CDST]?)#(.+)")


def orange_layout(head: list[Row], table: LoadedTable) -> Layout | None:
    if table.options.header is False or table.options.transpose:
        return None
    width = usual_length(head)
    for start, (line, row) in enumerate(head[:-2][: _MOST_TITLES + 1]):
        if layout := _three_lines(head[start:], table):
            if start:
                table.assume(f"skipped the text above line {line}")
            return layout
        if sum(map(bool, row)) >= width:
            # That was no title, so the table has begun.
            break
    return _one_line(head)


def _three_lines(head: list[Row], table: LoadedTable) -> Layout | None:
    (line, names), (types_line, types), (next_line, flags) = head[:3]
    if not all(cell in _KINDS or " " in cell for cell in map(str.strip, types)):
        return None
    body = head[3:]
    if not all(_is_flag(word) for cell in flags for word in _words(cell.strip())):
        # Where no column has a role, the third line is blank.
        if next_line == types_line + 1:
            return None
        body, flags = head[2:], []
    types, flags = (
        [cell.strip() for cell in (row + [""] * len(names))[: len(names)]] for row in (types, flags)
    )
    has_role = any(word in _ROLES.values() for cell in flags for word in _words(cell))
    keywords = [cell for cell in types if cell and cell in _KINDS]
    # Single letters could be data, so they count only in Orange's own dialect, and if they end.
    has_figures = any(count_figures(row) for _, row in body)
    recur = any(kind == cell for _, row in body for kind, cell in zip(types, row, strict=False))
    has_letters = table.delimiter == "\t" and not all(flags) and (has_figures or not recur)
    is_spelt_out = any(len(keyword) > 1 for keyword in keywords) and (any(flags) or all(types))
    if not (has_role or is_spelt_out or (keywords and has_letters)):
        return None
    declared = [_declare(kind, _words(cell)) for kind, cell in zip(types, flags, strict=True)]
    return Layout(names, line, len(names), 0, body, declared=declared)


def _one_line(head: list[Row]) -> Layout | None:
    line, names = head[0]
    matches = [_PREFIXED.fullmatch(name.strip()) for name in names]
    # A name such as "C# skill" or "S#2" is no declaration.
    is_sure = any(m and ((m[1] and m[2]) or m[3][0].isalpha()) for m in matches)
    if not (is_sure or all(matches)):
        return None
    parts = [m.groups() if m else ("", "", name) for m, name in zip(matches, names, strict=True)]
    declared = [_declare(kind.lower(), [role]) for role, kind, _ in parts]
    return Layout([name for _, _, name in parts], line, len(names), 0, head[1:], declared=declared)


def _is_flag(word: str) -> bool:
    return word in _ROLES or word in _ROLES.values() or "=" in word


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell) if word]


def _declare(kind: str, flags: list[str]) -> Declaration:
    roles = {_ROLES.get(word, word) for word in flags}
    if kind in _KINDS:
        return Declaration(_KINDS[kind], _MISSING, roles=roles)
    categories = [tidy(word) for word in _words(kind)]
    missing = [mark for mark in _MISSING if mark == "?" or mark not in categories]
    return Declaration("nominal", missing, categories, roles=roles)
