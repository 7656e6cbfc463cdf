"""What users store: its version, its values in JSON, and the errors of reading it back."""

import datetime as dt
import json
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, Self

import numpy as np

from fuzzyrough._models.learned.predictor import from_format_1
from fuzzyrough._settings.class_weights import MinorityShare
from fuzzyrough._settings.logic import AtLeast, MoreThan, Quantifier
from fuzzyrough._settings.measures import MEASURES
from fuzzyrough._settings.relations import Range, Relation, Sigma, Similarity

#: The latest. Format 2 added a ranking's errors and conditional tests, and the predictors' terms.
#: Format 3 added the curve, the marginal tests, the effect sizes and the pictures' intervals.
FORMAT_VERSION = 3
#: That of JSON which a reader of the first format can take.
FIRST_FORMAT = 1


class Stored(ABC):
    """A result that users keep, as JSON or as a pickle."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, which `from_dict` of this and every later release reads."""

    @classmethod
    @abstractmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The result that `to_dict` or the command's ``--json`` wrote."""

    def to_json(self) -> str:
        """`to_dict` as text."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The result that `to_json` or the command's ``--json`` wrote."""
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError) as error:
            what = cls.__name__.lower()
            raise ValueError(f"this is not a saved {what}: it is not JSON ({error})") from None
        return cls.from_dict(stored)

    def __getstate__(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION} | vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(opened(state, type(self).__name__.lower()))


def check_version(stored: object, what: str) -> None:
    version = stored.get("format_version") if isinstance(stored, Mapping) else None
    if not isinstance(version, int):
        raise ValueError(f"this is not a saved {what}: it has no format_version")
    if version > FORMAT_VERSION:
        raise ValueError(f"this {what} has format_version {version}: upgrade fuzzyrough to read it")


def opened(state: Mapping[str, Any], what: str) -> dict[str, Any]:
    """A pickle's state without its version. Rankings of format 1 carry none."""
    check_version({"format_version": 1, **state}, what)
    return {name: value for name, value in state.items() if name != "format_version"}


def migrated(state: dict[str, Any], version: int) -> dict[str, Any]:
    """An estimator's state in the latest format."""
    if version == FIRST_FORMAT and state.get("_method") == "learned":
        state = state | {"_fitted": from_format_1(state["_fitted"], state.pop("_ends", None))}
        state["_fitted"]["neighbours"]["rows"] = state.pop("_rows")[
            state["_fitted"]["neighbours"]["rows"]
        ]
    return state


@contextmanager
def intact(what: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"this saved {what} is damaged: {problem}") from None


_VALUE_TYPES = {
    kind.__name__: kind
    for kind in (
        *(AtLeast, MoreThan, Quantifier),
        *MEASURES.values(),
        *(Range, Relation, Sigma, Similarity, MinorityShare),
    )
}


def encode(value: Any) -> Any:
    """What JSON lacks becomes an object with a "type". A label of an unknown type becomes text."""
    if isinstance(value, np.generic):
        value = value.item()
    if (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    if type(value) in _VALUE_TYPES.values():
        return {"type": type(value).__name__} | {name: encode(x) for name, x in vars(value).items()}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value) and "type" not in value:
            return {key: encode(item) for key, item in value.items()}
        return {
            "type": "dict",
            "items": [[encode(key), encode(item)] for key, item in value.items()],
        }
    if isinstance(value, tuple):
        return {"type": "tuple", "items": [encode(item) for item in value]}
    if isinstance(value, dt.date):
        return {
            "type": "datetime" if isinstance(value, dt.datetime) else "date",
            "iso": value.isoformat(),
        }
    if isinstance(value, dt.time):
        return {"type": "time", "iso": value.isoformat()}
    if isinstance(value, dt.timedelta):
        return {"type": "timedelta", "microseconds": value // dt.timedelta(microseconds=1)}
    if isinstance(value, Decimal):
        return {"type": "decimal", "text": str(value)}
    if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.Period):
        return {"type": "period", "ordinal": value.ordinal, "freq": value.freqstr}
    if pandas and isinstance(value, pandas.Interval):
        # As text, an infinite end could not be told from a name.
        ends = [None if end in (-math.inf, math.inf) else end for end in (value.left, value.right)]
        return {"type": "interval", "ends": encode(ends), "closed": value.closed}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [encode(item) for item in value]
    # A user's measure is known by its name.
    return getattr(value, "__qualname__", str(value))


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: decode(item) for key, item in value.items()}
    match fields.pop("type", None):
        case None:
            return fields
        case "dict":
            return dict(fields["items"])
        case "tuple":
            return tuple(fields["items"])
        case "date":
            return dt.date.fromisoformat(fields["iso"])
        case "datetime":
            return dt.datetime.fromisoformat(fields["iso"])
        case "time":
            return dt.time.fromisoformat(fields["iso"])
        case "timedelta":
            return dt.timedelta(**fields)
        case "decimal":
            return Decimal(fields["text"])
        case "period":
            import pandas as pd

            return pd.Period(**fields)
        case "interval":
            return _interval(*fields["ends"], closed=fields["closed"])
        case name:
            return _VALUE_TYPES[name](**fields)


def _interval(left: Any, right: Any, *, closed: Any) -> Any:
    import pandas as pd

    # pandas takes only its own types of times as ends.
    ends = pd.Index([-math.inf if left is None else left, math.inf if right is None else right])
    return pd.Interval(ends[0], ends[1], closed)
