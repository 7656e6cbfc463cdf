"""The examples in the manual and the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import os
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fuzzyrough as fr
from places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")
MODULES = [
    module.name
    for module in pkgutil.walk_packages(fr.__path__, "fuzzyrough.")
    if not module.name.endswith("__main__")
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def commands_of(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]


def statements_of(page):
    """The page's examples as Python statements, which fail with the page's line numbers."""
    text, python = page.read_text("utf-8"), shlex.quote(sys.executable)
    prelude = f'fuzzyrough() {{ {python} -m fuzzyrough "$@"; }}; python() {{ {python} "$@"; }}; '
    for match in BLOCK.finditer(text):
        indent, language, block = match.groups()
        block = re.sub(f"(?m)^{indent}", "", block)
        if language == "python":
            source = "\n" * text.count("\n", 0, match.start(3)) + block
            yield f"exec(compile({source!r}, {str(page)!r}, 'exec'), namespace)"
        elif language == "console":
            for command in commands_of(block):
                arguments = ["bash", "-o", "pipefail", "-c", prelude + command]
                yield f"subprocess.run({arguments!r}, check=True)"


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if any(statements_of(p))], ids=name_of)
def test_examples_run(page, tmp_path):
    if sys.platform == "win32" and "```console" in page.read_text("utf-8"):
        pytest.skip("its commands are for a POSIX shell")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = ["import subprocess", "namespace = {'__name__': '__main__'}", *statements_of(page)]
    paths = [str(Path(fr.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "MPLBACKEND": "agg"}
    result = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", "\n".join(script)],
        cwd=tmp_path,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples" / "README.md"], ids=name_of)
def test_relative_links_resolve(page):
    broken = []
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose_of(page))):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


def test_the_reference_is_that_of_the_docstrings():
    made = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == f"{made}\n"


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    module = importlib.import_module(name)
    names = {key: getattr(fr, key) for key in fr.__all__}
    tests = doctest.DocTestFinder().find(module, globs=names | vars(module))
    assert sum(doctest.DocTestRunner().run(test).failed for test in tests) == 0
