"""The curve: what the first so many items of each fold's own order predict of its held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.path import Fit, Linear, longest_order
from fuzzyrough._learned.pvalues import cauchy, special
from fuzzyrough._learned.whitening import means_by, whitened

#: Every size up to this is tried. Larger ones grow by a factor.
_EVERY_SIZE, _GROWTH = 64, 1.1
#: Two sizes differ from so many paired errors on. That leaves out the chance in the weights of the
#: mix, which is worth up to so many rows' errors.
_PAIRED_Z, _MIX_ROWS = 1.64, 4


@dataclass(frozen=True)
class Fold:
    fit: Fit
    held_out: Indices


@dataclass(frozen=True)
class Curve:
    sizes: Indices
    scores: Floats
    errors: Floats
    #: How far each score may fall short of the best by chance, as a paired test has it.
    paired_margins: Floats
    #: For the hypothesis that no size predicts at all.
    p: float

    def smallest_as_good(self) -> int:
        """Among the sizes other than 0. One is told from the best by the rule of one standard
        error, or by a paired test, which is the keener where rows are many.
        """
        best = 1 + self.scores[1:].argmax()
        margins = np.minimum(self.errors[best], self.paired_margins)
        return int(self.sizes[1:][(self.scores >= self.scores[best] - margins)[1:]][0])


def sizes_of(design: Design, fit: Fit, wanted: int | None) -> Indices:
    """The sizes to try."""
    largest = longest_order(design)
    count = int(np.log(largest / _EVERY_SIZE) / np.log(_GROWTH))
    larger = np.geomspace(_EVERY_SIZE, largest, count + 1).round().astype(np.intp)
    return np.unique(np.r_[np.arange(_EVERY_SIZE), larger, wanted or 0].clip(max=len(fit.order)))


def curve_of(design: Design, folds: list[Fold], sizes: Indices) -> Curve:
    """At each size the three parts of the fit are mixed, with the weights that err least."""
    if not folds:
        zeros = np.zeros(len(sizes))
        return Curve(sizes, zeros + design.family.chance, zeros, zeros, 1)
    rows = np.sort(np.concatenate([fold.held_out for fold in folds]))
    held, scored = design.take(rows), design.responses.scored
    places = [np.searchsorted(rows, fold.held_out) for fold in folds]
    streams = [
        _predictions(held, fold.fit, at, sizes) for fold, at in zip(folds, places, strict=True)
    ]
    # Rows are joined fold by fold, and put back in order.
    back, truth = (
        np.argsort(np.concatenate(places)),
        held.responses.values[scored].astype(np.float64),
    )
    ends = truth.min(axis=1, keepdims=True), truth.max(axis=1, keepdims=True)
    baseline = np.hstack([next(stream)[0] for stream in streams])[:, back].clip(*ends)
    masses = np.sqrt(held.responses.shares[scored])[:, None] * held.roots.astype(np.float64)
    if held.responses.is_known is not None:
        masses = masses * held.responses.is_known[scored]
    target = whitened(held.stages, truth - baseline) * masses
    numbers = np.repeat(np.arange(len(folds)), [*map(len, places)])[back]
    own_losses = held.family.losses(numbers, held.weights)

    total: Floats = np.square(target).sum(axis=0)
    losses, mixes = list[Singles](), list[Floats]()
    for number in range(len(sizes)):
        plain = np.concatenate([next(stream) for stream in streams], axis=2)[..., back]
        # No prediction lies beyond the target's range. The relation's is already white.
        plain[:2] = (plain[:2] + baseline).clip(*ends) - baseline
        parts = plain * masses
        if held.stages:
            parts[:2] = [whitened(held.stages, part) * masses for part in plain[:2]]
        flat = parts.reshape(len(parts), -1)
        weights = nonnegative(flat @ flat.T, flat @ target.ravel())
        mix = np.tensordot(weights, plain, 1)
        if own_losses:
            loss, total = own_losses(baseline + mix)
        else:
            mix = np.tensordot(weights, parts, 1)
            if not held.stages:
                mix = mix.clip(*((end - baseline) * masses for end in ends))
            # About one weight is fitted to these rows, which flatters it as by Akaike.
            optimism = 1 + 2 * bool(sizes[number]) / target.size
            loss = np.square(target - mix).sum(axis=0) * optimism
        losses.append(loss.astype(np.float32))
        if sizes[number].item().bit_count() == 1 or number == len(sizes) - 1:
            mixes.append(plain)
    shares, errors = ratios(np.array(losses), total, held.clusterings)
    best = 1 + int(shares[1:].argmin()) if len(sizes) > 1 else 0
    _, paired = ratios(np.array(losses) - losses[best], total, held.clusterings)
    # A pair of rows is in the losses of both.
    factor = 2 if own_losses else 1
    scores = 1 - shares if total.any() else np.full(len(sizes), design.family.chance)
    p = _p_of_predictions(held, numbers, mixes, masses)
    margins = _PAIRED_Z * factor * paired + _MIX_ROWS * shares[best] / len(rows)
    return Curve(sizes, scores, factor * errors, margins, p)


def _predictions(design: Design, fit: Fit, rows: Indices, sizes: Indices) -> Iterator[Floats]:
    """By part, scored response and row: first the nuisance terms', then what each size adds."""
    scored, nuisance = design.responses.scored, design.nuisance[:, rows]
    first, linears = len(nuisance), (fit.least_squares, fit.ridge)

    def coordinates(linear: Linear) -> Floats:
        used = first + int(np.searchsorted(linear.sizes, sizes[-1], side="right"))
        values = design.values(linear.terms[: used - first]).take(rows, axis=1)
        return linear.model.axes[:used, :used] @ np.vstack([nuisance, values])

    axes = [*map(coordinates, linears)]
    yield (linears[0].model.along[:first, scored].T @ axes[0][:first])[None]

    entries = fit.sizes_of(design.items[fit.kernel.columns]) if fit.kernel else sizes[:0]
    steps = np.unique(sizes.take(np.searchsorted(sizes, entries[entries <= sizes[-1]])))
    if fit.kernel and steps.size:
        related = iter(fit.kernel.predict(design, rows, entries <= steps[:, None])[:, scored])
    found = np.zeros((3, len(scored), len(rows)))
    ends = [
        (first + each.sizes.searchsorted(np.append(-1, sizes), "right")).tolist()
        for each in linears
    ]
    for number, size in enumerate(sizes.tolist()):
        for part, linear in enumerate(linears):
            if (start := ends[part][number]) < (end := ends[part][number + 1]):
                found[part] += linear.model.along[start:end, scored].T @ axes[part][start:end]
        if size in steps:
            found[2] = next(related)
        yield found


def nonnegative(gram: Floats, products: Floats) -> Floats:
    """Least squares without negative coefficients, for a few regressors."""
    used, coef = np.flatnonzero(gram.diagonal() > 1e-12), np.zeros(len(products))
    while used.size:
        own = gram[used][:, used]
        found = np.linalg.solve(own + 1e-6 * np.diag(own.diagonal()), products[used])
        if found.min() >= 0:
            coef[used] = found
            break
        used = np.delete(used, found.argmin())
    return coef


def ratios(
    tops: Floats | Singles, bottom: Floats, clusterings: list[Indices]
) -> tuple[Floats, Floats]:
    """Each sum over that of `bottom`; and its standard error by the delta method, over the rows or
    over whichever clusters give more.
    """
    total = bottom.sum() or 1
    shares = tops.sum(axis=1, dtype=np.float64) / total
    variances = np.zeros(len(tops))
    for k, (top, share) in enumerate(zip(tops, shares, strict=True)):
        parts = top - share * bottom
        sums = [parts, *(np.bincount(clusters, parts) for clusters in clusterings)]
        variances[k] = max(each @ each for each in sums)
    return shares, np.sqrt(variances) / total


def _p_of_predictions(design: Design, folds: Indices, parts: list[Floats], masses: Floats) -> float:
    """Whether any of the `parts` follows the target within the folds. One-sided, by Cauchy's rule.

    Two rows can each be in the other's prediction, which at most doubles the variance. A series is
    whitened to suit the errors of the best part, so that two walks do not seem related.
    """
    found = np.concatenate(parts)
    if not len(found := found[found.any(axis=(1, 2))]):
        return 1

    def centred(values: Floats | Singles) -> Floats:
        return values - means_by(folds, values)[:, folds]

    plain, responses = replace(design, whitening=None), len(design.terms) + design.responses.scored
    target = plain.regression.residuals(plain.nuisance_regressors, responses.tolist()) / design.roots
    if design.study.times is not None:
        errors = (centred(target - part) for part in found)
        design, _ = plain.whitened(design.study, min(errors, key=np.linalg.norm))
    left = centred(whitened(design.stages, target)) * masses**2
    sums = np.array([(left * centred(whitened(design.stages, part))).sum(axis=0) for part in found])
    variances = np.square(sums).sum(axis=1)
    for clusters in design.clusterings:
        variances = np.maximum(variances, [np.square(np.bincount(clusters, x)).sum() for x in sums])
    return float(cauchy(special().ndtr(-sums.sum(axis=1) / np.sqrt(2 * variances + 1e-300))))
