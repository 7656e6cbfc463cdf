"""The values of the option `class_weight`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from fuzzyrough._base.checks import check_choice, check_number


@dataclass(frozen=True)
class MinorityShare:
    """A `class_weight` that gives the rarer of two classes this share p⁻ of all weight."""

    share: float

    def __post_init__(self) -> None:
        check_number("share", self.share, "between 0 and 1", lambda share: 0 < share < 1)


ClassWeight: TypeAlias = Literal["auto", "balanced"] | Mapping[Any, float] | MinorityShare | None


def check_class_weight(name: str, value: object) -> None:
    if isinstance(value, Mapping):
        for label, weight in value.items():
            check_number(f"{name}[{label!r}]", weight, "of at least 0", lambda w: w >= 0)
    elif not isinstance(value, MinorityShare | None):
        check_choice(f"{name}, unless a mapping,", value, ("auto", "balanced"))
