"""Files whose plain reading would lose or change data without a word."""

import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr


@pytest.fixture
def frame():
    cells = np.random.default_rng(0).normal(size=(60, 3)).round(2)
    return pd.DataFrame(cells, columns=[*"abc"]).assign(y=np.where(cells[:, 0] > 0, "p", "q"))


@pytest.mark.parametrize(("dose", "doubted"), [("1.125", "'dose'"), ("0.37", "'answers'")])
def test_a_list_of_answers_among_decimal_points(loaded, dose, doubted):
    text = f'dose,answers,y\n{dose},"1,2",a\n{dose},3,b\n{dose},1,b\n'
    with pytest.raises(ValueError, match=f"{doubted}.*--decimal"):
        loaded(text)
    assert loaded(text, decimal=".").frame["dose"][0] == float(dose)


def test_columns_with_different_decimal_marks_are_read_once_the_comma_is_named(loaded):
    frame = loaded('a,b\n0.37,"1,2"\n0.5,"3,25"\n', decimal=",").frame
    assert frame.to_dict("list") == {"a": [0.37, 0.5], "b": [1.2, 3.25]}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_periods_stay_periods_in_a_new_process(frame, tmp_path, suffix):
    frame.assign(m=pd.period_range("2024-01", periods=60, freq="M")).to_parquet(tmp_path / "in.pq")
    line = f"-m fuzzyrough select in.pq -t y --keep m -o out.{suffix}"
    subprocess.run([sys.executable, *line.split()], cwd=tmp_path, check=True, capture_output=True)
    assert str(fr.read_table(tmp_path / f"out.{suffix}")["m"][1]).startswith("2024-02")


def test_categories_keep_what_looks_like_stray_text(save, selected):
    path = save("kids,y\n" + "0,1\n1,1\n2,2\n" * 20 + "3+,4a\n" * 5 + "-,1\n")
    result = selected(path, "--nominal kids --task classification")
    assert "3 classes" in result["err"]
    assert "keeps '3+' after all" in result["err"]
    assert "missing target" not in result["err"]


@pytest.mark.parametrize("label", ["3+", "3b", "other"])
def test_a_class_that_is_no_number_stays_a_class(save, selected, label):
    rows = "".join(f"{k},{1 + k // 40 if k < 80 else label}\n" for k in range(86))
    result = selected(save("a,grade\n" + rows))
    assert (result["n_rows_used"], "3 classes" in result["err"]) == (86, True)


def test_a_quantity_with_a_limit_stays_a_quantity_as_a_target(save, selected):
    rows = "".join(f"{k},{k / 10 if k > 2 else '<0.3'}\n" for k in range(40))
    result = selected(save("a,level\n" + rows))
    assert (result["n_rows_used"], result["task"]) == (40, "regression")


def test_cells_merged_downwards_fill_their_rows(frame, loaded):
    frame = frame.assign(k=np.arange(60) % 3).set_index(["y", "k"]).sort_index()
    frame.to_excel(stream := io.BytesIO())
    assert loaded(stream.getvalue()).frame.values.tolist() == frame.reset_index().values.tolist()


def test_the_index_that_pandas_writes_to_stata_is_no_feature(frame, loaded):
    frame.to_stata(stream := io.BytesIO())
    assert [*loaded(stream.getvalue()).not_features] == ["index"]


def test_wavelengths_are_a_header_with_a_warning(frame, loaded):
    spectra = frame.assign(y=frame.a * 2).set_axis([400, 402, 404, 406], axis=1)
    table = loaded(spectra.to_csv(index=False))
    assert list(table.frame) == ["400", "402", "404", "406"]
    assert "--no-header" in table.warnings[0]
    assert loaded(spectra.to_csv(index=False, header=False)).warnings == []


def test_numbers_above_a_new_class_may_be_names_or_data(frame, loaded):
    text = "0.5,-1.25,0.75,rare\n" + frame.to_csv(index=False, header=False)
    with pytest.raises(ValueError, match=r"line 1.*--no-header.*--header"):
        loaded(text)
    assert len(loaded(text, header=False).frame) == 61


def test_a_sparse_file_need_not_mention_a_chosen_column(save, selected, run):
    train = save("0 1:2 5:1\n1 1:2 5:9\n" * 10, "train.svm")
    Path("saved.json").write_text(json.dumps(selected(train, "-m quickreduct")))
    test = save("0 1:2 2:1\n1 1:3\n", "test.svm")
    assert run(f"apply saved.json {test.as_posix()}").out == "feature_5,label\n0.0,0\n0.0,1\n"


def test_apply_keeps_the_groups_of_rows_as_output_does(frame, selected, run):
    frame.assign(who=np.arange(60)).to_csv("in.csv", index=False)
    Path("saved.json").write_text(
        json.dumps(selected("in.csv", "-t y --row-groups who -o out.csv"))
    )
    assert run("apply saved.json in.csv").out == Path("out.csv").read_text()


def test_rows_says_that_it_ignores_weights(save, run):
    rows = "".join(f"{k}\t{1 + k % 3}\t{'pq'[k > 9]}\n" for k in range(20))
    path = save("a\tw\ty\nc\tc\td\n\tweight\tclass\n" + rows)
    done = run(f"rows {path.as_posix()}")
    assert "every row counts the same" in done.err
    assert "Row weights" not in done.err


def test_an_option_of_another_format_gets_a_warning(frame, loaded):
    [warning] = loaded(frame.to_parquet(), skip_rows=3).warnings
    assert warning.startswith("--skip-rows")
    assert "no effect" in loaded(frame.to_csv(), sheet="two").warnings[0]


def test_a_fault_in_every_column_does_not_bury_the_hint_to_transpose(frame, loaded):
    warnings = loaded(frame.T.add_prefix("s").to_csv(index_label="gene")).warnings
    assert len(warnings) == 12
    assert "--transpose" in warnings[-2]
    assert "50 more" in warnings[-1]


def test_a_number_can_mark_gaps(save):
    assert fr.read_table(save("a,b\n-999,1\n2,3\n"), missing=-999)["a"].isna().tolist() == [1, 0]


def test_a_refusal_says_which_target_was_assumed(save, run):
    path = save("a,note\n1,x\n2,x\n")
    done = run(f"select {path.as_posix()}")
    assert done.status == 1
    assert "the last column; --target" in done.err


@pytest.mark.parametrize("date_format", [None, "%d/%m/%y"])
def test_two_digit_years_take_the_century_that_keeps_them_together(loaded, date_format):
    [warning] = loaded("born,y\n25/03/80,a\n25/03/68,b\n", date_format=date_format).warnings
    assert "'25/03/68' is read as a date in 1968" in warning
    due = loaded("due,y\n25/03/30,a\n25/03/68,b\n", date_format=date_format).frame["due"]
    assert due.dt.year.tolist() == [2030, 2068]
    assert loaded("born,y\n25/03/80,a\n25/03/24,b\n", date_format=date_format).warnings == []
    assert loaded("due,y\n25/03/2068,a\n25/03/2024,b\n").warnings == []


@pytest.mark.parametrize("form", ["R$ {}", "US${}", "₹{}", "{} zł", "{}\xa0Kč"])
def test_amounts_in_other_currencies_are_numbers(loaded, form):
    rows = "".join(f"{form.format(amount)};a\n" for amount in ("1.234,50", "7,25"))
    assert loaded("price;y\n" + rows).frame["price"].tolist() == [1234.5, 7.25]


def test_files_of_sas_and_sqlite_are_refused_by_name(frame, tmp_path):
    pytest.importorskip("pyreadstat").write_xport(frame, str(tmp_path / "SAS"))
    with closing(sqlite3.connect(tmp_path / "SQLite")) as database:
        frame.to_sql("cases", database)
    for name in ("SAS", "SQLite"):
        with pytest.raises(ValueError, match=f"this is an? {name} "):
            fr.read_table(tmp_path / name)
