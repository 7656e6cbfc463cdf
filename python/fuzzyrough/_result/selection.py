"""The result of a selection."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from fuzzyrough._result.misfits import misfits_in
from fuzzyrough._result.records import Point, SelectionRecord, Step
from fuzzyrough._result.stored import (
    FIRST_FORMAT,
    FORMAT_VERSION,
    Stored,
    check_version,
    decode,
    encode,
    intact,
)
from fuzzyrough._result.views.plots import plot
from fuzzyrough._result.views.report import Origin, fragment, page
from fuzzyrough._result.views.text import describe

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(SelectionRecord, Stored):
    """The columns that a search chose, and how it came to them.

    Attributes
    ----------
    features, indices : list
        The columns' labels and their positions in X without the target, in the order chosen.
        The columns of an array are named "x0", "x1" and so on.
    score : float
        Their score by the measure. For "learned" it is their skill on rows that played no part in
        the choice: 1 − squared error / that without them. With `event` it is a concordance.
    score_se : float or None
        For "learned": its standard error.
    curve : pandas.DataFrame or None
        For "learned": ``n_features``, ``score`` and ``score_se`` at each size that was tried. Each
        fold orders the columns for itself, and is scored on its held-out rows. It is None for the
        other methods, and for a result that a version before 0.2 stored.
    full_score : float or None
        The score of all columns; None if the search was stopped before it was known, and
        for "learned".
    steps : list of Step
    stop_reason : str
        A short code. Printing the selection gives it as a sentence.
    warnings, notes : list of str
        What may be wrong with the data, and which shortcuts were taken.
    interchangeable : dict
        For each chosen column that has any, the columns with the same relation.
    all_pairs_scanned : bool or None
        Whether the look-ahead of `loo` covered every pair; None if it did not run.
    frequencies : dict or None
        With `n_resamples`: the share of resamples that chose each column, highest first.
    overlap : float or None
        With `n_resamples`: the mean Jaccard overlap of two resamples' subsets.
    measure : str
    higher_is_better : bool
    task : {"classification", "regression", "unsupervised"}
    target : label or None
        A tuple of labels for several targets.
    n_rows, n_rows_used : int
        The rows given, and those left after dropping and sampling.
    n_features : int
        The columns given, without the target.
    nominal : list
        The columns that were taken as categories.
    settings : dict
        The options, so that ``select(X, y, **selection.settings)`` repeats the selection.
        A value for each row, such as its weight, is data, and is not among them.
    """

    @property
    def curve(self) -> "pd.DataFrame | None":
        import pandas as pd

        return None if self._curve is None else pd.DataFrame([*map(vars, self._curve)])

    def to_dict(self) -> dict[str, Any]:
        values = vars(self) | {"steps": [vars(step) for step in self.steps]}
        if self.score_se is None:
            values.pop("score_se", None)
        if points := values.pop("_curve", None):
            values["curve"] = [*map(vars, points)]
        version = FORMAT_VERSION if points else FIRST_FORMAT
        return {"format_version": version} | {k: encode(v) for k, v in values.items()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_version(stored, "selection")
        # A saved ranking holds its selection.
        stored = stored.get("selection", stored)
        with intact("selection"):
            known = {"score_se": None, **stored, "_curve": stored.get("curve")}
            values = {f.name: decode(known[f.name]) for f in fields(cls)}
            values["_curve"] = values["_curve"] and [Point(**point) for point in values["_curve"]]
            features = values["features"]
            if not isinstance(features, list) or len(features) != len(values["indices"]):
                raise ValueError("features and indices do not match")
            values["steps"] = [Step(**step) for step in values["steps"]]
            return cls(**values)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the score at each size or step, on `ax` or a new figure. Needs the extra `plot`."""
        return plot(self, ax)

    def to_html(self, X: Any = None, y: Any = None) -> str:
        """A self-contained page with the curve, the columns, the warnings and the settings.

        Given the `X` and `y` that `select` took, it also lists the rows that fit their class worst.
        """
        if (X is None) != (y is None):
            raise ValueError("to_html takes both X and y, or neither")
        misfits = None if X is None else misfits_in(X, y, self.features, self.settings)
        return page(self, misfits, Origin())

    def _repr_html_(self) -> str:
        return fragment(self)

    def __repr__(self) -> str:
        return describe(self)
