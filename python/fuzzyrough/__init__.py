"""Feature selection by fuzzy-rough sets, for mixed, noisy or imbalanced tables.

Start with `select`, or with `FuzzyRoughSelector` in scikit-learn.
"""

from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

from fuzzyrough._approximations import lower_approximation, relation_matrix, upper_approximation
from fuzzyrough._core import VERSION as __version__
from fuzzyrough._extras import require as _require
from fuzzyrough._logic import AtLeast, MoreThan, Quantifier
from fuzzyrough._measures import (
    OWA,
    VQRS,
    ConditionalEntropy,
    Dependency,
    JaccardDistance,
    LeaveOneOut,
)
from fuzzyrough._reducts import core, reducts
from fuzzyrough._relations import Range, Relation, Sigma, Similarity
from fuzzyrough._scores import entropy, joint_entropy, positive_region, score
from fuzzyrough._select import select
from fuzzyrough._selection import Selection, Step
from fuzzyrough._table.weights import MinorityShare
from fuzzyrough._warnings import FuzzyRoughWarning

if _TYPE_CHECKING:
    from fuzzyrough._readers import read_table
    from fuzzyrough._selector import FuzzyRoughSelector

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
        from fuzzyrough._readers import read_table

        return read_table
    if name == "FuzzyRoughSelector":
        _require("sklearn", name)
        from fuzzyrough._selector import FuzzyRoughSelector

        return FuzzyRoughSelector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
