"""The passes on a cluster, bit for bit as on one machine."""

from dataclasses import replace
from typing import Any

import numpy as np

from fuzzyrough._base.cluster import Cluster, Held
from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Singles
from fuzzyrough._core import run_pass
from fuzzyrough._learned.passes import Pass, Passes, Points

#: Rows times rows times columns that one thread gets through in a round trip to the cluster.
_WORTH_SENDING = 10**8


class DaskPasses(Passes):
    """Shares out the queries, whose results do not depend on each other."""

    def __init__(self, points: Points, runner: Runner, client: Any) -> None:
        super().__init__(points, runner)
        self._cluster = Cluster(client, points, runner[1])

    def run(self, spec: Pass) -> Singles:
        columns = len(spec.columns) + len(spec.by) + len(spec.weights)
        if len(spec.queries) * len(spec.references) * columns < _WORTH_SENDING:
            return super().run(spec)
        parts = np.array_split(spec.queries, self._cluster.n_parts)
        return np.vstack(self._cluster.map(_pass, [replace(spec, queries=part) for part in parts]))

    def close(self) -> None:
        self._cluster.close()


def _pass(held: Held, spec: Pass) -> Singles:
    with held.lock:
        if not held.built:
            held.built["points"] = _aligned(held.table)
    return run_pass(held.built["points"], _aligned(spec), held.runner)


def _aligned(value: Any) -> Any:
    """Arrays come off the wire at any address, and the extension reads aligned ones only."""
    arrays = {name: x for name, x in vars(value).items() if isinstance(x, np.ndarray)}
    return replace(value, **{name: np.require(x, None, ["C", "A"]) for name, x in arrays.items()})
