import pandas as pd
import pytest


@pytest.fixture
def column(loaded):
    """Type the given cells as column x, and return its values (None for a gap) and warnings."""

    def column(cells, **options):
        table = loaded("x\tclass\n" + "".join(f"{cell}\ta\n" for cell in cells), **options)
        return [None if pd.isna(value) else value for value in table.frame["x"]], table.warnings

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "?", "NA", "", "+2"], [1, None, None, None, 2]),
        (["1e3", ".5", "-inf"], [1000, 0.5, float("-inf")]),
        (["1,5", "1.234,5", "2"], [1.5, 1234.5, 2]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1\xa0234,5", "−2"], [1234.5, -2]),
        (["$1.50", "($2.00)"], [1.5, -2]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", "", "9007199254740992"], [2**53 + 1, None, 2**53]),
        (["2.5", "2.50", "2.5", "07", "7"], [2.5, 2.5, 2.5, 7, 7]),
        (["1", "1.0", "1", "1.0"], [1, 1, 1, 1]),
        (["<30", ">=30", "<30"], ["<30", ">=30", "<30"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["None", "some", "now"], ["None", "some", "now"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["1_0", "2_0"], ["1_0", "2_0"]),
        (["e\u0301", "é"], ["é", "é"]),
        (["", "?"], [None, None]),
    ],
)
def test_values(column, cells, values):
    assert column(cells) == (values, [])


def test_the_last_of_many_rows_decides_the_type(column):
    assert column(["1"] * 40_000 + ["1.5"])[0][-1] == 1.5


def test_a_table_of_more_than_a_million_cells_keeps_its_order(loaded):
    text = "".join(f"{i}" + ",0" * 199 + "\n" for i in range(5100))
    assert list(loaded(text).frame["column_1"]) == list(range(5100))


def test_stray_text_among_numbers_is_quoted(column):
    values, [warning] = column([*range(20), "trace"])
    assert values == [*range(20), None]
    assert "'trace' (line 22)" in warning


def test_limits_among_numbers_are_numbers_with_a_note(column):
    values, [warning] = column(["<0.2", "0.7", "> 2.5", "1.5", "<0.2", "≤0.1", "0.3", "9+", "4"])
    assert values == [0.2, 0.7, 2.5, 1.5, 0.2, 0.1, 0.3, 9, 4]
    assert "'<0.2', '> 2.5'" in warning


@pytest.mark.parametrize(
    "codes",
    [
        ["250.1", "250.10"] * 2,
        ["038", "38"] * 2,
        ["1", "1+", "2", "2+"] * 2,
        ["89014103211118510720", "89014103211118510721"],
        ["1", "2", "3"] * 9 + ["3b"] * 2,
    ],
    ids=lambda codes: codes[-1],
)
def test_codes_that_differ_stay_different(column, codes):
    values, [warning] = column([*codes, "?"])
    assert values == [*codes, None]
    assert "read as text" in warning


def test_naming_the_decimal_mark_says_that_codes_are_numbers(column):
    assert column(["2.5", "2.50"] * 2, decimal=".") == ([2.5] * 4, [])


def test_a_long_file_keeps_codes_and_large_whole_numbers_apart(loaded, monkeypatch):
    monkeypatch.setattr("fuzzyrough._files.delimited._TRIAL_BYTES", 100)
    frame = loaded("code,n,x\n" + "038,1,5\n38,2,6\n" * 20 + f"38,,7\n38,{2**60 + 1},8\n").frame
    assert frame["code"].unique().tolist() == ["038", "38"]
    assert frame["n"].iloc[-1] == 2**60 + 1


@pytest.mark.parametrize("form", ["{y}-03-25", "25/03/{y}", "{y}-03-25T02:00:00+02:00"])
def test_dates_of_any_century(column, form):
    years = [1492, 2024, 9999]
    values, warnings = column([form.format(y=year) for year in years])
    assert (values, warnings) == ([pd.Timestamp(year, 3, 25) for year in years], [])


def test_hundreds_of_columns_of_words_stay_words(loaded):
    frame = loaded(("AA,AG," * 200 + "GG\n") * 3, header=False).frame
    assert frame.to_numpy().tolist() == [["AA", "AG"] * 200 + ["GG"]] * 3


def test_much_text_among_numbers_keeps_the_column_text(column):
    values, [warning] = column(["2", "3", "4", "5more"] * 5)
    assert values[:4] == ["2", "3", "4", "5more"]
    assert "'5more'" in warning
    assert "--missing" in warning


def test_own_marks_for_gaps(column):
    assert column(["1", "-999.0", "n.d."], missing=["-999", "n.d."]) == ([1, None, None], [])
    assert column(["1", "-999", "9"], missing="-999") == ([1, None, 9], [])
    assert column(["-99,90", "1,50", "2,25"], missing="-99,9") == ([None, 1.5, 2.25], [])
    assert column(["1900-01-01 00:00", "2024-03-25"], missing="1900-01-01")[0][0] is None


def test_a_comma_that_could_be_either_mark_needs_the_option(column):
    with pytest.raises(ValueError, match=r"line 2.*'1,234'.*--decimal"):
        column(["1,234", "5,678"])
    assert column(["1,234"], decimal=",")[0] == [1.234]
    assert column(["1,234"], decimal=".")[0] == [1234]


def test_a_point_is_doubtful_between_semicolons(loaded):
    with pytest.raises(ValueError, match=r"'1\.234'.*--decimal"):
        loaded("a;b\n1.234;x\n2.500;y\n")
    assert list(loaded("a;b\n1.234;x\n2.5;y\n").frame["a"]) == [1.234, 2.5]


def test_months_are_dates(column):
    assert column(["2024-03"]) == ([pd.Timestamp(2024, 3, 1)], [])


def test_other_columns_settle_a_doubtful_mark(loaded):
    assert loaded("a;b;c\n1,234;0,5;1.234\n").frame.iloc[0].tolist() == [1.234, 0.5, 1234]


@pytest.mark.parametrize(
    "cell",
    ["2024-03-25", "25/03/2024", "3/25/24", "25.03.2024", "25-Mar-2024", "March 25, 2024"],
)
def test_dates(column, cell):
    assert column([cell, "?"]) == ([pd.Timestamp(2024, 3, 25), None], [])


def test_times_with_offsets_are_points_in_time(column):
    values, _ = column(["2024-03-25T12:00:00+02:00", "2024-03-25T10:00:00Z"])
    assert values == [pd.Timestamp(2024, 3, 25, 10)] * 2


def test_dates_that_could_be_either_order_need_the_option(column):
    cells = ["01/02/2024", "03/04/2024 17:30"]
    with pytest.raises(ValueError, match=r"'01/02/2024'.*--date-format"):
        column(cells)
    values, _ = column(cells, date_format="%d/%m/%Y")
    assert values == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 4, 3, 17, 30)]


@pytest.mark.parametrize("cell", ["2024-03-25", "25/03/2024"])
def test_dates_below_many_placeholders_are_dates(column, cell):
    values, _ = column(["unknown"] * 25 + [cell] * 5)
    assert values == [None] * 25 + [pd.Timestamp(2024, 3, 25)] * 5


def test_a_few_doubtful_dates_among_text_are_text(column):
    cells = ["soon"] * 25 + ["01/02/2024"]
    assert column(cells) == (cells, [])


@pytest.mark.parametrize("form", ["{} kW", "{}kg", "{}°C", "{} m/s2", "{}\xa0µg/m³", "{} sq ft"])
def test_numbers_with_one_unit_are_numbers(column, form):
    cells = [form.format(number) for number in ("103.52", "-7", "1,200.5")]
    assert column([*cells, ""]) == ([103.52, -7, 1200.5, None], [])


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5 kW", "900 W"],
        ["1A", "2A", "3A"],
        ["5 mg", "10 mg", "None"],
        ["2020Q1", "2021Q1"],
        ["1 star", "2 stars"],
    ],
)
def test_mixed_units_codes_and_levels_stay_text(column, cells):
    assert column(cells)[0] == cells


def test_a_word_among_many_quantities_is_a_gap_with_a_warning(column):
    values, [warning] = column([*(f"{k}V" for k in range(20)), "broken"])
    assert values == [*range(20), None]
    assert "'broken'" in warning
