import io
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal

from fuzzyrough._files import ReadOptions, load


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def formatted(rows, number_format="General"):
    with pytest.importorskip("xlsxwriter").Workbook(stream := io.BytesIO()) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row, style)
    return stream.getvalue()


def rewritten(book, *changes):
    with (
        zipfile.ZipFile(io.BytesIO(book)) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w") as copy,
    ):
        for name in old.namelist():
            xml = old.read(name)
            for change in changes:
                xml = xml.replace(*change)
            copy.writestr(name, xml)
    return new.getvalue()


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
    with pytest.raises(ValueError, match="cut short"):
        loaded(workbook()[:-50])
    with pytest.raises(ValueError, match="cannot read this as Parquet"):
        loaded(parquet(x=[1])[:-50])
    with pytest.raises(ValueError, match="cannot read this as Feather"):
        loaded(feather(x=[1])[:-50])


@pytest.mark.parametrize(
    ("library", "content", "extra"),
    [
        ("python_calamine", b"\xd0\xcf\x11\xe0", "excel"),
        ("pyreadstat", b"<stata_dta>", "stata"),
        ("pyreadstat", b"$FL2@(#)", "spss"),
        ("sklearn.datasets", b"1 1:0.5 2:1", "sklearn"),
    ],
    ids=["xlsx", "stata", "spss", "libsvm"],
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


def test_the_zero_of_a_formula_that_was_never_calculated_is_a_gap(loaded):
    book = formatted([["a", "twice"], [1, "=A2*2"], [0, "=A3*2"], [3, 0]])
    table = loaded(book)
    assert table.frame["twice"].isna().tolist() == [True, True, False]
    assert "never calculated" in table.warnings[0]
    table = loaded(rewritten(book, (b"A2*2</f><v>0", b"A2*2</f><v>2")))
    assert (table.frame["twice"].tolist(), table.warnings) == ([2, 0, 0], [])


@pytest.mark.parametrize("shown", ["mm:ss", "h:mm", "[h]:mm:ss"])
def test_durations_in_any_format_do_not_wrap(loaded, shown):
    seconds = [61, 75.5, 86_400, 90_000, 70 * 86_400]
    book = formatted([["lap"], *([each / 86_400] for each in seconds)], shown)
    assert loaded(book).frame["lap"].tolist() == seconds


def test_escapes_in_a_sheets_text_are_decoded(loaded):
    book = formatted([["answer", "n"], ["yes", 1], ["yes\r", 2], ["no\r\n", 3]])
    assert loaded(book).frame["answer"].tolist() == ["yes", "yes", "no"]


def test_an_empty_formatted_cell_does_not_enlarge_a_sheet(loaded):
    far = b'<row r="1048576"><c r="XFD1048576" s="1"/></row></sheetData>'
    book = rewritten(formatted([["a", "y"], [1, "p"]]), (b"</sheetData>", far))
    assert loaded(book, max_bytes=100_000).frame.shape == (1, 2)


@pytest.mark.parametrize("form", ["strict", "xls", "ods"])
def test_other_workbooks_equal_xlsx(loaded, form):
    rows, stream = [["a", "y"], [1, "p"], [2.5, "q"]], io.BytesIO()
    if form == "strict":
        parts = (b"spreadsheetml/%smain", b"officeDocument/%srelationships")
        usual, strict = b"schemas.openxmlformats.org/", b"purl.oclc.org/ooxml/"
        changes = [(usual + part % b"2006/", strict + part % b"") for part in parts]
        stream.write(rewritten(formatted(rows), *changes))
    elif form == "xls":
        sheet = (book := pytest.importorskip("xlwt").Workbook()).add_sheet("data")
        for line, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(line, column, value)
        book.save(stream)
    else:
        pytest.importorskip("odf")
        pd.DataFrame(rows).to_excel(stream, engine="odf", index=False, header=False)
    assert_frame_equal(loaded(stream.getvalue()).frame, loaded(formatted(rows)).frame)


def test_sparks_timestamps_do_not_overflow(loaded):
    stored = pa.table({"until": [datetime(9999, 12, 31), datetime(1500, 1, 1)]})
    pyarrow.parquet.write_table(stored, stream := io.BytesIO(), flavor="spark", store_schema=False)
    assert loaded(stream.getvalue()).frame["until"].dt.year.tolist() == [9999, 1500]


def test_large_whole_numbers_beside_a_gap_stay_apart(loaded):
    codes = [2**60 + 1, 2**60 + 2, None, -9]
    frame = loaded(parquet(code=codes, full=[*codes[:2], 0, -9]), missing="-9").frame
    assert frame["code"].dropna().tolist() == codes[:2]
    assert frame["full"].dropna().tolist() == [*codes[:2], 0]


def test_marks_for_gaps_in_every_stored_type(loaded):
    content = parquet(
        day=[date(1900, 1, 1), date(2020, 1, 1)],
        zoned=pa.array([datetime(1900, 1, 1), datetime(2020, 1, 1)], pa.timestamp("us", "UTC")),
        word=["n.d.", "a"],
        kind=pa.array(["n.d.", "a"]).dictionary_encode(),
        price=[Decimal("-9.00"), Decimal("1.50")],
    )
    frame = loaded(content, missing=["1900-01-01", "n.d.", "-9"]).frame
    assert frame.isna().to_numpy().tolist() == [[True] * 5, [False] * 5]


def test_a_category_of_numbers_in_parquet_is_nominal(loaded):
    stored = pd.DataFrame({"ward": pd.Categorical([10, 20, 30, 10])})
    assert_frame_equal(loaded(stored.to_parquet()).frame, stored)


def test_a_partitioned_folder_is_one_table(tmp_path):
    stored = pd.DataFrame({"a": [1, 2, 3, 4], "year": [2023, 2024] * 2, "y": [*"ppqq"]})
    stored.to_parquet(tmp_path, partition_cols=["year", "y"])
    (tmp_path / "_SUCCESS").touch()
    assert_frame_equal(load(tmp_path).frame.sort_values("a", ignore_index=True), stored)
    with pytest.raises(ValueError, match="max_bytes"):
        load(tmp_path, ReadOptions(max_bytes=20))


def test_a_column_that_only_later_parts_have_is_kept(tmp_path):
    (tmp_path / "1.parquet").write_bytes(parquet(a=[1]))
    (tmp_path / "2.parquet").write_bytes(parquet(a=[2.5], b=[7]))
    assert load(tmp_path).frame.fillna(0).to_dict("list") == {"a": [1, 2.5], "b": [0, 7]}


def test_a_cover_sheet_is_passed_over_but_a_small_table_is_not(loaded):
    cover = [["Title:", "A trial"], ["Year:", 2014], ["Place:", "North farm"], [None, "South farm"]]
    data = [["a", "b", "c"], *([k, k, k] for k in range(30))]
    assert loaded(workbook(about=cover, data=data)).frame.shape == (30, 3)
    words = [["colour", "y"], *[["red", "p"], ["blue", "q"]] * 3]
    assert loaded(workbook(words=words, data=data)).frame.shape == (6, 2)


def test_durations_in_a_workbook_that_counts_from_1904(loaded):
    days = [0.25, 1, 1.5, 70]
    book = formatted([["lap"], *([each] for each in days)], "h:mm")
    book = rewritten(book, (b"<workbookPr ", b'<workbookPr date1904="1" '))
    assert loaded(book).frame["lap"].tolist() == [86_400 * each for each in days]


def ods(rows):
    pytest.importorskip("odf")
    pd.DataFrame({"a": [1], "y": [2]}).to_excel(stream := io.BytesIO(), engine="odf", index=False)
    return rewritten(stream.getvalue(), (b"</table:table>", rows.encode() + b"</table:table>"))


def test_durations_of_any_length_in_ods(loaded):
    cell = '<table:table-cell office:value-type="time" office:time-value="{}"/>'
    spans = ["PT10H30M00S", "PT30H30M00S", "PT1000H00M01.5S", "-PT01H00M00S"]
    book = ods("".join(f"<table:table-row>{cell.format(span)}</table:table-row>" for span in spans))
    assert loaded(book).frame["a"].tolist() == [1, 37_800, 109_800, 3_600_001.5, -3600]


def test_a_far_cell_in_ods_is_refused_before_the_sheet_is_built(loaded, monkeypatch):
    skip = '<table:table-cell table:number-columns-repeated="1000"/>'
    empty = f'<table:table-row table:number-rows-repeated="100000">{skip}</table:table-row>'
    assert loaded(ods(empty), max_bytes=100_000).frame.shape == (1, 2)
    monkeypatch.setattr("python_calamine.load_workbook", None)
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    with pytest.raises(ValueError, match="--max-bytes"):
        loaded(ods(f"{empty}<table:table-row>{skip}{cell}</table:table-row>"))
