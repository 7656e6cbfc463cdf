"""The flags that give columns their roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fuzzyrough._base.checks import listing
from fuzzyrough._cli.flags.groups import flag_maker
from fuzzyrough._table.names import suggestion

_flag = flag_maker("Columns (COLS: names with commas between, or the flag repeated)")


@dataclass(frozen=True)
class ColumnFlags:
    target: Annotated[
        str | None,
        _flag("By default the one the file declares, else the last.", "COL", "--target", "-t"),
    ] = None
    task: Annotated[str | None, _flag("classification or regression.", "NAME")] = None
    nominal: Annotated[
        list[str] | None, _flag("Numbers to take as categories, or 'all'.", "COLS")
    ] = None
    exclude: Annotated[list[str] | None, _flag("Columns that play no part.", "COLS")] = None
    group: Annotated[list[str] | None, _flag("Columns that enter together.", "NAME=COLS")] = None
    fuzzy: Annotated[
        list[str] | None, _flag("The memberships of a fuzzy attribute.", "NAME=COLS")
    ] = None
    sample_weight: Annotated[str | None, _flag("The column of row weights.", "COL")] = None
    class_weight: Annotated[
        str,
        _flag("auto, balanced, none, the rarer class's share, or CLASS=WEIGHT,...", "RULE"),
    ] = "auto"


def find_column(given: str, names: Sequence[str], flag: str) -> str:
    """The column that the user means, who may have typed it in another letter case."""
    if given in names:
        return given
    alike = _spelled_alike(given, names)
    if len(alike) > 1:
        raise ValueError(f"{flag}: {given!r} could be {alike[0]!r} or {alike[1]!r}")
    if not alike:
        hint = suggestion(given, names) or f"; the columns are {listing(names, 10)}"
        raise ValueError(f"{flag}: there is no column {given!r}{hint}")
    return alike[0]


def find_columns(given: Sequence[str] | None, names: Sequence[str], flag: str) -> list[str] | None:
    """Commas separate names, except in a text that is itself a column's name."""
    if not given:
        return None
    parts = (
        part
        for text in given
        for part in ([text] if _spelled_alike(text, names) else text.split(","))
    )
    return [find_column(part, names, flag) for part in parts]


def find_groups(
    given: Sequence[str] | None, names: Sequence[str], flag: str
) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in given or []:
        name, _, members = text.partition("=")
        if not (name and members):
            raise ValueError(f"{flag} must be like colour=red,green,blue, not {text!r}")
        groups.setdefault(name, []).extend(find_columns([members], names, flag) or [])
    return groups


def _spelled_alike(given: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.strip().casefold() == given.strip().casefold()]
