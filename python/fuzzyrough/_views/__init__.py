"""Results as text, as plots and as pages. A result loads this package when it is first shown."""

from fuzzyrough._views.misfits import find_misfits
from fuzzyrough._views.plots import plot, plot_ranking
from fuzzyrough._views.ranking_text import describe_ranking
from fuzzyrough._views.report import Source, fragment, page, ranking_fragment, ranking_page
from fuzzyrough._views.text import describe

__all__ = [
    "Source",
    "describe",
    "describe_ranking",
    "find_misfits",
    "fragment",
    "page",
    "plot",
    "plot_ranking",
    "ranking_fragment",
    "ranking_page",
]
