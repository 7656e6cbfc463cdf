"""Options in messages, as the user would type them: in Python, or on the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AS_FLAGS = ContextVar("as_flags", default=False)


def spell(option: str, value: object = ...) -> str:
    """``max_rows=None``, or ``--max-rows none``. Without a value, only the name."""
    if not _AS_FLAGS.get():
        return option if value is ... else f"{option}={value!r}"
    flag = f"--{option.replace('_', '-')}"
    if value is None or (option, value) == ("time", False):
        return f"{flag} none"
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    is_word = isinstance(value, str) and value.replace("-", "_").isidentifier()
    return flag if value is ... else f"{flag} {value if is_word else repr(value)}"


@contextmanager
def spelt_as_flags() -> Iterator[None]:
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)
