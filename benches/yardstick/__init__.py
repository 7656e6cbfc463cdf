"""Compile dense.c for this CPU and time it. Needs numpy and a C compiler."""

import ctypes
import functools
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/dense.so"
        source = Path(__file__).with_name("dense.c")
        flags = ["-O3", os.environ.get("YARDSTICK_ARCH", "-march=native"), "-ffast-math", "-fPIC"]
        subprocess.run(["cc", *flags, "-c", source, "-o", f"{built}.o"], check=True)
        # Linked without -ffast-math, which would flush denormals in the whole process.
        subprocess.run(["cc", "-shared", f"{built}.o", "-o", built], check=True)
        return ctypes.CDLL(built)


def forward(X: Any, y: Any, measure: str, steps: int) -> tuple[list[int], list[float], float]:
    """Columns, scores and seconds for `steps` greedy steps; width = sample standard deviation.

    `measure` is "dependency" (score: mean positive region) or "distance" (score: 1 - distance).
    """
    X = np.asarray(X, dtype=float)
    width = X.std(axis=0, ddof=1)
    x = np.ascontiguousarray((X - X.mean(axis=0)) / np.where(width > 0, width, 1), dtype=np.float32)
    codes = np.unique(y, return_inverse=True)[1].astype(np.int32)
    chosen, scores = np.zeros(steps, np.int32), np.zeros(steps)
    by_sums = ["dependency", "distance"].index(measure)
    run = _library().forward
    start = time.perf_counter()
    run(x.ctypes, codes.ctypes, *x.shape, by_sums, steps, chosen.ctypes, scores.ctypes)
    return chosen.tolist(), scores.tolist(), time.perf_counter() - start
