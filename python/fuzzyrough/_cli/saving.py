"""The files that commands write."""

import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from fuzzyrough._cli.terminal import counted, show_data, tell
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.views.text import printable
from fuzzyrough._settings.methods import DESIGN

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable

Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="In a CSV, put no apostrophe before text such as =1+1.")
]


def check_outputs(source: str, *, table: str | None = None, page: str | None = None) -> None:
    """Refuse a bad destination now, rather than after a long search."""
    from fuzzyrough._files import check_destination

    if table is not None:
        check_destination(source, table, table=True)
    if page is not None:
        check_destination(source, page)
    if table and page and Path(table).resolve() == Path(page).resolve():
        raise ValueError(f"--output and --report both name {page!r}")


def design_columns(selection: Selection, weight: object) -> list[str]:
    """The columns that a reduced file keeps besides the chosen ones and the target."""
    given = [weight, *map(selection.settings.get, DESIGN)]
    names = (
        name for each in given for name in (each if isinstance(each, list | tuple) else [each])
    )
    return [name for name in names if isinstance(name, str)]


def save_columns(
    file: "LoadedTable",
    wanted: Collection[str],
    path: str,
    verbatim: bool = False,
    *,
    is_empty: bool = False,
) -> None:
    """Write the `wanted` columns in the order that the file has them.

    A result is empty if it has no rows, or if the caller says so.
    """
    from fuzzyrough._files import write_columns

    names = [name for name in file.frame.columns if name in wanted]
    if (is_empty or not len(file.frame)) and Path(path).exists():
        raise ValueError(f"the result is empty, so {path!r} is left as it was")
    write_columns(file, names, path, verbatim=verbatim)
    tell(f"Wrote {counted(len(file.frame), 'row')} and {counted(len(names), 'column')} to {path}.")


def save_or_print(
    file: "LoadedTable", wanted: Collection[str], path: str | None, verbatim: bool
) -> None:
    from fuzzyrough._files import write_columns

    if path is not None:
        save_columns(file, wanted, path, verbatim)
        return
    with TemporaryDirectory() as folder:
        # By way of a file, so that what is printed is byte for byte what --output writes.
        draft = Path(folder) / "printed.csv"
        names = [name for name in file.frame.columns if name in wanted]
        write_columns(file, names, draft, verbatim=verbatim)
        if sys.stdout.isatty():
            show_data("\n".join(map(printable, draft.read_text(encoding="utf-8").splitlines())))
        else:
            with draft.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
