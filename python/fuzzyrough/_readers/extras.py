"""Libraries that only some formats need."""

from importlib import import_module
from types import ModuleType

_EXTRA_OF = {"pyarrow": "parquet", "openpyxl": "excel"}


def require(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ValueError(
            f"this format needs {package}: install the extra fuzzyrough[{_EXTRA_OF[package]}]"
        ) from error
