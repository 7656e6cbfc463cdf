"""A selection's curve in matplotlib."""

from typing import TYPE_CHECKING

from fuzzyrough._base.extras import require
from fuzzyrough._result.selection import Selection
from fuzzyrough._views.curve import curve_of, score_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(selection: Selection, ax: "Axes | None") -> "Axes":
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")
    curve = curve_of(selection)
    ax.plot(range(len(curve.scores)), curve.scores, marker="o", label="selected columns")
    if selection.full_score is not None:
        ax.axhline(selection.full_score, color="grey", linestyle="--", label="all columns")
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
    ax.set_xlabel("column added or removed (−) at each step")
    ax.set_ylabel(score_title(selection))
    ax.grid(axis="y", alpha=0.3)
    ax.legend()
    return ax
