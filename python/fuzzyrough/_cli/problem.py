"""A file with its columns' roles settled: what every command but `apply` works on."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Task
from fuzzyrough._cli.flags.columns import ColumnFlags
from fuzzyrough._cli.flags.from_options import options_in
from fuzzyrough._cli.flags.names import find_column
from fuzzyrough._cli.terminal import counted, tell
from fuzzyrough._run.preparation import table_for
from fuzzyrough._settings.class_weights import ClassWeight, MinorityShare
from fuzzyrough._settings.options import Options

if TYPE_CHECKING:
    import pandas as pd

    from fuzzyrough._files import LoadedTable


@dataclass(frozen=True)
class Problem:
    file: "LoadedTable"
    X: "pd.DataFrame"
    y: "pd.Series[Any]"
    sample_weight: "pd.Series[Any] | None"
    task: Task
    #: The keyword arguments of `select` and `score` that give columns their roles.
    roles: dict[str, Any]
    #: What an option may name: the columns of X, and the groups.
    names: list[str]
    #: What was assumed, as sentences.
    assumptions: list[str]


def pose(file: "LoadedTable", flags: ColumnFlags) -> Problem:
    """Settle the roles, and tell the user what was assumed."""
    frame, columns = file.frame, list(file.frame.columns)
    if flags.target is not None:
        target, reason = find_column(flags.target, columns, "--target"), ""
    elif file.target is not None:
        target, reason = file.target, " (as the file declares)"
    else:
        target, reason = columns[-1], " (the last column; --target picks another)"
    weight = flags.sample_weight and find_column(flags.sample_weight, columns, "--sample-weight")
    X, y = frame.drop(columns=[target, weight] if weight else target), frame[target]
    if not len(X.columns):
        raise ValueError(f"the file has no column besides {target!r}; is --delimiter needed?")
    sample_weight = frame[weight] if weight else None
    roles, names = _roles(flags, list(X.columns), y)

    table = table_for(X, y, sample_weight, Options(**roles))
    task = table.target.task
    if task == "classification":
        kind = f"classification, {len(set(table.target.classes.tolist())):,} classes"
    else:
        kind = "regression"
    nominal = [X.columns[position] for position in table.layout.nominal]
    layout = f" Assumed: {'; '.join(file.assumed)}." if file.assumed else ""
    assumptions = [
        f"Read {counted(len(frame), 'row')} and {counted(len(columns), 'column')}, "
        f"with {counted(int(frame.isna().sum().sum()), 'missing cell')}.{layout}",
        f"Target: {target!r}{reason}. Task: {kind}.",
        f"Nominal columns: {listing(nominal, 8) or 'none'}.",
    ]
    for sentence in assumptions:
        tell(sentence)
    return Problem(file, X, y, sample_weight, task, roles, names, assumptions)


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
    classes = y.dropna().unique().tolist()
    return {_find_class(label, classes): weight for label, weight in weights.items()}


def _find_class(text: str, classes: list[Any]) -> Any:
    spelled = {str(label): label for label in classes}
    if text in spelled:
        return spelled[text]
    with suppress(ValueError):
        return classes[classes.index(float(text))]
    raise ValueError(f"--class-weight names {text!r}; the classes are {listing(classes)}")
