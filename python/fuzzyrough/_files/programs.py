"""Files of other programs: the labelled codes of Stata and SPSS, matrices of libsvm and MATLAB."""

import io
import re
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from fuzzyrough._base.checks import listing, require
from fuzzyrough._files.cells import tidy
from fuzzyrough._files.columns import without_marked
from fuzzyrough._files.model import LoadedTable, refusing
from fuzzyrough._files.names import mark_row_names, unique_names
from fuzzyrough._files.numerals import whole_if_possible
from fuzzyrough._files.unpacking import text_lines

#: What pandas takes for a sparse column, however empty.
_COLUMN_BYTES = 2**11
#: So many are quickly made, even if the file has fewer bytes than that.
_FEW_COLUMNS = 2**14
_LABEL = re.compile(r"[-+.,\deE]+")
_PAIR = re.compile(r"(?:\d+|qid):[-+.\w]+")
_TIME_OF_DAY = re.compile(r"[012]?\d:[0-5]\d")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 1000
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


def read_stata(data: bytes, table: LoadedTable) -> None:
    _read_labelled(require("pyreadstat", "a Stata file", "stata").read_dta, "Stata", data, table)


def read_spss(data: bytes, table: LoadedTable) -> None:
    parser = require("pyreadstat", "an SPSS file", "spss").read_sav
    types = _read_labelled(parser, "SPSS", data, table).readstat_variable_types.values()
    numeric = [name for name, kind in zip(table.frame, types, strict=True) if kind != "string"]
    with refusing("SPSS"):
        if count := _numbers_up_to_weight(data):
            table.set_weight(str(numeric[count - 1]))


def _numbers_up_to_weight(data: bytes) -> int:
    """The header counts the variables' records up to the weight's, and text takes several."""
    order = "<" if data[64] else ">"
    start, count = 176, 0
    for _ in range(struct.unpack_from(f"{order}i", data, 76)[0]):
        width, has_label, n_missing, label = struct.unpack_from(f"{order}4x3i16xi", data, start)
        start += 32 + 8 * abs(n_missing) + (4 + label + -label % 4 if has_label else 0)
        count += width == 0
    return count


def _read_labelled(parser: Callable[..., Any], format: str, data: bytes, table: LoadedTable) -> Any:
    def parse(**settings: object) -> Any:
        with refusing(format):
            return parser(io.BytesIO(data), encoding=table.options.encoding, **settings)

    _, meta = parse(metadataonly=True)
    row_bytes = sum(max(8, width) for width in meta.variable_storage_width.values()) or 8
    table.check_size(row_bytes * (meta.number_rows or 0))
    # A compressed file need not state its length.
    stored, meta = parse(row_limit=min(table.options.max_bytes // row_bytes + 1, 2**31 - 1))
    table.check_size(row_bytes * len(stored))
    # pyreadstat would wrap these durations into times of day.
    shown = meta.original_variable_types
    if timed := [name for name in stored if re.match("D?TIME", shown[name] or "")]:
        stored[timed] = parse(usecols=timed, disable_datetime_conversion=True)[0]
        table.assume("durations in seconds")
    columns = {}
    for name, written in zip(unique_names(stored.columns, table), stored.columns, strict=True):
        values = without_marked(_typed(stored[written]), table)
        labels = meta.variable_value_labels.get(written, {})
        columns[name] = _labelled(values, labels, meta.variable_measure.get(written))
    table.frame = pd.DataFrame(columns, copy=False)
    mark_row_names([*stored.columns], table)
    return meta


def _typed(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    if values.dtype.kind == "f":
        return pd.Series(whole_if_possible(values.to_numpy(copy=True)))
    if values.notna().any() and isinstance(values.dropna().iloc[0], date):
        return values.astype("datetime64[us]")
    # Neither program has another way to leave text out.
    return values.mask(values == "")


def _labelled(values: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    found = sorted(values.dropna().unique())
    is_nominal = measure == "nominal" and values.dtype.kind in "if"
    # Labels on a few values, such as the ends of a scale, leave it a column of numbers.
    if not (found and (is_nominal or all(code in labels for code in found))):
        return values
    spelt = {code: str(code).removesuffix(".0") for code in found}
    names = {code: tidy(labels.get(code, spelt[code])) for code in found}
    uses = Counter(names.values())
    names |= {code: f"{name} ({spelt[code]})" for code, name in names.items() if uses[name] > 1}
    return values.map(names).astype(pd.CategoricalDtype([*names.values()], measure == "ordinal"))


def sparse_columns(
    values: Any, places: Any, n_rows: int, wanted: Any, table: LoadedTable
) -> Iterator[tuple[int, Any]]:
    """From the cells that are not 0, row by row. `places` are their rows and their columns."""
    table.check_size(_COLUMN_BYTES * len(wanted))
    order = np.argsort(places[1], kind="stable")
    values, rows, columns = values[order], places[0][order].astype(np.int32), places[1][order]
    # Not `DataFrame.sparse.from_spmatrix`, which fills with NaN from pandas 3 on.
    empty: Any = pd.arrays.SparseArray(values[:0], fill_value=0)
    starts = [*np.searchsorted(columns, wanted), len(columns)]
    for k, (start, end) in zip(wanted, pairwise(starts), strict=True):
        if hasattr(empty, "from_indices"):
            yield k, empty.from_indices(values[start:end], rows[start:end], n_rows, fill_value=0)
        else:
            index = type(empty.sp_index)(n_rows, rows[start:end])
            yield k, type(empty)(values[start:end], sparse_index=index, dtype=empty.dtype)


def is_libsvm(text: bytes) -> bool:
    pairs = []
    for line in islice(text_lines(text), _SAMPLE_LINES):
        words = line[:_SAMPLE_CHARACTERS].partition("#")[0].split()
        if len(line) > _SAMPLE_CHARACTERS:
            del words[-1:]
        if words and not (_LABEL.fullmatch(words[0]) and all(map(_PAIR.fullmatch, words[1:]))):
            return False
        pairs += words[1:]
    return not all(map(_TIME_OF_DAY.fullmatch, pairs))


def read_libsvm(text: bytes, table: LoadedTable) -> None:
    datasets = require("sklearn.datasets", "a libsvm file")
    lines = io.BytesIO(text if b"\n" in text else text.replace(b"\r", b"\n"))
    with refusing("libsvm, with one label and rising indices a line"):
        X, y = datasets.load_svmlight_file(lines, zero_based=True)
    # A column is named by its index in the file, which usually counts from 1.
    cells, wanted = X.tocoo(), range(0 if (X.indices == 0).any() else 1, X.shape[1])
    if len(wanted) > max(len(text), _FEW_COLUMNS):
        wanted = np.unique(cells.col).tolist()
        table.assume("no column for an index that never occurs")
    arrays = sparse_columns(cells.data, (cells.row, cells.col), len(y), wanted, table)
    columns = {f"feature_{index}": array for index, array in arrays}
    table.frame = pd.DataFrame(columns | {"label": whole_if_possible(np.asarray(y))}, copy=False)
    table.target, table.implied = "label", r"feature_\d+"


def read_matlab(data: bytes, table: LoadedTable) -> None:
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("this MATLAB file is HDF5; save it again with save(..., '-v7')")
    with refusing("a MATLAB file"):
        if data.startswith(b"MATLAB"):
            _check_unpacked_size(data, table)
        stored = loadmat(io.BytesIO(data))
    shapes = {name: value.shape for name, value in stored.items() if hasattr(value, "shape")}
    x_name, y_name = (
        next((name for wanted in usual for name in shapes if name.lower() == wanted), None)
        for usual in (_SAMPLES, _LABELS)
    )
    if x_name is None or len(shapes[x_name]) != 2:
        raise ValueError(f"expected a matrix X and labels Y, but found {listing(shapes) or 'none'}")
    X = _dense(stored[x_name], table)
    y = _labels(_dense(stored[y_name], table), y_name) if y_name else []
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{x_name} must be a matrix of real numbers")
    if table.options.transpose or (y_name and len(y) != len(X) and len(y) == X.shape[1]):
        X = X.T
        table.assume(f"samples in the columns of {x_name}")
    names = [f"{x_name}{i}" for i in range(1, X.shape[1] + 1)]
    # MATLAB stores whole doubles in the narrowest type that holds them.
    table.frame = pd.DataFrame(X.astype(np.float64, order="F"), columns=names, copy=False)
    if y_name:
        if len(y) != len(X):
            raise ValueError(f"{x_name} has {len(X):,} samples, but {y_name} {len(y):,} labels")
        table.frame[y_name], table.target = y, y_name


def _check_unpacked_size(data: bytes, table: LoadedTable) -> None:
    """Counts the compressed variables without keeping them."""
    tag = struct.Struct("<II" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">II")
    start, size = _HEADER_BYTES, 0
    while start + tag.size <= len(data):
        kind, length = tag.unpack_from(data, start)
        start, end = start + tag.size, min(start + tag.size + length, len(data))
        stream = zlib.decompressobj()
        while kind == _COMPRESSED and start < end:
            size += len(stream.decompress(data[start : min(start + _STEP_BYTES, end)]))
            table.check_size(size)
            start += _STEP_BYTES
        start = end


def _dense(matrix: Any, table: LoadedTable) -> Any:
    table.check_size(8 * int(np.prod(matrix.shape, dtype=float)))
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _labels(stored: Any, name: str) -> Any:
    if sum(length > 1 for length in stored.shape) > 1:
        raise ValueError(f"{name} must hold one label a sample, but its size is {stored.shape}")
    labels = stored.ravel()
    if labels.dtype.kind in "biuf":
        return whole_if_possible(labels.astype(np.float64))
    if labels.dtype.kind not in "OU":
        raise ValueError(f"{name} must hold numbers or text")
    return [" ".join(map(str, np.ravel(label))).strip() or None for label in labels]
