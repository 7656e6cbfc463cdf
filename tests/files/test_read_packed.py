import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from fuzzyrough._files import unpacking

TEXT = b"a,b\n" + b"1,2\n" * 249


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "pzstd": lambda data: b"P*M\x18\x04\0\0\0size" + pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"t.csv": data, "__MACOSX/._t.csv": "x", "README": "x" * 2000}),
    "gzip in zip": lambda data: zipped({"t.csv.gz": gzip.compress(data)}),
}


@pytest.mark.parametrize("measured_first", [False, True])
@pytest.mark.parametrize("form", PACKERS)
def test_a_packed_file_is_read_up_to_the_limit(loaded, monkeypatch, form, measured_first):
    if measured_first:
        monkeypatch.setattr(unpacking, "_UNMEASURED_BYTES", 10)
    table = loaded(PACKERS[form](TEXT), max_bytes=1000)
    assert_frame_equal(table.frame, loaded(TEXT).frame)
    assert table.warnings == []
    with pytest.raises(ValueError, match=r"limit of 999 bytes.*--max-bytes"):
        loaded(PACKERS[form](TEXT), max_bytes=999)


@pytest.mark.parametrize("form", PACKERS)
def test_a_packed_file_cut_short_is_refused(loaded, form):
    with pytest.raises(ValueError, match="cut short"):
        loaded(PACKERS[form](TEXT)[:-6])


def test_choosing_a_file_in_an_archive(loaded):
    archive = zipped({"test.csv": "c,d\n1,2\n", "train.csv": TEXT})
    with pytest.raises(ValueError, match=r"'test\.csv', 'train\.csv'.*--member"):
        loaded(archive)
    assert list(loaded(archive, member="test.csv").frame) == ["c", "d"]
    assert list(loaded(zipped({"d/a.csv": TEXT, "b.csv": "c"}), member="a.csv").frame) == ["a", "b"]
    with pytest.raises(ValueError, match=r"no file is named 'other\.csv'"):
        loaded(archive, member="other.csv")
    assert "--member has no effect" in loaded(TEXT, member="a.csv").warnings[0]


def test_a_table_about_licenses_is_no_license(loaded):
    archive = zipped({"driver_licenses.csv": TEXT, "LICENSE.txt": "c,d\n1,2\n"})
    assert list(loaded(archive).frame) == ["a", "b"]


def test_a_tar_archive_is_named(loaded):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"), io.BytesIO())
    with pytest.raises(ValueError, match="tar archive"):
        loaded(stream.getvalue())
