"""The bytes of a file or of standard input, out of their packing and their encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import chardet
import pyarrow as pa

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._files.model import LoadedTable, quoted

#: How each kind of stream starts, and what opens it.
_STREAMS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
    # A skippable frame may come first.
    "zstd": (rb"\(\xb5/\xfd|[P-_]\*M\x18", partial(pa.input_stream, compression="zstd")),
}
_DAMAGED = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
#: Enough for a gzipped file in a zip archive that was compressed for a download.
_MOST_LAYERS = 3
_STEP_BYTES = 2**20
#: More than this is measured before it is kept, so that a refusal takes little memory.
_UNMEASURED_BYTES = 2**27
_DESCRIPTION = re.compile(
    r"(?:readme|licen[cs]e)(?:\.\w+)?|index|.*\.(?:names|md|pdf|docx?|html?)", re.IGNORECASE
)


def read_bytes(table: LoadedTable) -> bytes:
    data = table.source.read_bytes() if table.source else sys.stdin.buffer.read()
    member = table.options.member
    for _ in range(_MOST_LAYERS):
        kind = next((kind for kind, (start, _) in _STREAMS.items() if re.match(start, data)), "zip")
        try:
            if kind != "zip":
                data = _unpack(_STREAMS[kind][1], partial(io.BytesIO, data), table)
            elif archive := _plain_archive(data):
                data = _unpack(archive.open, partial(_chosen_member, archive, member), table)
                member = None
        except _DAMAGED as error:
            raise ValueError(
                f"the {kind} file is damaged, locked or cut short: {quoted(error)}"
            ) from error
    if member is not None:
        table.warnings.append(f"{spell('member')} has no effect, since this is no zip archive")
    return data


def as_utf8(data: bytes, table: LoadedTable) -> bytes:
    """The text in the encoding that the parsers take."""
    if table.options.encoding or not _is_utf8(data):
        encoding = table.options.encoding or chardet.detect(
            data, False, chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
        ).get("encoding")
        advice = f"give the right {spell('encoding')}"
        if encoding is None:
            raise ValueError(f"this is not text, nor any other known format; if it is, {advice}")
        if not (table.options.encoding or encoding.lower().startswith("utf")):
            table.warnings.append(f"the encoding seems {encoding}; if letters look wrong, {advice}")
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"{error}; {advice}") from error
    return data.removeprefix(codecs.BOM_UTF8)


def text_lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def as_one_cell(data: bytes | memoryview) -> Any:
    """All the bytes as an Arrow array of one value, without a copy."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    try:
        as_one_cell(data).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    # UTF-16 without its mark is valid UTF-8 too, but has zeros from the start.
    return b"\0" not in data[:16]


def _unpack(opener: Callable[[Any], Any], source: Callable[[], Any], table: LoadedTable) -> bytes:
    kept, size = io.BytesIO(), 0
    with opener(source()) as stream:
        while step := stream.read(_STEP_BYTES):
            size += len(step)
            table.check_size(size)
            if size <= _UNMEASURED_BYTES:
                kept.write(step)
    if size <= _UNMEASURED_BYTES:
        return kept.getvalue()
    kept.close()
    with opener(source()) as stream:
        return bytes(stream.read(size))


def _plain_archive(data: bytes) -> zipfile.ZipFile | None:
    """None for anything else, and for a workbook, which is a zip archive too."""
    if not data.startswith(b"PK\x03\x04"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    return None if {"[Content_Types].xml", "content.xml"} & {*archive.namelist()} else archive


def _chosen_member(archive: zipfile.ZipFile, wanted: str | None) -> str:
    names = {path: PurePosixPath(path).name for path in archive.namelist() if path[-1:] != "/"}
    files = [path for path, name in names.items() if not name.startswith(".")]
    if not files:
        raise ValueError("the zip archive holds no file")
    if wanted is None:
        found = [path for path in files if not _DESCRIPTION.fullmatch(names[path])] or files
    else:
        found = [wanted] if wanted in files else [path for path in files if names[path] == wanted]
    if not found:
        raise ValueError(f"no file is named {wanted!r}; there are {listing(files)}")
    if len(found) > 1:
        raise ValueError(f"the archive holds {listing(found)}; choose one with {spell('member')}")
    return found[0]
