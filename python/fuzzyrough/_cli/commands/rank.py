"""The `rank` command."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from fuzzyrough._api.rank import DEFAULT_FDR, run_ranking
from fuzzyrough._cli.cluster import connect
from fuzzyrough._cli.delivery import deliver, with_all_warnings
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import File, Jobs, Json, Output, Progress, Report, Scheduler
from fuzzyrough._cli.flags.from_options import columns_named, options_in
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.flags.search import LimitFlags, ResamplingFlags, RowFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.saving import check_outputs
from fuzzyrough._cli.terminal import show, show_json
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options
from fuzzyrough._views import describe_ranking, ranking_page


def rank(
    file: File,
    *,
    fdr: Annotated[
        float, typer.Option(metavar="Q", help="The share of relevant columns that may be chance.")
    ] = DEFAULT_FDR,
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
    reading: ReadFlags,
) -> None:
    """Give every column a verdict: chosen, relevant, or no evidence.

    Examples:
      fuzzyrough rank wine.csv --target cultivar --report wine.html
      fuzzyrough rank visits.csv --row-groups patient --fdr 0.01
      fuzzyrough rank sales.csv --time date --output reduced.csv
    """
    check_outputs(file, table=output, page=report)
    problem = pose(reading.load(file), columns, columns_named(limits, rows), "learned")
    steering = options_in(rows, problem.names) | options_in(limits, problem.names)
    options = Options.among(
        {"method": "learned"} | problem.roles | steering | options_in(resampling)
    )
    with connect(scheduler) as client:
        execution = Execution(n_jobs=n_jobs, client=client, progress=progress, interruptible=True)
        ranking = run_ranking(problem.X, problem.y, problem.sample_weight, fdr, options, execution)
    ranking, worded = (
        replace(ranking, selection=each) for each in with_all_warnings(ranking.selection, problem)
    )

    def print_result() -> None:
        show_json(ranking.to_dict()) if json else show(
            describe_ranking(worded, with_warnings=False)
        )

    deliver(ranking.selection, problem, print_result, partial(ranking_page, worded), output, report)
