"""How well a subset of columns determines the target. The formulas are in `src/measure`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, get_args

from fuzzyrough._base.checks import check_choice, check_flag, check_number
from fuzzyrough._core import TOLERANCE
from fuzzyrough._settings.logic import MOST, AnyQuantifier, Implicator, check_quantifier
from fuzzyrough._settings.relations import RelationSpec

Norm: TypeAlias = Literal["euclidean", "max"]
#: A user's measure: from a subset's n × n relation and the target to a score, higher being better.
Scoring: TypeAlias = Callable[[Any, Any], float]
MeasureSpec: TypeAlias = tuple[str, tuple[str, list[float]] | float | None]


class Measure:
    """What the searches and reports need to know of a measure."""

    _title: ClassVar[str]
    #: Its name in the extension, if it has no parameters.
    _kernel: ClassVar[str]
    #: Whether adding a column never makes the score worse.
    _monotone: ClassVar[bool] = False

    def _spec(self) -> MeasureSpec:
        return self._kernel, None

    def _relation(self) -> RelationSpec | None:
        """The relation, if the measure brings its own."""
        return None


@dataclass(frozen=True)
class Dependency(Measure):
    """Fuzzy-rough dependency: the subset's positive region over that of all columns.

    The `implicator`, "lukasiewicz" or "kleene-dienes", matters for a continuous target only.
    """

    implicator: Implicator = "lukasiewicz"
    _title = "dependency"
    _monotone = True

    def __post_init__(self) -> None:
        check_choice("implicator", self.implicator, get_args(Implicator))

    def _spec(self) -> MeasureSpec:
        return self.implicator, None


@dataclass(frozen=True)
class OWA(Measure):
    """Dependency with the OWA lower approximation, which softens the minimum to a weighted mean.

    Of n rows, the kth most conflicting one has the weight Q(k/n) − Q((k − 1)/n); under row
    weights, k/n is the first k rows' share of the weight. The default `quantifier` is that of
    fuzzy-rough-learn's FRFS.
    """

    quantifier: AnyQuantifier = MOST
    _title = "OWA dependency"
    _monotone = True

    def __post_init__(self) -> None:
        check_quantifier(self.quantifier)
        if self.quantifier(0) != 0 or self.quantifier(1) != 1:
            raise ValueError(
                f"OWA needs a quantifier that rises from 0 to 1, not {self.quantifier}"
            )

    def _spec(self) -> MeasureSpec:
        return "owa", self.quantifier._spec()


@dataclass(frozen=True)
class VQRS(Measure):
    """Cornelis and Jensen's noise-tolerant dependency.

    A row counts as far as `quantifier` holds for the share of one class among the rows related to
    it: the largest class, or with `own_class` the row's own.
    """

    quantifier: AnyQuantifier = MOST
    own_class: bool = False
    _title = "VQRS dependency"

    def __post_init__(self) -> None:
        check_quantifier(self.quantifier)
        check_flag("own_class", self.own_class)

    def _spec(self) -> MeasureSpec:
        return "vqrs-own-class" if self.own_class else "vqrs", self.quantifier._spec()


@dataclass(frozen=True)
class ConditionalEntropy(Measure):
    """Liu, Zhou and Feng's weighted conditional entropy H(D|B), in bits. Lower is better."""

    _kernel = "conditional-entropy"
    _title = "conditional entropy"


@dataclass(frozen=True)
class JaccardDistance(Measure):
    """Cao et al.'s fuzzy Jaccard distance between the columns and the target. Lower is better."""

    _kernel = "distance"
    _title = "Jaccard distance"


@dataclass(frozen=True)
class LeaveOneOut(Measure):
    """The skill of predicting each row from the others: 0 is as good as no column, 1 perfect."""

    _kernel = "leave-one-out"
    _title = "leave-one-out skill"


@dataclass(frozen=True)
class Boundary(Measure):
    """Jensen and Shen's boundary region: what lies outside it, over that for all columns."""

    _kernel = "boundary"
    _title = "boundary-region measure"
    _monotone = True


@dataclass(frozen=True)
class Discernibility(Measure):
    """Jensen and Shen's discernibility of the pairs of different classes, over all columns'."""

    _kernel = "discernibility"
    _title = "discernibility"
    _monotone = True


@dataclass(frozen=True)
class Neighbourhood(Measure):
    """Hu et al.'s dependency: the rows whose neighbours all share their class.

    Rows are neighbours if their categories are equal, and their numbers lie within `delta` in the
    "euclidean" or "max" `norm`, each column's range being 1. This takes the place of a relation.
    """

    delta: float = 0.15
    norm: Norm = "euclidean"
    _title = "neighbourhood dependency"
    _monotone = True

    def __post_init__(self) -> None:
        check_number("delta", self.delta, "from 0 to below 1", lambda delta: 0 <= delta < 1)
        check_choice("norm", self.norm, get_args(Norm))

    @property
    def _width(self) -> float:
        """A little past `delta`, so that the kernels can pass over most other rows."""
        return max(1.1 * (self.delta + TOLERANCE), 1e-6)

    def _spec(self) -> MeasureSpec:
        reach = (self.delta + TOLERANCE) / self._width
        return "neighbourhood", 1 - (reach if self.norm == "max" else reach**2)

    def _relation(self) -> RelationSpec:
        is_max = self.norm == "max"
        tnorm, shape = ("minimum", "triangular") if is_max else ("lukasiewicz", "quadratic")
        return tnorm, ("range", self._width, shape, 0.0, "hamming", False), []


@dataclass(frozen=True)
class Custom(Measure):
    """A user's function, which the extension knows nothing of."""

    function: Scoring
    # Any will do: the extension then only says which columns vary.
    _kernel = "leave-one-out"

    @property
    def _title(self) -> str:  # type: ignore[override]
        return getattr(self.function, "__name__", type(self.function).__name__)


def check_measure(name: str, value: object) -> None:
    # A class is callable too, but VQRS in place of VQRS() is a slip.
    if not (isinstance(value, Measure) or (callable(value) and not isinstance(value, type))):
        raise ValueError(
            f"{name} must be a measure, such as Dependency() or VQRS(), or a function, "
            f"not {value!r}"
        )


#: Every measure, under its name on the command line. Stored results find their classes here too.
MEASURES: dict[str, type[Measure]] = {
    "dependency": Dependency,
    "owa": OWA,
    "vqrs": VQRS,
    "entropy": ConditionalEntropy,
    "distance": JaccardDistance,
    "loo": LeaveOneOut,
    "boundary": Boundary,
    "discernibility": Discernibility,
    "neighbourhood": Neighbourhood,
}
