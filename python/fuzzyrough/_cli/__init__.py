"""The `fuzzyrough` command."""

from collections.abc import Sequence

from fuzzyrough._cli.terminal import INTERRUPTED

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        # Imported here so that Ctrl-C during the slow imports leaves no traceback either.
        from fuzzyrough._cli.app import run

        return run(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
