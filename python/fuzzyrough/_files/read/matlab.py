"""MATLAB files with a matrix of samples and a vector of labels."""

import io
import struct
import zlib
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrough._base.checks import listing
from fuzzyrough._base.extras import require
from fuzzyrough._files.model import LoadedTable, ReadOptions, refusing

from .numerals import whole_if_possible

#: Version 4 has no signature, only the header of its first matrix: a type, three sizes and a name.
MATLAB_START = (
    rb"(?s)MATLAB .{117}(?:\0[\x01\x02]IM|[\x01\x02]\0MI)"
    rb"|(?:.\0{3}|\0\0[\x03\x04].).{8}\0{4}(?:.\0{3}|\0{3}.)[A-Za-z]\w*\0"
)
#: The names that the public collections use, in any letter case.
_SAMPLES, _LABELS = ("x", "fea", "data", "features"), ("y", "gnd", "label", "labels", "target")
_HEADER_BYTES, _COMPRESSED = 128, 15
#: zlib unpacks this to 16 MB at most.
_STEP_BYTES = 2**14


def read_matlab(data: bytes, options: ReadOptions, table: LoadedTable) -> None:
    scipy_io = require("scipy.io", "a MATLAB file")
    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("this MATLAB file is HDF5; save it again with save(..., '-v7')")
    with refusing("a MATLAB file"):
        size = _unpacked_size(data, options.max_bytes) if data.startswith(b"MATLAB") else 0
    options.check_size(size)
    with refusing("a MATLAB file"):
        stored = scipy_io.loadmat(io.BytesIO(data))
    shapes = {name: value.shape for name, value in stored.items() if hasattr(value, "shape")}
    x_name, y_name = (
        next((name for wanted in usual for name in shapes if name.lower() == wanted), None)
        for usual in (_SAMPLES, _LABELS)
    )
    if x_name is None or len(shapes[x_name]) != 2:
        raise ValueError(f"expected a matrix X and labels Y, but found {listing(shapes) or 'none'}")
    options.check_size(8 * int(shapes[x_name][0]) * int(shapes[x_name][1]))
    X = _dense(stored[x_name])
    y = _labels(stored[y_name], y_name, options) if y_name else []
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{x_name} must be a matrix of real numbers")
    if options.transpose or (y_name and len(y) != len(X) and len(y) == X.shape[1]):
        X = X.T
        table.assume(f"samples in the columns of {x_name}")
    names = [f"{x_name}{i}" for i in range(1, X.shape[1] + 1)]
    # MATLAB stores whole doubles in the narrowest type that holds them.
    table.frame = pd.DataFrame(X.astype(np.float64, order="F"), columns=names, copy=False)
    if y_name:
        if len(y) != len(X):
            raise ValueError(f"{x_name} has {len(X):,} samples, but {y_name} {len(y):,} labels")
        table.frame[y_name], table.target = y, y_name


def _unpacked_size(data: bytes, enough: int) -> int:
    """The size of the compressed variables, counted without keeping them."""
    tag = struct.Struct("<II" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">II")
    start, size = _HEADER_BYTES, 0
    while start + tag.size <= len(data):
        kind, length = tag.unpack_from(data, start)
        start, end = start + tag.size, min(start + tag.size + length, len(data))
        stream = zlib.decompressobj()
        while kind == _COMPRESSED and start < end and size <= enough:
            size += len(stream.decompress(data[start : min(start + _STEP_BYTES, end)]))
            start += _STEP_BYTES
        start = end
    return size


def _dense(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _labels(stored: Any, name: str, options: ReadOptions) -> Any:
    if sum(length > 1 for length in stored.shape) > 1:
        raise ValueError(f"{name} must hold one label a sample, but its size is {stored.shape}")
    options.check_size(8 * max(stored.shape))
    labels = _dense(stored).ravel()
    if labels.dtype.kind in "biuf":
        return whole_if_possible(labels.astype(np.float64))
    if labels.dtype.kind not in "OU":
        raise ValueError(f"{name} must hold numbers or text")
    return [" ".join(map(str, np.ravel(label))).strip() or None for label in labels]
