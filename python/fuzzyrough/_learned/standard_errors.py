"""How large a sum of products over the rows can be by chance."""

import numpy as np

from fuzzyrough._base.types import Singles
from fuzzyrough._core import products
from fuzzyrough._learned.samples import Sample


def z_scores(sample: Sample, shapes: Singles, pulls: Singles) -> Singles:
    """By shape and target: the size of a sum over its standard error.

    The error is the larger of two: that of shuffled units, which a few wild rows can exceed,
    and that of the terms themselves, which a rare value in a rare class falls short of.
    In time there is a third, for what outlasts a unit or reaches across units.
    """
    problem = sample.problem
    if problem.n_units == problem.n_rows:
        means, totals = shapes, pulls
        observed = products(np.square(shapes), np.square(pulls))
    else:
        sizes = sample.by_unit(np.ones_like(sample.masses))
        means, totals = sample.by_unit(shapes) / sizes, sample.by_unit(pulls)
        terms = (np.square(sample.by_unit(shapes * pull)).sum(axis=1) for pull in pulls)
        observed = np.column_stack([*terms])
    shuffled = np.square(means).mean(axis=1)[:, None] * np.square(totals).sum(axis=1)
    variances = np.maximum(observed, shuffled)
    if problem.order:
        variances = np.maximum(variances, _of_shifts(means, totals))
    if moments := sample.moments:
        roots = np.sqrt(moments.sizes).astype(np.float32)
        shared = _of_shifts(moments.sums(shapes) / roots, moments.sums(pulls) / roots)
        # Independent rows give this share of their variance to the moments' means as well.
        variances += (shared - variances * (len(roots) / len(sample.rows))).clip(min=0)
    z: Singles = np.abs(products(shapes, pulls)) / np.sqrt(variances + 1e-6)
    return z


def _of_shifts(ours: Singles, theirs: Singles) -> Singles:
    """The mean square of the sums of products, over all circular shifts of one line in time.

    Unlike a shuffle, a shift leaves a line as smooth as it was.
    """
    length = ours.shape[1]
    powers = (np.square(np.abs(np.fft.fft(lines))) / length for lines in (ours, theirs))
    return products(*(np.ascontiguousarray(power, dtype=np.float32) for power in powers))
