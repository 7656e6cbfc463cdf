"""How the columns act, all read from one GLM for each outcome: sizes, shapes, partners, pictures.

That model has the design, the columns' slopes, and those of the selected curves and products that
it needs on its own scale.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import gram_of, inverse_cholesky
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.glm import Estimate, Outcome, fit_glm
from fuzzyrough._learned.pvalues import special
from fuzzyrough._learned.regression import ALONE, singly, slices_of
from fuzzyrough._learned.whitening import absorbing, codes_of, means_by, whitened
from fuzzyrough._table.columns import lines_of
from fuzzyrough._table.scratch import is_mapped, mapped_lines

Shape: TypeAlias = Literal["rises", "falls", "bends", "by category", "by gaps"]

#: A curve, a product or a group's mean stays in the model from this z on.
_CLEAR = 3
#: A curve is monotone if a monotone one is within this share of its variance.
_WIGGLE = 0.12
#: The indicators of all nominal columns, and those that each has in any case; and the outcomes.
_MOST_INDICATORS, _FEWEST_INDICATORS, _MOST_OUTCOMES = 256, 32, 16
#: The pictures; the parts of each, and the rows of a part at least.
_MOST_PICTURES, _MOST_PARTS, _PART_ROWS = 24, 10, 20


class Level(NamedTuple):
    """A cell as the user knows it, and its place in the order of its column's categories."""

    cell: object
    key: Any


#: From a column and a row of the design.
Levels: TypeAlias = Callable[[int, int], Level]


@dataclass(frozen=True)
class Contrast:
    column: int
    #: The first against the second.
    cells: tuple[object, object]
    subject: object
    #: With its 95% interval.
    values: tuple[float, float, float]
    scale: str


@dataclass(frozen=True)
class Picture:
    column: int
    #: A typical cell of each part, or `Ellipsis` for all other categories.
    cells: list[object]
    counts: list[int]
    n_ordered: int
    #: By title: the adjusted mean in each part, and the ends of its interval.
    means: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Effects:
    contrasts: list[Contrast]
    #: With the class or the target that each speaks of.
    shapes: dict[int, tuple[Shape, object]]
    partners: dict[int, int]
    pictures: list[Picture]


def effects_of(
    design: Design, columns: list[int], curves: Indices, pairs: Indices, levels: Levels
) -> Effects:
    """Of the `columns`. `curves` and `pairs` are the terms and the products that may be needed."""
    if not columns:
        return Effects([], {}, {}, [])
    matrix = _matrix(design, columns, curves, pairs)
    own = [
        _Column.of(design, matrix, column, levels)
        for column in columns
        if (matrix.owners == column).all(axis=1).any()
    ]
    models = [
        _fitted(design, matrix, outcome)
        for family in design.families
        for outcome in family.outcomes()
    ][:_MOST_OUTCOMES]
    is_partnered = np.any([model.is_used for model in models], axis=0) & matrix.is_product
    if is_partnered.any() and len(design.families) == 1:
        for outcome in design.family.rival_outcomes():
            is_partnered &= _fitted(design, matrix, outcome).is_used
    partners = dict[int, int]()
    for a, b in matrix.owners[is_partnered][::-1].tolist():
        partners |= {a: b, b: a}

    contrasts, shapes = list[Contrast](), dict[int, tuple[Shape, object]]()
    for each in own:
        best = max(models, key=lambda model: model.strength(each.is_own))
        shape = each.shape(best)
        # Where a column only acts with another, its own direction would be noise.
        if shape and (each.column not in partners or best.strength(each.is_own) > _CLEAR**2):
            shapes[each.column] = shape, best.outcome.subject
    for model in (model for model in models if model.estimate.freedom >= 2):
        contrasts += _contrasts(design, model, own, levels)
    contrasts.sort(key=lambda contrast: columns.index(contrast.column))
    # Several targets have no axis in common.
    shown = models[: len(design.family.outcomes())]
    pictures = [each.picture(design, shown, levels) for each in own[:_MOST_PICTURES]]
    return Effects(contrasts, shapes, partners, pictures)


@dataclass(frozen=True)
class _Matrix:
    """The regressors, from the constant on."""

    X: Singles
    #: Each one's term and its two columns, or −1.
    terms: Indices
    owners: Indices
    is_optional: Mask
    #: The slopes, with those that others explain; and their part in each such linear dependence.
    slopes: list[int]
    aliases: Floats

    @property
    def is_product(self) -> Mask:
        return np.asarray(self.owners[:, 0] != self.owners[:, 1])


def _lines(design: Design, terms: Indices) -> Iterator[Singles]:
    return (design.values(term[None])[0] for term in terms)


def _stacked(design: Design, lines: Iterable[Singles]) -> Singles:
    """Held where the design's cells are."""
    return mapped_lines(lines) if is_mapped(design.cells) else np.array([*lines])


def _matrix(design: Design, columns: list[int], curves: Indices, pairs: Indices) -> _Matrix:
    terms = design.terms
    most = max(_FEWEST_INDICATORS, _MOST_INDICATORS // max(1, terms.is_nominal[columns].sum()))
    slopes = [k for column in columns for k in terms.slopes_of([column])[:most]]
    is_present = ~design.is_feature
    is_present[columns] = True
    optional = np.vstack([curves[curves[:, 1] == ALONE], pairs])
    optional = optional[is_present[design.columns_of(optional)].all(axis=1)]
    optional = optional[(optional[:, 1] != ALONE) | ~np.isin(optional[:, 0], slopes)]
    used = np.vstack([singly(slopes), optional])
    means = design.nuisance[:0]
    if (groups := design.study.groups) is not None:
        # After Mundlak: with its groups' means beside it, a slope is the one within groups.
        groups, values = codes_of(groups), design.values(singly(slopes))
        means = means_by(groups, values)[:, groups].astype(np.float32)
        means = means[((means - values).std(axis=1) > 1e-3) & (means.std(1) > 1e-3)]
    padding = [(len(design.nuisance), len(means)), (0, 0)]
    X = _stacked(design, chain(design.nuisance, _lines(design, used), means))
    numbers, owners = (
        np.pad(x, padding, constant_values=-1) for x in (used, design.columns_of(used))
    )
    # What the earlier regressors explain wholly has no effect of its own.
    inner = np.asarray(whitened(absorbing(design.factors, design.weights), X), np.float32)
    axes = inverse_cholesky(gram := gram_of([*inner]))
    is_new = axes.diagonal() > 0
    is_new[0] = True
    aliases = np.eye(len(X))[~is_new] - gram[~is_new] @ axes.T @ axes
    is_optional = np.arange(len(X)) >= len(design.nuisance) + len(slopes)
    return _Matrix(
        X if is_new.all() else _stacked(design, compress(X, is_new)),
        numbers[is_new, 0],
        owners[is_new],
        is_optional[is_new],
        slopes,
        aliases[:, len(design.nuisance) :][:, : len(slopes)],
    )


@dataclass(frozen=True)
class _Model:
    outcome: Outcome
    weights: Floats
    is_used: Mask
    estimate: Estimate

    @property
    def coef(self) -> Floats:
        coef = np.zeros(len(self.is_used))
        coef[self.is_used] = self.estimate.coef
        return coef

    def strength(self, is_own: Mask) -> float:
        """The sum of some coefficients' z², over their number."""
        at, estimate = is_own[self.is_used], self.estimate
        variances = estimate.dispersion * estimate.bread.diagonal()[at] + 1e-300
        return float((np.square(estimate.coef[at]) / variances).sum() / max(1, at.sum()))


def _fitted(design: Design, matrix: _Matrix, outcome: Outcome) -> _Model:
    """With those of the optional regressors that survive a backward elimination."""
    weights, outcome = design.weights * ~np.isnan(outcome.y) + 1e-12, outcome.filled()
    stages = design.whitening.stages if design.whitening and outcome.direction > 0 else []
    fit = partial(
        fit_glm,
        outcome,
        weights=weights,
        stages=stages,
        factors=design.factors,
        slices=slices_of(design.blocks),
    )
    estimate = fit(matrix.X)
    is_used, coef, bread = np.ones(len(matrix.X), dtype=bool), estimate.coef, estimate.bread
    if (optional := np.flatnonzero(matrix.is_optional)).size:
        errors, _ = estimate.errors(np.eye(len(coef))[optional], design.clusterings)
        inflations = np.square(errors) / (bread.diagonal()[optional] + 1e-300)
        while (left := np.flatnonzero(is_used[optional])).size:
            at = optional[left]
            squares = np.square(coef[at]) / (bread.diagonal()[at] * inflations[left] + 1e-300)
            if squares.min() > _CLEAR**2:
                break
            k = at[squares.argmin()]
            is_used[k], shares = False, bread[k] / (bread[k, k] + 1e-300)
            coef, bread = coef - shares * coef[k], bread - np.outer(shares, bread[k])
    if not is_used.all():
        start = coef[is_used] if estimate.freedom > len(coef) and not design.factors else None
        estimate = fit(_stacked(design, compress(matrix.X, is_used)), start=start)
    return _Model(outcome, weights, is_used, estimate)


@dataclass(frozen=True)
class _Column:
    """One column, and rows that stand for its levels."""

    column: int
    matrix: _Matrix
    #: Which regressors are its own terms; and which of them marks its gaps.
    is_own: Mask
    is_gap: Mask
    is_nominal: bool
    #: At evenly spaced quantiles of a number; or in each category, the commonest first.
    rows: Indices
    cells: Floats
    #: A row with a gap, if it has any.
    gap: int
    #: The usual contrasts, each as two rows.
    pairs: list[tuple[int, int]]

    @classmethod
    def of(cls, design: Design, matrix: _Matrix, column: int, levels: Levels) -> "_Column":
        terms, is_own = design.terms, (matrix.owners == column).all(axis=1)
        [cells] = lines_of(design.cells, terms.columns[[column]], design.rows)
        is_gap, pairs = is_own & terms.is_gap[matrix.terms], []
        if is_nominal := bool(terms.is_nominal[column]):
            at = np.flatnonzero(terms.owners[matrix.slopes] == column)
            values = _stacked(design, _lines(design, singly(np.take(matrix.slopes, at))))
            rows = values.argmax(axis=1)
            if len(rows) > 1:
                # Two categories cannot be compared if a linear dependence tells them apart.
                along = matrix.aliases[:, at] @ (values[:, rows] - values[:, rows[:1]])
                rows = rows[(np.abs(along) < 1e-3).all(axis=0)]
            else:
                rows = np.array(
                    sorted(
                        [rows[0], matrix.X[is_own].argmin()],
                        key=lambda row: levels(column, row).key,
                    )
                )
            pairs = [
                (row, rows[0]) for row in sorted(rows[1:], key=lambda row: levels(column, row).key)
            ]
        else:
            present = np.flatnonzero(np.isfinite(cells))
            places = (np.arange(1, 20) * (len(present) - 1) + 10) // 20
            rows = present[np.argpartition(cells[present], places)[places]]
            low, high = rows[4], rows[14]
            # Where most cells are equal, the middle of those above or below them serves.
            if cells[low] == cells[high] and (above := present[cells[present] > cells[low]]).size:
                high = _middle(above, cells)
            elif cells[low] == cells[high] and (below := present[cells[present] < cells[low]]).size:
                low = _middle(below, cells)
            pairs = [(high, low)] if cells[high] > cells[low] else []
        gap = int(np.isfinite(cells).argmin())
        return cls(column, matrix, is_own, is_gap, is_nominal, rows, cells[rows], gap, pairs)

    def part_of_eta(self, model: _Model, rows: Any) -> Floats:
        found: Floats = model.coef[self.is_own] @ self.matrix.X[:, rows][self.is_own]
        return found

    def shape(self, model: _Model) -> Shape | None:
        if self.is_nominal and len(self.pairs) != 1:
            return "by category" if self.pairs else None
        if self.is_gap.any() and model.strength(self.is_gap) > model.strength(
            self.is_own & ~self.is_gap
        ):
            return "by gaps"
        if not self.pairs:
            return None
        high, low = self.part_of_eta(model, [*self.pairs[0]])
        if not self.is_nominal:
            curve = self.part_of_eta(model, self.rows) * (1 if high > low else -1)
            monotone = (np.maximum.accumulate(curve) + np.minimum.accumulate(curve[::-1])[::-1]) / 2
            if np.square(curve - monotone).mean() > _WIGGLE * curve.var() + 1e-20:
                return "bends"
        return "rises" if (high - low) * model.outcome.direction > 0 else "falls"

    def contrasted(self, model: _Model) -> list[tuple[int, int]]:
        """A bend is told by both its sides, and gaps count if they matter and are its own."""
        if self.is_nominal:
            return self.pairs
        pairs, middle = self.pairs, self.rows[9]
        if self.shape(model) == "bends":
            pairs = [(self.rows[k], middle) for k in (1, 17) if self.cells[k] != self.cells[9]]
        is_gap = np.isin(self.matrix.slopes, self.matrix.terms[self.is_gap])
        is_own = is_gap.any() and (np.abs(self.matrix.aliases[:, is_gap]) < 1e-3).all()
        if is_own and (not pairs or model.strength(self.is_gap) > _CLEAR**2):
            return [*pairs, (self.gap, middle)]
        return pairs

    def picture(self, design: Design, models: list[_Model], levels: Levels) -> Picture:
        """In each part: the mean of the target if all rows were there, as the other columns are.

        It reads the first block of rows.
        """
        rows = design.rows[: len(models[0].estimate.eta)]
        [own] = lines_of(design.cells, design.terms.columns[[self.column]], rows)
        parts, cells, n_ordered = self._parts(own, levels)
        members = (np.arange(len(cells))[:, None] == parts).astype(np.float32)
        counts = members.sum(axis=1).astype(np.intp)
        picture = Picture(self.column, cells, counts.tolist(), n_ordered)
        for model in models:
            picture.means[model.outcome.title] = self._means(design, model, members)
        return picture

    def _parts(self, cells: Floats, levels: Levels) -> tuple[Indices, list[object], int]:
        """Each row's part, a typical cell of each, and how many lie on the number line."""
        is_present = np.isfinite(cells)
        distinct, rows, counts = np.unique(cells[is_present], return_index=True, return_counts=True)
        rows, parts = np.flatnonzero(is_present)[rows], np.zeros(len(cells), dtype=np.intp)
        if self.is_nominal:
            most = _MOST_PARTS - (len(rows) > _MOST_PARTS)
            shown = np.lexsort((rows, -counts))[:most].tolist()
            shown.sort(key=lambda k: levels(self.column, int(rows[k])).key)
            numbers = np.full(len(rows), len(shown))
            numbers[shown] = range(len(shown))
        else:
            # Equal cells stay in one part.
            numbers, middles = np.arange(len(rows)), np.cumsum(counts) - counts / 2
            if len(rows) > _MOST_PARTS:
                most = int(np.clip(counts.sum() // _PART_ROWS, 3, _MOST_PARTS))
                numbers = codes_of((middles * most // counts.sum()).astype(np.intp))
            centres = np.bincount(numbers, middles * counts) / np.bincount(numbers, counts)
            shown = np.searchsorted(np.cumsum(counts), centres).tolist()
        typical = [levels(self.column, int(rows[k])).cell for k in shown]
        typical += [...] if numbers.max(initial=-1) == len(shown) else []
        parts[is_present] = numbers[np.searchsorted(distinct, cells[is_present])]
        parts[~is_present] = len(typical)
        gap = [] if is_present.all() else [None]
        return parts, [*typical, *gap], 0 if self.is_nominal else len(shown)

    def _means(self, design: Design, model: _Model, members: Singles) -> Floats:
        """By one step of the fit, in which the parts' indicators replace the column's terms."""
        estimate, count = model.estimate, members.shape[1]
        is_own, X, parts = self.is_own[model.is_used], estimate.X, estimate.working(members)
        axes = inverse_cholesky(estimate.gram * np.outer(~is_own, ~is_own))
        left = parts - (parts @ X.T @ axes.T @ axes).astype(np.float32) @ X
        wanted = estimate.coef[is_own].astype(np.float32) @ X[is_own] + estimate.residuals
        # Each part against the mean of all.
        shares = members @ model.weights[:count] / model.weights[:count].sum()
        bread = np.linalg.pinv(
            gram_of([*left]) + model.outcome.ridge * np.eye(len(left)), 1e-6, hermitian=True
        )
        influences = ((np.eye(len(left)) - shares) @ bread).astype(np.float32) @ left
        shifts, sizes = influences @ wanted, np.square(influences)
        scores = influences * estimate.residuals
        variances = sizes.sum(axis=1), np.einsum("cn,cn->c", scores, scores).astype(np.float64)
        errors, freedoms = estimate.sandwich(*variances, scores, sizes, design.clusterings)
        of_mean = estimate.dispersion / (np.square(parts).sum() + 1e-30)
        margins = special().stdtrit(freedoms, 0.975) * np.sqrt(np.square(errors) + of_mean)
        own = self.part_of_eta(model, np.s_[:count])
        rest = estimate.eta - own + np.average(own, weights=model.weights[:count])
        step = -(-count // 1024)
        order, masses = step * np.argsort(rest[::step]), model.weights[:count]
        reached = np.cumsum(masses[order]) / masses[order].sum()
        typical = rest[order[np.searchsorted(reached, (np.arange(32) + 0.5) / 32)]]
        typical += np.average(rest, weights=masses) - typical.mean()
        at = shifts + np.outer([0, -1, 1], margins) * model.outcome.direction
        link = model.outcome.inverse_link(estimate.eta, masses)
        means: Floats = (link(at[..., None] + typical) / len(typical)).sum(axis=-1)
        return means


def _middle(rows: Indices, cells: Floats) -> Any:
    return rows[np.argpartition(cells[rows], len(rows) // 2)[len(rows) // 2]]


def _contrasts(design: Design, model: _Model, own: list[_Column], levels: Levels) -> list[Contrast]:
    asked = [(each, pair) for each in own for pair in each.contrasted(model)]
    if not asked:
        return []
    X = own[0].matrix.X
    differences = [(X[:, a] - X[:, b].astype(np.float64)) * x.is_own for x, (a, b) in asked]
    vectors = np.array(differences, dtype=np.float64)[:, model.is_used]
    outcome = model.outcome
    errors, freedoms = model.estimate.errors(vectors, design.clusterings)
    margins = special().stdtrit(freedoms, 0.975) * errors
    values = outcome.reported(vectors @ model.estimate.coef + np.outer([0, -1, 1], margins))
    return [
        Contrast(
            each.column,
            (levels(each.column, a).cell, levels(each.column, b).cell),
            outcome.subject,
            (estimate, low, high),
            outcome.scale,
        )
        for (each, (a, b)), (estimate, low, high) in zip(asked, values.T.tolist(), strict=True)
    ]
