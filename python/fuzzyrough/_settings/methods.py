"""The presets that `method` names."""

from dataclasses import dataclass, replace
from typing import Literal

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


@dataclass(frozen=True, kw_only=True)
class Method:
    measure: Measure
    relation: Relation
    #: What the user changed in that relation.
    changes: Relation | None = None
    search: str = "forward"
    #: What "forward" means for this method.
    forward: Literal["greedy", "cautious", "gain-ratio", "learned"] = "greedy"
    #: A method stops at a gain below this; one without stops at the degree 1.
    min_gain: float | None = None
    prune: bool = False
    balanced: bool = False
    numbers: Literal["numeric", "nominal", "binned"] = "numeric"
    max_rows: int | None = None
    #: Whether it corrects what would mislead it. The papers' methods stay exact, and only warn.
    repairs: bool = False


_QUARTER_RANGE = Relation(width=Range(0.25), tnorm="minimum")
_QUICKREDUCT = Method(measure=Dependency(), relation=Relation(width=Sigma(1), tnorm="lukasiewicz"))
_WFRS_AR = Method(
    measure=ConditionalEntropy(), relation=_QUARTER_RANGE, min_gain=0.0125, balanced=True
)

METHODS = {
    "loo": Method(
        measure=LeaveOneOut(),
        relation=Relation(width=Sigma(3), mismatch=1 / 3, tnorm="product"),
        forward="cautious",
        min_gain=0.002,
        balanced=True,
        max_rows=10_000,
        repairs=True,
    ),
    # It has a relation and class weights of its own.
    "learned": Method(measure=LeaveOneOut(), relation=Relation(), forward="learned", repairs=True),
    "quickreduct": _QUICKREDUCT,
    "reversereduct": replace(_QUICKREDUCT, search="backward"),
    "vqrs": replace(_QUICKREDUCT, measure=VQRS()),
    "vprs": replace(_QUICKREDUCT, measure=VQRS(AtLeast(0.9))),
    "pawlak": replace(_QUICKREDUCT, numbers="nominal"),
    "wfrs-ar": _WFRS_AR,
    "wrs-ar": replace(_WFRS_AR, numbers="binned"),
    "f-dbar": Method(measure=JaccardDistance(), relation=_QUARTER_RANGE, prune=True),
    "graf": replace(_WFRS_AR, forward="gain-ratio", min_gain=0, balanced=False),
    "boundary": replace(_QUICKREDUCT, measure=Boundary()),
    "discernibility": replace(_QUICKREDUCT, measure=Discernibility()),
    "neighbourhood": replace(_QUICKREDUCT, measure=Neighbourhood()),
    "unsupervised": replace(_QUICKREDUCT, search="unsupervised"),
}
#: The methods that select for a target, and those of them that can score any subset.
SUPERVISED = tuple(name for name in METHODS if name != "unsupervised")
SCORING = tuple(name for name in SUPERVISED if name != "learned")
