"""The `apply` command."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzyrough._cli import flags
from fuzzyrough._cli.problem import find_features, keep_apart
from fuzzyrough._cli.saving import Verbatim, check_outputs, design_columns, save_or_print
from fuzzyrough._cli.terminal import tell
from fuzzyrough._result.selection import Selection


def apply(
    saved: Annotated[
        Path,
        typer.Argument(metavar="SELECTION.json", help="What select or rank printed with --json."),
    ],
    file: flags.File,
    *,
    output: Annotated[
        str | None, flags.output_flag("Write the table here. Default: print it as CSV.")
    ] = None,
    verbatim: Verbatim = False,
    sample_weight: Annotated[
        str | None, typer.Option(metavar="COL", help="A column of row weights to keep.")
    ] = None,
    reading: flags.ReadFlags,
) -> None:
    """Reduce another file to a saved selection's columns.

    The target, the weights and columns such as that of --time are kept too if the file has them.

    \b
    Examples:
      fuzzyrough select train.csv --json > selection.json
      fuzzyrough apply selection.json test.csv --output reduced.csv
    """
    for source in (file, str(saved)):
        check_outputs(source, table=output)
    selection = Selection.from_json(saved.read_bytes())
    if not selection.features:
        raise ValueError("the saved selection has no columns")
    table = reading.load(file, whole=False)
    wanted = {*find_features(table, map(str, selection.features), file)}
    names = list(dict.fromkeys([*table.frame.columns, *table.faults]))
    targets = selection.target if isinstance(selection.target, tuple) else [selection.target]
    for target in (target for target in targets if target is not None):
        try:
            wanted.add(flags.find_column(str(target), names, file))
        except ValueError:
            tell(f"The file has no target column {target!r}, so it is left out.")
    weight = (
        flags.find_column(sample_weight, names, "--sample-weight")
        if sample_weight
        else table.weight
    )
    wanted.update(design_columns(selection, weight))
    table.check(wanted)
    for name in wanted.intersection(selection.nominal):
        keep_apart(table, name)
    for name in wanted.intersection(targets if selection.task == "classification" else ()):
        keep_apart(table, name, is_target=True)
    save_or_print(table, wanted, output, verbatim)
