"""How a column acts, and which other column is most like it."""

from typing import Literal, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices
from fuzzyrough._learned.evidence import Evidence
from fuzzyrough._learned.regression import times
from fuzzyrough._learned.study import Study
from fuzzyrough._learned.terms import Terms

Shape: TypeAlias = Literal["rises", "falls", "bends", "by category", "by gaps"]

#: A polynomial counts towards a curve from this deviate on, and from this share of the largest.
_CLEAR, _LEAST_SHARE = 3, 0.1
#: A curve is monotone if a monotone one is within this share of its variance.
_WIGGLE = 0.12
#: Columns are compared by their first few terms: those of a number, and those of categories.
_COMPARED_TERMS = 2, 8


def shape_of(terms: Terms, evidence: Evidence, column: int, is_chosen: bool) -> tuple[Shape, int]:
    """Also the place, among the tested goals, of the one on which it acts most.

    A chosen column is judged beside the others if it shows there, and any other by its stronger
    test.
    """
    is_beside = evidence.p_beside[column] < max(
        1e-3 * is_chosen, np.nan_to_num(evidence.p_alone[column], nan=1)
    )
    own = terms.of([column])
    found = np.nan_to_num((evidence.beside if is_beside else evidence.alone)[:, own])
    goal = int(np.square(found).sum(axis=1).argmax())
    if terms.is_nominal[column]:
        return "by category", goal
    z, levels = found[goal], terms.basis.levels(column).astype(np.float64)
    is_polynomial = np.abs(levels[:, :-1]).max(axis=1) > 0
    if levels[-1, -1] and z[-1] ** 2 >= np.square(z[is_polynomial]).sum():
        return "by gaps", goal
    slope, z = z[np.abs(z[: 2 - is_polynomial[1:2].sum()]).argmax()], z[is_polynomial]
    # The polynomials are orthonormal, so their deviates are their coefficients, up to one factor.
    is_clear = np.abs(z) >= max(_CLEAR, _LEAST_SHARE * np.abs(z).max())
    is_clear[0] = True
    codes, shares = terms.codes(column)
    curve = times((z * is_clear)[None], levels[is_polynomial][:, codes])[0] * np.sign(slope)
    monotone = (np.maximum.accumulate(curve) + np.minimum.accumulate(curve[::-1])[::-1]) / 2
    if (shares * (curve - monotone) ** 2).sum() > _WIGGLE * (shares * curve**2).sum():
        return "bends", goal
    return "rises" if slope > 0 else "falls", goal


def similarities(study: Study, among: list[int]) -> Floats:
    """For every column and each of `among`: the share of that one's first terms which it explains.

    It is about their squared correlation, and is exact where the column's terms are uncorrelated.
    """
    terms, part = study.terms, study.rows.local[0]
    lines = [terms.of([k], _COMPARED_TERMS[int(terms.is_nominal[k])]) for k in among]
    flat: Indices = np.array([term for some in lines for term in some], dtype=np.intp)
    found = np.zeros((len(terms.columns), len(among)))
    if not flat.size:
        return found
    sums = part.block.cross(flat.tolist(), np.eye(len(flat)), part.runner)
    squares = sums[:, -1] + 1e-9
    shared = np.square(sums[:, :-1]) / squares[:, None] / squares[flat]
    # A value mostly repeats the first polynomial.
    shared[terms.values - 1] = np.maximum(shared[terms.values - 1], shared[terms.values])
    shared[terms.values] = 0
    for k, at in enumerate(np.split(shared, np.cumsum([*map(len, lines)])[:-1], axis=1)):
        found[:, k] = np.bincount(terms.owners, at.sum(axis=1), len(found)) / max(1, at.shape[1])
    return found.clip(max=1)
