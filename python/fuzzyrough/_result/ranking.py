"""The result of `rank`."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from fuzzyrough._base.types import Name
from fuzzyrough._result.records import Effect, EffectSize, Entry, RankingRecord
from fuzzyrough._result.selection import Selection
from fuzzyrough._result.stored import (
    FORMAT_VERSION,
    Stored,
    check_version,
    decode,
    encode,
    intact,
)
from fuzzyrough._result.views.plots import plot_ranking
from fuzzyrough._result.views.report import Origin, ranking_fragment, ranking_page
from fuzzyrough._result.views.text import describe_ranking

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_NUMBERS = ("importance", "importance_se", "p_value", "q_value", "p_conditional", "q_conditional")
#: The first field of an entry that each earlier format lacks.
_LACKED = {1: "importance_se", 2: "p_marginal"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(RankingRecord, Stored):
    """Every column, with a verdict on it.

    Attributes
    ----------
    table : pandas.DataFrame
        Indexed by feature, best first.

        - ``verdict``: "chosen"; "relevant", which is related to the target but adds too little to
          the chosen; or "no evidence", which is no proof that there is nothing. Weak columns can
          predict together, so a chosen one need not be relevant: see its q-value.
        - ``importance``, ``importance_se``: how much the error grows without a chosen column, as a
          share of the error without any, and its standard error. They are 0 for other columns.
        - ``p_value``, ``q_value``: for the hypothesis that the column is independent of the target
          and of the columns that matter; and that adjusted by Benjamini and Hochberg's rule.
        - ``p_conditional``, ``q_conditional``: the same for the hypothesis that it adds nothing to
          all other columns.
        - ``p_marginal``: for the column by itself, beside only what the design names.
        - ``effect``: how the target moves with a chosen or needed column, given the others:
          "rises", "falls", "bends", "by category" or "by gaps". Of two classes or two categories it
          speaks of the later one, such as True or "yes". With more classes or several targets, a
          further column ``effect_on`` names the one it moves most.
        - ``partner``: the column that it acts with.
        - ``overlaps``: for a relevant column, the chosen one that is most like it.
    effect_sizes : pandas.DataFrame or None
        A row for each contrast of a chosen or needed column, given the others and the design:
        ``column``, ``contrast``, ``estimate``, and the ends ``low`` and ``high`` of a 95% interval
        that is conditional on the choice. ``scale`` is "difference", "odds ratio", "hazard ratio"
        or "rate ratio". It is None for a result that a version before 0.2 stored.
    selection : Selection
        The few columns that suffice, with their skill, and the warnings, notes and settings.
    relevant : list
        The columns that are related to the target: those with a q-value of at most `fdr`.
    needed : list
        Those that add something to all the others, by ``q_conditional``.
    fdr : float
        On average, at most about this share of either list is there by chance.
    """

    selection: Selection

    @property
    def effect_sizes(self) -> "pd.DataFrame | None":
        import pandas as pd

        if self._sizes is None:
            return None
        return pd.DataFrame([*map(vars, self._sizes)], columns=[*EffectSize.__annotations__])

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        def column(name: str) -> "pd.Series[Any]":
            cells = [getattr(entry, name) for entry in self._entries]
            return pd.Series(
                cells,
                dtype=float
                if name in (*_NUMBERS, "p_marginal")
                else None
                if name == "verdict"
                else object,
            )

        names = ["verdict", *_NUMBERS, "effect", "effect_on", "partner", "overlaps", "p_marginal"]
        if all(entry.effect_on is None for entry in self._entries):
            names.remove("effect_on")
        index = pd.Index(
            [entry.feature for entry in self._entries], name="feature", tupleize_cols=False
        )
        return pd.DataFrame({name: column(name) for name in names}).set_axis(index)

    @property
    def relevant(self) -> list[Name]:
        return [entry.feature for entry in self._entries if entry.q_value <= self.fdr]

    @property
    def needed(self) -> list[Name]:
        return [entry.feature for entry in self._entries if entry.is_needed(self.fdr)]

    def to_dict(self) -> dict[str, Any]:
        # One that was stored in an earlier format stays as it was.
        lacking = (
            k for k, name in _LACKED.items() if all(getattr(x, name) is None for x in self._entries)
        )
        version = FORMAT_VERSION if self._sizes is not None else next(lacking, FORMAT_VERSION)
        names = [*itertools.takewhile(lambda x: x != _LACKED.get(version), Entry.__annotations__)]
        effects = [{k: v for k, v in vars(each).items() if v is not None} for each in self._effects]
        stored = {
            "format_version": version,
            "fdr": self.fdr,
            "relevant": encode(self.relevant),
            "table": encode([{name: getattr(x, name) for name in names} for x in self._entries]),
            "selection": self.selection.to_dict(),
            "effects": encode(effects),
        }
        if version > 1:
            stored |= {"needed": encode(self.needed), "methods": self._methods}
        if self._sizes is not None:
            stored["effect_sizes"] = encode([*map(vars, self._sizes)])
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_version(stored, "ranking")
        with intact("ranking"):
            sizes = decode(stored.get("effect_sizes"))
            return cls(
                _entries=[Entry(**entry) for entry in decode(stored["table"])],
                _effects=[Effect(**effect) for effect in decode(stored["effects"])],
                selection=Selection.from_dict(stored["selection"]),
                _methods=stored.get("methods"),
                _sizes=sizes and [EffectSize(**size) for size in sizes],
                fdr=float(stored["fdr"]),
            )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the best columns' importances, on `ax` or a new figure. Needs the extra `plot`."""
        return plot_ranking(self, ax)

    def to_html(self) -> str:
        """A self-contained page, with pictures of the effects and a paragraph of methods."""
        return ranking_page(self, Origin())

    def _repr_html_(self) -> str:
        return ranking_fragment(self)

    def __repr__(self) -> str:
        return describe_ranking(self)
