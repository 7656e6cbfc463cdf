"""The `compare` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from fuzzyrough._base.checks import check_choice
from fuzzyrough._base.extras import require
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.common import File, Jobs, Json
from fuzzyrough._cli.flags.from_options import options_in
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.flags.search import LimitFlags, SearchFlags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import show, show_json, warn
from fuzzyrough._settings.methods import METHODS
from fuzzyrough._settings.options import Options
from fuzzyrough._views.text import printable

if TYPE_CHECKING:
    from fuzzyrough._cli.cross_validation import Outcome

_DEFAULT_METHODS = {
    "classification": ["loo", "quickreduct", "vqrs", "wfrs-ar", "f-dbar"],
    "regression": ["loo", "quickreduct"],
}
_MOST_NAMES = 3


def compare(
    file: File,
    *,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods", "--method", "-m", metavar="NAMES", help=f"Any of {', '.join(METHODS)}."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="Cross-validation folds.")] = 5,
    model: Annotated[str, typer.Option(metavar="NAME", help="knn, linear or forest.")] = "knn",
    json: Json = False,
    n_jobs: Jobs = None,
    columns: ColumnFlags,
    limits: LimitFlags,
    search: SearchFlags,
    reading: ReadFlags,
) -> None:
    """Set methods side by side: size, time and cross-validated score.

    Each fold selects on its own training rows. All columns are the baseline.

    Examples:
      fuzzyrough compare wine.csv
      fuzzyrough compare wine.csv --methods loo,vqrs --model forest
    """
    require("sklearn", "compare")
    from fuzzyrough._cli.cross_validation import MODELS, CrossValidation

    check_choice("--model", model, MODELS)
    named = [name.strip() for text in methods or [] for name in text.split(",")]
    for name in named:
        check_choice("--methods", name, METHODS)
    problem = pose(reading.load(file), columns)
    shared = (
        problem.roles
        | options_in(limits, problem.names)
        | options_in(search)
        | {"task": problem.task}
    )
    contenders = [
        Options.among(shared | {"method": name})
        for name in dict.fromkeys(named or _DEFAULT_METHODS[problem.task])
    ]
    validation = CrossValidation(problem, Options.among(shared), folds, model, n_jobs)
    outcomes = [*map(validation.of_method, contenders), validation.of_all_columns()]
    warn(validation.warnings)
    if json:
        show_json(
            {
                "metric": validation.metric,
                "model": model,
                "folds": folds,
                "results": [asdict(outcome) for outcome in outcomes],
                "warnings": problem.file.warnings + validation.warnings,
            }
        )
    else:
        show(_table(outcomes, validation.metric))
        show(f"\nMean ± standard deviation of {model} over {folds} folds, selecting in each.")


def _table(outcomes: "list[Outcome]", metric: str) -> str:
    lines = [f"{'method':<13}  {'columns':>7}  {'seconds':>7}  {metric:>17}  chosen on all rows"]
    for outcome in outcomes:
        names = [printable(name) for name in outcome.features]
        chosen = ", ".join(names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES))
        chosen = "" if outcome.seconds is None else chosen or "none"
        seconds = "" if outcome.seconds is None else f"{outcome.seconds:.2f}"
        quality = f"{outcome.score:.3f} ± {outcome.deviation:.3f}"
        lines.append(
            f"{outcome.method:<13}  {len(names):>7,}  {seconds:>7}  {quality:>17}  {chosen}"
        )
    return "\n".join(map(str.rstrip, lines))
