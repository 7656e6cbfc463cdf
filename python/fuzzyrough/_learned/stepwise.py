"""Rounds of screening every term beside the model, and of forward selection among the best."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.pvalues import chi_squared_at, p_values
from fuzzyrough._learned.regression import Candidates, Regressors, singly
from fuzzyrough._learned.score_test import Screen, inflations_of, screen

#: A term reaches the pool from this p-value on, and at least so many do.
_PROMISING, _FEWEST_POOLED = 0.05, 32
#: The rounds of screening.
_ROUNDS = 4
#: The scan of pairs may cost so many cells of products, and nominates at most so many.
_PAIR_BUDGET, _MOST_PRODUCTS = 2**30, 40
#: However few the rows, a pair costs as much as so many.
_PAIR_ROWS = 1600
#: It holds at most so many cells of terms, and reads at most so many rows and responses.
_SCAN_CELLS, _SCAN_ROWS, _SCAN_RESPONSES = 2**23, 16_384, 3


@dataclass(frozen=True)
class Pool:
    """The terms that forward selection chooses among.

    It trusts the normal curve, which a rare flag does not follow. So each term's penalty is raised
    by its inflation: the mean of 1 and the ratio of White's variance to the classical one.
    """

    terms: Indices
    #: For all terms of the columns.
    inflations: Floats
    products: Indices
    product_inflations: Floats
    #: For each column, the products that were tried.
    n_tried: Floats

    def joined(self, terms: Regressors) -> "Pool":
        return replace(self, terms=np.union1d(self.terms, np.array(terms, dtype=np.intp)))

    def candidates(
        self, design: Design, freedom: int, is_allowed: Mask | None = None
    ) -> Candidates:
        """Those whose columns are allowed, for responses with so many degrees of freedom."""
        level = tuning.ENTRY / max(1, len(design.terms))
        levels = level, max(level, tuning.FURTHER_TERM), tuning.ENTRY / max(2, self.n_tried.sum())
        first, further, product = (chi_squared_at(each, freedom) for each in levels)
        numbers = np.array(design.regression.regressors(self.products), dtype=np.intp)
        penalties = np.r_[
            np.outer(self.inflations[self.terms], [first, further]),
            np.outer(self.product_inflations, [product, product]),
        ]
        owners = design.terms.owners
        found = Candidates(
            np.r_[self.terms, numbers], np.r_[owners[self.terms], numbers], penalties
        )
        if is_allowed is None:
            return found
        return found.only(
            np.r_[is_allowed[owners[self.terms]], is_allowed[owners[self.products]].all(1)]
        )


@dataclass(frozen=True)
class Selected:
    #: The places of the responses that it was selected for, and their degrees of freedom.
    scale: list[int]
    freedom: int
    #: The regressors of the kept columns, and the selected ones.
    forced: list[int]
    chosen: list[int]
    pool: Pool
    #: The screen beside the nuisance and the kept columns only.
    marginal: Screen


def select_terms(design: Design, kept: list[int], *, with_products: bool = True) -> Selected:
    terms, regression, scales = design.terms, design.regression, design.responses.scales
    nuisance, forced = design.nuisance_regressors, terms.slopes_of(kept)
    is_open = design.is_feature[terms.owners]
    responses, scale = design.responses_beside(forced), scales[0]
    marginal = screen(design, [responses[k] for k in scale], nuisance + forced)
    # Where they are few, all slopes take part: two may matter only by their difference.
    slopes = np.flatnonzero(terms.is_slope & is_open)
    slopes = slopes if len(slopes) <= tuning.POOL else slopes[:0]
    none, untried = singly([]), np.ones(len(terms.columns))
    pooled = np.union1d(slopes, _best(marginal, is_open))
    pool = Pool(pooled, marginal.inflations, none, np.zeros(0), untried)
    regression.include([*responses, *nuisance, *forced, *pooled.tolist()])

    def forward() -> list[int]:
        modelled = [responses[k] for k in scale]
        candidates = pool.candidates(design, marginal.freedom)
        return _forward(design, modelled, nuisance + forced, candidates)

    chosen = forward()
    if (better := _best_scale(design, responses, nuisance + forced, chosen)) != scale:
        scale = better
        chosen = forward()
    responses = design.responses_beside(forced + chosen)
    if with_products:
        modelled, given = [responses[k] for k in scale], nuisance + forced + chosen
        pool = _with_products(pool, design, modelled, given, marginal)
        chosen = forward() if pool.products.size else chosen
    for _ in range(_ROUNDS - 1):
        # If nothing passed, the best slope may still stand for what many columns share.
        probe = chosen or _best(marginal, is_open & terms.is_value)[:1].tolist()
        beside = screen(design, [responses[k] for k in scale], nuisance + forced + probe)
        inflations = np.where(np.isnan(beside.z[0]), pool.inflations, beside.inflations)
        best = _best(beside, is_open)
        threshold = chi_squared_at(tuning.ENTRY / max(1, len(terms)), marginal.freedom)
        if not (beside.chi_squared[best] > threshold * inflations[best]).any():
            break
        pool = replace(pool, inflations=inflations).joined(
            best.tolist() + ([] if chosen else probe)
        )
        before = chosen
        if {*(chosen := forward())} == {*before} or len(chosen) >= tuning.MOST_TERMS:
            break
        responses = design.responses_beside(forced + chosen)
    return Selected(scale, marginal.freedom, forced, chosen, pool, marginal)


def _best(found: Screen, is_allowed: Mask) -> Indices:
    """The terms that screened best, from the best on."""
    allowed = np.flatnonzero(is_allowed)
    sizes = (found.chi_squared / found.inflations)[allowed]
    promising = int((sizes > chi_squared_at(_PROMISING, found.freedom)).sum())
    return allowed[largest(sizes, min(tuning.POOL, max(_FEWEST_POOLED, promising)))]


def largest(values: Floats, count: int) -> Indices:
    """Of equal ones, the first."""
    some = np.arange(len(values))
    if len(values) > 4 * count > 0:
        some = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return some[np.argsort(-values[some], kind="stable")[:count]]


def _forward(
    design: Design, responses: Regressors, given: list[int], candidates: Candidates
) -> list[int]:
    regression, chosen = design.regression, list[int]()
    most = min(tuning.MOST_TERMS, regression.freedom // tuning.ROWS_PER_TERM + 1)
    while len(chosen) < most:
        chosen += regression.forward(responses, given + chosen, candidates, most - len(chosen))
        if not (pair := best_pair(design, responses, given + chosen, candidates)):
            break
        chosen += pair
    return chosen


def best_pair(
    design: Design, responses: Regressors, given: list[int], candidates: Candidates
) -> list[int]:
    """Two values that pay for themselves together, as a peak and its baseline do."""
    is_value = np.r_[design.terms.is_value, False].take(candidates.regressors, mode="clip")
    values, count = candidates.only(is_value), len(responses)
    if len(values.regressors) < 2:
        return []
    fit = design.regression.fit(given, [*responses, *values.regressors.tolist()])
    squares, floor = fit.residual.diagonal(), 1e-9 * design.regression.freedom
    scales = (squares > floor) / np.sqrt(squares.clip(min=floor))
    correlations = fit.residual * scales * scales[:, None]
    r, among = correlations[:count, count:], correlations[count:, count:]
    shared = r.T @ np.linalg.pinv(correlations[:count, :count], 1e-6, hermitian=True) @ r
    shares = shared.diagonal() + shared.diagonal()[:, None] - 2 * among * shared
    gains = fit.freedom * np.triu(shares / (1 - among**2).clip(min=1e-8), 1)
    profits = gains - values.penalties[:, 0] - values.penalties[:, :1]
    best = np.unravel_index(profits.argmax(), profits.shape)
    return values.regressors[[*best]].tolist() if profits[best] > 0 else []


def _best_scale(
    design: Design, responses: list[int], given: list[int], chosen: list[int]
) -> list[int]:
    """The normal scores, unless the chosen terms and their slopes leave less of the values.

    A fit to a few wild values leaves little of the squares, so it must also help the typical row.
    """
    scales, regression = design.responses.scales, design.regression
    if len(scales) == 1 or len(given + chosen) == 1:
        return scales[0]
    slopes = design.terms.slopes_of(np.unique(design.terms.owners[chosen]))
    model = given + chosen + slopes[: len(chosen)]
    left = regression.fit(model, responses).residual.diagonal()
    shares = left / regression.gram(responses).diagonal().clip(min=1e-300)
    if shares[scales[0]].sum() <= shares[scales[1]].sum():
        return scales[0]

    def typical(regressors: list[int]) -> float:
        """The mean root of the residuals' distances from their median."""
        errors = regression.residuals(regressors, [responses[k] for k in scales[1]])
        return float(np.sqrt(np.abs(errors - np.median(errors, axis=1, keepdims=True))).mean())

    return scales[typical(model) < typical(design.nuisance_regressors[:1])]


def _with_products(
    pool: Pool, design: Design, responses: Regressors, given: list[int], marginal: Screen
) -> Pool:
    """The pairs of terms whose product seems to follow what `given` leaves.

    It takes each column's first term and, if the budget allows, its bend. Past the budget, the
    adjusters and the columns that screened best come first, and only the very first are partners.
    """
    terms, block = design.terms, design.blocks[0]
    some = np.s_[: block.n_rows() : -(-block.n_rows() // _SCAN_ROWS)]
    errors = design.regression.residuals(given, responses)[:, some] * design.roots[some]
    errors = errors[largest(np.square(errors).sum(axis=1), _SCAN_RESPONSES)]
    strengths = np.where(design.is_feature, marginal.of_columns(terms), np.inf)
    strengths[terms.owners[[k for k in given if k < len(terms)]]] = np.inf
    order = np.argsort(-strengths, kind="stable")
    order = order[terms.sizes[order] > 0][: _SCAN_CELLS // block.n_rows()]
    if len(order) < 2:
        return pool
    factors, affordable = (
        terms.starts[order],
        _PAIR_BUDGET // (len(errors) * max(_PAIR_ROWS, errors.shape[1])),
    )
    if 16 * len(order) ** 2 <= affordable:
        steps = 1 + terms.is_value.take(factors + 1, mode="clip")
        factors = np.r_[factors, (factors + steps)[terms.sizes[order] > steps]]
    owners, count = terms.owners[factors], min(len(factors), max(2, affordable // len(factors)))

    values = np.ascontiguousarray(block.plain(factors.tolist())[:, some])
    squares, z = np.square(values), np.zeros((len(factors), count), dtype=np.float32)
    errors = (errors / (np.sqrt(np.square(errors).mean(axis=1, keepdims=True)) + 1e-7)).astype(
        np.float32
    )
    for row in errors:
        # The mean of the classical variance and of White's, so that no rare flag looks strong.
        variances = squares @ (squares[:count] * (1 + row**2) / 2).T
        np.maximum(z, np.abs(values @ (values[:count] * row).T) / np.sqrt(variances + 1e-6), out=z)
    is_feature = design.is_feature[owners]
    z *= (owners[:, None] != owners[:count]) & (is_feature[:, None] | is_feature[:count])
    partners = np.where(np.arange(len(factors)) < count, len(factors), count)
    n_tried = 1 + np.bincount(owners, partners, len(terms.columns)).astype(np.float64)

    # Each term's best partner, and each partner's best term.
    pairs = np.c_[
        np.r_[np.arange(len(factors)), z.argmax(axis=0)], np.r_[z.argmax(axis=1), np.arange(count)]
    ]
    sizes = z[*pairs.T].astype(np.float64)
    p = p_values(sizes) * len(errors) * n_tried[owners[pairs]].min(axis=1)
    order = np.argsort(-sizes, kind="stable")
    pairs = np.sort(pairs[order[p[order] < 2 * tuning.INTERACTION_LEVEL]], axis=1)
    pairs = pairs[np.sort(np.unique(pairs, return_index=True, axis=0)[1])][:_MOST_PRODUCTS]
    own = squares[pairs[:, 0]] * squares[pairs[:, 1]]
    ratios = own @ np.square(errors).mean(axis=0) / (own.sum(axis=1) + 1e-30)
    inflations = inflations_of(ratios)
    return replace(pool, products=factors[pairs], product_inflations=inflations, n_tried=n_tried)
