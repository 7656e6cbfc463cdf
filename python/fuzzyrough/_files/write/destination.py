"""Write a file whole or not at all, and never over the input."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fuzzyrough._base.checks import require
from fuzzyrough._files.model import FilePath

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")


def table_suffix(path: FilePath) -> str:
    for suffix in _SUFFIXES:
        if Path(path).name.lower().endswith(suffix):
            return suffix
    raise ValueError(f"cannot write {os.fspath(path)!r}: end its name in {', '.join(_SUFFIXES)}")


def check_destination(source: FilePath | None, path: FilePath, *, table: bool = False) -> None:
    """Refuse a path that cannot be written, or is the input (None or "-": standard input).

    With ``table=True``, also refuse a name whose format `write_columns` cannot write.
    """
    if _is_input(source, path):
        raise ValueError(f"{os.fspath(path)!r} is the input file; choose another name")
    if table and table_suffix(path) == ".xlsx":
        require("xlsxwriter")
    _writable(path)


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary stream whose content replaces `path` only if the block succeeds."""
    target = _writable(path)
    # Not tempfile, whose files only their owner can read.
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        # A full disk names no file, and the draft's name means nothing to the user.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _is_input(source: FilePath | None, path: FilePath) -> bool:
    with suppress(OSError):
        if source is None or source == "-":
            return os.path.samestat(os.fstat(sys.stdin.fileno()), Path(path).stat())
        return Path(source).resolve() in Path(path).resolve().parents or Path(path).samefile(source)
    return False


def _writable(path: FilePath) -> Path:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "No such folder", str(target.parent))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    if not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        raise OSError(errno.EACCES, "Permission denied", os.fspath(path))
    return target
