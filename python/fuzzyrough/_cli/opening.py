"""From a file and its flags to the table that `select` and `rank` work on."""

from collections.abc import Callable
from pathlib import Path

from fuzzyrough._api.large import hindering, large_parquet, streamed
from fuzzyrough._base.control import Control
from fuzzyrough._cli.flags.options import ColumnFlags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._settings.options import Options
from fuzzyrough._table.stream import sample_of
from fuzzyrough._table.table import Table


def opened(
    file: str,
    reading: ReadFlags,
    columns: ColumnFlags,
    method: str | None,
    options_of: Callable[[Problem], Options],
    control: Control,
    *,
    named: list[str],
    needs_all_rows: bool,
) -> tuple[Problem, Options, Table]:
    """A large Parquet table is streamed, unless a flag needs it in memory."""
    is_plain = reading == ReadFlags() and not needs_all_rows
    if is_plain and (partitions := large_parquet(Path(file), control.client)):
        from fuzzyrough._files import LoadedTable

        sample = sample_of(partitions, control)
        assumed = [f"a sample of all {partitions.shape[0]:,} rows"]
        problem = pose(
            LoadedTable(Path(file), frame=sample.frame, assumed=assumed), columns, method, named
        )
        options = options_of(problem)
        if not hindering(vars(options) | {"sample_weight": problem.sample_weight}):
            return problem, options, streamed(problem.table(options), problem.X, sample)
    problem = pose(reading.load(file), columns, method, named)
    return problem, (options := options_of(problem)), problem.table(options)
