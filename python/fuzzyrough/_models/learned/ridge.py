"""The shrunken term for many small effects: ridge regression on every column's slope."""

import numpy as np

from fuzzyrough._base.types import Floats, Indices

#: Per row. The low end suits spectra, and the high end thousands of genes.
_PENALTIES = np.geomspace(1e-8, 1e3, 23)


def ridge(lines: Floats, targets: Floats, masses: Floats, folds: Indices) -> tuple[Floats, Floats]:
    """Each target's slopes; and its predictions of each row from the other folds.

    The lines and the targets must be centred. The penalty is that of the least leave-one-out error.
    """
    roots, (count, rows) = np.sqrt(masses), lines.shape
    scaled, goals = lines * roots, targets * roots
    # Principal components, from whichever matrix of products is the smaller.
    sizes, axes = np.linalg.eigh(scaled @ scaled.T if count <= rows else scaled.T @ scaled)
    sizes, axes = sizes[is_real := sizes > 1e-12 * rows], axes[:, is_real]
    axes = axes if count <= rows else scaled @ axes / np.sqrt(sizes)
    components = axes.T @ scaled
    along, penalties = goals @ components.T, rows * _PENALTIES
    leverages = masses / masses.sum() + (1 / (sizes + penalties[:, None])) @ np.square(components)
    losses = [
        np.square(
            (goals - (along / (sizes + penalty)) @ components) / (1 - leverage).clip(1e-9)
        ).sum()
        for penalty, leverage in zip(penalties, leverages, strict=True)
    ]
    shrunk, held_out = sizes + penalties[np.argmin(losses)], np.zeros_like(targets)
    for fold in np.unique(folds):
        own = components[:, is_own := folds == fold]
        sums = np.diag(shrunk) - own @ own.T
        slopes = np.linalg.solve(sums, (along - goals[:, is_own] @ own.T).T).T
        held_out[:, is_own] = slopes @ own / roots[is_own]
    return (along / shrunk) @ axes.T, held_out
