import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr


def table_in(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), dtype={"grade": str})


def score_in(text):
    return float(re.search(r"held-out rows: \S+ (-?[\d.]*\d)", text)[1])


@pytest.fixture
def sales(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=150).round(3)})
    frame["grade"] = rng.choice(["1", "02", "none of these"], 150)
    frame["y"] = (frame["x"] + 5 * (frame["grade"] == "02") + rng.normal(0, 0.1, 150)).round(3)
    frame.to_csv("sales.csv", index=False)
    return frame


def test_it_gives_the_classifiers_predictions_whatever_the_order_of_the_columns(run, wine):
    X, y = wine
    new = X[::20].iloc[:, ::-1].rename(columns=str.upper).assign(note="kept")
    new.to_csv("new.csv", index=False)
    result = run("predict wine.csv new.csv --target cultivar")
    printed, model = table_in(result), fr.FuzzyRoughClassifier().fit(X, y)
    shares = [f"probability_class_{k}" for k in range(3)]
    assert [*printed] == [*new, "predicted", *shares]
    pd.testing.assert_frame_equal(printed[[*new]], new.reset_index(drop=True))
    assert printed["predicted"].tolist() == model.predict(X[::20]).tolist()
    assert printed[shares].to_numpy() == pytest.approx(model.predict_proba(X[::20]), abs=1e-6)
    assert score_in(result.err) > 90
    assert "the commonest class has 39.9%" in result.err


def test_a_few_cells_that_look_like_numbers_are_still_the_trained_categories(run, sales):
    Path("new.csv").write_text("grade,x\n02,0\n1,0\n,0\n")
    result = run("predict sales.csv new.csv")
    printed = table_in(result)
    assert [*printed] == ["grade", "x", "predicted"]
    assert printed["grade"][:2].tolist() == ["02", "1"]
    assert printed["predicted"][:2].tolist() == pytest.approx([5, 0], abs=0.3)
    assert score_in(result.err) > 0.95


def test_numbers_stay_the_classes_that_they_were(run, sales):
    sales.assign(y=np.where(sales["x"] > 0, "1", "0")).to_csv("train.csv", index=False)
    with Path("train.csv").open("a") as stream:
        stream.write("0.5,1,\n")
    Path("new.csv").write_text("x,grade\n2,1\n-2,1\n")
    header, *rows = run("predict train.csv new.csv").out.splitlines()
    assert header == "x,grade,predicted,probability_0,probability_1"
    assert [row.split(",")[2] for row in rows] == ["1", "0"]
    sales.assign(y=np.where(sales["x"] > 0, 1.5, 0.5)).to_csv("train.csv", index=False)
    printed = table_in(run("predict train.csv new.csv --task classification"))
    assert printed["predicted"].tolist() == [1.5, 0.5]


@pytest.mark.parametrize("labels", [("01", "02"), ("TRUE", "FALSE"), ("1.0", "2.0")])
def test_classes_are_spelt_as_in_training(run, sales, labels):
    sales.assign(y=np.where(sales["x"] > 0, *labels)).to_csv("train.csv", index=False)
    Path("new.csv").write_text("x,grade\n2,1\n-2,1\n")
    header, *rows = run("predict train.csv new.csv").out.splitlines()
    assert {*header.split(",")[3:]} == {f"probability_{label}" for label in labels}
    assert tuple(row.split(",")[2] for row in rows) == labels


def test_one_new_row_has_a_header_of_numbers_if_training_has(run):
    spectra = pd.DataFrame(np.random.default_rng(0).random((60, 4)), columns=[400, 402, 404, 406])
    spectra.assign(fat=spectra[402]).to_csv("train.csv", index=False)
    spectra.iloc[:1, [1, 0, 3, 2]].to_csv("new.csv", index=False)
    printed = table_in(run("predict train.csv new.csv"))
    assert printed["predicted"].tolist() == pytest.approx([spectra[402][0]], abs=0.05)


def test_the_score_is_of_unseen_rows_and_of_unseen_groups(run):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(40, 4)), columns=[*"abcy"])
    visits = patients.loc[patients.index.repeat(5)] + rng.normal(0, 0.01, (200, 4))
    visits.rename_axis("patient").sample(frac=1, random_state=0).to_csv("visits.csv")
    patients[[*"abc"]].to_csv("new.csv", index=False)
    assert score_in(run("predict visits.csv new.csv --row-groups patient").err) < 0.2


def test_new_rows_need_neither_weights_nor_excluded_columns(run, sales):
    days = pd.date_range("2024-01-01", periods=150)
    train = sales.assign(w=np.arange(150) % 3 + 1, leak=sales["y"], day=days)
    train.to_csv("train.csv", index=False)
    train[["day", "x", "grade"]][:5].to_csv("new.csv", index=False)
    result = run("predict train.csv new.csv -t y --sample-weight w --exclude leak --time day")
    assert table_in(result)["predicted"].tolist() == pytest.approx(sales["y"][:5], abs=0.5)
    assert "On 125 held-out rows" in result.err


def test_output_is_what_would_be_printed_and_labels_stay_text(run, sales):
    sales.assign(y=np.where(sales["x"] > 0, "=1+1", "plain")).to_csv("train.csv", index=False)
    Path("new.csv").write_text("x,grade\n2,1\n-2,1\n")
    printed = run("predict train.csv new.csv")
    assert table_in(printed)["predicted"].tolist() == ["'=1+1", "plain"]
    assert score_in(run("predict train.csv new.csv -o out.csv").out) > 90
    assert Path("out.csv").read_text() == printed.out


def test_rows_too_few_to_hold_out_still_give_predictions(run):
    Path("train.csv").write_text("x,y\n1.5,a\n2.5,a\n3.5,a\n7.5,b\n9.5,b\n")
    result = run("predict train.csv train.csv")
    assert len(table_in(result)) == 5
    assert "No validated score" in result.err


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("x\n1\n2\n", "sales.csv new.csv", "new.csv: there is no column 'grade'"),
        ("x,grade\nabc,1\n", "sales.csv new.csv", "'x' holds 'abc'"),
        ("x,grade,predicted\n1,1,1\n", "sales.csv new.csv", "a column 'predicted' already"),
        ("x,grade\n1,1\n", "sales.csv new.csv -o new.csv", "is the input file"),
        ("x,grade\n1,1\n", "sales.csv new.csv -o sales.csv", "is the input file"),
        ("x,grade\n1,1\n", "sales.csv new.csv -t x,y", "one target"),
        ("", "- -", "standard input"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(run, sales, content, line, cause):
    Path("new.csv").write_text(content)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"predict {line}")
    assert (result.status, result.out) == (1, "")
    assert cause in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def trained_on(cells):
    """The target is ten times each cell's place."""
    rows = (
        f"{cell}\t{10 * k + repeat % 2}\n" for repeat in range(12) for k, cell in enumerate(cells)
    )
    numbered = (f"{number}\t\t{row}" for number, row in enumerate(rows, 1))
    Path("train.csv").write_text("id\tempty\tx\ty\n" + "".join(numbered))


def predicted_for(run, cells, flags=""):
    Path("new.csv").write_text("note\tx\n" + "".join(f"a\t{cell}\n" for cell in cells))
    return run(f"predict train.csv new.csv --task regression -o out.parquet {flags}")


@pytest.mark.parametrize(
    ("cells", "new", "flags"),
    [
        (["500", "1.250", "2.000,5"], "1.250", ""),
        (["0,5", "1,250", "2,5"], "1,250", ""),
        (["25/01/2020", "03/11/2020", "25/08/2021"], "03/11/2020", ""),
        (["25/01/2020", "03/11/2020", "25/08/2021"], "2020-11-03", ""),
        (["15/06/40", "15/06/60", "15/06/80"], "15/06/60", ""),
        ([f"{5 * k}m" for k in range(12)], "5m", ""),
        (["true", "false"], "FALSE", ""),
        (["01", "02", "03"], "4a", "--nominal x"),
    ],
)
def test_a_cell_is_read_as_in_training(run, cells, new, flags):
    trained_on(cells)
    result = predicted_for(run, [new], flags)
    assert result.status == 0, result.err
    assert pd.read_parquet("out.parquet")["predicted"].item() == pytest.approx(10.5, abs=1.5)


@pytest.mark.parametrize(("unit", "new"), [(" kg", "50 lb"), ("%", "0.5"), ("", "n.d.")])
def test_a_cell_in_another_unit_is_refused(run, unit, new):
    trained_on([f"{5 * k}{unit}" for k in range(12)])
    result = predicted_for(run, [new])
    assert result.status == 1
    assert f"new.csv: column 'x' holds '{new}'" in result.err


@pytest.mark.parametrize(
    ("dialect", "new", "flags"),
    [
        ({}, "id;x\na;1,234\nb;2,517\n", "--decimal ,"),
        ({"sep": "\t"}, "id\tx\na\t1,234\nb\t2,517\n", "--decimal ,"),
        ({"sep": ";", "decimal": ","}, "id,x\na,1.234\nb,2.517\n", ""),
        ({}, "id;x\na;1,234\nb;2,517\n", None),
    ],
)
def test_three_decimals_in_another_dialect_are_no_thousands(run, dialect, new, flags):
    x = np.arange(10, 50) / 10
    pd.DataFrame({"x": x, "y": 2 * x + 0.01}).to_csv("train.csv", index=False, **dialect)
    Path("new.csv").write_text(new)
    result = run(f"predict train.csv new.csv -o out.parquet {flags or ''}")
    if flags is None:
        assert (result.status, "give --decimal" in result.err) == (1, True)
    else:
        assert [*pd.read_parquet("out.parquet")["predicted"]] == pytest.approx([2.5, 5], abs=0.1)


@pytest.mark.parametrize("flags", ["", "--nominal x"])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_text_in_parquet_is_read_as_in_training(run, flags, dtype):
    trained_on(["01", "02", "03"])
    pd.DataFrame({"x": ["02"]}, dtype=dtype).to_parquet("new.parquet")
    result = run(f"predict train.csv new.parquet --task regression -o out.parquet {flags}")
    assert result.status == 0, result.err
    assert pd.read_parquet("out.parquet")["predicted"].item() == pytest.approx(10.5, abs=1.5)


def test_a_refusal_names_the_word_and_not_the_number_beside_it(run):
    trained_on([f"{k}.5" for k in range(12)])
    assert "holds 'n.d.'" in predicted_for(run, ["2", "n.d."]).err


def test_days_are_predicted_as_whole_days(run):
    days = pd.date_range("2024-01-01", periods=60)
    pd.DataFrame({"x": np.sqrt(range(60)), "y": days}).to_csv("train.csv", index=False)
    Path("new.csv").write_text("x\n5\n")
    assert re.fullmatch(r"2024-01-2\d", table_in(run("predict train.csv new.csv"))["predicted"][0])


@pytest.mark.parametrize(
    ("start", "step", "zone"),
    [("2024-10-26 12:00", "30min", "Europe/Oslo"), ("2024-08-10", "24h", "America/Santiago")],
)
def test_times_are_predicted_across_a_change_of_the_clock(run, start, step, zone):
    clock = pd.date_range(start, periods=60, freq=step)
    times = clock.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    pd.DataFrame({"x": np.arange(60) / 7, "y": times}).to_parquet("train.parquet")
    pd.DataFrame({"x": np.arange(60) / 7}).to_parquet("new.parquet")
    result = run("predict train.parquet new.parquet -o out.parquet")
    assert result.status == 0, result.err
    predicted = pd.read_parquet("out.parquet")["predicted"]
    assert (abs(predicted - times) < 2 * pd.Timedelta(step)).all()
    assert predicted.isin(times).all() if step == "24h" else not predicted.dt.microsecond.any()


def test_predictions_have_the_decimal_mark_of_their_file(run):
    Path("train.csv").write_text("x;y\n" + "".join(f"{k},5;{k},25\n" for k in range(30)))
    assert "." not in run("predict train.csv train.csv").out
