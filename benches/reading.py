"""Time and peak memory of `read_table`, against pandas and other parsers.

Usage: python benches/reading.py [--rows N] [--rounds N] [SECTION...]
Sections: pandas, growth, weak, parsers. Run it on an idle Linux machine.

Every figure is the median over fresh processes, which take turns. Time leaves out the imports.
Memory is the peak of the whole process, and beside it what reading added to the imports.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

#: What each reader imports, and how it gets a pandas frame from `path`.
READERS = {
    "pandas": ("import pandas", "pandas.read_csv(path, **options)"),
    "fuzzyrough": ("from fuzzyrough import read_table", "read_table(path)"),
    "pyarrow": ("import pandas, pyarrow.csv", "pyarrow.csv.read_csv(path).to_pandas()"),
    # By default these two judge a column's type by its top alone, which is not safe.
    "polars": (
        "import pandas, polars",
        "polars.read_csv(path, infer_schema_length=None).to_pandas()",
    ),
    "duckdb": ("import pandas, duckdb", "duckdb.read_csv(path, sample_size=-1).df()"),
}
#: getrusage would report the parent's peak if that were higher, so the child asks /proc.
CHILD = """
import json, re, sys, time
{imports}
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
path, options = sys.argv[1], json.loads(sys.argv[2])
before, start = peak(), time.perf_counter()
frame = {call}
print(json.dumps([time.perf_counter() - start, peak(), peak() - before, *frame.shape]))
"""


def numeric(rows: int, columns: int = 28) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns - 1)).round(5)).add_prefix("x")
    return frame.assign(label=rng.integers(0, 2, rows))


def mixed(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    days = pd.date_range("2000-01-01", periods=9000).strftime("%d.%m.%Y")
    return numeric(rows, 8).assign(
        key=[f"case {i}" for i in range(rows)],
        city=rng.choice(["Zürich", "São Paulo", "Oslo; Norway"], rows),
        seen=rng.choice(days, rows),
        insured=rng.choice(["true", "false"], rows),
        share=[f"{share}%" for share in rng.integers(0, 100, rows)],
    )


@contextmanager
def saved(frame: pd.DataFrame, copies: int = 1, **dialect: str) -> Iterator[Path]:
    header, _, body = frame.to_csv(index=False, **dialect).encode().partition(b"\n")
    with TemporaryDirectory() as folder:
        with (path := Path(folder) / "table.csv").open("wb") as stream:
            stream.writelines([header, b"\n", *[body] * copies])
        yield path


def measure(reader: str, path: Path, options: dict[str, object]) -> list[float]:
    imports, call = READERS[reader]
    code = CHILD.format(imports=imports, call=call)
    command = [sys.executable, "-c", code, str(path), json.dumps(options)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def race(title: str, path: Path, readers: list[str], rounds: int, **options: object) -> np.ndarray:
    """Print and return each reader's medians. The first reader is the baseline."""
    runs = np.array([[measure(reader, path, options) for reader in readers] for _ in range(rounds)])
    medians = np.median(runs, axis=0)
    assert (medians[:, 3:] == medians[0, 3:]).all(), "the readers disagree on the shape"
    rows, columns = medians[0, 3:]
    print(f"\n{title}: {rows:,.0f} x {columns:,.0f}, {path.stat().st_size / 1e6:,.0f} MB")
    print("| Reader | Seconds (range) | Ratio | Peak MiB | Ratio | Added MiB | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for reader, median, times in zip(readers, medians, runs[:, :, 0].T, strict=True):
        ratio = median / np.maximum(medians[0], 1e-9)
        print(
            f"| {reader} | {median[0]:.2f} ({times.min():.2f}-{times.max():.2f}) | {ratio[0]:.2f} "
            f"| {median[1]:,.0f} | {ratio[1]:.2f} | {median[2]:,.0f} | {ratio[2]:.2f} |"
        )
    return medians


def against_pandas(rows: int, rounds: int) -> None:
    with saved(numeric(rows)) as path:
        race("Numbers", path, ["pandas", "fuzzyrough"], rounds)


def growth(rows: int, rounds: int) -> None:
    frame, ours = numeric(rows), {}
    for copies in (1, 3, 10):
        with saved(frame, copies) as path:
            ours[copies] = race("Growth", path, ["pandas", "fuzzyrough"], rounds)[1]
    time, _, memory = ours[10][:3] / np.maximum(ours[1][:3], 1e-9)
    print(f"\nTen times the rows: {time:.1f} times the time, {memory:.1f} times the added memory")


def weak(rows: int, rounds: int) -> None:
    """pandas is told the dialect, and leaves dates and shares as text."""
    readers = ["pandas", "fuzzyrough"]
    with saved(mixed(rows), sep=";", decimal=",") as path:
        race("Text, dates and decimal commas", path, readers, rounds, sep=";", decimal=",")
    with saved(numeric(200, max(rows // 20, 2))) as path:
        race("Wide", path, readers, rounds)
    stray = numeric(rows).astype({"x0": object})
    stray.loc[rows - 1, "x0"] = "error"
    with saved(stray) as path:
        race("Stray text in the last row", path, readers, rounds, low_memory=False)
    with saved(numeric(rows)) as path:
        with path.open("a") as stream:
            stream.write(" \n" + "0," * 27 + "0\n")
        race("A line of another length, so row by row", path, readers, rounds)


def parsers(rows: int, rounds: int) -> None:
    readers = [name for name in ("pandas", "pyarrow", "polars", "duckdb") if find_spec(name)]
    with saved(numeric(rows)) as path:
        race("Parsers alone", path, readers, rounds)
    for name in readers:
        packages = [name, "polars-runtime-32"] if name == "polars" else [name]
        size = sum(file.size or 0 for package in packages for file in files(package) or ())
        print(f"{name} installs {size / 1e6:,.0f} MB")


SECTIONS = {"pandas": against_pandas, "growth": growth, "weak": weak, "parsers": parsers}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", default=list(SECTIONS))
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for section in arguments.sections:
        SECTIONS[section](arguments.rows, arguments.rounds)
