"""The curve: what the first so many items of each fold's own order predict of its held-out rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.path import Fit, Linear, longest_order
from fuzzyrough._learned.pvalues import cauchy, special
from fuzzyrough._learned.whitening import means_by, whitened

#: Every size is tried up to so many past the model's own, or up to the most; and then these.
_FURTHER_SINGLY, _MOST_SINGLY = 12, 64
_LARGER_SIZES = 15, 20, 25, 30, 35, 40, 50, 60, 70, 85, 100, 125, 150, 200, 300, 400
#: Two sizes differ from so many paired errors on. That leaves out the chance in the weights of the
#: mix, which is worth up to so many rows' errors.
_PAIRED_Z, _MIX_ROWS = 1.64, 4
#: In standard errors, the half-width of a 50% interval. A whole one costs 1.5 points in `wide.py`.
_PROBABLE = 0.674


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
        """Among the sizes other than 0. One is told from the best by the probable error of that,
        or by a paired test, which is the keener where rows are many.
        """
        best = 1 + self.scores[1:].argmax()
        margins = np.minimum(_PROBABLE * self.errors[best], self.paired_margins)
        return int(self.sizes[1:][(self.scores >= self.scores[best] - margins)[1:]][0])


def sizes_of(design: Design, fit: Fit, wanted: int | None) -> Indices:
    """The sizes to try."""
    every, largest = min(_MOST_SINGLY, fit.n_modelled + _FURTHER_SINGLY), longest_order(design)
    larger = [size for size in _LARGER_SIZES if every < size <= largest]
    return np.unique(np.clip([*range(every + 1), *larger, wanted or 0], 0, len(fit.order)))


def curve_of(design: Design, folds: list[Fold], sizes: Indices) -> Curve:
    """At each size the three parts of the fit are mixed, with the weights that err least."""
    if not folds:
        zeros = np.zeros(len(sizes))
        return Curve(sizes, zeros + design.family.chance, zeros, zeros, 1)
    held = _HeldOut(design, folds, sizes)
    losses, probes = np.empty((len(sizes), len(held.design)), np.float32), list[Singles]()
    for number, size in enumerate(sizes.tolist()):
        parts = held.next_parts()
        losses[number] = held.losses(parts)
        if size.bit_count() == 1 or size == sizes[-1]:
            probes.append(parts)
    total, clusterings = held.total, held.design.clusterings
    shares, errors = ratios(losses, total, clusterings)
    best = 1 + int(shares[1:].argmin()) if len(sizes) > 1 else 0
    losses -= losses[best].copy()
    # A pair of rows is in the losses of both.
    factor, (_, paired) = 2 if held.own_losses else 1, ratios(losses, total, clusterings)
    return Curve(
        sizes=sizes,
        scores=1 - shares if total.any() else np.full(len(sizes), design.family.chance),
        errors=factor * errors,
        paired_margins=_PAIRED_Z * factor * paired + _MIX_ROWS * shares[best] / len(total),
        p=_p_of_predictions(held.design, held.folds, probes, held.masses),
    )


class _HeldOut:
    """The held-out rows of all folds, and their predictions at one size after another."""

    def __init__(self, design: Design, folds: list[Fold], sizes: Indices) -> None:
        folds = sorted(folds, key=lambda fold: fold.held_out[0])
        rows = np.concatenate([fold.held_out for fold in folds])
        self.design = held = design.take(ascending := np.sort(rows))
        # Rows are joined fold by fold, and put back in order.
        self._back = slice(None) if (rows == ascending).all() else np.argsort(rows)
        self.folds = np.repeat(range(len(folds)), [len(x.held_out) for x in folds])[self._back]
        self._streams = [
            _predictions(held, fold.fit, np.searchsorted(ascending, fold.held_out), sizes)
            for fold in folds
        ]
        responses, scored = held.responses, held.responses.scored
        truth = responses.values[scored]
        ends = truth.min(axis=1, keepdims=True), truth.max(axis=1, keepdims=True)
        self._baseline = self._joined()[0].clip(*ends)
        self._room = ends[0] - self._baseline, ends[1] - self._baseline
        self.masses = np.sqrt(responses.shares[scored, None], dtype=np.float32) * held.roots
        self.masses *= 1 if responses.is_known is None else responses.is_known[scored]
        self._target = whitened(held.stages, truth - self._baseline) * self.masses
        self.own_losses = held.family.losses(self.folds, held.weights)
        #: Each row's loss without any column.
        self.total: Floats = np.square(self._target).sum(axis=0, dtype=np.float64)
        if self.own_losses:
            _, self.total = self.own_losses(self._baseline)

    def _joined(self) -> Singles:
        return np.concatenate([*map(next, self._streams)], axis=2)[..., self._back]

    def next_parts(self) -> Singles:
        """What they add to the nuisance terms. No prediction lies beyond the target's range."""
        parts = self._joined()
        np.minimum(
            np.maximum(parts[:2], self._room[0], out=parts[:2]), self._room[1], out=parts[:2]
        )
        return parts

    def losses(self, parts: Singles) -> Floats | Singles:
        stages, white = self.design.stages, parts * self.masses
        if stages:
            # The relation's prediction is white already.
            white[:2] = [whitened(stages, part) * self.masses for part in parts[:2]]
        flat = white.reshape(len(white), -1)
        gram = (flat @ flat.T).astype(np.float64)
        weights = nonnegative(gram, flat @ self._target.ravel()).astype(np.float32)
        if self.own_losses:
            return self.own_losses(self._baseline + np.tensordot(weights, parts, 1))[0]
        mix = (weights @ flat).reshape(self._target.shape)
        if not stages:
            np.maximum(mix, self._room[0] * self.masses, out=mix)
            np.minimum(mix, self._room[1] * self.masses, out=mix)
        # About one weight is fitted to these rows, which flatters it as by Akaike.
        optimism = 1 + 2 * bool(gram.any()) / self._target.size
        return np.asarray(np.square(self._target - mix).sum(axis=0) * optimism)


def _predictions(design: Design, fit: Fit, rows: Indices, sizes: Indices) -> Iterator[Singles]:
    """By part, scored response and row: first the nuisance terms', then what each size adds."""
    scored, nuisance = design.responses.scored, design.nuisance[:, rows]
    own = replace(design, whitening=None).take(rows)
    first, linears = len(nuisance), (fit.least_squares, fit.ridge)

    def coordinates(linear: Linear) -> Floats:
        used = first + int(np.searchsorted(linear.sizes, sizes[-1], side="right"))
        values = own.values(linear.terms[: used - first])
        return linear.model.axes[:used, :used] @ np.vstack([nuisance, values])

    axes = [*map(coordinates, linears)]
    yield (linears[0].model.along[:first, scored].T @ axes[0][:first])[None].astype(np.float32)

    entries = fit.sizes_of(design.items[fit.kernel.columns]) if fit.kernel else sizes[:0]
    steps = np.unique(sizes.take(np.searchsorted(sizes, entries[entries <= sizes[-1]])))
    if fit.kernel and steps.size:
        related = iter(fit.kernel.predict(design, rows, entries <= steps[:, None])[:, scored])
    found = np.zeros((3, len(scored), len(rows)), dtype=np.float32)
    ends = [
        (first + each.sizes.searchsorted(np.append(-1, sizes), "right")).tolist()
        for each in linears
    ]
    for number, size in enumerate(sizes.tolist()):
        for part, linear in enumerate(linears):
            if (start := ends[part][number]) < (end := ends[part][number + 1]):
                found[part] += np.dot(
                    linear.model.along[start:end, scored].T, axes[part][start:end]
                )
        if size in steps:
            found[2] = next(related)
        yield found


def nonnegative(gram: Floats, products: Floats | Singles) -> Floats:
    """Least squares without negative coefficients, for a few regressors."""
    used, coef = np.flatnonzero(gram.diagonal() > 1e-12), np.zeros(len(products))
    while used.size:
        own = gram[used][:, used]
        found = np.linalg.solve(own + 1e-5 * np.diag(own.diagonal()), products[used])
        if found.min() >= 0:
            coef[used] = found
            break
        used = np.delete(used, found.argmin())
    return coef


def ratios(
    tops: Iterable[Floats | Singles], bottom: Floats, clusterings: list[Indices]
) -> tuple[Floats, Floats]:
    """Each sum over that of `bottom`; and its standard error by the delta method, over the rows or
    over whichever clusters give more.
    """
    total, shares, variances = bottom.sum() or 1, list[float](), list[float]()
    for top in tops:
        shares.append(float(top.sum(dtype=np.float64) / total))
        parts = top - shares[-1] * bottom
        sums = [parts, *(np.bincount(clusters, parts) for clusters in clusterings)]
        variances.append(max(float(each @ each) for each in sums))
    return np.array(shares), np.sqrt(variances) / total


def _p_of_predictions(
    design: Design, folds: Indices, parts: list[Singles], masses: Singles
) -> float:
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
    target = (
        plain.regression.residuals(plain.nuisance_regressors, responses.tolist()) / design.roots
    )
    if design.study.times is not None:
        errors = (centred(target - part) for part in found)
        design, _ = plain.whitened(design.study, min(errors, key=np.linalg.norm))
    left = centred(whitened(design.stages, target)) * masses**2
    sums = np.array([(left * centred(whitened(design.stages, part))).sum(axis=0) for part in found])
    variances = np.square(sums).sum(axis=1)
    for clusters in design.clusterings:
        variances = np.maximum(variances, [np.square(np.bincount(clusters, x)).sum() for x in sums])
    return float(cauchy(special().ndtr(-sums.sum(axis=1) / np.sqrt(2 * variances + 1e-300))))
