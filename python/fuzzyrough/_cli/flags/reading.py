"""The flags that say how to read a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fuzzyrough._cli.flags.options import flag_maker
from fuzzyrough._cli.terminal import warn

if TYPE_CHECKING:
    from fuzzyrough._files import LoadedTable

_flag = flag_maker("Reading (worked out from the file unless given)")


@dataclass(frozen=True)
class ReadFlags:
    format: Annotated[
        str | None,
        _flag("csv, arff, libsvm, parquet, feather, xlsx, stata, spss or matlab.", "NAME"),
    ] = None
    delimiter: Annotated[str | None, _flag(r"One character, or \t.", "CHAR")] = None
    decimal: Annotated[str | None, _flag("The decimal mark: . or ,", "CHAR")] = None
    encoding: Annotated[str | None, _flag("Such as cp1250.", "NAME")] = None
    header: Annotated[bool | None, _flag("Whether the first row names the columns.")] = None
    skip_rows: Annotated[int | None, _flag("Lines above the table.", "N")] = None
    missing: Annotated[list[str] | None, _flag("A further mark for a gap.", "TEXT")] = None
    date_format: Annotated[str | None, _flag("Such as %d/%m/%Y.", "PATTERN")] = None
    sheet: Annotated[str | None, _flag("The sheet of a workbook.", "NAME")] = None
    member: Annotated[str | None, _flag("The file in a zip archive.", "NAME")] = None
    max_bytes: Annotated[int | None, _flag("The most to unpack; 1 GiB.", "N")] = None
    transpose: Annotated[bool, _flag("The samples are in the columns.", None, "--transpose")] = (
        False
    )
    all_rows: Annotated[
        bool, _flag("Keep rows that look like units, totals or notes.", None, "--all-rows")
    ] = False

    def load(self, file: str, *, whole: bool = True) -> "LoadedTable":
        # pandas is slow to import, and --help can do without it.
        from fuzzyrough._files import ReadOptions, load

        given = {name: value for name, value in vars(self).items() if value is not None}
        table = load(file, ReadOptions(**given), whole=whole)
        warn(table.warnings)
        return table
