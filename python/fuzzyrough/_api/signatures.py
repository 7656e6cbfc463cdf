"""Lets an estimator take a function's parameters without listing them again."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, Concatenate, ParamSpec

P = ParamSpec("P")


def with_parameters_of(
    function: Callable[Concatenate[Any, Any, P], Any], without: Collection[str]
) -> Callable[Concatenate[Any, P], None]:
    """An `__init__` that stores the parameters after `X` and `y`, as scikit-learn wants it."""
    taken = [*inspect.signature(function).parameters.values()][2:]
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([own, *(p for p in taken if p.name not in without)])

    def __init__(self: Any, /, *arguments: P.args, **options: P.kwargs) -> None:
        bound = signature.bind(self, *arguments, **options)
        bound.apply_defaults()
        vars(self).update(
            {name: value for name, value in bound.arguments.items() if name != "self"}
        )

    vars(__init__)["__signature__"] = signature
    return __init__
