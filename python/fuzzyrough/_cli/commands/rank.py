"""The `rank` command."""

from dataclasses import replace
from functools import partial

from fuzzyrough._api.rank import ranked
from fuzzyrough._api.run import run
from fuzzyrough._cli.cluster import controlled
from fuzzyrough._cli.delivery import deliver, with_all_warnings
from fuzzyrough._cli.flags import options as flags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.opening import opened
from fuzzyrough._cli.saving import Verbatim, check_outputs
from fuzzyrough._cli.terminal import show, show_json
from fuzzyrough._result.views.report import ranking_page
from fuzzyrough._result.views.text import describe_ranking


def rank(
    file: flags.File,
    *,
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
    reading: ReadFlags,
) -> None:
    """Give every column a verdict: chosen, relevant, or no evidence.

    Examples:
      fuzzyrough rank wine.csv --target cultivar --report wine.html
      fuzzyrough rank visits.csv --row-groups patient --fdr 0.01
      fuzzyrough rank sales.csv --time date --output reduced.csv
    """
    check_outputs(file, table=output, page=report)
    others, settled = (rows, limits, resampling), {"method": "learned"}
    with controlled(n_jobs, scheduler, progress) as control:
        problem, options, table = opened(
            file, reading, columns, others, settled, control, needs_all_rows=bool(output)
        )
        ranking = ranked(run(table, options, control, with_tests=True))
    ranking = replace(ranking, selection=with_all_warnings(ranking.selection, problem))

    def print_result() -> None:
        if json:
            show_json(ranking.to_dict())
        else:
            show(describe_ranking(ranking, with_warnings=False))

    make_page = partial(ranking_page, ranking)
    deliver(ranking.selection, problem, table, print_result, make_page, output, report, verbatim)
