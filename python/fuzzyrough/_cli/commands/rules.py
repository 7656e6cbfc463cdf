"""The `rules` command."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import typer

from fuzzyrough._api.run import run
from fuzzyrough._base.control import control_for
from fuzzyrough._cli.flags.measure import MeasureFlags
from fuzzyrough._cli.flags.options import (
    ColumnFlags,
    File,
    Jobs,
    Json,
    LimitFlags,
    SearchFlags,
    SupervisedMethod,
)
from fuzzyrough._cli.flags.reading import ReadFlags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._cli.terminal import counted, show, show_json, warn
from fuzzyrough._models.rules.lem2 import covered
from fuzzyrough._models.rules.model import coded, learn
from fuzzyrough._models.rules.wording import Rule, worded_cuts, worded_rules
from fuzzyrough._result.stored import FORMAT_VERSION
from fuzzyrough._result.views.text import printable
from fuzzyrough._settings.methods import SUPERVISED
from fuzzyrough._table.schema import read_classes, read_schema
from fuzzyrough._table.table import Table

#: What fits a terminal's page beside the summary.
_MOST_PRINTED = 20


@dataclass(frozen=True)
class _Explanation:
    target: str
    features: list[str]
    n_rows: int
    cuts: list[tuple[Any, Any]]
    n_rules: int
    #: The rows that meet a rule, and those that meet a listed one.
    n_covered: int
    n_covered_by_listed: int
    rules: list[Rule]


def rules(
    file: File,
    *,
    method: SupervisedMethod = None,
    max_cuts: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Cut the numeric columns at most N times in all."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"List the N strongest rules; by default {_MOST_PRINTED}, and all with --json.",
        ),
    ] = None,
    json: Json = False,
    n_jobs: Jobs = None,
    columns: ColumnFlags,
    limits: LimitFlags,
    search: SearchFlags,
    measure: MeasureFlags,
    reading: ReadFlags,
) -> None:
    """Choose the columns that matter, then explain the classes by if-then rules on them.

    Examples:
      fuzzyrough rules wine.csv --target cultivar
      fuzzyrough rules wine.csv --max-cuts 4 --top 5
      fuzzyrough rules wine.csv --json > rules.json
    """
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, method)
    options = problem.options(limits, search, method=method, **scoring)
    if len(problem.targets) != 1 or options.method not in SUPERVISED:
        raise ValueError("rules need one target, and a method that selects for it")
    table = problem.table(options)
    if table.target.labels is None:
        raise ValueError(
            f"the target {problem.y.name!r} is continuous, but rules need classes: "
            "choose another with --target, or take its values as classes with --task classification"
        )
    selection = run(table, options, control_for(n_jobs)).selection
    warn(selection.warnings)
    if not selection.features:
        raise ValueError("no column was selected, so there is nothing to make rules of")
    most = top or (None if json else _MOST_PRINTED)
    explanation = _explain(problem, table, sorted(selection.indices), max_cuts, most)
    if json:
        show_json(_as_json(explanation))
    else:
        show(_as_text(explanation))


def _explain(
    problem: Problem, table: Table, chosen: list[int], max_cuts: int | None, most: int | None
) -> _Explanation:
    X, y = problem.X.iloc[table.rows, chosen], problem.y.iloc[table.rows]
    nominal = [problem.X.columns[column] for column in table.layout.nominal if column in chosen]
    schema, values = read_schema(X, nominal)
    labels, classes = read_classes(y, len(X), "classification")
    cuts, found = learn(schema, values, classes, max_cuts)
    listed = sorted(found, key=lambda rule: -rule[2])[:most]
    codes = coded(schema, cuts, values)
    return _Explanation(
        target=str(y.name),
        features=list(X.columns),
        n_rows=len(X),
        cuts=worded_cuts(cuts, schema),
        n_rules=len(found),
        n_covered=covered(found, codes),
        n_covered_by_listed=covered(listed, codes),
        rules=worded_rules(listed, schema, cuts, labels),
    )


def _as_text(found: _Explanation) -> str:
    def share(count: int) -> str:
        # Rounded down, so that 100% means every row.
        return f"{count:,} of {found.n_rows:,} rows ({100 * count // found.n_rows}%)"

    names = ", ".join(map(printable, found.features))
    lines = [f"Rules for {printable(found.target)}, from the selected columns: {names}", ""]
    lines += [*map(repr, found.rules), ""] if found.rules else []
    lines.append(
        f"Found {counted(len(found.cuts), 'cut')} and {counted(found.n_rules, 'rule')}, "
        f"covering {share(found.n_covered)}."
    )
    if found.n_covered < found.n_rows:
        lines.append("Each of the other rows looks the same as a row of another class.")
    if len(found.rules) < found.n_rules:
        lines.append(
            f"Listed: {counted(len(found.rules), 'rule')}, covering "
            f"{share(found.n_covered_by_listed)}. --top lists more; --max-cuts gives coarser rules."
        )
    return "\n".join(lines)


def _as_json(found: _Explanation) -> Any:
    fields = asdict(replace(found, rules=[]))
    fields["rules"] = [asdict(rule) | {"text": repr(rule)} for rule in found.rules]
    return _plain({"format_version": FORMAT_VERSION} | fields)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
