"""Bytes in any encoding as UTF-8, which is what the parsers take."""

import codecs
import re
from typing import Any

import chardet
import pyarrow as pa

from fuzzyrough._base.spelling import spell
from fuzzyrough._files.model import LoadedTable, ReadOptions

#: The detector's evidence is taken from this much of the file.
_EVIDENCE_BYTES = 2**19
#: A table has few letters to tell the Latin code pages apart, so the commonest one has a head
#: start. At 2, a Polish, Czech or Hungarian place name still outweighs it.
_ODDS = {"Windows-1252": 2}


def as_utf8(data: bytes, options: ReadOptions, table: LoadedTable) -> bytes:
    if options.encoding or not _is_utf8(data):
        encoding = options.encoding or _guess(data, table)
        try:
            data = data.decode(encoding).encode()
        except LookupError as error:
            raise ValueError(
                f"{spell('encoding')} names no known encoding: {encoding!r}"
            ) from error
        except UnicodeError as error:
            raise ValueError(f"{error}; give the right {spell('encoding')}") from error
    return data.removeprefix(codecs.BOM_UTF8)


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


def _guess(data: bytes, table: LoadedTable) -> str:
    guesses = chardet.detect_all(
        _evidence(data),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )
    best = max(
        guesses, key=lambda guess: guess["confidence"] * _ODDS.get(str(guess["encoding"]), 1)
    )
    encoding = best["encoding"]
    if encoding is None:
        raise ValueError(
            f"this is not text, nor any other known format; if it is text, give {spell('encoding')}"
        )
    if not encoding.lower().startswith("utf"):
        table.warnings.append(
            f"the encoding was guessed to be {encoding}; "
            f"if letters look wrong, give {spell('encoding')}"
        )
    return encoding


def _evidence(data: bytes) -> bytes:
    """The distinct cells that are not ASCII, which numbers and repeats would drown."""
    first = re.search(rb"[\x80-\xff]", data)
    if first is None or b"\0" in data[:_EVIDENCE_BYTES]:
        return data[:_EVIDENCE_BYTES]
    start = max(data.rfind(b"\n", 0, first.start()), 0)
    cells = re.split(rb'[,;"\t\r\n]', data[start : first.start() + _EVIDENCE_BYTES])
    return b" %s " % b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))
