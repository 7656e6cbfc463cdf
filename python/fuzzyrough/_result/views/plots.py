"""Results in matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fuzzyrough._base.checks import require
from fuzzyrough._result.records import (
    RankingRecord,
    SelectionRecord,
)
from fuzzyrough._result.views.charts import INTERVAL, curve_of, score_title
from fuzzyrough._result.views.text import full_score, probability, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_BARS, _LONGEST_LABEL = 25, 30


def plot(selection: SelectionRecord, ax: Axes | None) -> Axes:
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")
    curve = curve_of(selection)
    ax.plot(range(len(curve.scores)), curve.scores, marker="o", label="selected columns")
    if curve.errors and curve.chosen is not None:
        pairs = [*zip(curve.scores, curve.errors, strict=True)]
        low, high = ([score + sign * error for score, error in pairs] for sign in (-1, 1))
        ax.fill_between(range(len(pairs)), low, high, alpha=0.2, label="± standard error")
        ax.axvline(curve.chosen, color="grey", linestyle="--", label="chosen")
    if (level := full_score(selection)) is not None:
        ax.axhline(level, color="grey", linestyle="--", label="all columns")
    ax.set_xticks(
        list(curve.labels),
        list(curve.labels.values()),
        rotation=40,
        rotation_mode="anchor",
        horizontalalignment="right",
        # A name with dollar signs is not a formula.
        parse_math=False,
        usetex=False,
    )
    ax.set_xlabel(
        "the chosen columns, and further numbers of columns"
        if curve.errors
        else "column added or removed (−) at each step"
    )
    ax.set_ylabel(score_title(selection))
    ax.grid(axis="y", alpha=0.3)
    ax.legend()
    return ax


def plot_ranking(ranking: RankingRecord, ax: Axes | None) -> Axes:
    entries = ranking._entries[:_MOST_BARS]
    if ax is None:
        size = (6.4, 1.2 + 0.26 * len(entries))
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained", figsize=size)
    errors = [INTERVAL * (entry.importance_se or 0) for entry in entries]
    bars = ax.barh(range(len(entries)), [entry.importance for entry in entries], xerr=errors)
    labels = [f"{entry.verdict}, q {probability(entry.q_value)}" for entry in entries]
    ax.bar_label(bars, labels, padding=4, color="grey", fontsize="small")
    names = short_names([entry.feature for entry in entries], _LONGEST_LABEL)
    ax.set_yticks(range(len(entries)), names, parse_math=False, usetex=False)
    ax.set_ylim(len(entries) - 0.4, -0.6)
    ax.set_xlim(
        0,
        1.4
        * (max((x.importance + e for x, e in zip(entries, errors, strict=True)), default=0) or 1),
    )
    ax.set_xlabel("importance: the skill that is lost without the column, with its 95% interval")
    return ax
