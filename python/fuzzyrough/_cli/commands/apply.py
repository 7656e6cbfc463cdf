"""The `apply` command."""

import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from fuzzyrough._cli import flags
from fuzzyrough._cli.problem import keep_apart
from fuzzyrough._cli.saving import Verbatim, check_outputs, design_columns, save_columns
from fuzzyrough._cli.terminal import show, tell
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.views.text import printable

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable


def apply(
    saved: Annotated[
        Path,
        typer.Argument(metavar="SELECTION.json", help="What select or rank printed with --json."),
    ],
    file: flags.File,
    *,
    output: Annotated[str | None, flags.output_flag("By default CSV is printed.")] = None,
    verbatim: Verbatim = False,
    sample_weight: Annotated[
        str | None, typer.Option(metavar="COL", help="A column of row weights to keep.")
    ] = None,
    reading: flags.ReadFlags,
) -> None:
    """Reduce another file to a saved selection's columns.

    The target, the weights and columns such as that of --time are kept too if the file has them.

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
    for feature in map(str, selection.features):
        if table.implied and feature not in table.frame and re.fullmatch(table.implied, feature):
            table.frame.insert(table.frame.shape[1] - 1, feature, 0.0)
    names = list(dict.fromkeys([*table.frame.columns, *table.faults]))
    wanted = {flags.find_column(str(feature), names, file) for feature in selection.features}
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
    if output is not None:
        save_columns(table, wanted, output, verbatim)
        return
    with TemporaryDirectory() as folder:
        _print_columns(table, [name for name in names if name in wanted], Path(folder), verbatim)


def _print_columns(table: "LoadedTable", names: list[str], folder: Path, verbatim: bool) -> None:
    from fuzzyrough._files import write_columns

    # By way of a file, so that what is printed is byte for byte what --output writes.
    draft = folder / "reduced.csv"
    write_columns(table, names, draft, verbatim=verbatim)
    if sys.stdout.isatty():
        show("\n".join(map(printable, draft.read_text(encoding="utf-8").splitlines())))
    else:
        with draft.open("rb") as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer)
        sys.stdout.buffer.flush()
