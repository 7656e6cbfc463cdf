"""Feature selection by fuzzy-rough sets, for mixed, noisy or imbalanced tables.

Start with `rank` or `select`, or with `FuzzyRoughSelector` in scikit-learn.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

from fuzzyrough._api.approximations import lower_approximation, relation_matrix, upper_approximation
from fuzzyrough._api.rank import rank
from fuzzyrough._api.reducts import core, reducts
from fuzzyrough._api.rows import select_rows
from fuzzyrough._api.scores import entropy, joint_entropy, positive_region, score
from fuzzyrough._api.select import select
from fuzzyrough._base.checks import require as _require
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._core import VERSION as __version__
from fuzzyrough._result.ranking import Ranking
from fuzzyrough._result.records import Step
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.class_weights import MinorityShare
from fuzzyrough._settings.logic import AtLeast, MoreThan, Quantifier
from fuzzyrough._settings.measures import (
    OWA,
    VQRS,
    Boundary,
    ConditionalEntropy,
    Dependency,
    Discernibility,
    JaccardDistance,
    LeaveOneOut,
    Neighbourhood,
)
from fuzzyrough._settings.relations import Range, Relation, Sigma, Similarity

if _TYPE_CHECKING:
    from fuzzyrough._api.compare import compare
    from fuzzyrough._api.predictors import FuzzyRoughClassifier, FuzzyRoughRegressor
    from fuzzyrough._api.rules import Discretiser, RuleClassifier
    from fuzzyrough._api.selector import FuzzyRoughSelector
    from fuzzyrough._files import read_table

__all__ = [
    "OWA",
    "VQRS",
    "AtLeast",
    "Boundary",
    "ConditionalEntropy",
    "Dependency",
    "Discernibility",
    "Discretiser",
    "FuzzyRoughClassifier",
    "FuzzyRoughRegressor",
    "FuzzyRoughSelector",
    "FuzzyRoughWarning",
    "JaccardDistance",
    "LeaveOneOut",
    "MinorityShare",
    "MoreThan",
    "Neighbourhood",
    "Quantifier",
    "Range",
    "Ranking",
    "Relation",
    "RuleClassifier",
    "Selection",
    "Sigma",
    "Similarity",
    "Step",
    "__version__",
    "compare",
    "core",
    "entropy",
    "joint_entropy",
    "lower_approximation",
    "positive_region",
    "rank",
    "read_table",
    "reducts",
    "relation_matrix",
    "score",
    "select",
    "select_rows",
    "upper_approximation",
]
# pandas and scikit-learn take far longer to import than most selections take to run.
_NEED_SKLEARN = {
    "Discretiser": "_api.rules",
    "FuzzyRoughClassifier": "_api.predictors",
    "FuzzyRoughRegressor": "_api.predictors",
    "FuzzyRoughSelector": "_api.selector",
    "RuleClassifier": "_api.rules",
    "compare": "_api.compare",
}
_ON_DEMAND = {"read_table": "_files", **_NEED_SKLEARN}
if not _TYPE_CHECKING and _find_spec("sklearn") is None:
    __all__ = [name for name in __all__ if name not in _NEED_SKLEARN]


def __getattr__(name: str) -> object:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _NEED_SKLEARN:
        _require("sklearn", name)
    return getattr(_import_module(f"{__name__}.{_ON_DEMAND[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
