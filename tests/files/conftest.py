import json
import re
import shlex
from types import SimpleNamespace

import pytest

from fuzzyrough._base.checks import spelt_as_flags
from fuzzyrough._cli import main
from fuzzyrough._files import ReadOptions, load


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Save text or bytes under a name, and return the path."""
    folder = tmp_path_factory.mktemp("inputs")

    def save(content, name="table.csv"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def loaded(save):
    """Load a file with the given content and options. Messages name flags, as a command's do."""

    def loaded(content, **options):
        with spelt_as_flags():
            return load(save(content), ReadOptions(**options))

    return loaded


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def selected(run):
    """What `select --json` prints for a file, with its messages and the columns "left_out"."""

    def selected(path, flags=""):
        done = run(f"select {shlex.quote(str(path))} {flags} --json")
        assert done.status == 0, done.err
        told = re.search("Not used as features: (.*)", done.err)
        left_out = re.findall(r"'(.*?)' \(", told[1]) if told else []
        return json.loads(done.out) | {"err": done.err, "left_out": left_out}

    return selected
