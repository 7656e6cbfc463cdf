"""The flags that give columns their roles."""

from dataclasses import dataclass
from typing import Annotated

from fuzzyrough._cli.flags.from_options import with_options
from fuzzyrough._cli.flags.groups import flag_maker

_flag = flag_maker("Columns (COLS: names with commas between, or the flag repeated)")


@dataclass(frozen=True)
@with_options("columns", _flag)
class ColumnFlags:
    target: Annotated[
        str | None,
        _flag("By default the one the file declares, else the last.", "COL", "--target", "-t"),
    ] = None
    sample_weight: Annotated[str | None, _flag("The column of row weights.", "COL")] = None
