"""The lines of an ARFF file as values, by Weka's rules and in linear time."""

import re
from typing import NamedTuple

#: Every repeat is possessive, so that no text is looked at twice.
QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
#: Weka takes any % for a comment. Here 50% stays a value, as other programs write it.
_WORD = r"""[^\s,{}%'"](?:[^\s,{}%]|%(?!\s++[^\s,}]))*+"""
_TOKEN = re.compile(rf"\s*+({QUOTED}|[,{{}}]|{_WORD}|%.*+|\S.*+)", re.DOTALL)
_IS_QUOTED = re.compile(QUOTED, re.DOTALL)
_SPECIAL = re.compile(r"""[\s{}%'"]""")
_ESCAPE = re.compile(r"\\(?:u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


class Instance(NamedTuple):
    #: As written, with their quotes. In a sparse row, each follows its index.
    values: list[str]
    is_sparse: bool = False
    weight: str = ""


def parse_row(text: str) -> Instance | None:
    """None if its quotes or braces do not pair up."""
    if not _SPECIAL.search(text):
        return Instance(text.split(","))
    tokens, weight = _tokens(text), ""
    if tokens is None:
        return None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight, tokens = tokens[-2], tokens[: -4 if tokens[-4] == "," else -3]
    is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
    values = _values(tokens[1:-1] if is_sparse else tokens)
    return None if values is None else Instance(values, is_sparse, weight)


def parse_list(text: str) -> list[str] | None:
    """The values between the braces that `text` starts with."""
    tokens = _tokens(text) or []
    return _values(tokens[1 : tokens.index("}")]) if "}" in tokens else None


def unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return _ESCAPE.sub(_unescape, value[1:-1])


def _unescape(match: re.Match[str]) -> str:
    code, octal, letter = match.groups()
    if letter:
        return _CONTROLS.get(letter, letter)
    return chr(int(code, 16) if code else int(octal, 8))


def _tokens(text: str) -> list[str] | None:
    tokens: list[str] = _TOKEN.findall(text.rstrip())
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    # An open quote takes the rest of the line, so it can only be the last.
    is_open = tokens and tokens[-1][0] in "'\"" and not _IS_QUOTED.fullmatch(tokens[-1])
    return None if is_open else tokens


def _values(tokens: list[str]) -> list[str] | None:
    """Commas, spaces and tabs all separate values, and nothing between commas is an empty one."""
    if "{" in tokens or "}" in tokens:
        return None
    values, previous = [], ","
    for token in [*tokens, ","] if tokens else []:
        if token != "," or previous == ",":
            values.append("" if token == "," else token)
        previous = token
    return values
