"""The `score` command."""

from dataclasses import replace
from typing import Annotated, cast

import typer

from fuzzyrough._api import scores as _scores
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.options import ColumnFlags, File, Jobs, Json, ScoringMethod, find_columns
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import counted, show, show_json
from fuzzyrough._settings.options import ScoringOptions, scoring_options
from fuzzyrough._table.building import read_features


def score(
    file: File,
    *,
    features: Annotated[
        list[str] | None,
        typer.Option("--features", "-f", metavar="COLS", help="By default all columns."),
    ] = None,
    method: ScoringMethod = "loo",
    json: Json = False,
    n_jobs: Jobs = None,
    columns: ColumnFlags,
    measure: MeasureFlags,
    reading: ReadFlags,
) -> None:
    """Score a subset of your own, on all rows.

    Examples:
      fuzzyrough score wine.csv --features alcohol,flavanoids
      fuzzyrough score wine.csv --features proline --method vqrs
    """
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, method, features or ())
    options = scoring_options(method, cast(ScoringOptions, problem.roles | scoring))
    named = find_columns(features, problem.names, "--features")
    table = problem.table(replace(options, keep=named), read_features)
    evaluator, subset = _scores.prepare(table, named, n_jobs, options)
    value = float(evaluator.scores(subset, "keep")[0])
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
