"""Flags that several commands share are declared once, as the fields of a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as typer wants it: each dataclass parameter gives way to the dataclass's fields."""
    parameters = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation) and callable(parameter.annotation)
    }
    own = [parameter for name, parameter in parameters.items() if name not in groups]
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*own, *(field for group in groups.values() for field in group.values()))
    ]

    def regroup(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = parameters[name].annotation(**{key: given.pop(key) for key in group})
        command(**given)

    regroup.__name__, regroup.__doc__ = command.__name__, command.__doc__
    regroup.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    vars(regroup)["__signature__"] = inspect.Signature(flat)
    return regroup


def flag_maker(panel: str) -> Callable[..., Any]:
    """Declares options that ``--help`` lists under the heading `panel`."""

    def flag(help: str, metavar: str | None = None, *names: str) -> Any:
        return typer.Option(
            *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
        )

    return flag
