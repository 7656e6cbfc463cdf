"""The progress bar in a notebook."""

import io
import sys
from types import SimpleNamespace

import fuzzyrough as fr


def test_a_notebook_gets_one_output_that_ends_empty(wine, monkeypatch):
    calls = []
    handle = SimpleNamespace(
        display=lambda data, raw: calls.append(("display", data)),
        update=lambda data, raw: calls.append(("update", data)),
    )
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(DisplayHandle=lambda: handle)
    )
    fr.select(*wine, progress=True)
    assert [kind for kind, _ in calls] == ["display"] + ["update"] * (len(calls) - 1)
    assert "<progress" in calls[0][1]["text/html"]
    assert (any(calls[-1][1].values()), stream.getvalue()) == (False, "")
