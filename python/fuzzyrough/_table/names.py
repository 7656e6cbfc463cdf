"""Finding the columns that an option refers to."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Name, Names


class Lookup:
    """Resolves labels first and whole numbers that are no label as positions."""

    def __init__(self, names: Sequence[Name]) -> None:
        self.names = names

    @lazy
    def _positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.names)}

    def one(self, name: Name, option: str) -> int:
        if isinstance(name, bool | np.bool_):
            raise ValueError(f"{option} takes column names or positions, not a mask of booleans")
        if isinstance(name, Name) and name in self._positions:
            return self._positions[name]
        if isinstance(name, Integral) and -len(self.names) <= int(name) < len(self.names):
            return int(name) % len(self.names)
        raise ValueError(f"{option}: there is no column {name!r}{suggestion(name, self.names)}")

    def many(self, names: Names | None, option: str) -> list[int]:
        """Positions in the order given, each once."""
        return list(dict.fromkeys(self.one(name, option) for name in self.listed(names)))

    def listed(self, names: Names | None) -> list[Name]:
        """A single name becomes a list of one."""
        if names is None:
            return []
        if isinstance(names, str) or (isinstance(names, tuple) and names in self.names):
            return [names]
        return [*names] if isinstance(names, Iterable) else [names]


def suggestion(name: object, names: Iterable[Name]) -> str:
    """The end of a message about an unknown name."""
    folded = {str(known).casefold(): known for known in names}
    close = get_close_matches(str(name).casefold(), folded, n=1) if isinstance(name, str) else []
    return f"; did you mean {folded[close[0]]!r}?" if close else ""
