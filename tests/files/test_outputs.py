"""What the commands write, and what they leave alone."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr

_cells = np.random.default_rng(0).normal(size=(80, 3)).round(3)
TABLE = pd.DataFrame(_cells, columns=[*"abc"]).assign(y=np.where(_cells[:, 0] > 0, "=p", "q"))


@pytest.fixture
def saved(run):
    """A folder with the table as in.csv, and the choice of column a as saved.json."""
    TABLE.to_csv("in.csv", index=False)
    Path("saved.json").write_text(run("select in.csv -m quickreduct -k 1 --json").out)
    assert json.loads(Path("saved.json").read_text())["features"] == ["a"]


@pytest.mark.parametrize("line", ["select flat.csv", "rank flat.csv", "rows flat.csv -m fris"])
def test_an_empty_result_never_replaces_a_file(run, line):
    Path("flat.csv").write_text("a,y\n" + "1,p\n1,q\n2,p\n2,q\n" * 10)
    Path("out.csv").write_text("old")
    done = run(f"{line} -o out.csv")
    assert (done.status, Path("out.csv").read_text()) == (1, "old")
    assert done.err.splitlines()[-1].startswith("error: the result is empty")
    assert run(f"{line} -o new.csv").status == 0


@pytest.mark.usefixtures("saved")
def test_ctrl_c_while_the_result_is_printed_writes_nothing(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.print", lambda *a, file, **k: file is sys.stdout and interrupt())
    assert run("select in.csv -o out.csv --report out.html").status == 130
    assert not [*Path().glob("out.*")]


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize("command", ["select", "rank", "rows", "apply saved.json"])
def test_formulas_are_guarded_unless_verbatim(run, command):
    for flag, classes in (("", {"'=p", "q"}), ("--verbatim", {"=p", "q"})):
        assert run(f"{command} in.csv -o out.csv {flag}").status == 0
        assert {*pd.read_csv("out.csv")["y"]} == classes


@pytest.mark.usefixtures("saved")
def test_the_reduced_file_keeps_weights_groups_and_times(run):
    rows = np.arange(80)
    TABLE.assign(w=1 + rows % 3, who=rows // 2, day=rows % 40).to_csv("in.csv", index=False)
    run("select in.csv -t y --keep a --sample-weight w --row-groups who --time day -o out.csv")
    assert {"w", "who", "day"} < {*pd.read_csv("out.csv")}
    assert run("apply saved.json in.csv --sample-weight w").out.startswith("a,y,w\n")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_what_the_run_took_for_categories_is_written_as_such(run, suffix):
    Path("in.csv").write_text("code,y\n" + "1.1,1\n2,2\n3,3+\n" * 5 + "1.10,2\n")
    line = f"select in.csv -m quickreduct --nominal code --json -o out.{suffix}"
    Path("saved.json").write_text(run(line).out)
    run(f"apply saved.json in.csv -o new.{suffix}")
    for name in ("out", "new"):
        read = partial(pd.read_excel, engine="openpyxl", dtype=object)
        frame = (read if suffix == "xlsx" else pd.read_parquet)(f"{name}.{suffix}")
        assert ({*frame["code"]}, {*frame["y"]}) == ({"1.1", "1.10", "2", "3"}, {"1", "2", "3+"})


@pytest.mark.usefixtures("saved")
def test_apply_writes_every_row(run):
    Path("new.csv").write_text("name,a,b\nJo Park,1,2\nAl Diaz,3,4\nMo Khan,5,6\nAnn Lee,,\n")
    run("apply saved.json new.csv -o out.csv")
    assert fr.read_table("out.csv")["a"].fillna(0).tolist() == [1, 3, 5, 0]


@pytest.mark.usefixtures("saved")
def test_apply_stops_only_at_a_column_that_it_needs(run):
    Path("new.csv").write_text('day,b,a\n01/02/2024,"1,234",2\n01/02/2024,"5,678",4\n')
    pd.DataFrame({"tags": [[1], [2]], "a": [2, 4]}).to_parquet("new.parquet")
    for name in ("new.csv", "new.parquet"):
        assert run(f"apply saved.json {name}").out == "a\n2\n4\n"
    Path("new.csv").write_text("a,b\n01/02/2024,1\n")
    assert "--date-format" in run("apply saved.json new.csv").err


@pytest.mark.usefixtures("saved")
def test_a_workbook_that_cannot_be_written_in_full_is_one_line():
    pytest.importorskip("resource")
    program = (
        "import resource, sys; from fuzzyrough._cli import main; sys.dont_write_bytecode = True;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024));"
        "sys.exit(main('apply saved.json in.csv -o out.xlsx'.split()))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: out.xlsx: File too large\n")
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "saved.json"]
