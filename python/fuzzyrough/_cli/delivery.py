"""How `select` and `rank` hand over their result."""

from collections.abc import Callable
from dataclasses import replace

import typer

from fuzzyrough._cli import status
from fuzzyrough._cli.problem import Problem
from fuzzyrough._cli.saving import design_columns, save_columns, save_report
from fuzzyrough._cli.terminal import tell, warn
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.views.report import Origin
from fuzzyrough._table.table import Table


def with_all_warnings(selection: Selection, problem: Problem) -> Selection:
    """Prints the warnings, and returns the selection with the reader's too."""
    warn(selection.warnings)
    return replace(selection, warnings=problem.file.warnings + selection.warnings)


def deliver(
    selection: Selection,
    problem: Problem,
    table: Table,
    show: Callable[[], None],
    page: Callable[[Origin], str],
    output: str | None,
    report: str | None,
    verbatim: bool,
) -> None:
    def save() -> None:
        if selection.stop_reason == "interrupted":
            if output or report:
                tell("No file was written, since the search was interrupted.")
            raise typer.Exit(status.INTERRUPTED)
        if report is not None:
            save_report(page, problem, table, report)
        if output is not None:
            design = design_columns(selection, getattr(problem.sample_weight, "name", None))
            wanted = {*map(str, selection.features), *problem.targets, *design}
            save_columns(problem.file, wanted, output, verbatim, is_empty=not selection.features)

    try:
        show()
    except OSError:
        # The files are wanted even if the reader of the pipe has left, as `head` does.
        save()
        raise
    save()
