"""Results as text, as plots and as pages. A result loads this package when it is first shown."""

from fuzzyrough._views.misfits import find_misfits
from fuzzyrough._views.plots import plot
from fuzzyrough._views.report import Source, fragment, page
from fuzzyrough._views.text import describe

__all__ = ["Source", "describe", "find_misfits", "fragment", "page", "plot"]
