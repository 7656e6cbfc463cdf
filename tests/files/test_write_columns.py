import errno
import os
from contextlib import suppress
from datetime import time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from fuzzyrough._files import atomic_write, check_destination, load, write_columns

TEXT = (
    "zip,size,note,seen,class\n"
    '007,1.10,"a, b",2024-01-02,=1+1\n'
    "010,?,é,2024-01-03,b\n"
    "123,0.30000000000000004,c,2024-01-04,b\n"
)
LIBRARIES = {".xlsx": "xlsxwriter"}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx"])
def test_what_is_written_reads_back(loaded, tmp_path, suffix):
    pytest.importorskip(LIBRARIES.get(suffix, "csv"))
    table, names = loaded(TEXT), ["class", "size", "seen", "note"]
    write_columns(table, names, path := tmp_path / f"out{suffix}")
    assert_frame_equal(load(path).frame, table.frame[names], check_exact=True)


def test_csv_keeps_the_spelling_but_guards_formulas(loaded, tmp_path):
    table, path = loaded(TEXT), tmp_path / "out.csv"
    write_columns(table, list(table.frame), path)
    assert path.read_text("utf-8") == TEXT.replace("=1+1", "'=1+1")
    write_columns(table, list(table.frame), path, verbatim=True)
    assert path.read_text("utf-8") == TEXT


def test_only_what_a_spreadsheet_would_run_is_guarded(loaded, tmp_path):
    table = loaded("@x,n\n-3,-3\n-,-1e3\n+1-2,+2\n-a,-$5\n@b,4\nc,5\n'=d,6\ne,7\n")
    write_columns(table, ["@x", "n"], path := tmp_path / "out.csv")
    assert path.read_text() == "'@x,n\n-3,-3\n-,-1e3\n'+1-2,+2\n'-a,-$5\n'@b,4\nc,5\n'=d,6\ne,7\n"
    assert_frame_equal(load(path).frame, table.frame)


def test_semicolons_stay_semicolons(loaded, tmp_path):
    write_columns(loaded("a;b;c\n-1,50;2;x\n"), ["a", "c"], path := tmp_path / "out.csv")
    assert path.read_text() == "a;c\n-1,50;x\n"


def test_text_stays_text_in_a_sheet(loaded, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    table = loaded("=name,zip,x\n=1+1,007,1.5\n#REF!,12,2\n")
    path = tmp_path / "out.xlsx"
    write_columns(table, list(table.frame), path)
    rows = openpyxl.load_workbook(path).active.iter_rows()
    assert [[(cell.value, cell.data_type) for cell in row] for row in rows] == [
        [("=name", "s"), ("zip", "s"), ("x", "s")],
        [("=1+1", "s"), ("007", "s"), (1.5, "n")],
        [("#REF!", "s"), ("12", "s"), (2, "n")],
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_limits_and_stray_text_are_written_as_they_were_spelt(loaded, tmp_path, suffix):
    table = loaded("x\n1\n2\n3\n<0.5\ntrace\n")
    write_columns(table, ["x"], path := tmp_path / f"out{suffix}")
    assert load(path).cells["x"].tolist() == ["1", "2", "3", "<0.5", "trace"]


def test_gaps_among_codes_are_written_as_gaps(loaded, tmp_path):
    write_columns(loaded("c,n\n01,1\nNA,2\n,3\n"), ["c"], path := tmp_path / "out.parquet")
    assert pq.read_table(path)["c"].to_pylist() == ["01", None, None]


def test_a_category_from_polars_is_written_to_parquet(tmp_path):
    pl = pytest.importorskip("polars")
    pl.DataFrame({"c": pl.Series(["red", "blue"], dtype=pl.Categorical)}).write_ipc(tmp_path / "in")
    write_columns(load(tmp_path / "in"), ["c"], path := tmp_path / "out.parquet")
    assert load(path).frame["c"].tolist() == ["red", "blue"]


def test_nothing_is_written_into_a_folder_that_is_the_input(tmp_path):
    with pytest.raises(ValueError, match="is the input"):
        check_destination(tmp_path, tmp_path / "out.parquet")


def test_parquet_to_parquet_keeps_exact_types(tmp_path):
    stored = pa.table({"id": [2**60 + 1, None], "x": pa.array([0.1, 2], pa.float32())})
    pq.write_table(stored, source := tmp_path / "in.parquet")
    write_columns(load(source), ["id", "x"], path := tmp_path / "out.parquet")
    assert pq.read_table(path).equals(stored)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_overwritten(tmp_path, link):
    (source := tmp_path / "in.csv").write_text("a,b\n1,2\n")
    path = tmp_path / ("other.csv" if link else "in.csv")
    if link:
        with suppress(OSError):
            link(source, path)
        if not path.exists():
            pytest.skip("this system makes no such link")
    with pytest.raises(ValueError, match="is the input"):
        write_columns(load(source), ["a"], path)
    assert source.read_text() == "a,b\n1,2\n"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")

    def interrupted():
        with atomic_write(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_destinations_are_checked_before_any_work(tmp_path):
    check_destination("in.csv", tmp_path / "report.html")
    with pytest.raises(ValueError, match=r"end its name in \.csv"):
        check_destination("in.csv", tmp_path / "report.html", table=True)
    with pytest.raises(OSError, match="No such folder"):
        check_destination("in.csv", tmp_path / "absent" / "out.csv")
    with pytest.raises(OSError, match="Not a regular file"):
        check_destination("in.csv", tmp_path)


@pytest.mark.parametrize("text", ["<r>markup</r>", "x" * 40_000], ids=["markup", "long"])
def test_text_that_a_sheet_cannot_hold_is_refused(loaded, tmp_path, text):
    with pytest.raises(ValueError, match="cannot hold the text"):
        write_columns(loaded(f"word,n\n{text},1\n"), ["word"], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_any_parquet_column_that_is_read_can_be_written(tmp_path, suffix):
    pytest.importorskip(LIBRARIES.get(suffix, "csv"))
    # Older versions cannot write the types of this file.
    key = UUID(int=2**127)
    columns = {
        "view": pa.array(["text", None], pa.string_view()),
        "key": pa.array([key.bytes, None], pa.uuid()),
        "json": pa.array(["{}", None], pa.json_()),
        "bytes": pa.array([b"\xff", None]),
        "bytes view": pa.array([b"\xff", None], pa.binary_view()),
        "category": pa.array(["a", None]).dictionary_encode(),
        "half": pa.array([0.5, None]).cast(pa.float16()),
        "price": [Decimal("0.35"), None],
        "time": [time(9, 30), None],
        "took": [timedelta(hours=26), None],
        "zoned": pa.array([0, None], pa.timestamp("ms", "Europe/Oslo")),
        "nothing": pa.nulls(2),
        "n": [1, 2],
    }
    pq.write_table(pa.table(columns), source := tmp_path / "in.parquet")
    write_columns(load(source), list(columns), path := tmp_path / f"out{suffix}")
    frame = load(path).frame
    assert frame.iloc[0, :3].tolist() == ["text", str(key), "{}"]
    assert frame.count().tolist() == [1] * 11 + [0, 2]


def test_a_failed_write_names_the_file(tmp_path):
    with (
        pytest.raises(OSError, match=r"No space left.*out\.csv"),
        atomic_write(tmp_path / "out.csv"),
    ):
        raise OSError(errno.ENOSPC, "No space left")
