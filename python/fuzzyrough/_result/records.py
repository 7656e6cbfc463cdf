"""The fields of the results. The views read these, and the public classes add the methods."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from fuzzyrough._base.types import Action, Name, StopReason, Task

Verdict: TypeAlias = Literal["chosen", "relevant", "no evidence"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One move of a search.

    Attributes
    ----------
    action : {"keep", "add", "repeat", "remove"}
        "repeat" applies a chosen column again, under ``compact=True``.
    feature : label
        The column, or the name of the group.
    score : float
        The score after the move. For "learned" it is that of the curve at this size.
    gain : float
        The improvement, which is positive also where a lower score is better.
    alternatives : dict
        Up to three runners-up that gained at least 80% as much, with the score each would give.
    """

    action: Action
    feature: Name
    score: float
    gain: float
    alternatives: dict[Name, float]


@dataclass(frozen=True)
class Point:
    """One size on the curve."""

    n_features: int
    score: float
    score_se: float


@dataclass(frozen=True, kw_only=True, repr=False)
class SelectionRecord:
    features: list[Name]
    indices: list[int]
    score: float
    full_score: float | None
    steps: list[Step]
    stop_reason: StopReason
    warnings: list[str]
    notes: list[str]
    interchangeable: dict[Name, list[Name]]
    all_pairs_scanned: bool | None
    frequencies: dict[Name, float] | None
    overlap: float | None
    measure: str
    higher_is_better: bool
    task: Task | Literal["unsupervised"]
    target: Name | None
    n_rows: int
    n_rows_used: int
    n_features: int
    nominal: list[Name]
    settings: dict[str, Any]
    score_se: float | None = None
    _curve: list[Point] | None = None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of the table."""

    feature: Name
    verdict: Verdict
    importance: float
    p_value: float
    q_value: float
    overlaps: Name | None
    # Rankings of format 1 have None for the rest.
    importance_se: float | None = None
    p_conditional: float | None = None
    q_conditional: float | None = None
    effect: str | None = None
    #: The class or the target that `effect` speaks of, where there are several.
    effect_on: object = None
    partner: Name | None = None
    #: About its squared correlation with the column that it overlaps.
    similarity: float | None = None
    # So have those of format 2.
    p_marginal: float | None = None

    def is_needed(self, fdr: float) -> bool:
        return self.q_conditional is not None and self.q_conditional <= fdr


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The target in each stretch or category of one chosen column."""

    feature: Name
    #: A typical cell of each part, as text, and its number of rows.
    parts: list[str]
    counts: list[int]
    #: How many of the parts, from the first, lie in order on the number line.
    n_ordered: int
    #: By title: the target's mean in each part, or a class's share.
    lines: dict[str, list[float]]
    #: Their lower and their upper ends. Before format 3 there were none, nor any adjustment.
    intervals: dict[str, list[list[float]]] | None = None


@dataclass(frozen=True)
class EffectSize:
    column: Name
    contrast: str
    estimate: float
    low: float
    high: float
    scale: str


@dataclass(frozen=True, kw_only=True, repr=False)
class RankingRecord:
    selection: SelectionRecord
    fdr: float
    _entries: list[Entry]
    _effects: list[Effect]
    _methods: str | None = None
    _sizes: list[EffectSize] | None = None
