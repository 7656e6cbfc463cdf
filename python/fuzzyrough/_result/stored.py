"""The version of everything that users store, and the errors of reading it back."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

FORMAT_VERSION = 1


def parsed(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"this is not a saved {what}: it is not JSON ({error})") from None


def check_version(stored: object, what: str) -> None:
    version = stored.get("format_version") if isinstance(stored, Mapping) else None
    if not isinstance(version, int):
        raise ValueError(f"this is not a saved {what}: it has no format_version")
    if version > FORMAT_VERSION:
        raise ValueError(f"this {what} has format_version {version}: upgrade fuzzyrough to read it")


@contextmanager
def damage_reported(what: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"this saved {what} is damaged: {problem}") from None
