"""The `reducts` command."""

from typing import Annotated, Any

import typer

from fuzzyrough._api import reducts as _reducts
from fuzzyrough._base.types import Name
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import File, Jobs, Json, ScoringMethod
from fuzzyrough._cli.flags.from_options import read_limit
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import counted, show, show_json
from fuzzyrough._views.text import printable


def reducts(
    file: File,
    *,
    method: ScoringMethod = "quickreduct",
    degree: Annotated[float, typer.Option(metavar="X", help="The score to reach.")] = 1.0,
    max_features: Annotated[
        int | None, typer.Option(metavar="N", help="Leave out longer reducts, and their work.")
    ] = None,
    max_subsets: Annotated[
        str, typer.Option(metavar="N", help="Refuse more work than this; or auto, none.")
    ] = "auto",
    core: Annotated[
        bool, typer.Option("--core", help="Only the columns that are in every reduct.")
    ] = False,
    json: Json = False,
    n_jobs: Jobs = None,
    columns: ColumnFlags,
    measure: MeasureFlags,
    reading: ReadFlags,
) -> None:
    """List every minimal subset that does as well as all columns.

    The work doubles with each column.

    Examples:
      fuzzyrough reducts wine.csv --max-features 5
      fuzzyrough reducts wine.csv --core
    """
    if core and max_features is not None:
        raise ValueError("--core is about all reducts, so it cannot take --max-features")
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, None, method)
    options: dict[str, Any] = {
        "degree": degree,
        "max_subsets": read_limit(max_subsets, "max_subsets"),
        "sample_weight": problem.sample_weight,
        "n_jobs": n_jobs,
        **problem.roles,
        **scoring,
    }
    result: dict[str, object]
    if core:
        shared = _reducts.core(problem.X, problem.y, method, **options)
        result, lines = {"core": shared}, [f"Core: {_joined(shared)}"]
    else:
        found = _reducts.reducts(problem.X, problem.y, method, max_features=max_features, **options)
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
