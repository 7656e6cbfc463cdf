"""The values that the readers and the writer pass around."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from warnings import warn

import pandas as pd

from fuzzyrough._base.checks import spell
from fuzzyrough._base.warnings import FuzzyRoughWarning

FilePath = str | os.PathLike[str]
FORMATS = ("csv", "arff", "libsvm", "parquet", "feather", "xlsx", "stata", "spss", "matlab")
TEXT = pd.StringDtype("pyarrow")
DEFAULT_MAX_BYTES = 2**30
#: In a Parquet file's metadata, it names the column of row weights.
WEIGHT_KEY = b"fuzzyrough.weight"


def quoted(text: object) -> str:
    """Show a cell or a name in a message: short, on one line, without control codes."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


class _TooLargeError(ValueError):
    pass


@contextmanager
def refusing(format: str) -> Iterator[None]:
    """Around a library's parser, which raises errors of many types for a damaged file."""
    try:
        yield
    except _TooLargeError:
        raise
    except Exception as error:
        raise ValueError(f"cannot read this as {format}: {quoted(error)}") from error


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `read_table`. None means that the file decides."""

    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    missing: str | float | Sequence[str] | None = None
    date_format: str | None = None
    sheet: str | None = None
    member: str | None = None
    max_bytes: int = DEFAULT_MAX_BYTES
    transpose: bool = False
    all_rows: bool = False

    def __post_init__(self) -> None:
        delimiter = self.delimiter
        rules = {
            "format": (self.format in (None, *FORMATS), f"one of {', '.join(FORMATS)}"),
            "delimiter": (
                delimiter in (None, r"\t")
                or (len(str(delimiter)) == 1 and str(delimiter) not in '"\r\n'),
                "one character, and not a quote or a line end",
            ),
            "decimal": (self.decimal in (None, ".", ","), "'.' or ','"),
            # pandas users write header=0 for "the first row", the opposite of False.
            "header": (isinstance(self.header, bool | None), "True, False or None"),
            "skip_rows": ((self.skip_rows or 0) >= 0, "0 or more"),
            "date_format": ("%" in (self.date_format or "%"), "a pattern such as %d/%m/%Y"),
            "transpose": (isinstance(self.transpose, bool), "True or False"),
            "all_rows": (isinstance(self.all_rows, bool), "True or False"),
            "max_bytes": (self.max_bytes > 0, "positive"),
        }
        for option, (holds, expected) in rules.items():
            if not holds:
                raise ValueError(f"{spell(option)} must be {expected}: {getattr(self, option)!r}")

    @cached_property
    def marks(self) -> list[str]:
        """The user's own marks for a gap."""
        given = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        return [str(mark).strip() for mark in given or ()]


@dataclass(eq=False)
class LoadedTable:
    """A file's table, with what was learned on the way. The readers fill it in."""

    #: The file, or None for standard input.
    source: Path | None
    options: ReadOptions = field(default_factory=ReadOptions)
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Gives the frame's cells as the file spells them. That may mean parsing it again.
    spell: Callable[[], pd.DataFrame] | None = None
    #: The line that each row starts on, if the rows are lines of delimited text.
    lines: pd.Index | None = None
    #: What separated the cells, if the file is delimited text.
    delimiter: str | None = None
    #: Whether a row of text names the columns, if that is given or has been found.
    has_header: bool | None = None
    #: The decimal mark that is given, or that most cells of the file show.
    decimal: str | None = None
    #: Columns whose type lost some of their text, with the texts that may be values.
    lossy: dict[str, list[str]] = field(default_factory=dict)
    #: Why some columns could not be read. That stops only those who need them.
    faults: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    target: str | None = None
    #: Matches the names of columns that the format leaves out where they are 0 in every row.
    implied: str | None = None
    #: The column of row weights, if the file declares one.
    weight: str | None = None
    #: Columns that describe the rows rather than measure them, each with what it holds.
    not_features: dict[str, str] = field(default_factory=dict)

    @cached_property
    def cells(self) -> pd.DataFrame:
        return self.spell() if self.spell else self.frame

    @property
    def sure_decimal(self) -> str | None:
        """The mark that needs no second look. Between semicolons, a point may group thousands."""
        return self.decimal or (None if self.delimiter == ";" else ".")

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.faults:
                raise ValueError(self.faults[name])

    def check_size(self, size: int) -> None:
        if size > self.options.max_bytes:
            raise _TooLargeError(
                f"the file unpacks to more than the limit of {self.options.max_bytes:,} bytes; "
                f"raise it with {spell('max_bytes')}"
            )

    def hand_over(self) -> pd.DataFrame:
        """The frame with its marks, once the caller's caller has been given the warnings."""
        if self.not_features:
            self.frame.attrs["fuzzyrough"] = {"not_features": list(self.not_features)}
        for message in self.warnings:
            warn(message, FuzzyRoughWarning, stacklevel=3)
        return self.frame

    def set_weight(self, name: str) -> None:
        self.weight, self.not_features[name] = name, "the weights of the rows"

    def assume(self, phrase: str) -> None:
        if phrase not in self.assumed:
            self.assumed.append(phrase)
