"""A file with its columns' roles settled: what every command but `apply` works on."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Task
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.from_options import options_in
from fuzzyrough._cli.flags.names import find_column, find_columns
from fuzzyrough._cli.terminal import counted, tell
from fuzzyrough._run.preparation import table_for
from fuzzyrough._settings.class_weights import ClassWeight, MinorityShare
from fuzzyrough._settings.options import Options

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
    task: Task
    #: The keyword arguments of `select` and `score` that give columns their roles.
    roles: dict[str, Any]
    #: What an option may name: the columns of X, and the groups.
    names: list[str]
    #: What was assumed, as sentences.
    assumptions: list[str]


def pose(
    file: "LoadedTable", flags: ColumnFlags, named: Iterable[str] | None = None, method: str = "loo"
) -> Problem:
    """Settle the roles, and tell the user what was assumed.

    `named` is what the command's other flags, such as --keep, say about columns. A column that
    only describes the rows is left out, unless some flag names it.
    """
    frame, columns = file.frame, list(file.frame.columns)
    targets, reason = _targets(file, flags.target, method)
    left_out = _unmentioned(file.not_features, [*targets, *_column_texts(flags), *(named or ())])
    weight = flags.sample_weight and find_column(flags.sample_weight, columns, "--sample-weight")
    if not weight and file.weight in left_out:
        weight = file.weight
    left_out = [name for name in left_out if name != weight]
    X = frame.drop(columns=[*targets, *left_out, *([weight] if weight else [])])
    if not len(X.columns):
        besides = listing([*left_out, *targets])
        raise ValueError(f"the file has no column besides {besides}; is --delimiter needed?")
    sample_weight = frame[weight] if weight else None
    y: Any = frame[targets] if targets else None
    if len(targets) == 1:
        is_classes = vars(flags)["task"] == "classification"
        y = _spelt_apart(file, targets[0], _SAME_NUMBER) if is_classes else frame[targets[0]]
    roles, names = _roles(flags, list(X.columns), y)
    for name in _nominal_columns(roles, list(X.columns)):
        X[name] = _spelt_apart(file, name)

    try:
        table = table_for(X, y, sample_weight, Options(method=method, **roles))
    except ValueError:
        if reason:
            tell(f"Target: {listing(targets)}{reason}.")
        raise
    task = table.target.task
    if method == "unsupervised" or len(targets) > 1:
        kind = "several targets" if len(targets) > 1 else method
    elif task == "classification":
        kind = f"classification, {len(set(table.target.classes.tolist())):,} classes"
    else:
        kind = "regression"
    nominal = [X.columns[position] for position in table.layout.nominal]
    layout = f" Assumed: {'; '.join(file.assumed)}." if file.assumed else ""
    assumptions = [
        f"Read {counted(len(frame), 'row')} and {counted(len(columns), 'column')}, "
        f"with {counted(int(frame.isna().sum().sum()), 'missing cell')}.{layout}",
        f"Target: {listing(targets) or 'none'}{reason}. Task: {kind}.",
        f"Nominal columns: {listing(nominal, _MOST_NAMED) or 'none'}.",
    ]
    if left_out:
        described = [f"{name!r} ({file.not_features[name]})" for name in left_out[:_MOST_NAMED]]
        more = f" and {len(left_out) - _MOST_NAMED:,} more" * (len(left_out) > _MOST_NAMED)
        assumptions.append(f"Not used as features: {', '.join(described)}{more}.")
    if weight and weight == file.weight:
        assumptions.append(f"Row weights: {weight!r} (as the file declares).")
    for sentence in assumptions:
        tell(sentence)
    return Problem(file, X, y, targets, sample_weight, task, roles, names, assumptions)


def _targets(file: "LoadedTable", given: str | None, method: str) -> tuple[list[str], str]:
    """The columns, and the reason for them."""
    columns = list(file.frame.columns)
    if given is not None:
        return find_columns([given], columns, "--target") or [], ""
    if file.target is not None:
        return [file.target], " (as the file declares)"
    if method == "unsupervised":
        return [], ""
    usable = [name for name in columns if name not in file.not_features] or columns
    return usable[-1:], " (the last column; --target picks another)"


def _column_texts(flags: ColumnFlags) -> list[str]:
    given = (value for flag, value in vars(flags).items() if flag not in ("task", "class_weight"))
    return [
        text for value in given for text in ([value] if isinstance(value, str) else value or ())
    ]


def _unmentioned(names: Iterable[str], texts: list[str]) -> list[str]:
    parts = (part for text in texts for part in (text, *re.split("[,=]", text)))
    mentioned = {part.strip().casefold() for part in parts}
    return [name for name in names if name.casefold() not in mentioned]


def _nominal_columns(roles: dict[str, Any], columns: list[str]) -> list[str]:
    if roles["nominal"] == "all":
        members = {name for names in (roles["fuzzy"] or {}).values() for name in names}
        return [name for name in columns if name not in members]
    groups = roles["groups"] or {}
    named = {member for name in roles["nominal"] or () for member in groups.get(name, [name])}
    return [name for name in columns if name in named]


def _spelt_apart(file: "LoadedTable", name: str, ignored: str | None = None) -> "pd.Series[Any]":
    """The column, but as text if reading it as numbers merged 1.1 and 1.10, or lost 3+."""
    values = file.frame[name]
    if values.dtype.kind not in "iuf":
        return values
    spelt, stray = file.cells[name].astype("string").str.strip(), file.lossy.get(name, [])
    spelt = spelt.where(values.notna() | spelt.isin(stray))
    if stray:
        tell(f"Column {name!r} holds categories, so it keeps {listing(stray)} after all.")
    if ignored:
        spelt = spelt.str.replace(ignored, "", regex=True)
    return spelt.astype("category") if spelt.nunique() > values.nunique() else values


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
