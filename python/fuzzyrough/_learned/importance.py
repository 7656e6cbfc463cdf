"""A chosen item's importance: the rise in squared error without it, over that without any."""

from collections.abc import Iterator

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._learned.design import ADJUSTER, Design
from fuzzyrough._learned.path import Fit
from fuzzyrough._learned.validation import ratios

#: So many cells of predictions are held at a time.
_MOST_CELLS = 2**21


def importances(design: Design, fit: Fit, size: int) -> dict[int, tuple[float, float]]:
    """With their standard errors. Errors are on the fitted rows, corrected for the terms fitted.

    The model has the selected terms, and the shrunken slopes of the items that have none.
    """
    regression, items, scored = design.regression, fit.order[:size], design.responses.scored
    is_weak = (fit.ridge.sizes > fit.n_modelled) & (fit.ridge.sizes <= size)
    selected = fit.least_squares.terms[fit.least_squares.sizes <= size]
    terms = np.vstack([selected, fit.ridge.terms[is_weak]])
    penalties = np.r_[np.zeros(len(selected)), fit.ridge.penalties[is_weak]]
    nuisance, responses = design.nuisance_regressors, (len(design.terms) + scored).tolist()
    regressors = np.array(regression.regressors(terms), dtype=np.intp)
    owners = design.items[design.columns_of(terms)]
    predictions = _predictions(design, fit, items)
    pool = [*nuisance, *regressors.tolist(), *(k for some in predictions for k in some)]
    regression.include(pool + responses)
    slots, count = {regressor: k for k, regressor in enumerate(pool)}, len(scored)

    def model(is_used: Indices, own: list[int]) -> tuple[Floats, float]:
        """Each response's coefficients on the `pool`, and the factor that makes its error fair."""
        used = [*nuisance, *regressors[is_used].tolist()]
        found = regression.fit(
            used, responses + own, np.r_[[0] * len(nuisance), penalties[is_used]]
        )
        coef, at = np.zeros((count, len(pool))), [slots[k] for k in used]
        coef[:, at] = found.coef[:count]
        if own:
            # The relation's prediction may not have a negative slope.
            squares = found.residual.diagonal()[count:] + 1e-9 * len(design)
            slopes = (found.residual.diagonal(count) / squares).clip(min=0)
            coef[:, at] -= slopes[:, None] * found.coef[count:]
            coef[:, [slots[k] for k in own]] = np.diag(slopes)
        return coef, regression.freedom / max(1, found.freedom - bool(own))

    everything = np.arange(len(terms))
    models = [model(everything[:0], []), model(everything, predictions[0])]
    for item, own in zip(items.tolist(), predictions[1:], strict=True):
        models.append(model(everything[(owners != item).all(axis=1)], own))
    losses = _losses(design, pool, responses, models)
    total, least = next(losses), next(losses)
    found = ratios((each - least for each in losses), total, design.clusterings)
    return {
        item: (max(0.0, x), se)
        for item, (x, se) in zip(items.tolist(), np.transpose(found).tolist(), strict=True)
    }


def _predictions(design: Design, fit: Fit, items: Indices) -> list[list[int]]:
    """The relation's regressors for the scored responses: with the `items`, and without each."""
    own = design.items[fit.kernel.columns] if fit.kernel else items[:0]
    masks = np.isin(own, items) & (np.r_[ADJUSTER, items][:, None] != own)
    if fit.kernel is None or not masks.any():
        return [[] for _ in masks]
    found: list[list[int]] = fit.kernel.regressors(design, masks)[
        :, design.responses.scored
    ].tolist()
    return found


def _losses(
    design: Design, pool: list[int], responses: list[int], models: list[tuple[Floats, float]]
) -> Iterator[Floats]:
    """Each model's, by row."""
    scored, count = design.responses.scored, len(responses)
    truth = design.regression.combine(responses, np.eye(count)).astype(np.float32)
    values, masses = design.responses.values[scored], design.responses.shares[scored, None]
    ends = [end(values, axis=1, keepdims=True) * design.roots for end in (np.min, np.max)]
    if design.responses.is_known is not None:
        masses = masses * design.responses.is_known[scored]
    step = max(1, _MOST_CELLS // truth.size)
    for start in range(0, len(models), step):
        coef, factors = zip(*models[start : start + step], strict=True)
        found = design.regression.combine(pool, np.vstack(coef)).reshape(-1, *truth.shape)
        if not design.stages:
            found.clip(*ends, out=found)
        found -= truth
        np.square(found, out=found)
        found *= masses
        yield from (each.sum(axis=0) * x for each, x in zip(found, factors, strict=True))
