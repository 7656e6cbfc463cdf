"""The commands `score` and `reducts`, which score subsets of columns."""

from dataclasses import replace
from typing import Annotated, cast

import typer

from fuzzyrough._api.reducts import core_of, reducts_of
from fuzzyrough._api.scores import evaluator_and_subset
from fuzzyrough._base.types import Name
from fuzzyrough._cli import flags
from fuzzyrough._cli.measure_flags import MeasureFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import counted, show, show_json
from fuzzyrough._result.views.text import printable
from fuzzyrough._settings.options import ScoringOptions, scoring_options
from fuzzyrough._table.building import read_features


def score(
    file: flags.File,
    *,
    features: Annotated[
        list[str] | None,
        typer.Option(
            "--features", "-f", metavar="COLS", help="The columns to score. Default: all."
        ),
    ] = None,
    method: flags.ScoringMethod = "loo",
    json: flags.Json = False,
    n_jobs: flags.Jobs = None,
    columns: flags.ColumnFlags,
    measure: MeasureFlags,
    reading: flags.ReadFlags,
) -> None:
    """Score columns of your own choice, on all rows.

    \b
    Examples:
      fuzzyrough score wine.csv --features alcohol,flavanoids
      fuzzyrough score wine.csv --features proline --method vqrs
    """
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, method, features or ())
    options = scoring_options(method, cast(ScoringOptions, problem.roles | scoring))
    named = flags.find_columns(features, problem.names, "--features")
    table = problem.table(replace(options, keep=named), read_features)
    evaluator, subset = evaluator_and_subset(table, named, n_jobs, options)
    value = evaluator.score(subset)
    names = named or [str(table.columns.names[column]) for column in subset]
    title = options.reduct.measure._title
    if json:
        show_json(
            {
                "features": names,
                "score": value,
                "measure": title,
                "higher_is_better": evaluator.higher_is_better,
                "warnings": problem.file.warnings,
            }
        )
    else:
        direction = "higher" if evaluator.higher_is_better else "lower"
        show(f"{value:.4f} ({title} of {counted(len(names), 'column')}, {direction} is better)")


def reducts(
    file: flags.File,
    *,
    method: flags.ScoringMethod = "quickreduct",
    degree: Annotated[
        float, typer.Option(metavar="X", help="The share of all columns' score to reach.")
    ] = 1.0,
    max_features: Annotated[
        int | None, typer.Option(metavar="N", help="Leave out longer reducts, and their work.")
    ] = None,
    max_subsets: Annotated[
        str,
        typer.Option(metavar="N", help="The most subsets to try, or auto, or none for no limit."),
    ] = "auto",
    core: Annotated[
        bool, typer.Option("--core", help="Only the columns that are in every reduct.")
    ] = False,
    json: flags.Json = False,
    n_jobs: flags.Jobs = None,
    columns: flags.ColumnFlags,
    measure: MeasureFlags,
    reading: flags.ReadFlags,
) -> None:
    """List every minimal subset that does as well as all columns.

    The work doubles with each column.

    \b
    Examples:
      fuzzyrough reducts wine.csv --max-features 5
      fuzzyrough reducts wine.csv --core
    """
    if core and max_features is not None:
        raise ValueError("--core is about all reducts, so it cannot take --max-features")
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, method)
    options = replace(
        scoring_options(method, cast(ScoringOptions, problem.roles | scoring)),
        degree=degree,
        max_features=max_features,
        max_subsets=flags.read_limit(max_subsets, "max_subsets"),
    )
    table = problem.table(options, read_features)
    result: dict[str, object]
    if core:
        shared = core_of(table, options, n_jobs)
        result, lines = {"core": shared}, [f"Core: {_joined(shared)}"]
    else:
        found = reducts_of(table, options, n_jobs)
        limit = "" if max_features is None else f" of at most {counted(max_features, 'column')}"
        result = {"reducts": found}
        lines = [
            f"{counted(len(found), 'reduct')}{limit}",
            *(f"{len(reduct):>4}  {_joined(reduct)}" for reduct in found),
        ]
    if json:
        show_json(result | {"warnings": problem.file.warnings})
    else:
        show("\n".join(lines))


def _joined(names: list[Name]) -> str:
    return ", ".join(map(printable, names)) or "no columns"
