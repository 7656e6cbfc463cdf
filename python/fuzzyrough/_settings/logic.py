"""Quantifiers: words such as "most", as functions of a share."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from fuzzyrough._base.checks import check_number, check_type
from fuzzyrough._core import quantify

TNorm: TypeAlias = Literal["minimum", "product", "lukasiewicz"]
Implicator: TypeAlias = Literal["lukasiewicz", "kleene-dienes"]


def _check_share(name: str, value: float) -> None:
    check_number(name, value, "from 0 to 1", lambda share: 0 <= share <= 1)


class _Quantifier:
    def __call__(self, share: float) -> float:
        """The degree to which `share` satisfies the quantifier."""
        return quantify(self._spec(), share)

    def _spec(self) -> tuple[str, list[float]]:
        raise NotImplementedError


@dataclass(frozen=True)
class Quantifier(_Quantifier):
    """Q(α, β): 0 up to `alpha`, 1 from `beta`, and two parabolas between.

    Examples
    --------
    >>> Quantifier(0.25, 0.75)(0.5)
    0.5
    """

    alpha: float
    beta: float

    def __post_init__(self) -> None:
        _check_share("alpha", self.alpha)
        _check_share("beta", self.beta)
        if self.alpha >= self.beta:
            raise ValueError(f"alpha ({self.alpha}) must be below beta ({self.beta})")

    def _spec(self) -> tuple[str, list[float]]:
        return "smooth", [self.alpha, self.beta]


@dataclass(frozen=True)
class AtLeast(_Quantifier):
    """The crisp quantifier that holds from `share` on. ``AtLeast(1)`` is "all"."""

    share: float

    def __post_init__(self) -> None:
        _check_share("share", self.share)

    def _spec(self) -> tuple[str, list[float]]:
        return "at-least", [self.share]


@dataclass(frozen=True)
class MoreThan(_Quantifier):
    """The crisp quantifier that holds above `share`. ``MoreThan(0)`` is "some"."""

    share: float

    def __post_init__(self) -> None:
        _check_share("share", self.share)

    def _spec(self) -> tuple[str, list[float]]:
        return "more-than", [self.share]


AnyQuantifier: TypeAlias = Quantifier | AtLeast | MoreThan
MOST: Quantifier = Quantifier(0.2, 1)


def check_quantifier(value: object) -> None:
    check_type("quantifier", value, _Quantifier, "a Quantifier, AtLeast or MoreThan")
