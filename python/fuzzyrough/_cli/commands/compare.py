"""The `compare` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from fuzzyrough._base.checks import check_choice, require
from fuzzyrough._cli import flags
from fuzzyrough._cli.problem import pose
from fuzzyrough._cli.terminal import show, show_json, tell, warn
from fuzzyrough._result.views.text import printable
from fuzzyrough._settings.methods import SUPERVISED

if TYPE_CHECKING:
    from fuzzyrough._api.compare import Outcome


def compare(
    file: flags.File,
    *,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "--method",
            "-m",
            metavar="NAMES",
            help=f"Any of {', '.join(SUPERVISED)}. Default: up to six that suit the target.",
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="Cross-validation folds.")] = 5,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="What predicts from the chosen columns: knn, linear, forest or boosting.",
        ),
    ] = "knn",
    json: flags.Json = False,
    n_jobs: flags.Jobs = None,
    columns: flags.ColumnFlags,
    rows: flags.RowFlags,
    limits: flags.LimitFlags,
    search: flags.SearchFlags,
    reading: flags.ReadFlags,
) -> None:
    """Set methods side by side: size, time and cross-validated score.

    Each fold selects on its own training rows. All columns are the baseline, and mutual
    information and forest importance take as many columns as the first method does.

    \b
    Examples:
      fuzzyrough compare wine.csv
      fuzzyrough compare wine.csv --methods learned,loo --model boosting
    """
    require("sklearn", "compare")
    from fuzzyrough._api.compare import CrossValidation

    named = [name.strip() for text in methods or [] for name in text.split(",")]
    for name in named:
        check_choice("--methods", name, SUPERVISED)
    problem = pose(reading.load(file), columns, named=flags.column_texts(limits, rows))
    given = problem.given(limits, rows)
    data = problem.X, problem.y, problem.sample_weight
    with problem.naming_the_target():
        validation = CrossValidation(*data, given | flags.options_in(search), folds, model, n_jobs)
    for sentence in problem.assumptions(validation.table):
        tell(sentence)
    *outcomes, first, second = validation.outcomes(named)
    rivals = [first, second]
    warn(validation.warnings)
    if json:
        show_json(
            {
                "metric": validation.metric,
                "model": model,
                "folds": folds,
                "results": [asdict(outcome) for outcome in outcomes],
                "rivals": [asdict(outcome) for outcome in rivals],
                "warnings": problem.file.warnings + validation.warnings,
            }
        )
        return
    show(_table([*outcomes, *rivals], validation.metric))
    show(f"\nMean ± standard deviation of {model} over {folds} folds, selecting in each.")
    show(f"The last two take as many columns as {outcomes[0].method} does.\n\nChosen on all rows:")
    for outcome in (*outcomes[:-1], *rivals):
        show(f"  {outcome.method}: {', '.join(map(printable, outcome.features)) or 'none'}")


def _table(outcomes: "list[Outcome]", metric: str) -> str:
    has_auc = any(outcome.auc is not None for outcome in outcomes)
    heading = f"{'method':<18}  {'columns':>7}  {'seconds':>7}  {metric:<17}  {'range':>8}"
    lines = [f"{heading}  {'AUC' if has_auc else '':>13}"]
    for outcome in outcomes:
        seconds = "" if outcome.seconds is None else f"{outcome.seconds:.2f}"
        quality = f"{outcome.score:.3f} ± {outcome.deviation:.3f}"
        ends = f"{min(outcome.fold_scores):.2f} to {max(outcome.fold_scores):.2f}"
        auc = "" if outcome.auc is None else f"{outcome.auc:.3f} ± {outcome.auc_deviation:.3f}"
        lines.append(
            f"{outcome.method:<18}  {len(outcome.features):>7,}  {seconds:>7}  {quality:>13}  "
            f"{ends:>12}  {auc:>13}"
        )
    return "\n".join(map(str.rstrip, lines))
