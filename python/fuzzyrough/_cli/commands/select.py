"""The `select` command."""

from fuzzyrough._api.run import run
from fuzzyrough._cli.cluster import controlled
from fuzzyrough._cli.delivery import deliver, with_all_warnings
from fuzzyrough._cli.flags import options as flags
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.opening import opened
from fuzzyrough._cli.saving import Verbatim, check_outputs
from fuzzyrough._cli.terminal import show, show_json
from fuzzyrough._result.misfits import find_misfits
from fuzzyrough._result.views.report import Origin, page
from fuzzyrough._result.views.text import describe


def select(
    file: flags.File,
    *,
    method: flags.Method = None,
    json: flags.Json = False,
    report: flags.Report = None,
    output: flags.Output = None,
    verbatim: Verbatim = False,
    n_jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    progress: flags.Progress = None,
    columns: flags.ColumnFlags,
    rows: flags.RowFlags,
    limits: flags.LimitFlags,
    resampling: flags.ResamplingFlags,
    search: flags.SearchFlags,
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
    settled = {"method": method, **measure.options(method)}
    others = limits, rows, resampling, search
    with controlled(n_jobs, scheduler, progress) as control:
        problem, options, table = opened(
            file, reading, columns, others, settled, control, needs_all_rows=bool(output)
        )
        selection = with_all_warnings(run(table, options, control).selection, problem)

    def print_result() -> None:
        show_json(selection.to_dict()) if json else show(describe(selection, with_warnings=False))

    def make_page(origin: Origin) -> str:
        # The sample of a streamed table does not know its rows' numbers.
        misfits = None if table.stream else find_misfits(table, selection.features, control.threads)
        return page(selection, misfits, origin)

    deliver(selection, problem, table, print_result, make_page, output, report, verbatim)
