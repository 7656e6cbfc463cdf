"""The commands `rank` and `select`: from a file to a result, and on to the user."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import typer

from fuzzyrough._api.large import large_parquet
from fuzzyrough._api.rank import ranked
from fuzzyrough._api.run import run
from fuzzyrough._base.checks import require
from fuzzyrough._base.control import Control, control_for
from fuzzyrough._cli import flags
from fuzzyrough._cli.measure_flags import MeasureFlags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._cli.saving import Verbatim, check_outputs, design_columns, save_columns
from fuzzyrough._cli.terminal import INTERRUPTED, show, show_json, tell, warn
from fuzzyrough._result.misfits import find_misfits
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.views.report import Origin, page, ranking_page
from fuzzyrough._result.views.text import describe, describe_ranking
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table


@dataclass(frozen=True)
class RunFlags:
    json: flags.Json = False
    report: Annotated[
        str | None, typer.Option(metavar="OUT.html", help="Write a report, as one web page.")
    ] = None
    output: Annotated[str | None, flags.output_flag("Write the chosen columns and the target.")] = (
        None
    )
    verbatim: Verbatim = False
    n_jobs: flags.Jobs = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None
    progress: Annotated[
        bool | None, typer.Option(help="Show a progress bar. Default: on long runs in a terminal.")
    ] = None


def rank(
    file: flags.File,
    *,
    running: RunFlags,
    columns: flags.ColumnFlags,
    rows: flags.RowFlags,
    limits: flags.LimitFlags,
    resampling: flags.ResamplingFlags,
    reading: flags.ReadFlags,
) -> None:
    """Give every column a verdict: chosen, relevant, or no evidence.

    The chosen columns together predict the target. A relevant one is related to it too, but adds
    little to them.

    \b
    Examples:
      fuzzyrough rank wine.csv --target cultivar --report wine.html
      fuzzyrough rank visits.csv --row-groups patient --fdr 0.01
      fuzzyrough rank sales.csv --time date --output reduced.csv
    """
    check_outputs(file, table=running.output, page=running.report)
    others, settled = (rows, limits, resampling), {"method": "learned"}
    with _controlled(running) as control:
        problem, options, table = _opened(file, reading, columns, others, settled, running, control)
        ranking = ranked(run(table, options, control, with_tests=True))
    ranking = replace(ranking, selection=_with_all_warnings(ranking.selection, problem))
    with _then_saving(ranking.selection, partial(ranking_page, ranking), problem, table, running):
        if running.json:
            show_json(ranking.to_dict())
        else:
            show(describe_ranking(ranking, with_warnings=False))


def select(
    file: flags.File,
    *,
    method: flags.Method = None,
    running: RunFlags,
    columns: flags.ColumnFlags,
    rows: flags.RowFlags,
    limits: flags.LimitFlags,
    resampling: flags.ResamplingFlags,
    search: flags.SearchFlags,
    measure: MeasureFlags,
    reading: flags.ReadFlags,
) -> None:
    """Choose the columns that matter for the target.

    It is rank without the verdicts, and offers the papers' methods too. Ctrl-C prints
    the columns found so far.

    \b
    Examples:
      fuzzyrough select wine.csv --target cultivar
      fuzzyrough select wine.csv --method vqrs --max-features 5
      fuzzyrough select wine.csv --report wine.html --output reduced.csv
      fuzzyrough select wine.csv --json > selection.json
    """
    check_outputs(file, table=running.output, page=running.report)
    settled = {"method": method, **measure.options(method)}
    others = limits, rows, resampling, search
    with _controlled(running) as control:
        problem, options, table = _opened(file, reading, columns, others, settled, running, control)
        selection = _with_all_warnings(run(table, options, control).selection, problem)

    def make_page(origin: Origin) -> str:
        return page(selection, find_misfits(table, selection.features, control.threads), origin)

    with _then_saving(selection, make_page, problem, table, running):
        if running.json:
            show_json(selection.to_dict())
        else:
            show(describe(selection, with_warnings=False))


@contextmanager
def _controlled(running: RunFlags) -> Iterator[Control]:
    """On the cluster of ``--scheduler``, and with a result after Ctrl-C."""
    with ExitStack() as stack:
        client = None
        if threading.current_thread() is threading.main_thread():
            # As an exception, it lets the run take its table off the cluster and its files away.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        if running.scheduler is not None:
            dask = require("distributed", "--scheduler")
            # Dask logs a traceback for what is reported here in one line.
            for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
                stack.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
            stack.enter_context(warnings.catch_warnings())
            warnings.showwarning = lambda message, *_: warn([str(message)])
            client = stack.enter_context(dask.Client(running.scheduler, set_as_default=False))
        yield replace(control_for(running.n_jobs, client, running.progress), interruptible=True)


def _opened(
    file: str,
    reading: flags.ReadFlags,
    columns: flags.ColumnFlags,
    others: Sequence[object],
    settled: dict[str, Any],
    running: RunFlags,
    control: Control,
) -> tuple[Problem, Options, Table]:
    """A large Parquet table is mapped, unless a flag needs it in memory.

    `others` are the command's other groups of flags. `settled` has the method, and any other
    options that do not depend on the file.
    """
    is_plain = reading == flags.ReadFlags() and not running.output
    loaded = (is_plain and large_parquet(file, control)) or reading.load(file)
    problem = pose(loaded, columns, settled["method"], flags.column_texts(*others))
    options = problem.options(*others, **settled)
    return problem, options, problem.table(options)


def _with_all_warnings(selection: Selection, problem: Problem) -> Selection:
    """Prints the warnings, and returns the selection with the reader's too."""
    warn(selection.warnings)
    return replace(selection, warnings=problem.file.warnings + selection.warnings)


@contextmanager
def _then_saving(
    selection: Selection,
    make_page: Callable[[Origin], str],
    problem: Problem,
    table: Table,
    running: RunFlags,
) -> Iterator[None]:
    """Around the printing of a result."""

    def save() -> None:
        if selection.stop_reason == "interrupted":
            if running.output or running.report:
                tell("No file was written, since the search was interrupted.")
            raise typer.Exit(INTERRUPTED)
        if running.report is not None:
            _save_report(make_page(_origin(problem, table)), running.report)
        if running.output is not None:
            design = design_columns(selection, getattr(problem.sample_weight, "name", None))
            wanted = {*map(str, selection.features), *problem.targets, *design}
            is_empty = not selection.features
            save_columns(problem.file, wanted, running.output, running.verbatim, is_empty=is_empty)

    try:
        yield
    except OSError:
        # The files are wanted even if the reader of the pipe has left, as `head` does.
        save()
        raise
    save()


def _origin(problem: Problem, table: Table) -> Origin:
    file = problem.file
    return Origin(
        name=file.source.name if file.source else "standard input",
        assumptions=problem.assumptions(table),
        row_heading="Row" if file.lines is None else "Line",
        row_numbers=range(1, len(file.frame) + 1) if file.lines is None else file.lines.tolist(),
    )


def _save_report(text: str, path: str) -> None:
    from fuzzyrough._files import atomic_write

    with atomic_write(path) as stream:
        stream.write(text.encode())
    tell(f"Wrote the report to {path}.")
