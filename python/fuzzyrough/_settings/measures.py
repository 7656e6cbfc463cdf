"""How well a subset of columns determines the target. The formulas are in `src/measure`."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias, get_args

from fuzzyrough._base.checks import check_choice, check_flag
from fuzzyrough._settings.logic import MOST, AnyQuantifier, Implicator, check_quantifier

MeasureSpec: TypeAlias = tuple[str, tuple[str, list[float]] | None]


class Measure:
    """What the searches and reports need to know of a measure."""

    _title: ClassVar[str]
    #: Whether adding a column never makes the score worse.
    _monotone: ClassVar[bool] = False

    def _spec(self) -> MeasureSpec:
        raise NotImplementedError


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

    _title = "conditional entropy"

    def _spec(self) -> MeasureSpec:
        return "conditional-entropy", None


@dataclass(frozen=True)
class JaccardDistance(Measure):
    """Cao et al.'s fuzzy Jaccard distance between the columns and the target. Lower is better."""

    _title = "Jaccard distance"

    def _spec(self) -> MeasureSpec:
        return "distance", None


@dataclass(frozen=True)
class LeaveOneOut(Measure):
    """The skill of predicting each row from the others: 0 is as good as no column, 1 perfect."""

    _title = "leave-one-out skill"

    def _spec(self) -> MeasureSpec:
        return "leave-one-out", None


#: Every measure, under its name on the command line. Stored results find their classes here too.
MEASURES: dict[str, type[Measure]] = {
    "dependency": Dependency,
    "owa": OWA,
    "vqrs": VQRS,
    "entropy": ConditionalEntropy,
    "distance": JaccardDistance,
    "loo": LeaveOneOut,
}
