"""Results go to standard output and messages to standard error, both as plain text."""

import errno
import json
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import TextIO

from fuzzyrough._result.views.text import printable

# Exit statuses
SUCCESS = 0
FAILURE = 1
BAD_USAGE = 2
#: What a shell reports for a program that Ctrl-C ended.
INTERRUPTED = 130


def show(text: str) -> None:
    """Print a result, whose labels the caller has made `printable`. Aligned lines stay whole."""
    lines = (x if "  " in x.lstrip() else _wrapped(x, sys.stdout) for x in text.split("\n"))
    show_data("\n".join(lines))


def show_data(text: str) -> None:
    try:
        _write(text, sys.stdout)
    except OSError as error:
        # That is Windows' word for a closed pipe, after which typer ends quietly.
        if error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error
        raise


def show_json(value: object) -> None:
    """Dates, and other labels that JSON has no type for, become text."""
    show_data(json.dumps(value, indent=2, allow_nan=False, default=str))


def tell(message: str) -> None:
    _write(_wrapped(printable(message), sys.stderr), sys.stderr)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        tell(f"warning: {message}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _wrapped(sentences: str, stream: TextIO) -> str:
    """A terminal would break the line within a word."""
    if not stream.isatty():
        return sentences
    width = shutil.get_terminal_size().columns
    return textwrap.fill(sentences, width, break_long_words=False, break_on_hyphens=False)


def _write(text: str, stream: TextIO) -> None:
    # A name that the terminal cannot spell must not cost the user the result.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
