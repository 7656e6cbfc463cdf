import io

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

SAMPLES = pd.DataFrame(
    {
        "Samples": [f"s{i}" for i in range(8)],
        "Class": ["ill", "well"] * 4,
        **{f"gene{k}": [i * 1.5 + k for i in range(8)] for k in range(5)},
    }
)


@pytest.mark.parametrize("form", ["csv", "excel", "parquet"])
def test_a_transposed_file_equals_the_plain_one(loaded, form):
    turned = SAMPLES.set_index("Samples").T.rename_axis("Samples")
    if form == "excel":
        pytest.importorskip("openpyxl")
    getattr(turned.astype(str), f"to_{form}")(stream := io.BytesIO())
    table = loaded(stream.getvalue(), transpose=True)
    assert_frame_equal(table.frame, loaded(SAMPLES.to_csv(index=False)).frame)
    assert (list(table.not_features), table.warnings) == (["Samples"], [])


def test_a_first_row_of_classes_or_counts_is_no_row_of_names(loaded):
    assert loaded("class,a,a,b\nx,1,2,3\n", transpose=True).not_features == {}
    assert loaded("x,1,2,3\nclass,a,a,b\n", transpose=True).not_features == {}


def test_stray_text_is_placed_by_the_files_column(loaded):
    [warning] = loaded("id,a,b,c,d\nx,1,2,low,4\n", transpose=True).warnings
    assert "'low' (the file's column 4)" in warning


@pytest.mark.parametrize(
    "order", [[0, 1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6], [0, 2, 3, 4, 5, 6, 1]]
)
def test_a_table_that_looks_transposed_gets_a_hint(loaded, order):
    assert "--transpose" in loaded(SAMPLES.iloc[:, order].T.to_csv(header=False)).warnings[-1]


def test_named_samples_in_rows_get_no_hint(loaded):
    table = SAMPLES.drop(columns="Class").assign(a=1, b=2)
    assert loaded(table.to_csv(index=False)).warnings == []


def test_a_format_with_declared_columns_cannot_be_transposed(loaded):
    with pytest.raises(ValueError, match="drop --transpose"):
        loaded("@relation r\n@attribute x real\n@data\n1\n", transpose=True)
