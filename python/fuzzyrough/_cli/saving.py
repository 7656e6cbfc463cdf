"""The files that commands write."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzyrough._cli.problem import Problem
from fuzzyrough._cli.terminal import counted, tell, warn
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable
    from fuzzyrough._result.views.report import Origin


def check_outputs(source: str, *, table: str | None = None, page: str | None = None) -> None:
    """Refuse a bad destination now, rather than after a long search."""
    from fuzzyrough._files import check_destination

    if table is not None:
        check_destination(source, table, table=True)
    if page is not None:
        check_destination(source, page)
    if table and page and Path(table).resolve() == Path(page).resolve():
        raise ValueError(f"--output and --report both name {page!r}")


def structure_columns(selection: Selection) -> list[str]:
    """The columns of --row-groups and --time, which a reduced file keeps."""
    given = (selection.settings.get(option) for option in ("row_groups", "time"))
    return [name for name in given if isinstance(name, str)]


def save_columns(file: "LoadedTable", wanted: Collection[str], path: str) -> None:
    """Write the `wanted` columns in the order that the file has them."""
    from fuzzyrough._files import write_columns

    names = [name for name in file.frame.columns if name in wanted]
    warn(write_columns(file, names, path))
    tell(f"Wrote {counted(len(file.frame), 'row')} and {counted(len(names), 'column')} to {path}.")


def save_report(make: "Callable[[Origin], str]", problem: Problem, table: Table, path: str) -> None:
    from fuzzyrough._files import atomic_write
    from fuzzyrough._result.views.report import Origin

    file = problem.file
    source = Origin(
        name=file.source.name if file.source else "standard input",
        assumptions=problem.assumptions(table),
        row_heading="Row" if file.lines is None else "Line",
        row_numbers=range(1, len(file.frame) + 1) if file.lines is None else file.lines.tolist(),
    )
    page = make(source)
    with atomic_write(path) as stream:
        stream.write(page.encode())
    tell(f"Wrote the report to {path}.")
