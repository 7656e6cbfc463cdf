"""The `rules` command."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, NamedTuple

import typer

from fuzzyrough._api.run import run
from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.control import control_for
from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._cli import flags
from fuzzyrough._cli.measure_flags import MeasureFlags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._cli.terminal import counted, show, show_json, warn
from fuzzyrough._models.rules import kind_of_rules, no_rule_found
from fuzzyrough._models.rules.decision_list import learn_list
from fuzzyrough._models.rules.lem2 import coded, covered, learn_lem2
from fuzzyrough._models.rules.wording import (
    Rule,
    ShortRule,
    percent,
    thresholds,
    worded_cuts,
    worded_list,
    worded_rules,
)
from fuzzyrough._result.stored import FIRST_FORMAT
from fuzzyrough._result.views.text import printable
from fuzzyrough._settings.methods import SUPERVISED
from fuzzyrough._table.building import read_unrepaired
from fuzzyrough._table.schema import Schema, sorted_classes, sorted_schema
from fuzzyrough._table.table import Table

#: What fits a terminal's page beside the summary.
_MOST_PRINTED = 20


class _Labelled(NamedTuple):
    target: str
    schema: Schema
    values: Floats
    labels: list[Any]
    classes: Indices


@dataclass(frozen=True)
class _Explanation:
    kind: str
    target: str
    features: list[Any]
    n_rows: int
    cuts: list[tuple[Any, Any]]
    n_rules: int
    #: The rows that meet a rule, and those that meet a listed one.
    n_covered: int
    n_covered_by_listed: int
    rules: list[Rule] | list[ShortRule]
    #: The sentences under the rules.
    summary: list[str]


def rules(
    file: flags.File,
    *,
    method: flags.SupervisedMethod = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--rules",
            metavar="KIND",
            help="short, the default: a few rules in order. "
            "lem2, which --max-cuts implies: rules without exceptions.",
        ),
    ] = None,
    max_rules: Annotated[
        int | None,
        flags.count_flag("At most N short rules. Default: 15, or more for many classes.", least=2),
    ] = None,
    max_cuts: Annotated[
        int | None, flags.count_flag("For lem2: cut the numeric columns at most N times in all.")
    ] = None,
    top: Annotated[
        int | None,
        flags.count_flag(
            "List the first N rules. Default: all, but of lem2's "
            f"the {_MOST_PRINTED} strongest, unless with --json."
        ),
    ] = None,
    json: flags.Json = False,
    n_jobs: flags.Jobs = None,
    columns: flags.ColumnFlags,
    limits: flags.LimitFlags,
    search: flags.SearchFlags,
    measure: MeasureFlags,
    reading: flags.ReadFlags,
) -> None:
    """Explain the classes by a few if-then rules.

    The rules use the columns that select chooses.

    \b
    Examples:
      fuzzyrough rules wine.csv --target cultivar
      fuzzyrough rules wine.csv --max-rules 3
      fuzzyrough rules wine.csv --rules lem2 --top 5
      fuzzyrough rules wine.csv --json > rules.json
    """
    kind = kind_of_rules("rules", kind, max_cuts, max_rules)
    scoring = measure.options(method)
    problem = pose(reading.load(file), columns, method, flags.column_texts(limits))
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
    rows = _read_labelled(problem, table, sorted(selection.indices))
    if kind == "short":
        weights = problem.sample_weight
        weights = None if weights is None else weights.iloc[table.rows]
        explanation = _by_short_rules(rows, weights, max_rules, top)
    else:
        explanation = _by_lem2(rows, max_cuts, top or (None if json else _MOST_PRINTED))
    if json:
        show_json(_as_json(explanation))
    else:
        show(_as_text(explanation))


def _read_labelled(problem: Problem, table: Table, chosen: list[int]) -> _Labelled:
    X, y = problem.X.iloc[table.rows, chosen], problem.y.iloc[table.rows]
    nominal = [problem.X.columns[column] for column in table.layout.nominal if column in chosen]
    rows = read_unrepaired(X, y, None, nominal, "classification")
    return _Labelled(
        str(y.name), *sorted_schema(rows.source, rows.columns), *sorted_classes(rows.target)
    )


def _by_short_rules(
    rows: _Labelled, weights: Any, max_rules: int | None, most: int | None
) -> _Explanation:
    target, schema, values, labels, classes = rows
    found = learn_list(schema, values, classes, weights, max_rules)
    worded = worded_list(found, schema, labels)
    accuracy = sum(max(rule[1]) for rule in found) / sum(sum(rule[1]) for rule in found)
    summary = [
        f"Found {counted(len(worded), 'rule')}, {percent(accuracy)} right on these rows; "
        "expect less on new ones. The first rule that a row meets decides."
    ]
    if len(worded) == 1:
        summary.append(no_rule_found("rules"))
    elif never := [label for label in labels if all(rule.label != label for rule in worded)]:
        summary.append(f"No rule predicts {printable(listing(never))}.")
    n_rows = sum(rule.support for rule in worded)
    return _Explanation(
        kind="short",
        target=target,
        features=schema.names,
        n_rows=n_rows,
        cuts=thresholds(worded),
        n_rules=len(worded),
        n_covered=n_rows,
        n_covered_by_listed=sum(rule.support for rule in worded[:most]),
        rules=worded[:most],
        summary=summary,
    )


def _by_lem2(rows: _Labelled, max_cuts: int | None, most: int | None) -> _Explanation:
    target, schema, values, labels, classes = rows
    cuts, found = learn_lem2(schema, values, classes, max_cuts)
    listed = sorted(found, key=lambda rule: -rule[2])[:most]
    codes = coded(schema, cuts, values)
    n_covered = covered(found, codes)
    summary = [
        f"Found {counted(len(cuts), 'cut')} and {counted(len(found), 'rule')}, "
        f"covering {_share(n_covered, len(values))}."
    ]
    if n_covered < len(values):
        summary.append("Each of the other rows looks the same as a row of another class.")
    return _Explanation(
        kind="lem2",
        target=target,
        features=schema.names,
        n_rows=len(values),
        cuts=worded_cuts(cuts, schema),
        n_rules=len(found),
        n_covered=n_covered,
        n_covered_by_listed=covered(listed, codes),
        rules=worded_rules(listed, schema, cuts, labels),
        summary=summary,
    )


def _share(count: int, n_rows: int) -> str:
    # Rounded down, so that 100% means every row.
    return f"{count:,} of {n_rows:,} rows ({100 * count // n_rows}%)"


def _as_text(found: _Explanation) -> str:
    names = ", ".join(map(printable, found.features))
    lines = [f"Rules for {printable(found.target)}, from the selected columns: {names}", ""]
    lines += [*map(repr, found.rules), ""] if found.rules else []
    lines += found.summary
    if len(found.rules) < found.n_rules:
        flag = spell("max_rules" if found.kind == "short" else "max_cuts")
        lines.append(
            f"Listed: {counted(len(found.rules), 'rule')}, covering "
            f"{_share(found.n_covered_by_listed, found.n_rows)}. "
            f"--top lists more; {flag} gives coarser rules."
        )
    return "\n".join(lines)


def _as_json(found: _Explanation) -> Any:
    fields = asdict(replace(found, rules=[]))
    del fields["summary"]
    fields["rules"] = [asdict(rule) | {"text": repr(rule)} for rule in found.rules]
    return {"format_version": FIRST_FORMAT} | fields
