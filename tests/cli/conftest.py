import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from fuzzyrough._cli import main
from places import WINE


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder that holds wine.csv."""
    monkeypatch.chdir(tmp_path)
    Path("wine.csv").write_bytes(WINE.read_bytes())

    def run_line(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run_line
