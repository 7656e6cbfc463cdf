"""From a file and its flags to the table that `select` and `rank` work on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzyrough._api.large import hindering, large_parquet, streamed
from fuzzyrough._base.control import Control
from fuzzyrough._cli.flags.options import ColumnFlags, column_texts
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._settings.options import Options
from fuzzyrough._table.stream import sample_of
from fuzzyrough._table.table import Table

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable


def opened(
    file: str,
    reading: ReadFlags,
    columns: ColumnFlags,
    flags: Sequence[object],
    settled: dict[str, Any],
    control: Control,
    *,
    needs_all_rows: bool,
) -> tuple[Problem, Options, Table]:
    """A large Parquet table is streamed, unless a flag needs it in memory.

    `flags` are the command's other groups of flags. `settled` has the method, and any other options
    that do not depend on the file.
    """

    def posed(loaded: "LoadedTable") -> tuple[Problem, Options]:
        problem = pose(loaded, columns, settled["method"], column_texts(*flags))
        return problem, problem.options(*flags, **settled)

    is_plain = reading == ReadFlags() and not needs_all_rows
    if is_plain and (partitions := large_parquet(Path(file), control.client)):
        from fuzzyrough._files import LoadedTable

        sample = sample_of(partitions, control)
        assumed = [f"a sample of all {partitions.shape[0]:,} rows"]
        problem, options = posed(LoadedTable(Path(file), frame=sample.frame, assumed=assumed))
        if not hindering(vars(options) | {"sample_weight": problem.sample_weight}):
            return problem, options, streamed(problem.table(options), problem.X, sample)
    problem, options = posed(reading.load(file))
    return problem, options, problem.table(options)
