"""The `select` command."""

from fuzzyrough._api.select import run_selection
from fuzzyrough._cli.cluster import connect
from fuzzyrough._cli.delivery import deliver, with_all_warnings
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import (
    File,
    Jobs,
    Json,
    Method,
    Output,
    Progress,
    Report,
    Scheduler,
)
from fuzzyrough._cli.flags.from_options import columns_named, options_in
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.flags.search import LimitFlags, ResamplingFlags, RowFlags, SearchFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.saving import check_outputs
from fuzzyrough._cli.terminal import show, show_json
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options
from fuzzyrough._views import Source, describe, find_misfits, page


def select(
    file: File,
    *,
    method: Method = "loo",
    json: Json = False,
    report: Report = None,
    output: Output = None,
    n_jobs: Jobs = None,
    scheduler: Scheduler = None,
    progress: Progress = None,
    columns: ColumnFlags,
    rows: RowFlags,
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
    problem = pose(reading.load(file), columns, columns_named(limits, rows), method)
    options = Options.among(
        {"method": method}
        | problem.roles
        | scoring
        | options_in(limits, problem.names)
        | options_in(rows, problem.names)
        | options_in(resampling)
        | options_in(search)
    )
    with connect(scheduler) as client:
        execution = Execution(n_jobs=n_jobs, client=client, progress=progress, interruptible=True)
        selection = run_selection(problem.X, problem.y, problem.sample_weight, options, execution)
    selection, worded = with_all_warnings(selection, problem)

    def print_result() -> None:
        show_json(selection.to_dict()) if json else show(describe(worded, with_warnings=False))

    def make_page(source: Source) -> str:
        misfits = find_misfits(worded, problem.X, problem.y, problem.sample_weight, n_jobs)
        return page(worded, misfits, source)

    deliver(selection, problem, print_result, make_page, output, report)
