"""The sparse text of libsvm and SVMlight: a label, then pairs such as 3:0.5."""

import io
import re
from itertools import islice

import numpy as np
import pandas as pd

from fuzzyrough._base.extras import require
from fuzzyrough._files.model import LoadedTable, ReadOptions, refusing

from .dialect import lines_of
from .numerals import whole_if_possible
from .stored import sparse_columns

_LABELS = re.compile(r"[-+.,\deE]+")
_PAIR = re.compile(r"(?:\d+|qid):[-+.\w]+")
_TIME_OF_DAY = re.compile(r"[012]?\d:[0-5]\d")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 1000


def is_libsvm(text: bytes) -> bool:
    pairs = []
    for line in islice(lines_of(text), _SAMPLE_LINES):
        words = line[:_SAMPLE_CHARACTERS].partition("#")[0].split()
        if len(line) > _SAMPLE_CHARACTERS:
            del words[-1:]
        if words and not (_LABELS.fullmatch(words[0]) and all(map(_PAIR.fullmatch, words[1:]))):
            return False
        pairs += words[1:]
    return not all(map(_TIME_OF_DAY.fullmatch, pairs))


def read_libsvm(text: bytes, options: ReadOptions, table: LoadedTable) -> None:
    datasets = require("sklearn.datasets", "a libsvm file")
    lines = io.BytesIO(text if b"\n" in text else text.replace(b"\r", b"\n"))
    with refusing("libsvm, with one label and rising indices a line"):
        X, y = datasets.load_svmlight_file(lines, zero_based=True)
    # A column is named by its index in the file, which usually counts from 1.
    first, cells = 0 if (X.indices == 0).any() else 1, X.tocoo()
    arrays = sparse_columns(cells.data, cells.row, cells.col, X.shape, options)
    columns = {f"feature_{index}": array for index, array in enumerate(arrays) if index >= first}
    table.frame = pd.DataFrame(columns | {"label": whole_if_possible(np.asarray(y))}, copy=False)
    table.target, table.implied = "label", r"feature_\d+"
