"""The flags that steer the search."""

from dataclasses import dataclass
from typing import Annotated, Any, get_args

from fuzzyrough._cli.flags.columns import find_columns
from fuzzyrough._cli.flags.groups import flag_maker
from fuzzyrough._cli.problem import Problem
from fuzzyrough._settings.options import Limit, SearchName

_flag = flag_maker("Search (the method's unless given)")
_LIMITS = ("max_rows", "max_pairs", "max_subsets")


@dataclass(frozen=True)
class SearchFlags:
    search: Annotated[str | None, _flag(f"{', '.join(get_args(SearchName))}.", "NAME")] = None
    keep: Annotated[list[str] | None, _flag("Columns that are always chosen.", "COLS")] = None
    max_features: Annotated[int | None, _flag("At most this many columns.", "N")] = None
    n_features_to_select: Annotated[
        int | None, _flag("Exactly this many columns.", "N", "--n-features-to-select", "-k")
    ] = None
    degree: Annotated[float | None, _flag("Stop at this score.", "X")] = None
    min_gain: Annotated[float | None, _flag("Stop before a smaller gain.", "X")] = None
    patience: Annotated[int | None, _flag("Weak steps in a row to try.", "N")] = None
    prune: Annotated[bool | None, _flag("Drop columns that are not needed.")] = None
    compact: Annotated[bool, _flag("For loo: favour fewer columns.", None, "--compact")] = False
    ties: Annotated[str, _flag("first or last.", "NAME")] = "first"
    max_rows: Annotated[str, _flag("Sample above this; or auto, none.", "N")] = "auto"
    max_pairs: Annotated[str, _flag("For loo's look-ahead; or auto, none.", "N")] = "auto"
    max_subsets: Annotated[str, _flag("For exhaustive; or auto, none.", "N")] = "auto"
    time_limit: Annotated[float | None, _flag("Then return the best so far.", "SECONDS")] = None
    random_state: Annotated[int, _flag("The seed; 0.", "N", "--random-state", "--seed")] = 0

    def options(self, problem: Problem) -> dict[str, Any]:
        """Keyword arguments of `select`."""
        limits = {name: read_limit(getattr(self, name), name) for name in _LIMITS}
        return vars(self) | limits | {"keep": find_columns(self.keep, problem.names, "--keep")}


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
