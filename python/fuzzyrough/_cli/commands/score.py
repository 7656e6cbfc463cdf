"""The `score` command."""

from typing import Annotated, cast

import typer

from fuzzyrough._api import scores as _scores
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import File, Jobs, Json, ScoringMethod
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.names import find_columns
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import counted, show, show_json
from fuzzyrough._settings.options import ScoringOptions, scoring_options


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
    problem = pose(reading.load(file), columns, features, method)
    options = scoring_options(method, cast(ScoringOptions, problem.roles | scoring))
    named = find_columns(features, problem.names, "--features")
    table, evaluator, subset = _scores.prepare(
        problem.X, problem.y, named, problem.sample_weight, n_jobs, options
    )
    value = float(evaluator.scores(subset, "keep")[0])
    names = named or [str(table.columns.names[column]) for column in subset]
    title = options.preset.measure._title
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
