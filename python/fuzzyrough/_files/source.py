"""Bytes from a file or standard input, and lines from bytes."""

import gzip
import io
import sys
import zlib
from pathlib import Path

import chardet

from .model import LoadedTable, ReadOptions, flag

#: A table has too few letters to tell the Latin code pages apart, so only the commonest is here.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)


def read_bytes(source: Path | None, max_bytes: int) -> bytes:
    data = source.read_bytes() if source else sys.stdin.buffer.read()
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            # Measured before it is kept, so that a refusal takes no memory.
            while stream.read(2**20):
                check_size(stream.tell(), max_bytes)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged or cut short: {error}") from error
    return gzip.decompress(data)


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise ValueError(
            f"the file unpacks to more than the limit of {max_bytes:,} bytes; "
            f"raise it with {flag('max_bytes')}"
        )


def open_text(data: bytes, options: ReadOptions, table: LoadedTable) -> io.TextIOWrapper:
    encoding = (
        options.encoding
        or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError(
            f"this is not text, Parquet or xlsx; if it is text, give {flag('encoding')}"
        )
    if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
        table.warnings.append(
            f"the encoding was guessed to be {encoding}; "
            f"if letters look wrong, give {flag('encoding')}"
        )
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    except LookupError as error:
        raise ValueError(f"{flag('encoding')} names no known encoding: {encoding!r}") from error
