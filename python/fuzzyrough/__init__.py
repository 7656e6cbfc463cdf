"""Feature selection by fuzzy-rough sets, for mixed, noisy or imbalanced tables.

Start with `select`, or with `FuzzyRoughSelector` in scikit-learn.
"""

from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

from fuzzyrough._api.approximations import lower_approximation, relation_matrix, upper_approximation
from fuzzyrough._api.reducts import core, reducts
from fuzzyrough._api.scores import entropy, joint_entropy, positive_region, score
from fuzzyrough._api.select import select
from fuzzyrough._base.extras import require as _require
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._core import VERSION as __version__
from fuzzyrough._result.selection import Selection, Step
from fuzzyrough._settings.logic import AtLeast, MoreThan, Quantifier
from fuzzyrough._settings.measures import (
    OWA,
    VQRS,
    ConditionalEntropy,
    Dependency,
    JaccardDistance,
    LeaveOneOut,
)
from fuzzyrough._settings.relations import Range, Relation, Sigma, Similarity
from fuzzyrough._table.weights import MinorityShare

if _TYPE_CHECKING:
    from fuzzyrough._api.selector import FuzzyRoughSelector
    from fuzzyrough._files import read_table

__all__ = [
    "OWA",
    "VQRS",
    "AtLeast",
    "ConditionalEntropy",
    "Dependency",
    "FuzzyRoughSelector",
    "FuzzyRoughWarning",
    "JaccardDistance",
    "LeaveOneOut",
    "MinorityShare",
    "MoreThan",
    "Quantifier",
    "Range",
    "Relation",
    "Selection",
    "Sigma",
    "Similarity",
    "Step",
    "__version__",
    "core",
    "entropy",
    "joint_entropy",
    "lower_approximation",
    "positive_region",
    "read_table",
    "reducts",
    "relation_matrix",
    "score",
    "select",
    "upper_approximation",
]
if not _TYPE_CHECKING and _find_spec("sklearn") is None:
    __all__.remove("FuzzyRoughSelector")

# A pickle then names the public path, and stays readable when private modules move.
for _value in map(globals().get, __all__):
    if isinstance(_value, type):
        _value.__module__ = __name__


def __getattr__(name: str) -> object:
    # pandas and scikit-learn take far longer to import than most selections take to run.
    if name == "read_table":
        from fuzzyrough._files import read_table

        return read_table
    if name == "FuzzyRoughSelector":
        _require("sklearn", name)
        from fuzzyrough._api.selector import FuzzyRoughSelector

        return FuzzyRoughSelector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
