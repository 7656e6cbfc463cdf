"""The `rank` command."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from fuzzyrough._api.rank import DEFAULT_FDR, check_fdr, ranked
from fuzzyrough._api.run import run
from fuzzyrough._base.control import control_for
from fuzzyrough._cli.cluster import connect
from fuzzyrough._cli.delivery import deliver, with_all_warnings
from fuzzyrough._cli.flags.options import (
    ColumnFlags,
    File,
    Jobs,
    Json,
    LimitFlags,
    Output,
    Progress,
    Report,
    ResamplingFlags,
    RowFlags,
    Scheduler,
)
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.saving import Verbatim, check_outputs
from fuzzyrough._cli.terminal import show, show_json
from fuzzyrough._result.views.report import ranking_page
from fuzzyrough._result.views.text import describe_ranking


def rank(
    file: File,
    *,
    fdr: Annotated[
        float, typer.Option(metavar="Q", help="The share of relevant columns that may be chance.")
    ] = DEFAULT_FDR,
    json: Json = False,
    report: Report = None,
    output: Output = None,
    verbatim: Verbatim = False,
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
    check_fdr(fdr)
    problem = pose(reading.load(file), columns)
    options = problem.options(rows, limits, resampling, method="learned")
    table = problem.table(options)
    with connect(scheduler) as client:
        control = control_for(n_jobs, client, progress, command=True)
        ranking = ranked(run(table, options, control, with_tests=True), fdr)
    ranking = replace(ranking, selection=with_all_warnings(ranking.selection, problem))

    def print_result() -> None:
        if json:
            show_json(ranking.to_dict())
        else:
            show(describe_ranking(ranking, with_warnings=False))

    make_page = partial(ranking_page, ranking)
    deliver(ranking.selection, problem, table, print_result, make_page, output, report, verbatim)
