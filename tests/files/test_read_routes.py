"""Arrow's parser, into text or straight into numbers, gives what reading row by row gives."""

import sys
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from fuzzyrough._files import columns, delimited

USUAL = {
    "whole": ["1", "20", "-3", "007"],
    "real": ["1.5", "-2e3", "0.1", "4"],
    "comma": ['"1,5"', '"-0,25"', "4"],
    "word": ["a", "é", '"b, c"', '"say ""hi"""'],
}
ODD_CELLS = [
    *["", "?", " ?", "NA", " 2", "2 ", "+2", "1.0", "2.5", "NAN", "-inf", "9" * 20, "x", " x"],
    *['""', '"3"', '" a"', ' "a"', '"a" ', '5"', '"a', '"a\nb"', '"a\r\n\nb"', "Total", "1,2"],
]
ODD_LINES = [[], [" "], ["", "", ""], ["c0", "c1", "c2"], ["Source: a survey"], ["Total", "", "9"]]


@st.composite
def files(draw):
    kinds = draw(st.lists(st.sampled_from(list(USUAL)), min_size=3, max_size=3))
    rows = [[USUAL[kind][i % 3] for kind in kinds] for i in range(12)]
    for _ in range(draw(st.integers(0, 2))):
        rows[draw(st.integers(0, 11))][draw(st.integers(0, 2))] = draw(st.sampled_from(ODD_CELLS))
    for line in draw(st.lists(st.sampled_from(ODD_LINES), max_size=2)):
        rows.insert(draw(st.sampled_from([1, 9, 99])), line)
    delimiter = draw(st.sampled_from([",", ",", ";", "\t", " ", ", "]))
    end = draw(st.sampled_from(["\n", "\r\n", "\r", "\n\n", delimiter + "\n"]))
    return end.join(delimiter.join(row) for row in [["c0", "c1", "c2"], *rows]) + draw(
        st.sampled_from(["", end])
    )


def outcome(loaded, text, module=delimited, **patches):
    with mock.patch.multiple(module, **patches):
        try:
            return loaded(text)
        except ValueError as error:
            return str(error)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(text=files())
def test_every_route_gives_the_same_table(loaded, text):
    naive = outcome(loaded, text, _read_with_arrow=lambda *_: False)
    for trial_bytes in (40, len(text) * 2):
        fast = outcome(loaded, text, _TRIAL_BYTES=trial_bytes)
        if isinstance(naive, str):
            assert fast == naive
            continue
        assert_frame_equal(fast.frame, naive.frame, check_exact=True)
        assert_frame_equal(fast.cells, naive.cells)
        assert (list(fast.lines), fast.warnings) == (list(naive.lines), naive.warnings)


@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,", " ."])
def test_a_long_file_is_exact_and_runs_no_python_for_a_row(loaded, delimiter, decimal):
    values = np.random.default_rng(0).normal(size=60_000) * 10.0 ** np.arange(-30, 30).repeat(1000)
    rows = (
        delimiter.join([f'"id{i}"', repr(value).replace(".", decimal), str(i), "2024-03-25"])
        for i, value in enumerate(values.tolist())
    )
    text = "\n".join([delimiter.join("abcd"), *rows])
    loaded(text[: text.index("\n", 500)])
    calls = 0

    def count(_frame, event, _argument):
        nonlocal calls
        calls += event.endswith("call")

    sys.setprofile(count)
    try:
        frame = loaded(text).frame
    finally:
        sys.setprofile(None)
    assert calls < len(values)
    assert frame["b"].tolist() == values.tolist()
    assert [dtype.kind for dtype in frame.dtypes] == list("OfiM")
    frame.loc[0, ["b", "c"]] = 7
    assert frame.loc[0, "c"] == 7


SPELLINGS = [
    ["12%", "7%", "0.5%", "<1%", "7.0%"],
    ["1,5", "2,25", "1.234", "3", "1 200,5"],
    ["25/03/2024", "01/02/2024", "3/4/24", "2024-03-25", "03/25/2024"],
    ["true", "false", "TRUE", "none", "1"],
    ["5 kW", "10 kW", "038", "38", "US$ 4"],
]


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(data=st.data(), spellings=st.sampled_from(SPELLINGS))
def test_reading_each_distinct_cell_once_changes_nothing(loaded, data, spellings):
    cells = data.draw(st.lists(st.sampled_from([*spellings, "?"]), min_size=1, max_size=4))
    text = "a;b\n" + "".join(f"{cell};{k}\n" for k, cell in enumerate(cells * 5))
    fast = outcome(loaded, text, columns, _REPEATS=columns._REPEATS)
    naive = outcome(loaded, text, columns, _parsed_once_each=lambda *_: None)
    if isinstance(naive, str):
        assert fast == naive
        return
    assert_frame_equal(fast.frame, naive.frame, check_exact=True)
    for name in ("warnings", "assumed", "lossy"):
        assert getattr(fast, name) == getattr(naive, name)
