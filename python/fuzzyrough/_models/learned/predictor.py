"""A fitted predictor. Its fields are plain data, and are stored in pickles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrough._base.control import Runner
from fuzzyrough._base.types import Floats, Indices, Mask, Singles
from fuzzyrough._core import points_of
from fuzzyrough._learned.kernel import Points, Scale, predicted
from fuzzyrough._learned.terms import Terms
from fuzzyrough._models.neighbours import Pairs
from fuzzyrough._table.columns import lines_of
from fuzzyrough._table.dates import sources, with_calendar
from fuzzyrough._table.schema import UNSEEN
from fuzzyrough._table.sparse import Matrix

_LISTED_ROWS = 10
#: The steps in which a probability's change is shared among the columns.
_PATH_STEPS = 16


@dataclass(frozen=True, kw_only=True)
class Sum:
    """A sum of terms, and of products of two, for each score."""

    #: The fields of `Terms`.
    terms: dict[str, Any]
    #: For each line, its two terms; the second is −1 unless it is a product.
    factors: Indices
    #: By score, then by line.
    slopes: Floats

    def __call__(self, cells: Matrix, runner: Runner) -> Floats:
        scores = np.zeros((len(self.slopes), len(cells)))
        for slopes, line in zip(self.slopes.T, self._lines(cells, runner), strict=True):
            scores += slopes[:, None] * line
        return scores

    def by_column(self, cells: Matrix, runner: Runner) -> Iterator[tuple[int, Floats]]:
        """Each column's parts of the scores. The two columns of a product have half of it each."""
        terms = Terms(**self.terms)
        lines = zip(self.factors, self.slopes.T, self._lines(cells, runner), strict=True)
        for factors, slopes, line in lines:
            for column in (columns := terms.columns[terms.owners[factors[factors >= 0]]].tolist()):
                yield column, slopes[:, None] * line / len(columns)

    def _lines(self, cells: Matrix, runner: Runner) -> Iterator[Singles]:
        rows = np.arange(len(cells))
        block = Terms(**self.terms).block(cells, rows, np.ones(len(rows), np.float32), runner)
        for one, other in self.factors.tolist():
            yield block.plain([one] if other < 0 else [one, other]).prod(axis=0)


@dataclass(frozen=True, kw_only=True)
class Neighbours:
    """Training rows under the learned relation, and the lines that are averaged over them."""

    columns: list[int]
    weights: Singles
    scales: list[Scale]
    caps: Singles
    #: For each column: whether so few training rows have a gap in it that a gap says nothing.
    #: Such a gap, and an unseen category, then leave the column out for that row.
    lacks_gaps: Mask | None
    #: The rows' positions in the training table, their points, and their masses.
    rows: Indices
    cells: Singles
    masses: Singles
    #: The mass that stands for knowing nothing, at which the lines are 0.
    prior: float
    lines: Singles

    def __call__(self, cells: Matrix, runner: Runner, masks: Mask | None = None) -> Singles:
        """By model, line and row. `masks` give each model's columns; by default one has all."""
        masks = np.ones((1, len(self.columns)), dtype=bool) if masks is None else masks
        found = np.zeros((len(masks), len(self.lines), len(cells)), dtype=np.float32)
        if not self.columns:
            return found
        lines = self._cells(cells)
        points, is_void = points_of(lines, self.scales, runner)[0], np.zeros(lines.shape, bool)
        if self.lacks_gaps is not None:
            is_nominal = np.array([scale is None for scale in self.scales])[:, None]
            is_void = np.where(
                is_nominal, lines == UNSEEN, ~np.isfinite(lines) & self.lacks_gaps[:, None]
            )
        references = Points(self.cells, self.caps, self.lines, np.zeros(len(self.rows), np.uint32))
        patterns, kinds = np.unique(np.packbits(is_void, axis=0), return_inverse=True, axis=1)
        for kind in range(patterns.shape[1]):
            rows = np.flatnonzero(kinds.ravel() == kind)
            models = self.weights * (masks & ~is_void[:, rows[0]])
            queries = points.take(rows, axis=1), np.ones(len(rows), np.uint32)
            found[..., rows] = predicted(
                references, self.masses, models, queries, runner, self.prior
            )
        return found

    def nearest(self, cells: Matrix, k: int | None, runner: Runner) -> tuple[Indices, Floats]:
        """The nearest training rows, and their relations."""
        weights, points = (
            self.weights.astype(np.float64),
            points_of(self._cells(cells), self.scales, runner)[0],
        )
        queries, references = (
            np.ascontiguousarray(each.T * weights) for each in (points, self.cells)
        )
        found, distances = Pairs(queries, references, self.caps * weights, 1).nearest(
            k or _LISTED_ROWS, runner
        )
        return self.rows[found], np.exp(-distances)

    def _cells(self, cells: Matrix) -> Floats:
        return lines_of(cells, np.array(self.columns, dtype=np.intp), np.arange(len(cells)))


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """A score for each class, or one for a number: a constant, a sum of terms, and the neighbours'.

    Classes' scores are their log odds. A number's goes through a link.
    """

    constants: Floats
    #: The fields of a `Sum`, if there is one, and of the `Neighbours`.
    sum: dict[str, Any] | None
    neighbours: dict[str, Any]
    #: For classes, the neighbours' first lines are the indicators less these shares. The logarithm
    #: of their mean, plus the floor, has the slope `power`. Any further lines add to the scores.
    shares: Floats | None = None
    floor: float = 0
    power: float = 0
    #: For a number: some scores, and halves of the numbers that they stand for.
    link: tuple[Floats, Floats] | None = None
    #: The columns whose calendar parts follow the table's own.
    dates: Sequence[int] = ()

    def predict(self, cells: Matrix, runner: Runner) -> Floats:
        """A line for each class's probability, or one for the number."""
        cells = with_calendar(cells, self.dates)
        scores = (
            self.constants[:, None]
            + self._of_neighbours(Neighbours(**self.neighbours)(cells, runner))[0]
        )
        return self.output(scores + Sum(**self.sum)(cells, runner) if self.sum else scores)

    def nearest(self, cells: Matrix, k: int | None, runner: Runner) -> tuple[Indices, Floats]:
        return Neighbours(**self.neighbours).nearest(with_calendar(cells, self.dates), k, runner)

    def widths(self, n_columns: int) -> Floats:
        """A date has the least of its parts'."""
        widths, origins = np.full(n_columns, np.inf), sources(n_columns, self.dates)
        np.minimum.at(widths, origins[self.neighbours["columns"]], 1 / self.neighbours["weights"])
        return widths

    def output(self, scores: Floats) -> Floats:
        return 2 * np.interp(scores, *self.link) if self.link else softmax(scores)

    def _of_neighbours(self, means: Singles) -> Floats:
        """Their part of the scores, which is 0 if they say nothing."""
        if self.shares is None:
            return means.astype(np.float64)
        count, shares = len(self.shares), self.shares[:, None]
        scores = self.power * log_odds(means[:, :count], shares, self.floor)
        return scores + means[:, count:] if means.shape[1] > count else scores

    def explain(self, cells: Matrix, runner: Runner) -> Floats:
        """By row: each column's share of its prediction, and then the baseline.

        A term belongs to its column. The neighbours' part is what each column adds to the relation,
        averaged over the order of the weights and its reverse. The link's change from the constants
        is shared out along the straight path of the scores.
        """
        parts, neighbours = dict[int, Floats](), Neighbours(**self.neighbours)
        extended, origins = with_calendar(cells, self.dates), sources(cells.shape[1], self.dates)
        for column, part in Sum(**self.sum).by_column(extended, runner) if self.sum else ():
            parts[column] = parts.get(column, 0) + part
        ranks = np.argsort(np.argsort(-neighbours.weights, kind="stable"))
        for order in (ranks, len(ranks) - 1 - ranks) if len(ranks) else ():
            means = neighbours(extended, runner, np.arange(len(ranks))[:, None] >= order)
            steps = np.diff(self._of_neighbours(means), axis=0, prepend=0)
            for column, step in zip(neighbours.columns, steps[order], strict=True):
                parts[column] = parts.get(column, 0) + step / 2

        rows, start = np.arange(len(cells)), self.constants[:, None] + np.zeros(len(cells))
        change, outputs = sum(parts.values(), 0 * start), self.predict(cells, runner)
        which = outputs.argmax(axis=0) if len(outputs) > 2 else np.full(len(rows), len(outputs) - 1)
        baseline, slopes = self.output(start)[which, rows], np.zeros_like(start)
        if self.link:
            slopes += (outputs - baseline) / np.where(change == 0, np.inf, change)
        for step in () if self.link else (np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS:
            p = softmax(start + step * change)
            slopes += p[which, rows] * ((np.arange(len(p))[:, None] == which) - p) / _PATH_STEPS
        shares = np.zeros((len(rows), cells.shape[1] + 1))
        for column, part in parts.items():
            shares[:, origins[column]] += (slopes * part).sum(axis=0)
        # What rounding and the path's steps have left over.
        sizes, left = np.abs(shares), outputs[which, rows] - baseline - shares.sum(axis=1)
        shares += sizes * (left / (sizes.sum(axis=1) + 1e-300))[:, None]
        shares[:, -1] = outputs[which, rows] - shares.sum(axis=1)
        return shares


def constant(value: float) -> Predictor:
    """For a number that never varied."""
    none = np.zeros(0, dtype=np.float32)
    neighbours = Neighbours(
        columns=[],
        weights=none,
        scales=[],
        caps=none,
        lacks_gaps=None,
        rows=np.zeros(1, dtype=np.intp),
        cells=none.reshape(0, 1),
        masses=np.ones(1, dtype=np.float32),
        prior=0,
        lines=np.zeros((1, 1), dtype=np.float32),
    )
    link = np.zeros(1), np.array([value / 2])
    return Predictor(constants=np.zeros(1), sum=None, neighbours=vars(neighbours), link=link)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=0))
    shares: Floats = odds / odds.sum(axis=0)
    return shares


def log_odds(moves: Singles | Floats, shares: Floats, floor: float) -> Floats:
    """Of classes whose `shares` the neighbours have moved, against those shares."""
    moved: Floats = (np.maximum(shares + moves, 0) + floor).clip(min=1e-300) / (shares + floor)
    return np.log(moved)


def from_format_1(fitted: dict[str, Any], ends: tuple[float, float] | None) -> dict[str, Any]:
    """Format 1 had neighbours only, with a `sharpness` for their slope."""
    kept = {name: fitted[name] for name in Neighbours.__annotations__ if name in fitted}
    means, targets, sharpness = fitted["means"], fitted["targets"], fitted["sharpness"]
    if ends is None:
        lines = (np.arange(len(means))[:, None] == targets) - means[:, None]
        rest = {"constants": np.log(fitted["frequencies"]), "shares": means, "power": sharpness}
    else:
        lines = sharpness * (targets - means)[None]
        rest = {"constants": means, "link": (np.array([0.0, 1.0]), np.array(ends) / 2)}
    neighbours = kept | {"lines": lines.astype(np.float32), "lacks_gaps": None}
    return vars(Predictor(sum=None, neighbours=neighbours, **rest))
