"""The flags that steer a selection. The table of options declares them."""

from dataclasses import dataclass

from fuzzyrough._cli.flags.from_options import with_options
from fuzzyrough._cli.flags.groups import flag_maker


@dataclass(frozen=True)
@with_options("limits", flag_maker("Size, time and seed"))
class LimitFlags:
    """Every method takes these."""


@dataclass(frozen=True)
@with_options("rows", flag_maker("Rows that are not independent"))
class RowFlags:
    """For the methods that allow for that."""


@dataclass(frozen=True)
@with_options("search", flag_maker("Search (the method's unless given)"))
class SearchFlags:
    """For the methods that score subsets."""


@dataclass(frozen=True)
@with_options("resampling", flag_maker("Stability"))
class ResamplingFlags:
    """For the commands that report one selection."""
