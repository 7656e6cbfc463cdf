"""The `select` command."""

from dataclasses import replace
from typing import Annotated

import typer

from fuzzyrough._api.select import run_selection
from fuzzyrough._cli import status
from fuzzyrough._cli.cluster import connect
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import File, Jobs, Json, Method
from fuzzyrough._cli.flags.from_options import options_in
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.flags.search import LimitFlags, ResamplingFlags, SearchFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.saving import check_outputs, save_columns, save_report
from fuzzyrough._cli.terminal import in_flags, show, show_json, tell, warn
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options
from fuzzyrough._views.text import describe


def select(
    file: File,
    *,
    method: Method = "loo",
    json: Json = False,
    report: Annotated[
        str | None, typer.Option(metavar="OUT.html", help="Write a self-contained page.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="OUT.csv", help="Write the chosen columns and the target."
        ),
    ] = None,
    n_jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
    progress: Annotated[
        bool | None, typer.Option(help="By default on long runs in a terminal.", show_default=False)
    ] = None,
    columns: ColumnFlags,
    limits: LimitFlags,
    resampling: ResamplingFlags,
    search: SearchFlags,
    measure: MeasureFlags,
    reading: ReadFlags,
) -> None:
    """Choose the columns that matter for the target.

    Ctrl-C prints the columns found so far.

    Examples:
      fuzzyrough select wine.csv --target cultivar
      fuzzyrough select wine.csv --method vqrs --max-features 5
      fuzzyrough select wine.csv --report wine.html --output reduced.csv
      fuzzyrough select wine.csv --json > selection.json
    """
    check_outputs(file, table=output, page=report)
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns)
    options = Options.among(
        {"method": method}
        | problem.roles
        | scoring
        | options_in(limits, problem.names)
        | options_in(resampling)
        | options_in(search)
    )
    with connect(scheduler) as client:
        execution = Execution(n_jobs=n_jobs, client=client, progress=progress, interruptible=True)
        selection = run_selection(problem.X, problem.y, problem.sample_weight, options, execution)
    warn(selection.warnings)
    selection = replace(selection, warnings=problem.file.warnings + selection.warnings)
    worded = replace(
        selection,
        warnings=[in_flags(warning) for warning in selection.warnings],
        notes=[in_flags(note) for note in selection.notes],
    )
    is_interrupted = selection.stop_reason == "interrupted"
    try:
        if json:
            show_json(selection.to_dict())
        else:
            show(describe(worded, with_warnings=False))
    finally:
        # The files are wanted even if the reader of the pipe has left, as `head` does.
        if output is not None and not is_interrupted:
            save_columns(problem.file, [*map(str, selection.features), str(problem.y.name)], output)
        if report is not None and not is_interrupted:
            save_report(worded, problem, report, n_jobs)
    if is_interrupted:
        if output or report:
            tell("No file was written, since the search was interrupted.")
        raise typer.Exit(status.INTERRUPTED)
