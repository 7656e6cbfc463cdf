"""A file with its columns' roles settled: what every command but `apply` works on."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from fuzzyrough._base.checks import listing
from fuzzyrough._cli.flags import (
    ColumnFlags,
    column_texts,
    find_column,
    find_columns,
    options_in,
)
from fuzzyrough._cli.terminal import counted, tell
from fuzzyrough._settings.class_weights import ClassWeight, MinorityShare
from fuzzyrough._settings.methods import METHODS, SUPERVISED
from fuzzyrough._settings.options import Options
from fuzzyrough._table.building import read_selectable
from fuzzyrough._table.checks.classes import is_quantity
from fuzzyrough._table.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from fuzzyrough._files import LoadedTable

_MOST_NAMED = 8
#: Programs write the class 1 as +1 or 1.0 too, even within one file.
_SAME_NUMBER = r"^\+|[.,]0+$"


@dataclass(frozen=True)
class Problem:
    file: "LoadedTable"
    X: "pd.DataFrame"
    #: A series; a frame of several targets, or None for no target.
    y: Any
    targets: list[str]
    sample_weight: "pd.Series[Any] | None"
    #: The keyword arguments of `select` and `score` that give columns their roles.
    roles: dict[str, Any]
    #: What an option may name: the columns of X, and the groups.
    names: list[str]
    #: Why these are the targets, if the user did not say.
    reason: str
    #: The columns that only describe the rows, and are not in X.
    left_out: list[str]

    def given(self, *flags: object) -> dict[str, Any]:
        return reduce(or_, (options_in(each, self.names) for each in flags), self.roles)

    def options(self, *flags: object, **others: Any) -> Options:
        return Options.among(self.given(*flags) | others)

    def table(self, options: Options, read: Callable[..., Table] = read_selectable) -> Table:
        """Builds it, and tells the user what was assumed."""
        with self.naming_the_target():
            table = read(self.X, self.y, self.sample_weight, options)
        for sentence in self.assumptions(table):
            tell(sentence)
        return table

    @contextmanager
    def naming_the_target(self) -> Iterator[None]:
        """An error may come from a wrong guess at the target."""
        try:
            yield
        except ValueError:
            if self.reason:
                tell(f"Target: {listing(self.targets)}{self.reason}.")
            raise

    def assumptions(self, table: Table) -> list[str]:
        file, frame, kind = self.file, self.file.frame, "regression"
        if len(self.targets) > 1:
            kind = "several targets"
        elif table.target.name is None:
            kind = "unsupervised"
        elif table.target.labels:
            kind = f"classification, {table.target.n_classes:,} classes"
        nominal = [self.X.columns[position] for position in table.layout.nominal]
        layout = f" Assumed: {'; '.join(file.assumed)}." if file.assumed else ""
        sentences = [
            f"Read {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}, "
            f"with {counted(_count_gaps(frame), 'missing cell')}.{layout}",
            f"Target: {listing(self.targets) or 'none'}{self.reason}. Task: {kind}.",
            f"Nominal columns: {listing(nominal, _MOST_NAMED) or 'none'}.",
        ]
        if left_out := self.left_out:
            described = [f"{name!r} ({file.not_features[name]})" for name in left_out[:_MOST_NAMED]]
            more = f" and {rest:,} more" if (rest := len(left_out[_MOST_NAMED:])) else ""
            sentences.append(f"Not used as features: {', '.join(described)}{more}.")
        if self.sample_weight is not None and self.sample_weight.name == file.weight:
            sentences.append(f"Row weights: {file.weight!r} (as the file declares).")
        return sentences


def _count_gaps(frame: "pd.DataFrame") -> int:
    import pandas as pd

    # The gaps of a sparse column are among the values that it stores.
    arrays = (getattr(column.array, "sp_values", column.array) for _, column in frame.items())
    return sum(int(pd.isna(array).sum()) for array in arrays)


def pose(
    file: "LoadedTable", flags: ColumnFlags, method: str | None = None, named: Iterable[str] = ()
) -> Problem:
    """A column that only describes the rows is left out, unless `flags` or `named` mention it."""
    frame, columns = file.frame, list(file.frame.columns)
    needs_target = method not in METHODS or method in SUPERVISED
    targets, reason = _targets(file, flags.target, needs_target)
    weights_flag = [flags.sample_weight] if flags.sample_weight else []
    texts = (text.casefold() for text in (*targets, *weights_flag, *column_texts(flags), *named))
    mentioned = {part.strip() for text in texts for part in (text, *re.split("[,=]", text))}
    left_out = [name for name in file.not_features if name.casefold() not in mentioned]
    weight = flags.sample_weight and find_column(flags.sample_weight, columns, "--sample-weight")
    if not weight and file.weight in left_out:
        left_out.remove(weight := file.weight)
    # `drop` would copy every other column.
    X = frame.copy(deep=False)
    for name in {*targets, *left_out, *([weight] if weight else [])}:
        del X[name]
    if not len(X.columns):
        besides = listing([*left_out, *targets])
        raise ValueError(f"the file has no column besides {besides}; is --delimiter needed?")
    X.attrs.pop("fuzzyrough", None)
    y: Any = frame[targets] if targets else None
    if len(targets) == 1:
        task = vars(flags)["task"]
        if task == "classification" or (task is None and _has_stray_class(file, targets[0])):
            keep_apart(file, targets[0], is_target=True)
        y = frame[targets[0]]
    roles, names = _roles(flags, list(X.columns), y)
    for name in _nominal_columns(roles, list(X.columns)):
        X[name] = keep_apart(file, name)
    weights = frame[weight] if weight else None
    return Problem(file, X, y, targets, weights, roles, names, reason, left_out)


def _targets(file: "LoadedTable", given: str | None, is_needed: bool) -> tuple[list[str], str]:
    """The columns, and the reason for them."""
    columns = list(file.frame.columns)
    if given is not None:
        return find_columns([given], columns, "--target") or [], ""
    if file.target is not None:
        return [file.target], " (as the file declares)"
    if not is_needed:
        return [], ""
    usable = [name for name in columns if name not in file.not_features] or columns
    return usable[-1:], " (the last column; --target picks another)"


def _nominal_columns(roles: dict[str, Any], columns: list[str]) -> list[str]:
    if roles["nominal"] == "all":
        members = {name for names in (roles["fuzzy"] or {}).values() for name in names}
        return [name for name in columns if name not in members]
    groups = roles["groups"] or {}
    named = {member for name in roles["nominal"] or () for member in groups.get(name, [name])}
    return [name for name in columns if name in named]


def _has_stray_class(file: "LoadedTable", name: str) -> bool:
    """Whether text such as 3+ recurs among whole numbers that are classes."""
    stray, values = file.lossy.get(name), file.frame[name]
    if not stray or values.dtype.kind not in "if" or (values % 1).any():
        return False
    recurs = file.cells[name].str.strip().isin(stray).sum() > len(stray)
    return bool(recurs) and not is_quantity(values.to_numpy(float))


def find_features(file: "LoadedTable", features: Iterable[str], source: str) -> list[str]:
    """The file's names for another file's columns. It gains those that its format leaves out."""
    features = [*features]
    for feature in features:
        if file.implied and feature not in file.frame and re.fullmatch(file.implied, feature):
            file.frame.insert(file.frame.shape[1] - 1, feature, 0.0)
    names = list(dict.fromkeys([*file.frame.columns, *file.faults]))
    return [find_column(feature, names, source) for feature in features]


def keep_apart(file: "LoadedTable", name: str, *, is_target: bool = False) -> "pd.Series[Any]":
    """Make the column categories, if reading it as numbers merged 1.1 and 1.10, or lost 3+."""
    values = file.frame[name]
    if values.dtype.kind not in "iuf" or file.cells[name].dtype != "string":
        return values
    spelt, stray = file.cells[name].str.strip(), file.lossy.get(name, [])
    spelt = spelt.where(values.notna() | spelt.isin(stray))
    if stray:
        tell(f"Column {name!r} holds categories, so it keeps {listing(stray)} after all.")
    if is_target:
        spelt = spelt.str.replace(_SAME_NUMBER, "", regex=True)
    if stray or spelt.nunique() > values.nunique():
        file.frame[name] = spelt.astype(object).astype("category")
    return file.frame[name]


def _roles(
    flags: ColumnFlags, columns: list[str], y: "pd.Series[Any]"
) -> tuple[dict[str, Any], list[str]]:
    groups = (
        text.partition("=")[0] for flag in ("groups", "fuzzy") for text in vars(flags)[flag] or ()
    )
    names = list(dict.fromkeys([*columns, *groups]))
    roles = options_in(flags, names)
    return roles | {"class_weight": _class_weight(roles["class_weight"], y)}, names


def _class_weight(text: str, y: "pd.Series[Any]") -> ClassWeight:
    rules: dict[str, ClassWeight] = {"auto": "auto", "balanced": "balanced", "none": None}
    if text.lower() in rules:
        return rules[text.lower()]
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    try:
        weights = {label: float(weight) for label, _, weight in pairs}
    except ValueError:
        raise ValueError(
            "--class-weight must be auto, balanced, none, a share such as 0.3 "
            f"or weights such as yes=5,no=1, not {text!r}"
        ) from None
    if weights.keys() == {""}:
        return MinorityShare(weights[""])
    if getattr(y, "ndim", 0) != 1:
        raise ValueError("--class-weight needs one target")
    classes = y.dropna().unique().tolist()
    return {_find_class(label, classes): weight for label, weight in weights.items()}


def _find_class(text: str, classes: list[Any]) -> Any:
    spelled = {str(label): label for label in classes}
    if text in spelled:
        return spelled[text]
    with suppress(ValueError):
        return classes[classes.index(float(text))]
    raise ValueError(f"--class-weight names {text!r}; the classes are {listing(classes)}")
