"""The commands put together, and errors turned into one line."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from fuzzyrough._base.checks import MissingExtraError, spelt_as_flags
from fuzzyrough._cli.commands.apply import apply
from fuzzyrough._cli.commands.compare import compare
from fuzzyrough._cli.commands.predict import predict
from fuzzyrough._cli.commands.rows import rows
from fuzzyrough._cli.commands.rules import rules
from fuzzyrough._cli.commands.selection import rank, select
from fuzzyrough._cli.commands.subsets import reducts, score
from fuzzyrough._cli.flags import with_flag_groups
from fuzzyrough._cli.help import Command, Overview
from fuzzyrough._cli.terminal import BAD_USAGE, FAILURE, SUCCESS, show, tell
from fuzzyrough._core import VERSION

# typer does not export this class, which is click's or its own depending on the release.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(
    add_completion=False,
    cls=Overview,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (rank, select, predict, apply, compare, rows, rules, score, reducts):
    app.command(cls=Command)(with_flag_groups(_command))


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"fuzzyrough {VERSION}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the columns of a table that matter for its target.

    Start with rank. For the flags of a command: fuzzyrough COMMAND --help

    \b
    Examples:
      fuzzyrough rank wine.csv --target cultivar --report wine.html
      fuzzyrough select wine.csv --target cultivar --output reduced.csv
      fuzzyrough predict wine.csv new.csv --target cultivar
    """


def run(arguments: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with spelt_as_flags():
            exit_status = app(words or ["--help"], prog_name="fuzzyrough", standalone_mode=False)
    except _UsageError as error:
        command = error.ctx.command_path if error.ctx else "fuzzyrough"
        tell(f"error: {error.format_message()} (see '{command} --help')")
        return BAD_USAGE
    except (ValueError, TypeError, OSError, MemoryError, MissingExtraError) as error:
        tell(f"error: {_explanation(error)}")
        return FAILURE
    return int(exit_status or SUCCESS)


def _explanation(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory: {str(error) or 'try fewer rows or columns'}"
    return str(error)
