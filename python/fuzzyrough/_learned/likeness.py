"""Which columns say the same thing."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._core import products
from fuzzyrough._learned.contrasts import N_CONTRASTS, contrasts_of
from fuzzyrough._learned.problem import Problem

_MOST_ROWS = 2048


def likeness(ours: Singles, theirs: Singles) -> Floats:
    """The correlation of each line of distances in `ours` with each in `theirs`."""

    def unit(lines: Singles) -> Singles:
        centred = lines - lines.mean(axis=1, keepdims=True)
        scaled: Singles = centred / (np.sqrt(np.square(centred).sum(axis=1, keepdims=True)) + 1e-9)
        return scaled

    return products(unit(ours), unit(theirs)).astype(np.float64)


def closest(problem: Problem, columns: Indices, among: Indices) -> dict[int, int]:
    """For each of `columns`, the one of `among` that is most like it."""
    if not (columns.size and among.size):
        return {}
    cells = problem.points.cells[:, :: -(-problem.n_rows // _MOST_ROWS)]
    ours, theirs = (
        contrasts_of(cells[lines], problem.is_nominal[lines]).reshape(-1, cells.shape[1])
        for lines in (columns, among)
    )
    # Contrasts show a loose likeness, and distances one between columns of many categories.
    shared = np.square(products(ours, theirs) / cells.shape[1])
    alike = shared.reshape(len(columns), N_CONTRASTS, len(among), N_CONTRASTS).sum(axis=(1, 3))
    alike = alike + likeness(problem.distances[columns], problem.distances[among]).clip(min=0) ** 2
    return dict(zip(columns.tolist(), among[alike.argmax(axis=1)].tolist(), strict=True))
