"""The fitted model: an order of the columns, and what each stretch of that order predicts.

One function fits all rows and each fold.
"""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.control import Control
from fuzzyrough._base.types import Floats, Indices, Mask, StopReason
from fuzzyrough._core import drop_costs, forward
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import ADJUSTER, Design
from fuzzyrough._learned.kernel import Kernel
from fuzzyrough._learned.pvalues import special
from fuzzyrough._learned.regression import ALONE, LeastSquares, Regressors
from fuzzyrough._learned.stepwise import Selected, best_pair, largest, select_terms
from fuzzyrough._learned.widths import learn_kernel

#: The ridge regression chooses among so many slopes. It orders one for so many rows, or at least
#: so many.
_RIDGE_POOL, _ROWS_PER_STEP, _FEWEST_STEPS = 400, 10, 100
#: A nominal column in the model has all its indicators, if each has so many rows.
_ROWS_PER_INDICATOR = 20
#: From this squared correlation on, one term is a near-copy of another.
_NEAR_COPY = 0.9
#: Fewer rows teach no relation.
_FEWEST_NEIGHBOURS = 12


@dataclass(frozen=True)
class Linear:
    """A regression on the nuisance terms and then on `terms`, and so on each stretch of those."""

    #: Each as its two factors; and the number of items with which it enters, ascending.
    terms: Indices
    sizes: Indices
    #: Its coefficients and their covariance, for all responses.
    model: LeastSquares
    penalties: Floats


@dataclass(frozen=True)
class Fit:
    #: All items that vary, in their order of entry. The first few have terms or a weight.
    order: Indices
    n_modelled: int
    #: Least squares on the selected terms; ridge regression on the slopes, for many small effects;
    #: and the relation, if it adds to the first.
    least_squares: Linear
    ridge: Linear
    kernel: Kernel | None
    #: The relation even so; and how the terms were selected.
    candidate_kernel: Kernel | None
    selected: Selected
    #: Why the relation was not learned to the end.
    stopped: StopReason | None

    @property
    def has_products(self) -> bool:
        return bool((self.least_squares.terms[:, 1] != ALONE).any())

    @property
    def has_scanned_columns(self) -> bool:
        return self.candidate_kernel is not None and self.candidate_kernel.has_own_columns

    def sizes_of(self, items: Indices) -> Indices:
        return sizes_in(self.order, items)


def sizes_in(order: Indices, items: Indices) -> Indices:
    """The size from which each of the `items` is in. An adjuster always is."""
    sizes = np.full(max(order.max(initial=0), items.max(initial=0)) + 2, len(order) + 1)
    sizes[order], sizes[ADJUSTER] = np.arange(1, len(order) + 1), 0
    return sizes[items]


def longest_order(design: Design) -> int:
    return min(_RIDGE_POOL, max(_FEWEST_STEPS, len(design) // _ROWS_PER_STEP))


def fit_path(
    design: Design, kept: list[int], control: Control | None, whole: Fit | None = None
) -> Fit:
    """The `kept` items come first. Without a `control`, there is no relation.

    A fold does not repeat a scan that gave nothing to the `whole`, the fit of all rows.
    """
    columns = design.columns_in(kept)
    selected = select_terms(design, columns, with_products=whole is None or whole.has_products)
    regression, nuisance = design.regression, design.nuisance_regressors
    regressors = selected.forced + selected.chosen
    responses = design.responses_beside(regressors)
    modelled = [responses[k] for k in selected.scale]
    strengths = np.where(design.is_feature, selected.marginal.of_columns(design.terms), -np.inf)
    ranked = np.argsort(-strengths, kind="stable")

    learned, slope, stopped = None, 0.0, None
    if control is not None:
        with control.stoppable() as ending:
            control.poll()
            scans = whole is None or whole.has_scanned_columns
            scanned = ranked[strengths[ranked] > -np.inf].tolist() if scans else []
            learned, slope = _relation(design, responses, regressors, scanned, columns, control)
        stopped = ending.reason
    kernel = learned if slope else None

    owners = np.unique(design.columns_of(regression.terms(regressors)))
    numbers = owners[design.is_feature[owners] & ~design.terms.is_nominal[owners]]
    selected = replace(selected, pool=selected.pool.joined(design.terms.of(numbers)))
    regression.include(selected.pool.terms.tolist())
    regressors = _with_indicators(design, [*regressors, *design.terms.slopes_of(numbers)])
    first = [*kept, *_by_elimination(design, modelled, regressors, kept, kernel, slope)]
    regressors = _with_indicators(design, _along(design, modelled, first, selected))
    in_use = [
        *design.columns_of(regression.terms(regressors)).ravel(),
        *(kernel.columns if kernel else ()),
    ]
    first = [item for item in first if item in kept or item in design.items[in_use]]
    slopes, penalties, added = _by_ridge(design, modelled, first, ranked, selected)
    rest = design.items[ranked[(design.is_feature & design.terms.varies)[ranked]]]
    order = np.array([*dict.fromkeys([*first, *added, *rest.tolist()])], dtype=np.intp)

    def linear(some: Regressors, penalties: Floats, most: int) -> Linear:
        terms = regression.terms(some)
        sizes = sizes_in(order, design.items[design.columns_of(terms)]).max(axis=1, initial=0)
        at = np.argsort(sizes, kind="stable")[: np.count_nonzero(sizes <= most)]
        own = np.r_[np.zeros(len(nuisance)), penalties[at]]
        model = regression.fit([*nuisance, *np.take(some, at).tolist()], responses, own)
        return Linear(terms[at], sizes[at], model, penalties[at])

    return Fit(
        order=order,
        n_modelled=len(first),
        least_squares=linear(regressors, np.zeros(len(regressors)), len(order)),
        ridge=linear(slopes, penalties, len({*first, *added})),
        kernel=kernel,
        candidate_kernel=learned,
        selected=selected,
        stopped=stopped,
    )


def _relation(
    design: Design,
    responses: list[int],
    regressors: list[int],
    ranked: list[int],
    kept: list[int],
    control: Control,
) -> tuple[Kernel | None, float]:
    """The relation; and its prediction's slope beside the terms, or 0 if that may be chance."""
    regression, given = design.regression, design.nuisance_regressors + regressors
    # A row would be predicted from those that share its time, or else from those of its group.
    if len(design.clusterings) > 1 or len(design) < _FEWEST_NEIGHBOURS:
        return None, 0
    columns = design.columns_of(regression.terms(regressors)).ravel()
    start = [*dict.fromkeys(columns[design.is_feature[columns]].tolist())]
    kernel = learn_kernel(design, responses, given, start, ranked, kept, control.runner)
    if kernel is None:
        return None, 0
    [predictions] = kernel.regressors(design, np.ones((1, len(kernel.columns)), dtype=bool))
    fit = regression.fit(given, responses + predictions.tolist())
    count, squares = len(responses), fit.variances * max(1, fit.freedom)
    products = fit.residual.diagonal(count)
    z = products * np.sqrt(max(0, fit.freedom) / (squares[:count] * squares[count:]))
    if count * special().ndtr(-z.max() / np.sqrt(2)) > tuning.INTERACTION_LEVEL:
        return kernel, 0
    total = regression.fit(design.nuisance_regressors, responses).variances.sum()
    return kernel, float(max(0, products.sum()) / squares[count:].sum() / np.sqrt(total))


def _with_indicators(design: Design, regressors: list[int]) -> list[int]:
    """Otherwise a coarser copy of a nominal column would seem to add to it."""
    terms = design.terms
    columns = np.unique(terms.owners[[k for k in regressors if k < len(terms)]])
    is_small = _ROWS_PER_INDICATOR * terms.sizes[columns] <= design.regression.freedom
    indicators = terms.of(columns[terms.is_nominal[columns] & is_small])
    return [*dict.fromkeys([*regressors, *indicators])][: len(regressors) + tuning.POOL]


def _by_elimination(
    design: Design,
    responses: list[int],
    regressors: list[int],
    kept: list[int],
    kernel: Kernel | None,
    slope: float,
) -> list[int]:
    """The model's items in the reverse of the order in which they can best be done without.

    An item's worth is the error that comes without it: in the sum of terms, less what as many
    useless terms remove; or, if that is more, in the relation.
    """
    regression, nuisance = design.regression, design.nuisance_regressors
    owners = design.items[design.columns_of(regression.terms(regressors))]
    in_kernel = design.items[kernel.columns] if kernel else owners[:0, 0]
    free = [k for k in dict.fromkeys([*owners.ravel().tolist(), *in_kernel.tolist()]) if k >= 0]
    free = [item for item in free if item not in kept]
    is_own = np.array(free, dtype=np.intp)[:, None, None] == owners
    of_kernel = np.full(len(free), -np.inf)
    if kernel:
        masks = np.array([ADJUSTER, *free])[:, None] != in_kernel
        distinct, at = np.unique(masks, axis=0, return_inverse=True)
        losses = kernel.losses(distinct, design.runner)[at.ravel()]
        total = regression.fit(nuisance, responses).residual.trace()
        of_kernel = np.where(
            masks[1:].all(1), -np.inf, min(1, slope) * (losses[1:] - losses[0]) * total
        )
    gram, size = regression.gram([*nuisance, *regressors, *responses]), len(nuisance)
    # With a trace of a ridge, a term can stand in for one that explains it wholly.
    gram[np.diag_indices(len(gram) - len(responses))] *= 1 + 1e-8
    numbers = np.where(is_own.any(axis=0), is_own.argmax(axis=0), -1) if free else owners
    numbers = np.vstack([np.full((size, 2), -1), numbers])
    is_left, dropped = np.ones(len(gram), dtype=bool), list[int]()
    while len(dropped) < len(free):
        left = numbers[is_left[: len(numbers)]]
        costs = drop_costs(gram[is_left][:, is_left].copy(), left, len(free))
        counts = np.bincount(left.max(axis=1) + 1, minlength=len(free) + 1)[1:]
        chance = counts * costs[-1] / max(1, regression.freedom - len(left))
        worth = np.maximum(costs[:-1] - chance, of_kernel)
        worth[dropped] = np.inf
        # Of equals, the last goes first.
        dropped.append(len(free) - 1 - int(worth[::-1].argmin()))
        is_left[: len(numbers)] &= (numbers != dropped[-1]).all(axis=1)
    return [free[k] for k in dropped[::-1]]


def _along(design: Design, responses: list[int], order: list[int], selected: Selected) -> list[int]:
    """The terms selected anew as each item joins. So a column takes over from its near-copies."""
    regression, pool = design.regression, selected.pool
    if (is_used := np.isin(regression.regressors(pool.products), selected.chosen)).any():
        moved = _moved_forward(design, pool.products[is_used], order)
        inflations = np.r_[pool.product_inflations, pool.product_inflations[is_used]]
        pool = replace(
            pool, products=np.vstack([pool.products, moved]), product_inflations=inflations
        )
    candidates = pool.candidates(design, selected.freedom)
    owners = design.items[design.columns_of(regression.terms(candidates.regressors.tolist()))]
    sizes = sizes_in(np.array(order, dtype=np.intp), owners).max(axis=1, initial=0)
    candidates.penalties[:, 0] = candidates.penalties[:, 1]
    found, most = (
        [*selected.forced],
        len(selected.forced) + 3 * len(selected.chosen) // 2 + len(order),
    )
    for size in range(1, len(order) + 1):
        given = design.nuisance_regressors + found
        found += regression.forward(
            responses, given, candidates.only(sizes <= size), most - len(found)
        )
    missed = candidates.only(np.isin(candidates.regressors, np.setdiff1d(selected.chosen, found)))
    return found + best_pair(design, responses, design.nuisance_regressors + found, missed)


def _moved_forward(design: Design, products: Indices, order: list[int]) -> Indices:
    """With each factor replaced by the same term of its first near-copy in `order`."""
    terms, moved = design.terms, products.copy()
    own = np.array(terms.of(design.columns_in(order)), dtype=np.intp)
    for factor in np.unique(products).tolist():
        rivals = [*own[terms.places[own] == terms.places[factor]].tolist(), factor]
        gram = design.regression.gram(rivals)
        is_near = np.square(gram[-1]) >= _NEAR_COPY * gram.diagonal() * gram[-1, -1]
        moved[products == factor] = rivals[is_near.argmax()]
    return moved


def _by_ridge(
    design: Design, responses: list[int], first: list[int], ranked: Indices, selected: Selected
) -> tuple[list[int], Floats, list[int]]:
    """Slopes with their penalties, and the items that forward selection then adds to `first`.

    The penalty grows with the columns, so this runs from least squares on a narrow table towards
    the columns' own strengths on a wide one.
    """
    terms, regression, nuisance = design.terms, design.regression, design.nuisance_regressors
    is_first: Mask = np.isin(design.items, first)
    given = terms.slopes_of(np.flatnonzero(is_first))[:_RIDGE_POOL]
    marginal = selected.marginal
    others = np.flatnonzero(terms.is_slope & (design.is_feature & ~is_first)[terms.owners])
    others = others[largest((marginal.chi_squared / marginal.inflations)[others], _RIDGE_POOL)]
    slopes = [*given, *others.tolist()]
    gram, size = regression.gram([*nuisance, *slopes, *responses]), len(nuisance)
    at, squares = size + np.arange(len(slopes)), gram.diagonal()[size:][: len(slopes)]
    penalty = (
        min(1, np.count_nonzero(terms.is_slope) / len(design)) * squares.mean() if slopes else 0
    )
    # A rare flag that a few rows make look strong is held back.
    penalties = penalty + (selected.pool.inflations[slopes] - 2).clip(min=0) * squares
    penalties[: len(given)] = penalty
    gram[at, at] += penalties
    costs = np.full((len(gram), 2), np.inf)
    costs[at] = 0
    places = [*range(len(gram) - len(responses), len(gram))], [*range(size + len(given))]
    rows = regression.freedom + len(gram)
    entered = forward(gram, *places, (np.arange(len(gram)), costs), rows, longest_order(design))
    items = design.items[terms.owners[[slopes[k - size] for k in entered]]]
    return slopes, penalties, [*dict.fromkeys(items.tolist())]
