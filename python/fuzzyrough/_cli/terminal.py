"""Results go to standard output and messages to standard error, both as plain text."""

import json
import re
import sys
from collections.abc import Iterable
from typing import TextIO

from fuzzyrough._views.text import printable

_PYTHON_SPELLING = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    r"|(?P<aside> \(\w+=\w* in Python\))"
    r"|\b(?P<option>max_(?:features|rows|pairs|subsets|cuts)|row_groups|n_(?:features_to_select|resamples|jobs)"
    r"|min_gain|time_limit|class_weight|random_state|(?:task|nominal|exclude|search|method|time|keep)(?==))\b"
    r"(?:=(?P<value>'[\w-]+'|\w+|(?=[\s,.]|$)))?"
)


def show(text: str) -> None:
    """Print a result, whose labels the caller has made `printable`."""
    _write(text, sys.stdout)


def show_json(value: object) -> None:
    show(json.dumps(value, indent=2, allow_nan=False))


def tell(message: str) -> None:
    _write(printable(message), sys.stderr)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        tell(f"warning: {in_flags(message)}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_flags(message: str) -> str:
    """A message of the library with its options spelled as flags. Quoted text stays as it is."""

    def respell(match: re.Match[str]) -> str:
        if not match["option"]:
            return "" if match["aside"] else match[0]
        flag = f"--{match['option'].replace('_', '-')}"
        value = (match["value"] or "").strip("'")
        value = value if match["option"] == "row_groups" else value.lower()
        return f"{flag} {value}" if value else flag

    return _PYTHON_SPELLING.sub(respell, message)


def _write(text: str, stream: TextIO) -> None:
    # A name that the terminal cannot spell must not cost the user the result.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
