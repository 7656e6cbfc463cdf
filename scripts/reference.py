"""Prints docs/reference.md, from the docstrings of the public names."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import fuzzyrough as fr

TITLE = """# API reference

Made from the docstrings by `python scripts/reference.py > docs/reference.md`."""
#: The path that most users take comes first.
FIRST = ["read_table", "rank", "Ranking", "select", "Selection", "Step", "compare"]
SECTION = re.compile(r"(?m)^(\w[\w ]*)\n-{3,}\n")
LISTS = {"Parameters", "Attributes", "Returns", "Raises", "Warns", "References"}


def signature(name: str, function: Any) -> str:
    try:
        found = inspect.signature(function)
    except ValueError:
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in found.parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def items(text: str) -> Iterator[str]:
    """An item is a line at the margin, with the indented lines below it."""
    for head, body in re.findall(r"(?m)^(\S.*)\n?((?:(?: .*)?\n)*)", text.rstrip() + "\n"):
        head = re.sub(r"^\.\. (\[\d+\])", r"\1", head)
        if head.startswith("["):
            yield f"- {' '.join([head, *body.split()])}"
        elif head.endswith(".") and not body.strip():
            yield f"\n{head}"
        else:
            names, colon, kind = head.partition(" : ")
            body = textwrap.indent(textwrap.dedent(body).rstrip(), "  ")
            yield f"- `{names}`{f' ({kind})' * bool(colon)}{':' * bool(body)}\n{body}".rstrip()


def rendered(docstring: str) -> Iterator[str]:
    summary, *rest = SECTION.split(re.sub(r"(\[\d+\])_", r"\1", docstring))
    for title, text in [("", summary), *zip(rest[::2], rest[1::2], strict=True)]:
        prose, prompt, example = text.partition(">>>")
        if title:
            yield f"**{title}**"
        yield "\n".join(items(prose)) if title in LISTS else prose.strip()
        if prompt:
            yield f"```pycon\n{prompt}{example.rstrip()}\n```"


def described(name: str) -> Iterator[str]:
    value = getattr(fr, name)
    yield f"## {name}"
    # Results are made by the library.
    if name not in ("Ranking", "Selection", "Step", "FuzzyRoughWarning"):
        call = textwrap.fill(signature(name, value), 100, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    yield from rendered(inspect.getdoc(value) or "")
    ours = [kind for kind in getattr(value, "__mro__", ()) if "fuzzyrough" in kind.__module__]
    for key in sorted({key for kind in ours for key in vars(kind) if key[0] != "_"}):
        method = inspect.unwrap(getattr(value, key, None))
        if callable(method) and "fuzzyrough" in method.__module__ and method.__doc__:
            yield f"### `{signature(f'{name}.{key}', method)}`"
            yield from rendered(inspect.cleandoc(method.__doc__))


def reference() -> str:
    others = sorted({*fr.__all__} - {*FIRST, "__version__"}, key=str.casefold)
    parts = [TITLE, *(part for name in FIRST + others for part in described(name))]
    return "\n\n".join(filter(None, parts))


if __name__ == "__main__":
    print(reference())
