"""The settings that decide a selection. `select` documents them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict, get_args

from fuzzyrough._base.checks import check_choice, check_count, check_flag, check_number, check_type
from fuzzyrough._base.types import Name, Names
from fuzzyrough._settings.measures import Measure
from fuzzyrough._settings.methods import METHODS, Method
from fuzzyrough._settings.relations import Relation
from fuzzyrough._table.target import Task
from fuzzyrough._table.weights import ClassWeight, MinorityShare

SearchName: TypeAlias = Literal["forward", "backward", "exhaustive", "genetic", "ant-colony"]
Ties: TypeAlias = Literal["first", "last"]
Limit: TypeAlias = int | Literal["auto"] | None
Groups: TypeAlias = Mapping[Name, Iterable[Name]]


class ScoringOptions(TypedDict, total=False):
    """The options of `select` that decide how a subset scores."""

    measure: Measure | None
    relation: Relation | None
    task: Task | None
    nominal: Names | None
    fuzzy: Groups | None
    groups: Groups | None
    exclude: Names | None
    class_weight: ClassWeight
    bins: int


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "loo"
    measure: Measure | None = None
    relation: Relation | None = None
    search: SearchName | None = None
    task: Task | None = None
    nominal: Names | None = None
    fuzzy: Groups | None = None
    groups: Groups | None = None
    keep: Names | None = None
    exclude: Names | None = None
    class_weight: ClassWeight = "auto"
    degree: float | None = None
    min_gain: float | None = None
    patience: int | None = None
    max_features: int | None = None
    n_features_to_select: int | None = None
    prune: bool | None = None
    compact: bool = False
    ties: Ties = "first"
    bins: int = 4
    max_rows: Limit = "auto"
    max_pairs: Limit = "auto"
    max_subsets: Limit = "auto"
    n_resamples: int = 0
    time_limit: float | None = None
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("ties", self.ties, get_args(Ties))
        check_count("bins", self.bins, 2)
        check_count("n_resamples", self.n_resamples, 0)
        check_count("random_state", self.random_state, 0)
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name, choices in (("search", SearchName), ("task", Task)):
            if name in given:
                check_choice(name, given[name], get_args(choices))
        for name, kind, example in _TYPES:
            if name in given:
                check_type(name, given[name], kind, example)
        for name, least in _COUNTS.items():
            if name in given and not (name in _LIMITS and given[name] == "auto"):
                check_count(name, given[name], least)
        for name, expected, holds in _NUMBERS:
            if name in given:
                check_number(name, given[name], expected, holds)
        for name in ("prune", "compact"):
            check_flag(name, given.get(name, False))
        self._check_class_weight()
        self._check_combinations()

    def _check_class_weight(self) -> None:
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, "of at least 0", lambda w: w >= 0)
        elif not isinstance(self.class_weight, MinorityShare | None):
            check_choice("class_weight, unless a mapping,", self.class_weight, ("auto", "balanced"))

    def _check_combinations(self) -> None:
        exact, most = self.n_features_to_select, self.max_features
        if exact is not None and most is not None and exact > most:
            raise ValueError(f"n_features_to_select ({exact}) is above max_features ({most})")
        if self.compact and (self.preset.forward, self.search or "forward") != (
            "cautious",
            "forward",
        ):
            raise ValueError("compact belongs to the forward search of method 'loo'")

    @property
    def preset(self) -> Method:
        return METHODS[self.method]

    @property
    def used_measure(self) -> Measure:
        return self.measure or self.preset.measure

    def class_weight_for(self, task: Task) -> ClassWeight:
        if self.class_weight == "auto":
            return "balanced" if self.preset.balanced and task == "classification" else None
        if task == "regression" and self.class_weight is not None:
            raise ValueError("class_weight needs classes, but the target is continuous")
        return self.class_weight


_TYPES: list[tuple[str, type, str]] = [
    ("measure", Measure, "a measure, such as Dependency() or VQRS()"),
    ("relation", Relation, "a Relation, such as Relation(width=Sigma(2))"),
    ("fuzzy", Mapping, "a mapping of a name to its membership columns"),
    ("groups", Mapping, "a mapping of a name to its columns"),
]
_LIMITS = {"max_rows": 2, "max_pairs": 0, "max_subsets": 1}
_COUNTS = {"patience": 1, "max_features": 1, "n_features_to_select": 1, **_LIMITS}
_NUMBERS = [
    ("degree", "above 0 and at most 1", lambda degree: 0 < degree <= 1),
    ("min_gain", "of at least 0", lambda gain: gain >= 0),
    ("time_limit", "of seconds above 0", lambda seconds: seconds > 0),
]


def scoring_options(method: str, given: ScoringOptions) -> Options:
    if unknown := given.keys() - ScoringOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    return Options(method=method, **given)
