"""Weights for prediction, where every column that helps a little is welcome."""

import numpy as np

from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import p_value, q_values
from fuzzyrough._learned.model import Schedule, Weights
from fuzzyrough._learned.search import Search


def polished(search: Search) -> Weights:
    """A longer fit against more neighbours, of the chosen columns and the other relevant ones."""
    surprises = np.maximum(search.alone, search.beside)
    order = np.argsort(-surprises, kind="stable")
    relevant = order[q_values(p_value(surprises))[order] <= tuning.DISCOVERY_RATE]
    if search.learner.problem.n_units < tuning.FEWEST_TESTABLE:
        relevant = order
    start = (
        dict.fromkeys(relevant[: tuning.MOST_POLISHED].tolist(), tuning.LEAST_WEIGHT)
        | search.weights
    )
    if not start:
        return {}
    fitted = search.learner.fit(start, Schedule(*tuning.POLISH))
    return {k: weight for k, weight in fitted.items() if weight >= tuning.LEAST_POLISHED}
