"""What the commands make of row names, weights and codes in a file."""

import json

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

_rng = np.random.default_rng(0)
SORTED = pd.DataFrame({"a": _rng.random(60), "b": _rng.random(60)})
SORTED["label"] = (SORTED["a"] + _rng.random(60) / 3 > 0.7).map({False: "no", True: "yes"})
SORTED = SORTED.sort_values("label", ignore_index=True)
WITH_ROW_NAMES = {
    "pandas": SORTED.to_csv(),
    "R": SORTED.set_axis(range(1, 61)).to_csv(quoting=2),
    "R's write.table": SORTED.rename(lambda i: f"car {i}").to_csv(sep=" ", index_label=False),
    "stacked frames": SORTED.set_axis([*range(30)] * 2).to_csv(),
    "saved twice": SORTED.reset_index(names="Unnamed: 0").to_csv(),
    "reset": SORTED.reset_index().to_csv(index=False),
    "filtered and reset": SORTED.rename(lambda i: 2 * i + 3).reset_index().to_csv(index=False),
    "read.csv's, filtered": SORTED.rename(lambda i: 3 * i + 2).to_csv(index_label="X"),
    "read.csv's twice": SORTED.reset_index(names="X").to_csv(index_label="X.1"),
    **{
        name: SORTED.set_axis(range(1, 61)).to_csv(index_label=name)
        for name in ("X", "X1", "V1", "rowname")
    },
}


@pytest.mark.parametrize("form", WITH_ROW_NAMES)
def test_row_names_are_left_out_with_a_note(save, selected, form):
    path = save(WITH_ROW_NAMES[form])
    result = selected(path)
    frame = fr.read_table(path)
    assert (result["left_out"], result["features"][0]) == (list(frame.columns[:-3]), "a")
    assert (result["n_features"], result["indices"][0]) == (2, 0)
    assert frame.attrs == {"fuzzyrough": {"not_features": list(frame.columns[:-3])}}


@pytest.mark.parametrize(
    "text",
    [
        ",y\n0.5,a\n1.5,b\n",
        "X,y\n1,a\n2,b\n",
        "X,Y,y\n1,5,a\n2,3,b\n",
        "V1,V2,y\n1,5,a\n2,3,b\n",
        "index,y\n7,a\n3,b\n",
        ",y\nu,1\nu,2\nv,3\n",
        SORTED.rename(lambda i: 1000 * i).to_csv(index_label="X"),
        SORTED.rename(lambda i: i // 2).to_csv(index_label="index"),
    ],
    ids=lambda text: text[:12],
)
def test_a_measurement_is_no_row_name(save, text):
    assert fr.read_table(save(text)).attrs == {}


def test_a_flag_may_name_the_row_numbers(save, run, selected):
    path = save(WITH_ROW_NAMES["pandas"])
    assert "column_1" in selected(path, "--keep column_1")["features"]
    assert selected(path, "--time column_1")["left_out"] == []
    assert run(f"score '{path}' --features column_1").status == 0
    assert selected(path, "--exclude column_1,b")["features"] == ["a"]
    assert selected(path, "--target Column_1 --task regression")["target"] == "column_1"
    assert selected(path, "--group g=column_1,b")["n_features"] == 3


@pytest.mark.parametrize(
    ("name", "flags"), [("auto", ""), ("none", "--max-rows none"), ("first", "--method loo")]
)
def test_only_flags_that_take_columns_name_an_index(tmp_path, selected, name, flags):
    indexed = SORTED.rename(lambda i: f"ward {i % 20}").rename_axis(name)
    indexed.to_parquet(path := tmp_path / "table.parquet")
    result = selected(path, flags)
    assert (result["left_out"], result["n_features"]) == ([name], 2)


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_stored_index_is_neither_target_nor_feature(tmp_path, selected, form):
    indexed = SORTED.rename(lambda i: i * i).rename_axis("patient")
    getattr(indexed, f"to_{form}")(path := tmp_path / "table")
    result = selected(path)
    assert (result["target"], result["left_out"]) == ("label", ["patient"])


def test_arff_weights_weigh_the_rows(save, run):
    weights = np.arange(60) % 5 + 1
    rows = SORTED.assign(w=[f"{{{w}}}" for w in weights]).to_csv(index=False, header=False)
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute label {no,yes}\n@data\n"
    path, X, y = save(header + rows), SORTED[["a", "b"]], SORTED["label"]
    for flags, sample_weight in (("", weights), ("--exclude weight", None)):
        score = json.loads(run(f"score '{path}' {flags} --json").out)["score"]
        assert score == fr.score(X, y, ["a", "b"], sample_weight=sample_weight)
    with pytest.warns(fr.FuzzyRoughWarning, match="'weight' as sample_weight"):
        fr.read_table(path)


@pytest.mark.parametrize("nominal", ["code", "all"])
@pytest.mark.parametrize(
    "codes",
    [["1.1", "1.10", "2.5", "2.50"], ["038", "38", "042", "42"], [2**60 + k for k in range(4)]],
)
def test_nominal_codes_that_are_spelt_differently_stay_apart(save, selected, codes, nominal):
    rows = "".join(f"{codes[i % 4]},{i % 7},{'ab'[i % 2]}\n" for i in range(56))
    path = save(f"code,noise,label\n{rows},3,a\n")
    assert selected(path, f"--nominal {nominal}")["features"] == ["code"]


@pytest.mark.parametrize(("codes", "count"), [("1.1 1.10 2.5", 3), ("1 1.0 2", 2)])
def test_classes_that_are_spelt_differently(save, selected, codes, count):
    path = save("x,label\n" + "".join(f"{i},{codes.split()[i % 3]}\n" for i in range(30)))
    assert f"{count} classes" in selected(path, "--task classification")["err"]
