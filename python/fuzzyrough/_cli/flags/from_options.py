"""The flags that the table of options declares, and their values as options."""

from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Annotated, Any, TypeVar

from fuzzyrough._cli.flags.names import find_column, find_columns, find_groups
from fuzzyrough._settings.options import Limit, Options
from fuzzyrough._settings.rules import Kind

T = TypeVar("T", bound=type)

_TYPES: dict[Kind, Any] = {
    **{"text": str, "count": int, "limit": str, "number": float, "switch": bool},
    **{"column": str, "columns": list[str], "groups": list[str]},
}


def with_options(group: str, declare: Callable[..., Any]) -> Callable[[T], T]:
    """Gives a class, before it becomes a dataclass, a field for each option of `group`."""

    def add_fields(cls: T) -> T:
        for row in fields(Options):
            if (flag := row.metadata["flag"]) and flag.group == group:
                kind = _TYPES[row.metadata["rule"].kind]
                declared = declare(flag.help, flag.metavar, *flag.spellings)
                kind = kind | None if row.default is None else kind
                cls.__annotations__[row.name] = Annotated[kind, declared]
                setattr(cls, row.name, row.default)
        return cls

    return add_fields


def options_in(flags: object, names: Sequence[str] = ()) -> dict[str, Any]:
    """The options among `flags`, as keyword arguments. `names` are the columns and the groups."""
    rows = (row for row in fields(Options) if row.metadata["flag"] and row.name in vars(flags))
    return {row.name: _value(row, getattr(flags, row.name), names) for row in rows}


def _value(row: Field[Any], given: Any, names: Sequence[str]) -> Any:
    flag = (*row.metadata["flag"].spellings, f"--{row.name.replace('_', '-')}")[0]
    if given is None:
        return None
    match row.metadata["rule"].kind:
        case "limit":
            return read_limit(given, row.name)
        case "column":
            return find_column(given, names, flag)
        case "columns" if row.name == "nominal" and given == ["all"] and "all" not in names:
            return "all"
        case "columns":
            return find_columns(given, names, flag)
        case "groups":
            return find_groups(given, names, flag) or None
    return given


def read_limit(text: str, option: str) -> Limit:
    match text.lower():
        case "auto":
            return "auto"
        case "none":
            return None
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{option} must be a whole number, auto or none, not {text!r}") from None


def columns_named(*groups: object) -> list[str]:
    """What the user typed for the flags that name columns."""
    kinds = {row.name: row.metadata["rule"].kind for row in fields(Options)}
    return [
        text
        for flags in groups
        for name, given in vars(flags).items()
        if given and kinds.get(name) in ("column", "columns")
        for text in ([given] if isinstance(given, str) else given)
    ]
