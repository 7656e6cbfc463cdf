"""How alike two rows are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from fuzzyrough._base.checks import check_choice, check_flag, check_number, check_type
from fuzzyrough._base.types import Name
from fuzzyrough._settings.logic import TNorm

Shape: TypeAlias = Literal["triangular", "gaussian"]
Overlap: TypeAlias = Literal["hamming", "max-min"]
SimilaritySpec: TypeAlias = tuple[str, float, str, float, str, bool]
RelationSpec: TypeAlias = tuple[str, SimilaritySpec, list[tuple[int, SimilaritySpec]]]


@dataclass(frozen=True)
class _Width:
    multiple: float = 1.0

    def __post_init__(self) -> None:
        check_number("a width", self.multiple, "of at least 1e-6", lambda k: k >= 1e-6)


class Sigma(_Width):
    """A width of `multiple` times a column's sample standard deviation."""


class Range(_Width):
    """A width of `multiple` times a column's range."""


@dataclass(frozen=True, kw_only=True)
class Similarity:
    """How two cells of a column are compared. Whatever is left at None is inherited.

    Parameters
    ----------
    width : Sigma or Range
        The width h of numeric columns.
    shape : {"triangular", "gaussian"}
        For numbers at distance d: max(0, 1 − d/h), or exp(−d²/2h²).
    mismatch : float
        λ, the similarity of two different categories, from 0 to below 1.
    overlap : {"hamming", "max-min"}
        How the membership vectors of a fuzzy-valued attribute are compared.
    closure : bool
        Whether to take the max-min transitive closure of the column's relation.
    """

    width: Sigma | Range | None = None
    shape: Shape | None = None
    mismatch: float | None = None
    overlap: Overlap | None = None
    closure: bool | None = None

    def __post_init__(self) -> None:
        if self.width is not None:
            check_type("width", self.width, _Width, "like Sigma(1) or Range(0.25)")
        if self.shape is not None:
            check_choice("shape", self.shape, get_args(Shape))
        if self.mismatch is not None:
            check_number("mismatch", self.mismatch, "from 0 to below 1", lambda x: 0 <= x < 1)
        if self.overlap is not None:
            check_choice("overlap", self.overlap, get_args(Overlap))
        if self.closure is not None:
            check_flag("closure", self.closure)


@dataclass(frozen=True, kw_only=True)
class Relation(Similarity):
    """How alike two rows are. Whatever is left at None stays as the method has it.

    It takes the parameters of `Similarity`, which then hold for all columns, and two more.

    Parameters
    ----------
    tnorm : {"minimum", "product", "lukasiewicz"}
        How the columns' similarities combine.
    columns : mapping of column to Similarity
        Exceptions for single columns.

    Examples
    --------
    >>> relation = Relation(width=Sigma(2), columns={"age": Similarity(width=Range(0.1))})
    """

    tnorm: TNorm | None = None
    columns: Mapping[Name, Similarity] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tnorm is not None:
            check_choice("tnorm", self.tnorm, get_args(TNorm))
        check_type("columns", self.columns, Mapping, "a mapping of column to Similarity")
        for name, similarity in self.columns.items():
            if type(similarity) is not Similarity:
                raise ValueError(f"columns[{name!r}] must be a Similarity, not {similarity!r}")

    def __repr__(self) -> str:
        given = (
            f"{name}={value!r}" for name, value in vars(self).items() if value not in (None, {})
        )
        return f"Relation({', '.join(given)})"


#: Cornelis and Jensen's relation, which settles whatever a method and its user leave open.
_DEFAULT = Relation(
    width=Sigma(1),
    shape="triangular",
    mismatch=0,
    overlap="hamming",
    closure=False,
    tnorm="lukasiewicz",
)


def relation_spec(
    given: Relation | None, preset: Relation, positions: Callable[[Name], list[int]]
) -> RelationSpec:
    """The relation with nothing left open, as the extension takes it."""
    layers = [preset, _DEFAULT] if given is None else [given, preset, _DEFAULT]
    exceptions = [
        (position, _similarity_spec([similarity, *layers]))
        for name, similarity in layers[0].columns.items()
        for position in positions(name)
    ]
    return _setting("tnorm", layers), _similarity_spec([*layers]), exceptions


def _setting(name: str, layers: list[Any]) -> Any:
    return next(value for layer in layers if (value := getattr(layer, name)) is not None)


def _similarity_spec(layers: list[Similarity]) -> SimilaritySpec:
    names = ("width", "shape", "mismatch", "overlap", "closure")
    width, shape, mismatch, overlap, closure = (_setting(name, layers) for name in names)
    unit = "sigma" if isinstance(width, Sigma) else "range"
    return unit, width.multiple, shape, mismatch, overlap, bool(closure)
