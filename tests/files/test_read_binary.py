import io
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def feather(compression="zstd", **columns):
    pyarrow.feather.write_feather(pa.table(columns), stream := io.BytesIO(), compression)
    return stream.getvalue()


def test_a_sheet_equals_the_same_csv(loaded):
    rows = [
        ["Survey"],
        [],
        [None, "x", "seen", "ok", "class"],
        [None, 1.234, datetime(2024, 1, 2), True, "a"],
        [None, "?", datetime(2024, 1, 3, 9, 30), False, "b"],
        [None, "3", datetime(2024, 1, 4), True],
    ]
    text = "x,seen,ok,class\n1.234,2024-01-02,true,a\n,2024-01-03 09:30,false,b\n3,2024-01-04,true,"
    assert_frame_equal(loaded(workbook(data=rows)).frame, loaded(text).frame)


def test_choosing_a_sheet(loaded):
    book = workbook(first=[["a"], [1]], second=[["b"], [2]])
    table = loaded(book)
    assert list(table.frame) == ["a"]
    assert "--sheet" in table.warnings[0]
    assert list(loaded(book, sheet="second").frame) == ["b"]
    with pytest.raises(ValueError, match="'first', 'second'"):
        loaded(book, sheet="third")


def test_a_sheet_of_notes_is_passed_over(loaded):
    book = workbook(notes=[["Read me"], ["The data follow"]], data=[["a", "b"], [1, 2]])
    assert list(loaded(book).frame) == ["a", "b"]


def test_numbers_stored_as_text_do_not_change_true_numbers(loaded):
    book = workbook(data=[["a", "b", "c"], ["0,5", "3.065", 3.065]])
    assert loaded(book).frame.iloc[0].tolist() == [0.5, 3065, 3.065]


def test_parquet_keeps_its_types(loaded):
    frame = loaded(
        parquet(
            count=[1, None],
            code=["1", "NA"],
            price=[Decimal("0.35"), None],
            day=[date(2024, 1, 2), None],
            ok=[True, None],
            __index_level_0__=[7, 3],
        )
    ).frame
    assert frame.iloc[0].tolist() == [1, "1", 0.35, pd.Timestamp(2024, 1, 2), True]
    assert frame.iloc[1].isna().tolist() == [True, False, True, True, True]
    assert [dtype.kind for dtype in frame.dtypes] == list("fOfMb")


def test_nested_parquet_is_refused_by_column(loaded):
    with pytest.raises(ValueError, match="'tags' holds lists"):
        loaded(parquet(tags=[[1], [2]]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: workbook(data=[["x" * 30_000 + str(i)] for i in range(40)]),
        lambda: workbook(data=[{"XFD": 1}] * 50),
        lambda: parquet(x=[0] * 200_000),
        lambda: parquet(x=["x" * 10_000] * 200),
        lambda: feather(x=["x" * 10_000] * 200),
        lambda: feather("lz4", x=["x" * 10_000] * 200),
        lambda: feather(x=pa.nulls(200_000)),
    ],
    ids=["long cells", "far cells", "repeated numbers", "repeated text", "zstd", "lz4", "nulls"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(loaded, make):
    content = make()
    assert len(content) < 50_000
    with pytest.raises(ValueError, match=r"limit of 1,000,000 bytes.*--max-bytes"):
        loaded(content, max_bytes=1_000_000)


def test_files_cut_short(loaded):
    with pytest.raises(ValueError, match="cannot read this as an xlsx"):
        loaded(workbook()[:-50])
    with pytest.raises(ValueError, match="cannot read this as Parquet"):
        loaded(parquet(x=[1])[:-50])
    with pytest.raises(ValueError, match="cannot read this as Feather"):
        loaded(feather(x=[1])[:-50])


@pytest.mark.parametrize(
    ("library", "content", "extra"),
    [
        ("openpyxl", b"PK\x03\x04[Content_Types].xml", "excel"),
        ("pyreadstat", b"<stata_dta>", "stata"),
        ("pyreadstat", b"$FL2@(#)", "spss"),
        ("scipy.io", b"MATLAB 5.0".ljust(124) + b"\0\x01IM", "matlab"),
        ("sklearn.datasets", b"1 1:0.5 2:1", "sklearn"),
    ],
    ids=["xlsx", "stata", "spss", "matlab", "libsvm"],
)
def test_a_missing_library_names_its_extra(loaded, monkeypatch, library, content, extra):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf"fuzzyrough\[{extra}\]"):
        loaded(content)


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_feather_equals_parquet(loaded, compression):
    columns = {"x": [1.5, None], "day": [date(2024, 1, 2), None], "class": ["a", "b"]}
    assert_frame_equal(
        loaded(feather(compression, **columns)).frame, loaded(parquet(**columns)).frame
    )


def test_durations_in_a_sheet_are_seconds(loaded):
    rows = [[timedelta(hours=hours), 1] for hours in (1.5, 26)]
    assert loaded(workbook(data=[["took", "n"], *rows])).frame["took"].tolist() == [5400, 93600]


def test_formulas_without_a_saved_value_are_reported(loaded):
    rows = [[i, f"=A{i}*2", "ab"[i % 2]] for i in range(2, 8)]
    [warning] = loaded(workbook(data=[["x", "double", "label"], *rows]), sheet="data").warnings
    assert "'=A2*2' on line 2" in warning
