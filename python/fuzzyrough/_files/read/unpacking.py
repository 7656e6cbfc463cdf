"""The bytes of a file or of standard input, out of whatever they are packed in."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from fuzzyrough._base.checks import listing
from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, ReadOptions, quoted

#: How each kind of stream starts, and what opens it.
_STREAMS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
    "zstd": (rb"\x28\xb5\x2f\xfd", partial(pa.input_stream, compression="zstd")),
}
_DAMAGED = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
#: Enough for a gzipped file in a zip archive that was compressed for a download.
_MOST_LAYERS = 3
_STEP_BYTES = 2**20
#: More than this is measured before it is kept, so that a refusal takes little memory.
_UNMEASURED_BYTES = 2**27
_DESCRIPTION = re.compile(r"readme|licen[cs]e|\.(?:names|md|pdf|docx?|html?)$", re.IGNORECASE)


def read_bytes(options: ReadOptions, table: LoadedTable) -> tuple[bytes, ReadOptions]:
    """The content, and the options that are left for it."""
    data = table.source.read_bytes() if table.source else sys.stdin.buffer.read()
    for _ in range(_MOST_LAYERS):
        kind = next((kind for kind, (start, _) in _STREAMS.items() if re.match(start, data)), "zip")
        try:
            if kind != "zip":
                data = _unpack(partial(_open_stream, kind, data), options)
            elif archive := _plain_archive(data):
                member = _chosen_member(archive, options, table)
                data = _unpack(partial(archive.open, member), options)
                if options.sheet == member.filename:
                    options = replace(options, sheet=None)
        except _DAMAGED as error:
            raise ValueError(
                f"the {kind} file is damaged, locked or cut short: {quoted(error)}"
            ) from error
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        raise ValueError("this is a tar archive; take the table out of it first")
    return data, options


def _open_stream(kind: str, data: bytes) -> Any:
    return _STREAMS[kind][1](io.BytesIO(data))


def _unpack(opener: Callable[[], Any], options: ReadOptions) -> bytes:
    kept, size = io.BytesIO(), 0
    with opener() as stream:
        while step := stream.read(_STEP_BYTES):
            size += len(step)
            options.check_size(size)
            if size <= _UNMEASURED_BYTES:
                kept.write(step)
    if size <= _UNMEASURED_BYTES:
        return kept.getvalue()
    kept.close()
    with opener() as stream:
        return bytes(stream.read(size))


def _plain_archive(data: bytes) -> zipfile.ZipFile | None:
    """None for anything else, and for a workbook, which is a zip archive too."""
    if not data.startswith(b"PK\x03\x04"):
        return None
    if b".xml" in data[:100] and not zipfile.is_zipfile(io.BytesIO(data)):
        # A workbook that is cut short, which its own reader reports.
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" in archive.namelist():
        raise ValueError("this is an OpenDocument file; save it as .xlsx or CSV")
    return None if "[Content_Types].xml" in archive.namelist() else archive


def _chosen_member(
    archive: zipfile.ZipFile, options: ReadOptions, table: LoadedTable
) -> zipfile.ZipInfo:
    members = {
        member.filename: member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    }
    if options.sheet in members:
        return members[options.sheet]
    tables = [name for name in members if not _DESCRIPTION.search(name)] or list(members)
    if not tables:
        raise ValueError("the zip archive holds no file")
    largest = max(tables, key=lambda name: members[name].file_size)
    if len(tables) > 1:
        if options.sheet is not None:
            raise ValueError(f"no file is named {options.sheet!r}; there are {listing(tables)}")
        table.warnings.append(
            f"read {quoted(largest)} of {listing(tables)}; choose another with {spell('sheet')}"
        )
    return members[largest]
