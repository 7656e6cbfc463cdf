"""The methods that `method` names. Each states its options, and what it needs of the table."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from fuzzyrough._settings.logic import AtLeast
from fuzzyrough._settings.measures import (
    VQRS,
    Boundary,
    ConditionalEntropy,
    Dependency,
    Discernibility,
    JaccardDistance,
    LeaveOneOut,
    Measure,
    Neighbourhood,
)
from fuzzyrough._settings.relations import Range, Relation, Sigma

#: The options that describe a study's design.
DESIGN = ("adjust", "row_groups", "time", "place", "event", "exposure")
_OF_ALL = frozenset(
    {"method", "nominal", "groups", "keep", "exclude"}
    | {"max_rows", "time_limit", "random_state", "n_resamples"}
)
_OF_SUPERVISED = _OF_ALL | {"task", "class_weight", "max_features", "n_features_to_select"}
_OF_REDUCTS = (
    _OF_SUPERVISED
    | {"measure", "relation", "fuzzy", "bins", "search", "degree", "min_gain", "patience"}
    | {"prune", "ties", "max_pairs", "max_subsets"}
)


#: What is put right in a table before a method sees it. Most of the rest is only warned of.
Repair: TypeAlias = Literal[
    "quantities",  # A target of many whole numbers is continuous,
    "counts",  # and so is one of few that thin out as counts do.
    "gap codes",  # A code such as −999 in the target is a gap.
    "flags",  # True and False are the numbers 1 and 0.
    "zones",  # Dates with a time zone are read off that zone's clocks.
    "marks",  # The columns that a file's reader marked as no features are left out,
    "ids",  # and so are those that name or number the rows.
    "copies",  # Copies of a row count once.
    "outliers",  # They are clipped, which a method that works on ranks can do without.
    "stray classes",  # A class of a few rows does not get a whole class's weight.
    "groups",  # Rows with equal columns are a group.
    "time",  # The order of the rows is a time.
]
#: The repairs that only settle what the target is.
OF_TARGET: frozenset[Repair] = frozenset({"quantities", "counts", "gap codes"})
_OF_PAPERS: frozenset[Repair] = frozenset({"marks", "ids"})
_OF_OURS: frozenset[Repair] = frozenset({*_OF_PAPERS, "quantities", "copies", "stray classes"})


@dataclass(frozen=True, kw_only=True)
class Needs:
    """How a method wants its table."""

    targets: Literal["none", "one", "several"] = "one"
    numbers: Literal["numeric", "nominal", "binned"] = "numeric"
    repairs: frozenset[Repair] = _OF_PAPERS
    #: Whether `class_weight="auto"` gives every class the same weight.
    balanced: bool = False
    takes_sparse: bool = False
    #: Whether it gives p-values. Those need a design without gaps, and allow for equal rows that
    #: differ in the target.
    has_tests: bool = False
    #: Whether copies of a row add to its weight. They never add evidence.
    weighs_copies: bool = False
    #: What `max_rows="auto"` means.
    max_rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Learned:
    """A model of the target, with a test of every column."""

    options: frozenset[str] = _OF_SUPERVISED | {"fdr", *DESIGN}
    needs: Needs = Needs(
        targets="several",
        repairs=frozenset({*_OF_OURS, *OF_TARGET, "flags", "zones", "groups", "time"}),
        takes_sparse=True,
        has_tests=True,
    )


@dataclass(frozen=True, kw_only=True)
class Reduct:
    """A search for a subset with a good score, under a fixed relation."""

    measure: Measure
    relation: Relation
    search: Literal["forward", "backward"] = "forward"
    #: What "forward" means for this method.
    forward: Literal["greedy", "cautious", "gain-ratio"] = "greedy"
    #: A method stops at a gain below this; one without stops at the degree 1.
    min_gain: float | None = None
    prune: bool = False
    options: frozenset[str] = _OF_REDUCTS
    needs: Needs = Needs()


@dataclass(frozen=True, kw_only=True)
class Unsupervised:
    """Drops the columns that the others determine."""

    relation: Relation
    options: frozenset[str] = _OF_ALL | {"relation", "fuzzy", "degree"}
    needs: Needs = Needs(targets="none")


Method: TypeAlias = Learned | Reduct | Unsupervised

_ONE_SIGMA = Relation(width=Sigma(1), tnorm="lukasiewicz")
_QUARTER_RANGE = Relation(width=Range(0.25), tnorm="minimum")
QUICKREDUCT = Reduct(measure=Dependency(), relation=_ONE_SIGMA)
_ENTROPY = Reduct(measure=ConditionalEntropy(), relation=_QUARTER_RANGE, min_gain=0.0125)
LOO = Reduct(
    measure=LeaveOneOut(),
    relation=Relation(width=Sigma(3), mismatch=1 / 3, tnorm="product"),
    forward="cautious",
    min_gain=0.002,
    options=_OF_REDUCTS | {"compact", "row_groups"},
    needs=Needs(repairs=frozenset({*_OF_OURS, "outliers"}), balanced=True, max_rows=10_000),
)

METHODS: dict[str, Method] = {
    "learned": Learned(),
    "loo": LOO,
    "quickreduct": QUICKREDUCT,
    "reversereduct": replace(QUICKREDUCT, search="backward"),
    "vqrs": replace(QUICKREDUCT, measure=VQRS()),
    "vprs": replace(QUICKREDUCT, measure=VQRS(AtLeast(0.9))),
    "pawlak": replace(QUICKREDUCT, needs=Needs(numbers="nominal")),
    "wfrs-ar": replace(_ENTROPY, needs=Needs(balanced=True)),
    "wrs-ar": replace(_ENTROPY, needs=Needs(balanced=True, numbers="binned")),
    "f-dbar": Reduct(measure=JaccardDistance(), relation=_QUARTER_RANGE, prune=True),
    "graf": replace(_ENTROPY, forward="gain-ratio", min_gain=0),
    "boundary": replace(QUICKREDUCT, measure=Boundary()),
    "discernibility": replace(QUICKREDUCT, measure=Discernibility()),
    "neighbourhood": replace(QUICKREDUCT, measure=Neighbourhood()),
    "unsupervised": Unsupervised(relation=_ONE_SIGMA),
}
#: The methods that select for a target, and those of them that can score any subset.
SUPERVISED = tuple(name for name, method in METHODS.items() if not isinstance(method, Unsupervised))
SCORING = tuple(name for name, method in METHODS.items() if isinstance(method, Reduct))
