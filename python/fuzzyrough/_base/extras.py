"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

_EXTRA_OF = {
    "distributed": "dask",
    "matplotlib": "plot",
    "python_calamine": "excel",
    "scipy": "matlab",
    "sklearn": "sklearn",
    "xlsxwriter": "excel",
}


class MissingExtraError(ImportError):
    """A feature needs a package that is not installed."""


def require(module: str, purpose: str = "this format", extra: str = "") -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        extra = extra or _EXTRA_OF[package]
        raise MissingExtraError(
            f"{purpose} needs {package}: install the extra fuzzyrough[{extra}]"
        ) from error
