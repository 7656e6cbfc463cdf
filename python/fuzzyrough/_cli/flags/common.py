"""Single flags that several commands take."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from fuzzyrough._settings.methods import METHODS, SCORING, SUPERVISED


def _method_flag(names: Iterable[str]) -> Any:
    return typer.Option("--method", "-m", metavar="NAME", help=f"One of {', '.join(names)}.")


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="CSV, ARFF, Parquet, xlsx or another table; - for standard input."
    ),
]
Method = Annotated[str, _method_flag(METHODS)]
SupervisedMethod = Annotated[str, _method_flag(SUPERVISED)]
ScoringMethod = Annotated[str, _method_flag(SCORING)]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[
    int | None,
    typer.Option("--n-jobs", "-j", metavar="N", help="Threads; by default all cores."),
]
Report = Annotated[
    str | None, typer.Option(metavar="OUT.html", help="Write a self-contained page.")
]
Output = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="OUT.csv", help="Write the chosen columns and the target."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
]
Progress = Annotated[
    bool | None, typer.Option(help="By default on long runs in a terminal.", show_default=False)
]
