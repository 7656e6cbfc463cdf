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


@dataclass(frozen=True, kw_only=True)
class Needs:
    """How a method wants its table."""

    targets: Literal["none", "one", "several"] = "one"
    numbers: Literal["numeric", "nominal", "binned"] = "numeric"
    #: Whether `class_weight="auto"` gives every class the same weight.
    balanced: bool = False
    #: Whether copies of rows, stray labels and whole-number quantities are recognised as such.
    #: The papers' methods take a table as it is, and only warn.
    cleaned: bool = False
    #: Whether wild cells are pulled in, which a method that works on ranks can do without.
    winsorised: bool = False
    #: Whether it models the study: its design, counts, ordered classes and gap codes. Such a method
    #: also takes sparse tables as they are.
    modelled: bool = False
    #: Whether copies of a row add to its weight. They never add evidence.
    weighs_copies: bool = False
    #: What `max_rows="auto"` means.
    max_rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Learned:
    """A model of the target, with a test of every column."""

    options: frozenset[str] = _OF_SUPERVISED | {"fdr", *DESIGN}
    needs: Needs = Needs(targets="several", cleaned=True, modelled=True)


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
    needs=Needs(balanced=True, cleaned=True, winsorised=True, max_rows=10_000),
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
