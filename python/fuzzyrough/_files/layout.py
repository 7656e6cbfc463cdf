"""Find the header and the start of the data among the first rows of a text file or a sheet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice, zip_longest
from statistics import median_high

import pandas as pd

from fuzzyrough._base.checks import spell
from fuzzyrough._files.cells import MISSING, PLACEHOLDERS, Row, tidy
from fuzzyrough._files.columns import Declaration, Kind
from fuzzyrough._files.model import LoadedTable, quoted

#: Guesses rest on 100 rows, or on as few as 20 if those already hold many cells.
_SAMPLE_ROWS, _FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS = 100, 20, 100_000
#: Of a wide table, this many columns at either end tell a header from data.
_EDGE_COLUMNS = 250
#: Loosely a number or a date: enough to tell it from a name.
FIGURE = re.compile(
    r"[-+−($€£<>≤≥]*[.,]?\d[-+−\d\s.．,:/'%$€£)eETZ]*|[-+]?inf(inity)?", re.IGNORECASE
)
_MOST_DESCRIPTIVE = 4
_ORANGE_KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete"), "nominal"),
    **dict.fromkeys(("s", "string", "text"), "string"),
    # Dates, times of day and seconds all go by the name of time.
    **dict.fromkeys(("t", "time", "")),
}
_ORANGE_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_ORANGE_MISSING = ("", "?", "~", ".", "NA", "nan")
_PREFIXED = re.compile(r"(?=[^#])([cmiw]?)([CDST]?)#(.+)")


@dataclass(frozen=True)
class Layout:
    #: The header's cells, or None if there is no header.
    header: list[str] | None
    first_line: int
    width: int
    #: The fewest cells that a row may have.
    needed: int
    #: The first rows of data.
    body: list[Row]
    #: The rows between the header and the data.
    left_out: list[list[str]] = field(default_factory=list)
    #: The columns' names, if they take two rows.
    names: list[str] | None = None
    #: What the file says about its columns, by position.
    declared: list[Declaration] = field(default_factory=list)

    @cached_property
    def figures(self) -> list[int]:
        """The columns in which the first row of data has one."""
        return [k for k, cell in enumerate(self.body[0][1]) if FIGURE.fullmatch(cell.strip())]

    def fits(self, row: list[str]) -> bool:
        return len(row) >= self.needed and not "".join(row[self.width :]).strip()

    def padded(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, row in rows:
            if not self.fits(row):
                raise ValueError(
                    f"line {line} has {len(row)} cells, starting {quoted(row[0])}, but line "
                    f"{self.first_line} has {self.width}; mend it, or give "
                    f"{spell('delimiter')} or {spell('skip_rows')}"
                )
            yield line, (row + [""] * (self.width - len(row)))[: self.width]


def first_rows(rows: Iterator[Row], table: LoadedTable) -> list[Row]:
    head = list(islice(rows, _FEWEST_SAMPLE_ROWS))
    if not head:
        raise ValueError("the file has no rows" + (" left" if table.options.skip_rows else ""))
    wanted = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(head[-1][1]))
    return head + list(islice(rows, max(wanted - len(head), 0)))


def find_layout(head: list[Row], table: LoadedTable) -> Layout:
    options = table.options
    gaps = {*MISSING, *options.marks}
    sample = [["" if cell in gaps else cell for cell in map(str.strip, row)] for _, row in head]
    header = False if options.transpose else table.has_header
    if header is not False and (declared := _orange_layout(head, sample, table)):
        return declared
    if options.header is not False and (names := _uneven_header(sample, table)):
        head[0], sample[0] = (head[0][0], names), names
    start = _first_row(head, sample, header) if options.skip_rows is None else 0
    first_line, first = head[start]
    if header is None and (header := _is_header(sample[start:])):
        _check_names(sample[start], first_line, table)
    table.has_header = header
    if start:
        _report_titles(head[:start], first_line, sample[start:] if header else [], table)
    if not header and not options.transpose:
        table.assume("no header")

    body, units = head[start + 1 if header else start :], list[list[str]]()
    while header and not options.all_rows and len(units) < _MOST_DESCRIPTIVE and body:
        if not _is_descriptive(sample[-len(body) :]):
            break
        line, row = body.pop(0)
        units.append(row)
        report_left_out(f"line {line}, which looks like units or names", table)
    needed = _extent(first) if header else min(len(first), usual_length(body))
    # Titles of groups either pass for the header, or are so few that they pass for a title.
    top = start if units else start - 1
    is_pair = header and top >= 0 and head[top + 1][0] == head[top][0] + 1
    if joined := _joined_names(sample[top], sample[top + 1], sample[start]) if is_pair else None:
        table.assume("a header of two rows")
    return Layout(first if header else None, first_line, len(first), needed, body, units, joined)


def _joined_names(titles: list[str], lower: list[str], alone: list[str]) -> list[str] | None:
    """Each title spans the columns up to the next. None if one row `alone` tells as many apart."""
    if len(titles) != len(lower) or len({*titles} - {""}) < 2 or _extent(titles) < 3:
        return None
    spans = pd.Series(titles, dtype="string").replace({"": pd.NA}).ffill().fillna("").tolist()
    names = [f"{spans[k]} {name}".strip() if name else titles[k] for k, name in enumerate(lower)]
    joined, single = ({*compress(row, spans)} - {""} for row in (names, alone))
    return names if len(joined) > len(single) else None


def report_left_out(what: str, table: LoadedTable) -> None:
    table.warnings.append(f"left out {what}; if that is data, give {spell('all_rows', True)}")


def _check_names(names: list[str], line: int, table: LoadedTable) -> None:
    if 2 * count_figures(names) > len(names):
        advice = f"line {line} holds numbers; if they are data, give {spell('header', False)}"
        if not _go_one_way(_steps(names)):
            raise ValueError(f"{advice}, and if they are names, {spell('header', True)}")
        table.warnings.append(f"the header on {advice}")


def _first_row(head: list[Row], sample: list[list[str]], header: bool | None) -> int:
    """The table's, below any titles or box."""
    start = _count_titles(sample)
    if start and len(head[0][1]) >= len(head[start][1]):
        # Sparse rows of full width may be part of the table, unless a header or a number follows.
        header_follows = len(sample) > start + 1 and _is_header(sample[start:])
        start = start if header_follows or (not header and count_figures(sample[start][:1])) else 0
    if any("?" in map(str.strip, row) for _, row in head[:start]):
        raise _unclear_start(head[0], head[start])
    # A box has a header of its own, and ends at a blank line.
    for k in range(start + 2, (len(sample) + start) // 2 if header is not False else 0):
        names = [*filter(None, sample[k])]
        is_new = head[k][0] > head[k - 1][0] + 1 and sample[k] not in sample[:k]
        if is_new and len({*names}) == len(names) and _is_over_figures(sample[k:]):
            n_rows = sum(count_figures(row) > 0 for row in sample[start:k])
            if n_rows > 1:
                raise _unclear_start(head[start], head[k])
            start = k if n_rows else start
    return start


def _unclear_start(upper: Row, lower: Row) -> ValueError:
    return ValueError(
        f"the table may start on line {upper[0]} or on line {lower[0]}; "
        f"give {spell('skip_rows', upper[0] - 1)} or {spell('skip_rows', lower[0] - 1)}"
    )


def _report_titles(
    titles: list[Row], first_line: int, headed: list[list[str]], table: LoadedTable
) -> None:
    """A title is only noted where it cannot be a row of data. `headed` starts at the header."""
    skipped = f"skipped the text above line {first_line}"
    is_sure = any(figures for *_, figures in _columns(headed)) or usual_length(titles) == 1
    if headed and is_sure and not any(count_figures(row[1:]) for _, row in titles):
        table.assume(skipped)
    else:
        text, keep = " ".join(titles[0][1]).strip(), spell("skip_rows", titles[0][0] - 1)
        table.warnings.append(f"{skipped}, starting {quoted(text)}; if that is data, give {keep}")


def _uneven_header(sample: list[list[str]], table: LoadedTable) -> list[str] | None:
    """Mend a header as NumPy writes it (after a #) or as R does (no name over the row names)."""
    names, *body = sample
    if not body or len(names) < 2 or not all(names) or count_figures(names) or _is_header(body):
        return None
    if names[0] == "#" and len(names) == len(body[0]) + 1:
        return names[1:]
    if names[0].startswith("# "):
        return [names[0][2:], *names[1:]] if len(names) == len(body[0]) else None
    one_short = max(map(_extent, body)) == min(map(len, body)) == len(names) + 1
    if one_short and len({row[0] for row in body}) == len(body):
        table.warnings.append("the header is one name short, so the first column has none")
        return ["", *names]
    return None


def _extent(row: list[str]) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def usual_length(rows: list[Row]) -> int:
    return median_high(len(row) for _, row in rows)


def count_figures(cells: list[str]) -> int:
    return sum(map(bool, map(FIGURE.fullmatch, cells)))


def _count_titles(sample: list[list[str]]) -> int:
    # A preamble's lines have lengths of their own, and a full header follows them.
    length = median_high(map(len, sample[len(sample) // 2 :]))
    full = next(k for k, row in enumerate(sample) if length in (len(row), _extent(row)))
    if full and _extent(sample[full]) == length and _is_over_figures(sample[full:]):
        return full + _count_titles(sample[full:])
    width = median_high(sum(map(bool, row)) for row in sample[len(sample) // 2 :])
    for count, row in enumerate(sample):
        filled = list(filter(None, row))
        sparse = 2 * len(filled) <= width or _extent(row) <= min(2, width - 1)
        row_labels = not row[0] and len(filled) == width - 1
        if not filled or FIGURE.fullmatch(filled[0]):
            return count
        is_comment = filled[0].startswith("# ") or (filled[0] == "#" and len(row) > length)
        if not is_comment and (row_labels or not sparse):
            return count
    return 0


def _columns(sample: list[list[str]]) -> Iterator[tuple[str, list[str], bool]]:
    """Each column's top cell, its other values, and whether those are figures."""
    columns = list(zip_longest(*sample, fillvalue=""))
    del columns[_EDGE_COLUMNS:-_EDGE_COLUMNS]
    for top, *rest in columns:
        if values := list(filter(None, rest)):
            yield top, values, 2 * count_figures(values) > len(values)


def _is_header(sample: list[list[str]]) -> bool:
    columns = [column for column in _columns(sample) if column[0]]
    over_figures = [top for top, _, figures in columns if figures]
    labels = [(top, values) for top, values, figures in columns if not figures]
    recurring = sum(top in values for top, values in labels)
    named = len(over_figures) - count_figures(over_figures)
    if not over_figures:
        return 2 * recurring <= len(labels)
    if 2 * named >= len(over_figures) + bool(recurring):
        return True
    if recurring:
        return False
    # Names can be numbers too: years, wavelengths, or 0, 1, 2 as pandas writes them.
    steps = _steps(over_figures)
    return bool(
        (named and _go_one_way(steps))
        or (len(steps) > 1 and (steps == 1).all() and "".join(over_figures).isdecimal())
        or _counts_up_alone(sample)
        or any(len(values) >= 5 * len(set(values)) for _, values in labels)
    )


def _counts_up_alone(sample: list[list[str]]) -> bool:
    """Whether the first row is too orderly for chance, and the next ones are not."""

    def counts_up(row: list[str]) -> bool:
        steps = _steps(row[:_EDGE_COLUMNS])
        is_even = len(steps) >= 3 and steps.nunique() == 1
        return (is_even or len(steps) >= 7) and _go_one_way(steps)

    return len(sample) > 2 and counts_up(sample[0]) and not any(map(counts_up, sample[1:6]))


def _steps(cells: list[str]) -> pd.Series:
    """From each number among the cells to the next."""
    numbers = pd.to_numeric(pd.Series(cells).str.replace(",", "."), errors="coerce")
    return numbers.dropna().diff().dropna()


def _go_one_way(steps: pd.Series) -> bool:
    return bool((steps > 0).all() or (steps < 0).all())


def _is_over_figures(sample: list[list[str]]) -> bool:
    """Whether the first row has words of its own over several columns of figures."""
    columns = [column for column in _columns(sample) if column[0]]
    words = [top for top, _, figures in columns if figures]
    # Dashes alone are units, but beside a name they are a row's gaps.
    said = {cell for cell in sample[0] if cell and not re.fullmatch(PLACEHOLDERS, cell)}
    return (
        len(words) >= 2
        and not (said and said.isdisjoint(words))
        and not count_figures(sample[0])
        and not any(top in values for top, values, _ in columns)
    )


def _is_descriptive(sample: list[list[str]]) -> bool:
    """Units stand over numbers, and the positions of genes over letters."""
    if not sample:
        return False
    later = _columns([sample[0], *sample[_MOST_DESCRIPTIVE:]])
    over_words = [count_figures([top]) > count_figures(rest) for top, rest, _ in later if top]
    return _is_over_figures(sample) or sum(over_words) > max(2, len(over_words) / 2)


def _orange_layout(head: list[Row], sample: list[list[str]], table: LoadedTable) -> Layout | None:
    """Orange puts types and roles on two lines below the names, or in front of each name."""
    start = _count_titles(sample)
    layout = _declared_below(head[start:], table) if len(head) > start + 2 else None
    if layout and start:
        table.assume(f"skipped the text above line {layout.first_line}")
    return layout or _declared_in_names(head)


def _declared_below(head: list[Row], table: LoadedTable) -> Layout | None:
    (line, names), (types_line, types), (next_line, flags) = head[:3]
    if not all(cell in _ORANGE_KINDS or " " in cell for cell in map(str.strip, types)):
        return None
    body = head[3:]
    words = {word for cell in flags for word in _words(cell.strip())}
    if not all("=" in word for word in words - {*_ORANGE_ROLES, *_ORANGE_ROLES.values()}):
        # Where no column has a role, the third line is blank.
        if next_line == types_line + 1:
            return None
        body, flags = head[2:], []
    types, flags = (
        [cell.strip() for cell in (row + [""] * len(names))[: len(names)]] for row in (types, flags)
    )
    has_role = any(word in _ORANGE_ROLES.values() for cell in flags for word in _words(cell))
    keywords = [cell for cell in types if cell and cell in _ORANGE_KINDS]
    # Single letters could be data, so they count only in Orange's own dialect, and if they end.
    has_figures = any(count_figures(row) for _, row in body)
    recur = any(kind == cell for _, row in body for kind, cell in zip(types, row, strict=False))
    has_letters = table.delimiter == "\t" and not all(flags) and (has_figures or not recur)
    is_spelt_out = any(len(keyword) > 1 for keyword in keywords) and (any(flags) or all(types))
    if not (has_role or is_spelt_out or (keywords and has_letters)):
        return None
    declared = [_declare(kind, _words(cell)) for kind, cell in zip(types, flags, strict=True)]
    return Layout(names, line, len(names), 0, body, declared=declared)


def _declared_in_names(head: list[Row]) -> Layout | None:
    line, names = head[0]
    matches = [_PREFIXED.fullmatch(name.strip()) for name in names]
    # A name such as "C# skill" or "S#2" is no declaration.
    is_sure = any(m and ((m[1] and m[2]) or m[3][0].isalpha()) for m in matches)
    if not (is_sure or all(matches)):
        return None
    parts = [m.groups() if m else ("", "", name) for m, name in zip(matches, names, strict=True)]
    declared = [_declare(kind.lower(), [role]) for role, kind, _ in parts]
    return Layout([name for _, _, name in parts], line, len(names), 0, head[1:], declared=declared)


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell) if word]


def _declare(kind: str, flags: list[str]) -> Declaration:
    roles = {_ORANGE_ROLES.get(word, word) for word in flags}
    if kind in _ORANGE_KINDS:
        return Declaration(_ORANGE_KINDS[kind], _ORANGE_MISSING, roles=roles)
    categories = [tidy(word) for word in _words(kind)]
    missing = [mark for mark in _ORANGE_MISSING if mark == "?" or mark not in categories]
    return Declaration("nominal", missing, categories, roles=roles)
