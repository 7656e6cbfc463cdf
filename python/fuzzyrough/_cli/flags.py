"""The flags that commands share. Those of the table of options are declared there, once."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import Field, dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._cli.terminal import warn
from fuzzyrough._settings.methods import METHODS, SCORING, SUPERVISED
from fuzzyrough._settings.option_rows import Kind
from fuzzyrough._settings.options import Limit, Options
from fuzzyrough._table.columns import suggestion

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable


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
        return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)

    return flag


def find_column(given: str, names: Sequence[str], flag: str) -> str:
    """The column that the user means, who may have typed it in another letter case."""
    if given in names:
        return given
    alike = _spelled_alike(given, names)
    if len(alike) > 1:
        raise ValueError(f"{flag}: {given!r} could be {alike[0]!r} or {alike[1]!r}")
    if not alike:
        hint = suggestion(given, names) or f"; the columns are {listing(names, 10)}"
        raise ValueError(f"{flag}: there is no column {given!r}{hint}")
    return alike[0]


def find_columns(given: Sequence[str] | None, names: Sequence[str], flag: str) -> list[str] | None:
    """Commas separate names, except in a text that is itself a column's name."""
    if not given:
        return None
    parts = (
        part
        for text in given
        for part in ([text] if _spelled_alike(text, names) else text.split(","))
    )
    return [find_column(part, names, flag) for part in parts]


def find_groups(
    given: Sequence[str] | None, names: Sequence[str], flag: str
) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in given or []:
        name, _, members = text.partition("=")
        if not (name and members):
            raise ValueError(f"{flag} must be like colour=red,green,blue, not {text!r}")
        groups.setdefault(name, []).extend(find_columns([members], names, flag) or [])
    return groups


def _spelled_alike(given: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.strip().casefold() == given.strip().casefold()]


T = TypeVar("T", bound=type)

_TYPES: dict[Kind, Any] = {
    **{"text": str, "count": int, "limit": str, "number": float, "switch": bool},
    **{"column": str, "columns": list[str], "groups": list[str]},
}


def with_options(declare: Callable[..., Any], *wanted: str) -> Callable[[T], T]:
    """Gives a class, before it becomes a dataclass, a field for each `wanted` option or group."""

    def add_fields(cls: T) -> T:
        for row in fields(Options):
            if (flag := row.metadata["flag"]) and (flag.group in wanted or row.name in wanted):
                kind = _TYPES[row.metadata["domain"].kind]
                declared = declare(flag.help, flag.metavar, *flag.spellings)
                kind = kind | None if row.default is None else kind
                cls.__annotations__[row.name] = Annotated[kind, declared]
                setattr(cls, row.name, row.default)
        return cls

    return add_fields


def options_in(flags: object, names: Sequence[str] = ()) -> dict[str, Any]:
    """The options among `flags`, as keyword arguments. `names` are the columns and the groups."""
    return {row.name: _value(row, getattr(flags, row.name), names) for row in _rows_of(flags)}


def column_texts(*flags: object) -> Iterator[str]:
    """What the user typed for those options that take columns."""
    for each in flags:
        for row in _rows_of(each):
            given = getattr(each, row.name)
            if given and row.metadata["domain"].kind in ("column", "columns", "groups"):
                yield from [given] if isinstance(given, str) else given


def _rows_of(flags: object) -> list[Field[Any]]:
    return [row for row in fields(Options) if row.metadata["flag"] and row.name in vars(flags)]


def _value(row: Field[Any], given: Any, names: Sequence[str]) -> Any:
    flag = (*row.metadata["flag"].spellings, f"--{row.name.replace('_', '-')}")[0]
    if given is None:
        return None
    match row.metadata["domain"].kind:
        case "limit":
            return read_limit(given, row.name)
        case "column" if row.name == "time" and given == "none" and "none" not in names:
            return False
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
        raise ValueError(
            f"{spell(option)} must be a whole number, auto or none, not {text!r}"
        ) from None


column_flag = flag_maker("Columns (COLS: names with commas between, or the flag repeated)")
Target = Annotated[
    str | None,
    column_flag(
        "The column to explain. Default: the one that the file declares, else the last.",
        "COL",
        "--target",
        "-t",
    ),
]
SampleWeight = Annotated[str | None, column_flag("The column of row weights.", "COL")]
study_flag = flag_maker("The design of the study")


@dataclass(frozen=True)
@with_options(column_flag, "columns")
class ColumnFlags:
    target: Target = None
    sample_weight: SampleWeight = None


@dataclass(frozen=True)
@with_options(flag_maker("Limits and seed"), "limits")
class LimitFlags:
    """Every method takes these."""


@dataclass(frozen=True)
@with_options(study_flag, "rows")
class RowFlags:
    """For the methods that allow for it."""


@dataclass(frozen=True)
@with_options(
    flag_maker("Subset search (for loo and the papers' methods, not for learned)"), "search"
)
class SearchFlags:
    """For the methods that score subsets."""


@dataclass(frozen=True)
@with_options(flag_maker("Stability"), "resampling")
class ResamplingFlags:
    """For the commands that report one selection."""


def output_flag(help: str, metavar: str = "OUT.csv") -> Any:
    return typer.Option("--output", "-o", metavar=metavar, help=help)


def count_flag(help: str, least: int = 1) -> Any:
    return typer.Option(min=least, metavar="N", help=help)


def method_flag(names: Iterable[str], default: str = "") -> Any:
    """`default` describes one that is settled only later."""
    ending = f" Default: {default}." if default else ""
    return typer.Option(
        "--method", "-m", metavar="NAME", help=f"One of {', '.join(names)}.{ending}"
    )


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="CSV, ARFF, Parquet, xlsx or another table; - for standard input."
    ),
]
_USUAL_METHOD = "learned, or loo beside a flag of the subset searches"
Method = Annotated[str | None, method_flag(METHODS, _USUAL_METHOD)]
SupervisedMethod = Annotated[str | None, method_flag(SUPERVISED, _USUAL_METHOD)]
ScoringMethod = Annotated[str, method_flag(SCORING)]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[
    int | None,
    typer.Option("--n-jobs", "-j", metavar="N", help="Threads to use. Default: all cores."),
]
_reading_flag = flag_maker("Reading (worked out from the file unless given)")


@dataclass(frozen=True)
class ReadFlags:
    format: Annotated[
        str | None,
        _reading_flag("csv, arff, libsvm, parquet, feather, xlsx, stata, spss or matlab.", "NAME"),
    ] = None
    delimiter: Annotated[
        str | None, _reading_flag(r"What separates cells: one character, or \t.", "CHAR")
    ] = None
    decimal: Annotated[
        str | None, _reading_flag("The decimal mark: a point or a comma.", "CHAR")
    ] = None
    encoding: Annotated[
        str | None, _reading_flag("The text's encoding, such as cp1250.", "NAME")
    ] = None
    header: Annotated[bool | None, _reading_flag("Whether the first row names the columns.")] = None
    skip_rows: Annotated[
        int | None, _reading_flag("Skip this many lines above the table.", "N")
    ] = None
    missing: Annotated[
        list[str] | None, _reading_flag("A further mark for a missing value, such as -999.", "TEXT")
    ] = None
    date_format: Annotated[
        str | None, _reading_flag("How dates are written, such as %d/%m/%Y.", "PATTERN")
    ] = None
    sheet: Annotated[str | None, _reading_flag("The sheet of a workbook.", "NAME")] = None
    member: Annotated[str | None, _reading_flag("The file in a zip archive.", "NAME")] = None
    max_bytes: Annotated[
        int | None, _reading_flag("The most bytes to unpack. Default: 1 GiB.", "N")
    ] = None
    transpose: Annotated[
        bool, _reading_flag("The file has a column for each sample.", None, "--transpose")
    ] = False
    all_rows: Annotated[
        bool, _reading_flag("Keep rows that look like units, totals or notes.", None, "--all-rows")
    ] = False

    def load(self, file: str, *, whole: bool = True) -> "LoadedTable":
        table = self.load_quietly(file, whole=whole)
        warn(table.warnings)
        return table

    def load_quietly(self, file: str, *, whole: bool, has_header: bool = False) -> "LoadedTable":
        # pandas is slow to import, and --help can do without it.
        from fuzzyrough._files import ReadOptions, load

        given = {name: value for name, value in vars(self).items() if value is not None}
        return load(file, ReadOptions(**given), whole=whole, has_header=has_header)
