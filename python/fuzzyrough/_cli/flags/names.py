"""Finding the columns that a flag names."""

from collections.abc import Sequence

from fuzzyrough._base.checks import listing
from fuzzyrough._table.names import suggestion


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
