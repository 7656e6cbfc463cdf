"""Files from Orange, libsvm, Stata, SPSS and MATLAB."""

import io
import struct
from datetime import date

import numpy as np
import pandas as pd
import pytest


def values(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    "header",
    [
        "id\tkind\tlegs\tsize\nstring\td\td\tc\nmeta\tclass\n",
        "id\tkind\tlegs\tsize\ns\tbig\\ cat dog\t2 4\t\nm\tc\t\tunit=cm\n",
        "id,kind,legs,size\nstring,discrete,discrete,continuous\nignore,class,,\n",
        "Animals\n\nid\tkind\tlegs\tsize\n\ns\td\td\tc\n\nmeta\tclass\n",
        "mS#id\tcD#kind\tD#legs\tsize\n",
    ],
)
def test_orange_declares_types_and_roles(loaded, header):
    rows = "1\tbig cat\t4\t1.5\n2\tdog\t?\t\n3\tdog\t2\t3\n"
    table = loaded(header + (rows if "\t" in header else rows.replace("\t", ",")))
    assert values(table.frame) == {
        "id": ["1", "2", "3"],
        "kind": ["big cat", "dog", "dog"],
        "legs": ["4", None, "2"],
        "size": [1.5, None, 3],
    }
    assert (table.target, list(table.not_features), table.warnings) == ("kind", ["id"], [])


def test_orange_without_roles_has_a_blank_third_line(loaded):
    assert values(loaded("a\tb\nc\td\n\t\n1.5\t2\n").frame) == {"a": [1.5], "b": ["2"]}


@pytest.mark.parametrize("header", ["D#colour\tshape\tc#y\n", "colour\tshape\ty\nd\td\td\n\t\tc\n"])
def test_orange_takes_a_type_or_a_role_alone_and_in_short(loaded, header):
    table = loaded(header + "red\tround\tp\nblue\tflat\tq\n" * 3)
    assert (list(table.frame), len(table.frame), table.target) == (["colour", "shape", "y"], 6, "y")
    assert table.frame["colour"].dtype == "category"


def test_letters_that_are_data_are_no_orange_header(loaded):
    assert len(loaded("a\tb\nc\td\nm\tc\nc\tm\n").frame) == 3


def test_libsvm(loaded):
    pytest.importorskip("sklearn")
    table = loaded("# a note\n-1\n+1 qid:7 1:0.5 3:2 # another\n")
    assert values(table.frame) == {
        "feature_1": [0, 0.5],
        "feature_2": [0, 0],
        "feature_3": [0, 2],
        "label": [-1, 1],
    }
    assert {*table.frame.dtypes[:-1]} == {pd.SparseDtype(float, 0)}
    assert values(loaded("1 1:-9\n2 2:1\n", missing="-9").frame)["feature_1"] == [None, 0]
    assert list(loaded("1 0:1 1:2\n").frame) == ["feature_0", "feature_1", "label"]
    assert values(loaded("1 1:1 2000000000:3\n0 1:2\n", max_bytes=10_000).frame) == {
        "feature_1": [1, 2],
        "feature_2000000000": [3, 0],
        "label": [1, 0],
    }
    with pytest.raises(ValueError, match="--max-bytes"):
        loaded("1 1:1 9000:1\n", max_bytes=10**6)
    with pytest.raises(ValueError, match="one label"):
        loaded("1,2 1:1 2:1\n")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(loaded, version):
    pytest.importorskip("pyreadstat")
    frame = pd.DataFrame(
        {
            "name": ["a", "", "c"],
            "day": pd.to_datetime(["2024-03-25", None, "2024-03-26"]),
            "score": [1, 5, np.nan],
            "kind": [1, 2, 3],
        }
    )
    labels = {"score": {1: "worst"}, "kind": {1: "x", 2: "y", 3: "y"}}
    frame.to_stata(
        stream := io.BytesIO(),
        write_index=False,
        version=version,
        value_labels=labels,
        convert_dates={"day": "td"},
    )
    assert values(loaded(stream.getvalue()).frame) == {
        "name": ["a", None, "c"],
        "day": [pd.Timestamp(2024, 3, 25), None, pd.Timestamp(2024, 3, 26)],
        "score": [1, 5, None],
        "kind": ["x", "y (2)", "y (3)"],
    }
    with pytest.raises(ValueError, match="--max-bytes"):
        loaded(stream.getvalue(), max_bytes=50)
    with pytest.raises(ValueError, match="cannot read this as Stata"):
        loaded(stream.getvalue()[:200])


@pytest.mark.parametrize("compress", [False, True])
def test_spss(loaded, tmp_path, compress):
    pytest.importorskip("pyreadstat").write_sav(
        pd.DataFrame({"age": [30, 99, 41], "day": [date(2024, 3, 25)] * 3, "vote": [1, 9, 2]}),
        path := tmp_path / "survey.sav",
        variable_value_labels={"vote": {1: "yes", 2: "no", 9: "refused"}},
        missing_ranges={"age": [{"lo": 97, "hi": 99}], "vote": [9]},
        compress=compress,
    )
    assert values(loaded(path.read_bytes()).frame) == {
        "age": [30, None, 41],
        "day": [pd.Timestamp(2024, 3, 25)] * 3,
        "vote": ["yes", None, "no"],
    }
    with pytest.raises(ValueError, match="--max-bytes"):
        loaded(path.read_bytes(), max_bytes=50)


@pytest.fixture
def sav(tmp_path):
    def sav(columns, **settings):
        write = pytest.importorskip("pyreadstat").write_sav
        write(pd.DataFrame(columns), tmp_path / "t.sav", **settings)
        return bytearray((tmp_path / "t.sav").read_bytes())

    return sav


@pytest.mark.parametrize("display", ["TIME8", "DTIME11"])
def test_spss_durations_do_not_wrap_at_a_day(loaded, sav, display):
    seconds = [3600.0, 25 * 3600.0, 49 * 3600.0, -60.0]
    content = sav({"stay": seconds}, variable_format={"stay": display})
    assert loaded(content).frame["stay"].tolist() == seconds


def test_spss_dates_of_any_century(loaded, sav):
    days = [date(1600, 1, 2), date(2400, 3, 4)]
    assert loaded(sav({"day": days})).frame["day"].dt.date.tolist() == days


def test_what_spss_declares_nominal_or_ordinal_is_so(loaded, sav):
    content = sav(
        {"region": [1, 2, 4], "pain": [2, 1, 2]},
        variable_measure={"region": "nominal", "pain": "ordinal"},
        variable_value_labels={"region": {1: "north", 2: "south"}, "pain": {1: "mild", 2: "bad"}},
    )
    frame = loaded(content).frame
    assert frame["region"].dtype == pd.CategoricalDtype(["north", "south", "4"])
    assert frame["pain"].dtype == pd.CategoricalDtype(["mild", "bad"], ordered=True)


def test_the_weight_variable_of_spss_weighs_the_rows(loaded, sav):
    columns = {"name": ["x" * 20, "y"], "age": [20, 30], "wt": [0.5, 2], "n": [1, 2]}
    content = sav(columns, column_labels={"age": "Age in years!"}, missing_ranges={"age": [99]})
    assert loaded(content).weight is None
    # The header counts a record for every eight bytes of a variable.
    struct.pack_into("<i", content, 76, 5)
    assert [loaded(content).weight] == [*loaded(content).not_features] == ["wt"]


@pytest.mark.parametrize("form", ["parquet", "stata", "matlab"])
def test_a_mark_for_gaps_matches_single_precision(loaded, form):
    stored, stream = pd.DataFrame({"X1": np.float32([-99.9, 1.5, 2.5])}), io.BytesIO()
    if form == "matlab":
        stream.write(mat(X=stored.to_numpy()))
    else:
        getattr(stored, f"to_{form}")(stream)
    assert values(loaded(stream.getvalue(), missing="-99.9").frame)["X1"] == [None, 1.5, 2.5]


def mat(**variables):
    pytest.importorskip("scipy.io").savemat(stream := io.BytesIO(), variables, do_compression=True)
    return stream.getvalue()


def test_matlab(loaded):
    sparse = pytest.importorskip("scipy.sparse").csc_matrix
    X, Y = np.array([[1, 0], [0, 4], [5, 6]]), np.array([[1.0], [2], [1]])
    for content in (mat(X=X, Y=Y), mat(X=sparse(X), Y=Y.T), mat(X=X.T, Y=Y), mat(fea=X, gnd=Y)):
        table = loaded(content)
        assert table.frame.to_numpy().tolist() == np.hstack([X, Y]).tolist()
        assert table.target == table.frame.columns[-1]
    words = np.array(["cat", "dog", "cat"], dtype=object)
    assert loaded(mat(X=X, Y=words)).frame["Y"].tolist() == words.tolist()
    assert values(loaded(mat(X=X, Y=words), missing="dog").frame)["Y"] == ["cat", None, "cat"]


def test_matlab_version_4(loaded):
    arrays = {"X": np.eye(4), "Y": np.array([[1.0], [2], [1], [2]])}
    pytest.importorskip("scipy.io").savemat(stream := io.BytesIO(), arrays, format="4")
    assert loaded(stream.getvalue()).frame.shape == (4, 5)


def test_a_matlab_object_beside_the_matrix_is_passed_over(loaded):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def array(array_class, *parts):
        return element(14, element(6, struct.pack("<II", array_class, 0)) + b"".join(parts))

    reference = element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1))
    handle = array(13, element(5, struct.pack("<ii", 6, 1)), element(1, b""), reference)
    note = array(17, element(1, b"note"), element(1, b"MCOS"), element(1, b"string"), handle)
    assert loaded(mat(X=np.eye(4), Y=[1, 2, 1, 2]) + note).frame.shape == (4, 5)


def test_a_matlab_file_is_refused_by_its_cause(loaded):
    sparse = pytest.importorskip("scipy.sparse").csc_matrix
    for content, message in [
        (mat(A=np.eye(2)), "found 'A'"),
        (mat(X=np.eye(2), Y=[1, 2, 3]), "2 samples, but Y 3 labels"),
        (mat(X=np.eye(2), Y=np.eye(2)), "one label a sample"),
        (mat(X=np.eye(9))[:-20], "cannot read this as a MATLAB"),
        (mat(X=sparse((1000, 1000))), "--max-bytes"),
        (mat(X=np.eye(1), Y=np.array(["y" * 2_000_000], dtype=object)), "--max-bytes"),
        (b"MATLAB 7.3".ljust(124) + b"\0\x02IM", "-v7"),
    ]:
        with pytest.raises(ValueError, match=message):
            loaded(content, max_bytes=1_000_000)
