import json
import shlex

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fuzzyrough._files import load


@pytest.mark.parametrize(
    ("name", "shape", "numeric", "gaps"),
    [
        ("airline.arff", (144, 2), 1, 0),
        ("bank.csv", (4521, 17), 7, 0),
        ("chronic_kidney_disease_full.arff", (400, 25), 11, 1012),
        ("cleveland-0_vs_4.dat", (177, 14), 13, 4),
        ("glass.data", (214, 11), 11, 0),
        ("labor.arff", (57, 17), 8, 326),
        ("soybean.arff", (683, 36), 0, 2337),
        ("synchronous_machine.csv", (557, 5), 5, 0),
        ("titanic.csv", (891, 12), 7, 866),
        ("wdbc_kaggle.csv", (569, 32), 31, 0),
        ("weather.numeric.arff", (14, 5), 2, 0),
        ("zoo.arff", (101, 18), 1, 0),
    ],
)
def test_files_as_they_were_published(shared_data, name, shape, numeric, gaps):
    frame = load(shared_data / "files" / name).frame
    assert frame.shape == shape
    assert frame.select_dtypes("number").shape[1] == numeric
    assert frame.isna().to_numpy().sum() == gaps


@pytest.mark.parametrize(
    ("name", "shape", "numeric"),
    [
        ("AirQualityUCI.csv", (9357, 15), 13),
        ("Energy_Indicators.xlsx", (227, 5), 3),
        ("TOA5-example.dat", (57, 24), 13),
        ("algerian_fires.csv", (244, 14), 14),
        ("auto-mpg.data", (398, 9), 8),
        ("co2_mm_mlo.txt", (752, 8), 8),
        ("gasoline.csv", (60, 403), 403),
        ("geochemistry.xlsx", (930, 45), 43),
        ("listeria.csv", (120, 134), 1),
        ("midc_raw_20181018.txt", (1440, 19), 19),
        ("octane.xlsx", (39, 228), 227),
        ("pvgis_tmy.csv", (8760, 10), 9),
        ("sao_paulo_traffic.csv", (135, 18), 18),
    ],
)
def test_tables_among_titles_units_and_notes(shared_data, name, shape, numeric):
    frame = load(shared_data / "published" / name).frame
    assert (frame.shape, frame.select_dtypes("number").shape[1]) == (shape, numeric)


@pytest.mark.parametrize("folder", ["papers", "bench"])
def test_clean_files_equal_what_pandas_reads(shared_data, folder):
    paths = sorted((shared_data / folder).glob("*.csv*"))
    assert paths
    for path in paths:
        table = load(path)
        expected = pd.read_csv(path, low_memory=False)
        assert_frame_equal(table.frame, expected, rtol=1e-12, atol=0, obj=path.name)
        assert table.warnings == []


def test_other_formats_through_the_command(shared_data, selected):
    for library in ("pyreadstat", "scipy", "sklearn"):
        pytest.importorskip(library)
    folder = shared_data / "formats"
    for case in map(json.loads, (folder / "expected.json").read_text().splitlines()):
        result = selected(folder / case["file"], shlex.join(case["args"]))
        assert result["n_rows"] == case["n_rows"], case
        assert result["n_features"] == case["n_features"], case
        assert not set(case["never_chosen"]) & set(result["features"]), case
