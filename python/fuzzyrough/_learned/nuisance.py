"""The terms that remove what is adjusted for.

Each adjuster's slopes are always in. Curves, steps and products are selected, for as long as they
explain anything of the responses: so what is left of the confounding does not grow with the rows.
"""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.pvalues import chi_squared_at
from fuzzyrough._learned.regression import Candidates, singly
from fuzzyrough._learned.score_test import inflations_of
from fuzzyrough._learned.whitening import codes_of, means_by
from fuzzyrough._table.columns import lines_of

#: A nominal adjuster with more levels is absorbed, and has no products.
_MOST_LEVELS = 32
#: Of each kind, the useless terms that enter on average. One too many costs little.
_ENTRY = 0.1
#: With so many rows for each, the adjusters' curves are in without a test; and whole numbers can be
#: levels.
_ROWS_PER_CURVE = _ROWS_PER_LEVEL = 20
#: The rounds of nominating and selecting, the products in each, and the places of a tent's peak.
_ROUNDS, _PRODUCTS, _PEAKS = 40, 8, 256


@dataclass(frozen=True)
class Adjuster:
    slopes: Singles
    curves: Singles
    #: A number's cells.
    cells: Floats | None
    #: Each row's level, if those cells may be codes.
    levels: Indices | None = None

    @classmethod
    def of_number(cls, cells: Floats) -> "Adjuster":
        value = _standard(cells)[None].astype(np.float32)
        return cls(value, value**2, cells)


def _levels_in(cells: Floats) -> Indices | None:
    """If they are whole numbers, with so few values that each can have a mean of its own."""
    if not (np.isfinite(cells) & (cells == cells.round())).all():
        return None
    codes = codes_of(cells)
    return codes if codes.max() < len(cells) // _ROWS_PER_LEVEL else None


def may_be_absorbed(cells: Floats, is_nominal: bool) -> bool:
    levels = codes_of(cells) if is_nominal else _levels_in(cells)
    return levels is not None and levels.max() >= _MOST_LEVELS


def adjusters_of(design: Design) -> tuple[list[Adjuster], list[Indices]]:
    """Those that get terms, and the factors that are absorbed."""
    terms, adjusters, factors = design.terms, [], []
    for column in np.flatnonzero(~design.is_feature & terms.varies).tolist():
        [cells] = lines_of(design.cells, terms.columns[[column]], design.rows)
        codes = _levels_in(cells)
        if not terms.is_nominal[column] and (codes is None or codes.max() >= _MOST_LEVELS):
            own = np.array(terms.of([column]))
            values, is_slope = design.values(singly(own)), terms.is_slope[own]
            squares = np.square(values[terms.is_value[own]])
            curves = np.r_[squares, values[~is_slope]]
            adjusters.append(Adjuster(values[is_slope], curves, cells, codes))
        elif (codes := codes_of(cells)).max() >= _MOST_LEVELS:
            factors.append(codes)
        else:
            # In the order of their first rows, which is that of no table.
            levels = codes[np.sort(np.unique(codes, return_index=True)[1])]
            members = [_standard(1.0 * (codes == level)) for level in levels[len(levels) == 2 :]]
            adjusters.append(Adjuster(slopes := np.array(members, "f4"), slopes[:0], None))
    return adjusters, factors


def _are_codes(design: Design, adjusters: list[Adjuster]) -> list[bool]:
    """For each, whether its levels' means depart from a smooth curve: a test of lack of fit."""
    if not (count := sum(each.levels is not None for each in adjusters)):
        return [False] * len(adjusters)
    smooth = [values for each in adjusters for values in (each.slopes, each.curves)]
    design = replace(design, nuisance=np.vstack([design.nuisance, *smooth]))
    responses = [len(design.terms) + k for k in design.responses.scales[0]]
    errors = design.regression.residuals(design.nuisance_regressors, responses)

    def departs(levels: Indices, n_smooth: int) -> bool:
        sizes, within = np.bincount(levels), np.square(errors).mean(axis=1) + 1e-300
        statistics = np.square(means_by(levels, errors)) @ sizes / within
        level = _ENTRY / count / len(errors)
        return bool(statistics.max() > chi_squared_at(level, len(sizes) - 1 - n_smooth))

    return [x.levels is not None and departs(x.levels, len(x.curves)) for x in adjusters]


def adjusted(design: Design, adjusters: list[Adjuster]) -> Design:
    are_codes = _are_codes(design, adjusters)
    codes = [x.levels for x in compress(adjusters, are_codes) if x.levels is not None]
    design = replace(design, factors=design.factors + codes) if codes else design
    if not (adjusters := [*compress(adjusters, np.logical_not(are_codes))]):
        return design
    slopes = np.vstack([each.slopes for each in adjusters])
    curves = np.vstack([each.curves for each in adjusters])
    if _ROWS_PER_CURVE * (len(slopes) + len(curves)) <= len(design):
        design = replace(design, nuisance=np.vstack([design.nuisance, curves]))
    design = replace(design, nuisance=np.vstack([design.nuisance, slopes]))
    selected = _selected(design, adjusters, slopes, curves)
    return replace(design, nuisance=np.vstack([design.nuisance, *selected]))


def _selected(
    design: Design, adjusters: list[Adjuster], slopes: Singles, curves: Singles
) -> list[Singles]:
    """Rounds of nominating terms that follow the residuals, and of selecting among them."""
    regression, given = design.regression, design.nuisance_regressors
    responses = [len(design.terms) + k for k in {*sum(design.responses.scales, list[int]())}]
    orders = [_ascending(each.cells) for each in adjusters if each.cells is not None]
    factors, selected = slopes, list[Singles]()
    nominees = [(curve, len(curves) + len(slopes)) for curve in [*curves, *slopes**3]]
    if len(adjusters) > 1:
        # Confounders may add up on another scale, so their fit is one more number to adjust for.
        errors = regression.residuals(given, responses[:1])[0] / design.roots
        index = _standard(design.responses.values[responses[0] - len(design.terms)] - errors)
        nominees += [(power, 4) for power in curvature_of(index)]
        orders.append(_ascending(index.round(5)))
    for _ in range(_ROUNDS):
        errors = regression.residuals(given, responses) * design.roots
        nominees += _products(factors, slopes, errors)
        for order in orders:
            nominees += [(local, tried * len(orders)) for local, tried in _local(*order, errors)]
        values = np.array([values for values, _ in nominees]).reshape(-1, len(design))
        added, most = regression.add(values), regression.freedom // tuning.ROWS_PER_TERM
        # As in `Pool`, a term that a few rows make look strong costs more.
        sizes, noise = np.square(values), np.square(errors / design.roots).sum(axis=0)
        ratios = sizes @ noise / (sizes.sum(axis=1) * noise.mean() + 1e-300)
        inflations, entered = inflations_of(ratios), list[int]()
        # A number's scales each need their own.
        for scale in design.responses.scales:
            penalties = inflations * [
                chi_squared_at(_ENTRY / max(1, tried), len(scale)) for _, tried in nominees
            ]
            candidates = Candidates(np.array(added), np.array(added), np.outer(penalties, [1, 1]))
            own = [len(design.terms) + k for k in scale]
            entered += regression.forward(own, given + entered, candidates, most - len(given))
        if not entered:
            break
        new = values[np.array(entered) - added[0]]
        given, selected, nominees = given + entered, [*selected, *new], []
        # What entered may multiply in its turn.
        factors = np.vstack([factors, new])
    return selected


def curvature_of(index: Floats) -> Singles:
    """The square and the cube of a linear index, which stand for a link that is not known."""
    standard = _standard(index)
    return np.array([standard**2, standard**2 * standard], dtype=np.float32)


def _standard(values: Floats) -> Floats:
    centred = values - values.mean()
    standard: Floats = centred / (centred.std() or 1)
    return standard


def _ascending(cells: Floats) -> tuple[Indices, Indices]:
    """The rows in the order of their cells, and where in it each new value starts."""
    order = np.argsort(cells, kind="stable")
    return order, np.flatnonzero(np.diff(cells[order] / 2) > 0) + 1


def _products(left: Singles, right: Singles, errors: Floats) -> list[tuple[Singles, int]]:
    """The products that follow the `errors` most, each with the number that were tried."""
    sums = sum(np.square(left @ (right * row.astype(np.float32)).T) for row in errors)
    gains = np.tril(sums / (np.square(left) @ np.square(right).T + 1e-9), -1)
    best = np.argsort(-gains, axis=None, kind="stable")[: min(_PRODUCTS, np.count_nonzero(gains))]
    pairs = zip(*np.unravel_index(best, gains.shape), strict=True)
    return [(left[a] * right[b], int(np.count_nonzero(gains))) for a, b in pairs]


def _local(order: Indices, starts: Indices, errors: Floats) -> list[tuple[Singles, int]]:
    """The step in a number that follows the `errors` most, and likewise the tent."""
    if len(starts) < 2:
        return []
    count, sums = len(order), np.cumsum(errors[:, order], axis=1)
    cut = starts[(np.square(sums[:, starts - 1]).sum(0) / (starts * (count - starts))).argmax()]
    ranks, bounds = np.empty(count), np.r_[0, starts, count]
    ranks[order] = np.repeat(bounds[1:] + bounds[:-1], np.diff(bounds)) / 2
    cells = (ranks * _PEAKS / count).astype(np.intp)
    totals = [np.bincount(cells, row, _PEAKS) for row in errors]
    sizes, tents = np.bincount(cells, minlength=_PEAKS), []
    for width in (2**k for k in range(6)):
        shape = 1 - np.abs(np.arange(1 - width, width)) / width
        gains = sum(np.square(np.convolve(row, shape, "same")) for row in totals)
        gains /= np.convolve(sizes, shape**2, "same") + 1
        tents.append((gains.max(), gains.argmax(), width))
    _, peak, width = max(tents)
    tent, tried = (1 - np.abs(cells - peak) / width).clip(min=0), min(len(starts), _PEAKS)
    return [((ranks > cut).astype(np.float32), tried // 4), (tent.astype(np.float32), tried)]
