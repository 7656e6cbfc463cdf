"""The table of options. `select` documents them.

A row gives an option's default, its check, its flag and the searches in which it has an effect.
Validation, the stored settings, the selector and the command line all read it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypeAlias, TypedDict, get_args

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Name, Names, Task
from fuzzyrough._settings.class_weights import ClassWeight, check_class_weight
from fuzzyrough._settings.measures import Custom, Measure, Scoring, check_measure
from fuzzyrough._settings.methods import METHODS, SCORING, Learned, Method, Reduct
from fuzzyrough._settings.option_rows import (
    COLUMN_OR_VALUES,
    COLUMNS,
    COLUMNS_OR_VALUES,
    SWITCH,
    Domain,
    Flag,
    Scope,
    count,
    instance,
    limit,
    number,
    one_of,
    option,
)
from fuzzyrough._settings.relations import Relation

SearchName: TypeAlias = Literal["forward", "backward", "exhaustive", "genetic", "ant-colony"]
Ties: TypeAlias = Literal["first", "last"]
Limit: TypeAlias = int | Literal["auto"] | None
Groups: TypeAlias = Mapping[Name, Iterable[Name]]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_GREEDY = Scope("a greedy forward search", lambda o: o.first_search == "greedy")
_LOO = Scope("the forward search of method 'loo'", lambda o: o.first_search == "cautious")
_EXHAUSTIVE = Scope("the exhaustive search", lambda o: o.search == "exhaustive")
_BINNED = Scope("method 'wrs-ar'", lambda o: o.preset.needs.numbers == "binned")


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = option("learned", one_of(METHODS))
    measure: Measure | Scoring | None = option(None, Domain("object", check_measure))
    relation: Relation | None = option(
        None, instance(Relation, "a Relation, such as Relation(width=Sigma(2))")
    )

    # How columns, rows and the target are understood.

    task: Task | None = option(
        None,
        one_of(get_args(Task)),
        Flag("columns", "classification or regression. Default: as the target looks.", "NAME"),
    )
    nominal: Names | None = option(
        None, COLUMNS, Flag("columns", "Numbers to take as categories, or 'all'.", "COLS")
    )
    exclude: Names | None = option(
        None, COLUMNS, Flag("columns", "Columns that play no part.", "COLS")
    )
    groups: Groups | None = option(
        None,
        instance(
            Mapping, "a mapping of a name to its columns (for rows, see row_groups)", "groups"
        ),
        Flag(
            "columns", "Columns that are chosen together or not at all.", "NAME=COLS", ("--group",)
        ),
    )
    fuzzy: Groups | None = option(
        None,
        instance(Mapping, "a mapping of a name to its membership columns", "groups"),
        Flag("columns", "The membership columns of one fuzzy attribute.", "NAME=COLS"),
    )
    class_weight: ClassWeight = option(
        "auto",
        Domain("text", check_class_weight),
        Flag(
            "columns",
            "auto, balanced, none, the rarer class's share (0.3), or weights (yes=5,no=1).",
            "RULE",
        ),
    )
    bins: int = option(
        4, count(2), Flag("scoring", "For wrs-ar: the bins of a column.", "N"), _BINNED
    )
    adjust: Names | None = option(
        None, COLUMNS, Flag("rows", "Confounders to adjust for, such as age.", "COLS")
    )
    row_groups: Any = option(
        None,
        COLUMN_OR_VALUES,
        Flag("rows", "Says which rows belong together, such as a patient's.", "COL"),
    )
    time: Any = option(
        None,
        COLUMN_OR_VALUES,
        Flag("rows", "The rows' date or time; none if they are no series.", "COL"),
    )
    place: Any = option(
        None, COLUMNS_OR_VALUES, Flag("rows", "The rows' coordinates, such as lat,lon.", "COLS")
    )
    event: Any = option(
        None,
        COLUMN_OR_VALUES,
        Flag("rows", "For a survival time: 1 for an event, 0 if censored.", "COL"),
    )
    exposure: Any = option(
        None,
        COLUMN_OR_VALUES,
        Flag("rows", "For a count: what it is per, such as years at risk.", "COL"),
    )
    fdr: float = option(
        0.05,
        number("between 0 and 1", lambda rate: 0 < rate < 1),
        Flag("limits", "The false discovery rate: the share of findings that may be chance.", "Q"),
    )

    # How a search proceeds, and when it stops.
    search: SearchName | None = option(
        None,
        one_of(get_args(SearchName)),
        Flag("search", f"One of {', '.join(get_args(SearchName))}.", "NAME"),
    )
    keep: Names | None = option(
        None, COLUMNS, Flag("limits", "Columns that are always chosen.", "COLS")
    )
    max_features: int | None = option(
        None, count(1), Flag("limits", "At most this many columns.", "N")
    )
    n_features_to_select: int | None = option(
        None,
        count(1),
        Flag("limits", "Exactly this many columns.", "N", ("--n-features-to-select", "-k")),
    )
    degree: float | None = option(
        None,
        number("above 0 and at most 1", lambda degree: 0 < degree <= 1),
        Flag("search", "Stop at this share of all columns' score.", "X"),
    )
    min_gain: float | None = option(
        None,
        number("of at least 0", lambda gain: gain >= 0),
        Flag("search", "Stop when the next column gains less.", "X"),
    )
    patience: int | None = option(
        None, count(1), Flag("search", "Stop after this many weak steps in a row.", "N"), _GREEDY
    )
    prune: bool | None = option(None, SWITCH, Flag("search", "Drop columns that are not needed."))
    compact: bool = option(
        False, SWITCH, Flag("search", "For loo: favour fewer columns.", None, ("--compact",)), _LOO
    )
    ties: Ties = option(
        "first",
        one_of(get_args(Ties)),
        Flag("search", "Which of equal columns wins: first or last.", "NAME"),
    )
    max_pairs: Limit = option(
        "auto",
        limit(0),
        Flag("search", "For loo: the most pairs to try, or auto, or none for no limit.", "N"),
        _LOO,
    )
    max_subsets: Limit = option(
        "auto",
        limit(1),
        Flag(
            "search", "For exhaustive: the most subsets to try, or auto, or none for no limit.", "N"
        ),
        _EXHAUSTIVE,
    )

    # What only the run itself reads.
    max_rows: Limit = option(
        "auto",
        limit(2),
        Flag("limits", "Use a sample of this many rows, or auto, or none for no limit.", "N"),
    )
    time_limit: float | None = option(
        None,
        number("of seconds above 0", lambda seconds: seconds > 0),
        Flag("limits", "Stop then, with the best choice so far.", "SECONDS"),
    )
    random_state: int = option(
        0, count(0), Flag("limits", "The seed of random draws.", "N", ("--random-state", "--seed"))
    )
    n_resamples: int = option(
        0,
        count(0),
        Flag(
            "resampling", "Repeat on N samples of the rows, to see how stable the choice is.", "N"
        ),
    )

    def __post_init__(self) -> None:
        for row in fields(self):
            if (value := getattr(self, row.name)) is not None or row.default is not None:
                row.metadata["domain"].check(spell(row.name), value)
        exact, most = self.n_features_to_select, self.max_features
        if exact is not None and most is not None and exact > most:
            raise ValueError(
                f"{spell('n_features_to_select')} ({exact}) is above "
                f"{spell('max_features')} ({most})"
            )
        for name in sorted(_given(vars(self)) - self.preset.options):
            takers = [other for other, method in METHODS.items() if name in method.options]
            raise ValueError(
                f"{spell(name)} belongs to method {listing(takers, 3)}, "
                f"and does not apply to {self.method!r}"
            )
        if self.relation is not None and self.method in SCORING and self.reduct.measure._relation():
            raise ValueError(
                f"relation cannot be given with {self.reduct.measure}, which has its own"
            )

    def without_effect(self) -> dict[str, str]:
        """The options that this search passes over, each with where it would have an effect."""
        given = _given(vars(self))
        scopes = {row.name: row.metadata["scope"] for row in fields(self)}
        return {
            name: scope.words
            for name, scope in scopes.items()
            if name in given and scope and not scope.holds(self)
        }

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among `arguments`, as plain values that a result can store.

        Without a method it is the learned one, unless an option asks for a search over subsets.
        """
        given = {
            row.name: row.metadata["domain"].plain(arguments[row.name])
            for row in fields(cls)
            if row.name in arguments
        }
        given["random_state"] = _seed(given.get("random_state", 0))
        if given.get("method") is None:
            given["method"] = "learned" if _given(given) <= Learned().options else "loo"
        return cls(**given)

    @property
    def preset(self) -> Method:
        return METHODS[self.method]

    @property
    def reduct(self) -> Reduct:
        """The method with the user's measure in it, for work that scores subsets."""
        method = self.preset
        assert isinstance(method, Reduct)
        measure = self.measure or method.measure
        return replace(method, measure=measure if isinstance(measure, Measure) else Custom(measure))

    @property
    def first_search(self) -> str:
        is_backward = (self.search or self.reduct.search) == "backward"
        return "backward" if is_backward else self.reduct.forward

    @property
    def settings(self) -> dict[str, Any]:
        """What a result stores, to repeat the call. A value for each row is data, and left out."""
        domains = {row.name: row.metadata["domain"] for row in fields(self)}
        return {name: x for name, x in vars(self).items() if not domains[name].is_data(x)}


def _given(values: Mapping[str, Any]) -> set[str]:
    """The options that are not at their defaults."""
    return {
        row.name
        for row in fields(Options)
        if (value := values.get(row.name)) is not None
        and not (np.isscalar(value) and value == row.default)
    }


class ScoringOptions(TypedDict, total=False):
    """The options of `select` that decide how a subset scores."""

    measure: Measure | Scoring | None
    relation: Relation | None
    task: Task | None
    nominal: Names | None
    fuzzy: Groups | None
    groups: Groups | None
    exclude: Names | None
    class_weight: ClassWeight
    bins: int


def scoring_options(method: str, given: ScoringOptions) -> Options:
    if unknown := given.keys() - ScoringOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if method in METHODS and method not in SCORING:
        raise ValueError(f"method {method!r} gives no score to a subset of your own: use select")
    return Options(method=method, **given)


def _seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator | None):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    return random_state
