"""The `rows` command."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np

from fuzzyrough._api.rows import Judged, judge_rows, method_among, options_of, reader_of
from fuzzyrough._cli import flags
from fuzzyrough._cli.problem import Problem, pose
from fuzzyrough._cli.saving import Verbatim, check_outputs, save_columns
from fuzzyrough._cli.terminal import counted, show, show_json, warn
from fuzzyrough._result.stored import FIRST_FORMAT
from fuzzyrough._result.views.text import printable

#: What fits a terminal's page beside the summary.
_MOST_PRINTED = 20

_parameter = flags.flag_maker("Parameters of the method")


@dataclass(frozen=True)
@flags.with_options(flags.column_flag, "nominal", "exclude")
class RoleFlags:
    target: flags.Target = None


@dataclass(frozen=True)
class ParameterFlags:
    weights: Annotated[str | None, _parameter("For frps: reciprocal or linear.", "NAME")] = None
    distance: Annotated[str | None, _parameter("For frps: mean or max.", "NAME")] = None
    alpha: Annotated[
        float | None, _parameter("For fris: widths in a column's range. Default: 1.", "X")
    ] = None
    tau: Annotated[float | None, _parameter("For fris: the least quality. Default: 0.95.", "X")] = (
        None
    )
    tnorm: Annotated[
        str | None, _parameter("For fris: lukasiewicz, minimum or product.", "NAME")
    ] = None


@dataclass(frozen=True)
class _Doubtful:
    position: int
    #: In the file, if its rows are lines of text.
    line: int | None
    label: Any
    #: The chance that the label is wrong; for the other methods, the share of the threshold by
    #: which the row's quality falls short of it.
    doubt: float
    likelier: Any


def rows(
    file: flags.File,
    *,
    method: Annotated[str | None, flags.method_flag(["learned", "frps", "fris"], "learned")] = None,
    output: Annotated[str | None, flags.output_flag("Write the other rows.", "KEPT.csv")] = None,
    top: Annotated[
        int | None,
        flags.count_flag(
            f"List the N most doubtful rows. Default: {_MOST_PRINTED}, or all with --json."
        ),
    ] = None,
    verbatim: Verbatim = False,
    json: flags.Json = False,
    n_jobs: flags.Jobs = None,
    columns: RoleFlags,
    parameters: ParameterFlags,
    reading: flags.ReadFlags,
) -> None:
    """List the rows whose label is in doubt, worst first.

    \b
    Examples:
      fuzzyrough rows wine.csv --target cultivar
      fuzzyrough rows wine.csv --method fris --output kept.csv
    """
    check_outputs(file, table=output)
    table = reading.load(file)
    if table.weight is not None:
        warn(["The file weights its rows, but here every row counts the same."])
    problem = pose(replace(table, weight=None), flags.ColumnFlags(**vars(columns)))
    method = method_among(method, vars(parameters))
    read = problem.table(options_of(method, problem.roles), reader_of(method))
    judged = judge_rows(read, method, vars(parameters), n_jobs)
    warn(judged.warnings)
    doubtful = _doubtful(judged, problem, top or (None if json else _MOST_PRINTED))
    if json:
        show_json(
            {
                "format_version": FIRST_FORMAT,
                "method": method,
                "target": str(problem.y.name),
                "n_rows": len(problem.y),
                "threshold": judged.verdict.threshold,
                "kept": judged.kept.tolist(),
                "doubtful": [asdict(row) for row in doubtful],
            }
        )
    else:
        show(_as_text(judged, doubtful))
    if output is not None:
        whole, kept = problem.file, judged.kept
        part = replace(whole, frame=whole.frame.iloc[kept], spell=lambda: whole.cells.iloc[kept])
        save_columns(part, list(whole.frame.columns), output, verbatim)


def _doubtful(judged: Judged, problem: Problem, most: int | None) -> list[_Doubtful]:
    """The rows that are not kept, worst first."""
    table, verdict = judged.table, judged.verdict
    lines = problem.file.lines
    dropped = np.flatnonzero(~verdict.is_kept)
    worst = dropped[np.argsort(verdict.qualities[dropped], kind="stable")][:most]
    labels = table.target.labels or []
    rivals, scale = verdict.rivals, verdict.threshold if verdict.rivals is None else 1
    return [
        _Doubtful(
            position=int(table.rows[k]),
            line=None if lines is None else int(lines[table.rows[k]]),
            label=labels[int(table.target.values[k])],
            doubt=float(1 - verdict.qualities[k] / scale),
            likelier=None if rivals is None else labels[rivals[k]],
        )
        for k in worst.tolist()
    ]


def _as_text(judged: Judged, doubtful: list[_Doubtful]) -> str:
    table, n_kept, lines = judged.table, len(judged.kept), []
    if doubtful:
        labels = [printable(row.label) for row in doubtful]
        width = max(map(len, ["Label", *labels]))
        rival = "" if judged.verdict.rivals is None else "Likelier"
        heading = "Row" if doubtful[0].line is None else "Line"
        lines.append(f"{heading:>8}  Doubt  {'Label':<{width}}  {rival}".rstrip())
        lines += [
            f"{row.line or row.position + 1:>8}  {row.doubt:.3f}  {label:<{width}}  "
            f"{printable(row.likelier) if rival else ''}".rstrip()
            for row, label in zip(doubtful, labels, strict=True)
        ]
        lines.append("")
    n_doubtful = len(table.rows) - n_kept
    summary = f"Kept {n_kept:,} of {counted(table.n_input_rows, 'row')}; {n_doubtful:,} doubtful"
    if table.n_missing_targets:
        summary += f", and {table.n_missing_targets:,} without a label"
    lines.append(f"{summary}.{' --top lists more.' if len(doubtful) < n_doubtful else ''}")
    return "\n".join(lines)
