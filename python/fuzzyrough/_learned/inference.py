"""Each column's p-values: by itself, for any relation to the target, and beside all others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._learned import tuning
from fuzzyrough._learned.design import Design
from fuzzyrough._learned.nuisance import curvature_of
from fuzzyrough._learned.path import Fit
from fuzzyrough._learned.pvalues import cauchy, cauchy_by, chi_squared_at, p_values, special
from fuzzyrough._learned.regression import Candidates, Regressors
from fuzzyrough._learned.score_test import Hypothesis, ScoreTest, screen
from fuzzyrough._learned.stepwise import Pool

#: A column with a higher p-value beside the model is not tested beside all other columns.
_SUSPECT = 0.05
#: So many columns are; and so many of a column's terms are predicted from the others.
_MOST_SUSPECTS, _PREDICTED_TERMS = 160, 3
#: Up to so many slopes are all given in that test, if each has so many rows.
_MOST_SLOPES, _ROWS_PER_SLOPE = 160, 3
#: With so small a p-value of its own terms, a column needs no test of the relation.
_BEYOND_DOUBT = 1e-9
#: From this squared correlation on, a column stands in for another in the relation.
_STAND_IN = 0.5
#: Columns are compared by their first few terms: those of a number, and those of categories.
_COMPARED_TERMS = 2, 8
#: The weights of a column's tests before the other columns have had their say: of its slopes and
#: its curves by themselves, of both beside the model, and beside all other columns.
_PRIOR = np.array([0.2, 0.06, 0.35, 0.12, 0.27])
#: That prior counts as so many findings; one column in so many is taken for a finding; and this
#: share of the weight is never learned.
_PRIOR_FINDINGS, _ODDS, _FIXED_SHARE = 2, 100, 0.25


@dataclass(frozen=True)
class Evidence:
    """P-values by the terms' columns. NaN stands for no test."""

    #: A row for each entry of `_PRIOR`.
    tests: Floats
    #: Of the best product, corrected for the number tried; and of the relation.
    product: Floats
    relation: Floats
    conditional: Floats
    #: The products that are beyond doubt, each as its two terms.
    products: Indices


class Combined(NamedTuple):
    marginal: Floats
    related: Floats
    conditional: Floats

    @classmethod
    def of(cls, sources: list[tuple[Evidence, float]]) -> "Combined":
        """From the evidence within groups and between them, each with its share of the level."""
        tests = np.vstack([evidence.tests for evidence, _ in sources])
        prior = np.concatenate([share * _PRIOR for _, share in sources])
        is_marginal = np.arange(len(prior)) % len(_PRIOR) < 2
        joint = np.min([np.minimum(x.product, x.relation) / share for x, share in sources], axis=0)
        conditional = cauchy([x.conditional for x, _ in sources], [share for _, share in sources])
        if len(sources) == 1:
            conditional = sources[0][0].conditional
        related = _with_interactions(cauchy(tests, _learned(tests, prior)), 2 * joint)
        return cls(cauchy(tests[is_marginal], prior[is_marginal]), related, conditional)


def _learned(tests: Floats, prior: Floats) -> Floats:
    """Each column's weights for its tests, from the tests that show the other columns' findings."""
    evidence, weights = np.nan_to_num(1 / tests.clip(min=1e-12)), prior
    for _ in range(4):
        odds = weights[:, None] * evidence
        votes = odds / (odds.sum(axis=0) + _ODDS)
        weights = _PRIOR_FINDINGS * prior + votes.sum(axis=1)
        others, weights = weights[:, None] - votes, weights / weights.sum()
    return np.asarray(_FIXED_SHARE * prior[:, None] + (1 - _FIXED_SHARE) * others / others.sum(0))


def _with_interactions(main: Floats, joint: Floats) -> Floats:
    """Bonferroni's rule for a column's own terms and its interactions.

    An interaction counts only up to INTERACTION_LEVEL, so that is the most that it can cost the
    other test. Under the null hypothesis the result is then uniform, not piled up at 1.
    """
    share, level = tuning.INTERACTION_SHARE, tuning.INTERACTION_LEVEL
    own = main + np.minimum(main * share / (1 - share), level)
    return np.fmin(own, np.where(joint <= level, joint / share, np.nan)).clip(max=1)


def evidence_of(marginal: Design, design: Design, fit: Fit) -> Evidence:
    """`fit` is that of `design`. The two designs differ only in their whitening."""
    model = _Model(design, fit)
    alone = ScoreTest(marginal, model.test.priors)
    z, axes = model.all_terms(alone, [])
    by_itself = model.by_column(np.arange(len(design.terms)), z, axes)

    z, model.axes = model.all_terms(model.test, model.regressors)
    own = [design.terms.of([column]) for column in model.columns]
    answers = model.ask(
        [(model.without(k), some) for k, some in zip(model.columns, own, strict=True)]
    )
    for some, answer in zip(own, answers, strict=True):
        z[:, some] = answer
    adjusted = model.by_column(np.arange(len(design.terms)), z, model.axes)

    products = fit.selected.pool.products
    owners, product = design.terms.owners[products], np.ones(len(design.items))
    p = model.of_products(products)[:, None] * fit.selected.pool.n_tried[owners]
    np.minimum.at(product, owners.ravel(), p.ravel())
    is_certain = p.min(axis=1, initial=1) <= tuning.INTERACTION_LEVEL / 10

    rough = cauchy(adjusted, _PRIOR[2:4])
    if model.slopes:
        # In that one regression, a modelled column's own terms would hide its slope.
        is_modelled = np.isin(np.arange(len(rough)), model.columns)
        rough = np.where(is_modelled, rough, model.beside_slopes(z))
    main, joint = model.conditional(z, rough, product)
    relation = model.relation(~(np.fmax(main, adjusted[0]) < _BEYOND_DOUBT))
    if fit.kernel:
        alike = similarities(design, fit.kernel.columns.tolist())
        is_alone = fit.kernel.columns[alike.max(axis=0) <= _STAND_IN]
        joint[is_alone] = np.minimum(joint[is_alone], relation[is_alone])
    tests = np.array([*by_itself, *adjusted, main if model.slopes else np.full_like(main, np.nan)])
    conditional = _with_interactions(main, 2 * joint)
    return Evidence(tests, product, relation, conditional, products[is_certain])


class _Model:
    """Tests beside a fitted model, or beside what is left of it without a column."""

    def __init__(self, design: Design, fit: Fit) -> None:
        self.design, self.fit, regression = design, fit, design.regression
        #: The places of the tested responses.
        self.places = fit.selected.scale + design.responses.orders
        self.regressors = regression.regressors(fit.least_squares.terms)
        self._owners = design.columns_of(fit.least_squares.terms)
        self.columns = [k for k in np.unique(self._owners).tolist() if design.is_feature[k]]
        self._responses: dict[tuple[int, ...], list[int]] = {}
        self.slopes = self._all_slopes()
        #: It pools the responses' z-scores.
        self.axes = np.ones((1, 1))
        self.test, self._predictions = ScoreTest(design), self._kernel_regressors()
        if design.clusterings:
            terms = design.terms
            others = np.setdiff1d(np.flatnonzero(design.is_feature), self.columns)
            asked = [(self.without(k), terms.slopes_of([k])[:1]) for k in self.columns]
            asked.append((self.regressors, terms.slopes_of(others)[: tuning.POOL]))
            self.test = self.test.calibrated(self._hypotheses(asked))

    def without(self, column: int) -> list[int]:
        is_other = (self._owners != column).all(axis=1).tolist()
        return [k for k, other in zip(self.regressors, is_other, strict=True) if other]

    def responses(self, given: Regressors) -> list[int]:
        """Near the family's fit on those of the `given` that are in the model."""
        key = tuple(sorted({*given} & {*self.regressors}))
        if key not in self._responses:
            self._responses[key] = self.design.responses_beside(key)
        return self._responses[key]

    def _hypotheses(self, asked: list[tuple[list[int], list[int]]]) -> list[Hypothesis]:
        nuisance = self.design.nuisance_regressors
        return [
            Hypothesis(place, responses[place], nuisance + given, tested)
            for given, tested in asked
            for responses in [self.responses(given)]
            for place in self.places
        ]

    def ask(self, asked: list[tuple[list[int], list[int]]]) -> list[Floats]:
        """For each pair of given and tested regressors, z-scores by response."""
        return self._by_response(self.test(self._hypotheses(asked)))

    def _by_response(self, found: list[Floats]) -> list[Floats]:
        count = len(self.places)
        return [np.array(found[start : start + count]) for start in range(0, len(found), count)]

    def all_terms(self, test: ScoreTest, regressors: list[int]) -> tuple[Floats, Floats]:
        """Their z-scores by response, and what pools those."""
        design, count = test.design, len(self.fit.selected.scale)
        given = design.nuisance_regressors + regressors
        responses = self.responses(regressors) if regressors else design.responses_beside([])
        tested = [responses[k] for k in self.places]
        screens = [screen(design, some, given) for some in (tested[:count], tested[count:]) if some]
        classical = np.vstack([each.z for each in screens])
        return test.of_all_terms(self.places, responses, given, classical), screens[0].axes

    def by_column(
        self, tested: Indices, z: Floats, axes: Floats, *, jointly: bool = True
    ) -> Floats:
        """Each column's p-values from the z-scores of its `tested` terms: of its slopes, and of its
        curves. With `jointly`, many categories are also tested all at once, as by Pearson.
        """
        terms, count = self.design.terms, axes.shape[1]
        owners, size = terms.owners[tested], len(terms.columns)
        is_tested = np.isfinite(z[:count]).any(axis=0) & self.design.is_feature[owners]
        p = p_values(z[0]) if count == 1 else cauchy(p_values(z[:count]))
        squares = np.square(axes @ np.nan_to_num(z[:count], posinf=0)).sum(axis=0)
        if len(axes) > 1:
            # The pooled test finds what is spread over the responses, and the others what is not.
            p = cauchy([special().chdtrc(len(axes), squares), p], [3, 1])
        if len(z) > count:
            p = cauchy([p, cauchy(p_values(z[count:]))])
        p, is_curve = np.where(is_tested, p, np.nan), terms.is_curve[tested]
        found = np.array([cauchy_by(owners[at], size, p[at]) for at in (~is_curve, is_curve)])
        counts = np.bincount(owners, is_tested, size)
        if jointly and len(axes) and (at := np.flatnonzero(terms.is_nominal & (counts > 2))).size:
            sums = np.bincount(owners, squares * is_tested, size)[at] * (1 - 1 / counts[at])
            found[0, at] = cauchy(
                [found[0, at], special().chdtrc((counts[at] - 1) * len(axes), sums)]
            )
        return found

    def of_products(self, products: Indices) -> Floats:
        """Their p-values beside the model's other terms.

        The strata of a fit on two flags span their product. It is then tested without those flags.
        """
        owners, tested = self.design.terms.owners, self.design.regression.regressors(products)
        mains = [k for k in self.regressors if k < len(owners)]
        [z] = self.ask([(mains, tested)])
        for at in np.flatnonzero(np.isnan(z).all(axis=0)).tolist():
            others = [k for k in mains if owners[k] not in owners[products[at]]]
            [z[:, at : at + 1]] = self.ask([(others, [tested[at]])])
        return np.nan_to_num(cauchy(p_values(z)), nan=1)

    def _kernel_regressors(self) -> dict[int | None, list[list[int]]]:
        """For each response, the relation's prediction: whole, and without each column's item.

        One with a negative slope is left out. It lacks the row's own target, so beside terms that
        span it, what is left of it is that very target with its sign turned.
        """
        design, kernel, found = self.design, self.fit.kernel, {}
        if kernel is None:
            return {}
        items, count = design.items[kernel.columns], len(self.places)
        added = kernel.regressors(design, np.r_[-1, items][:, None] != items)[:, self.places]
        responses = [self.responses(self.regressors)[k] for k in self.places]
        given = design.nuisance_regressors + self.regressors
        design.regression.include(added.ravel().tolist())
        for key, own in zip([None, *kernel.columns.tolist()], added.tolist(), strict=True):
            slopes = design.regression.fit(given, responses + own).residual.diagonal(count)
            found[key] = [[k] if slope > 0 else [] for k, slope in zip(own, slopes, strict=True)]
        return found

    def _prediction(self, column: int, number: int) -> list[int]:
        found = self._predictions.get(column, self._predictions.get(None))
        return found[number] if found else []

    def relation(self, is_doubtful: Mask) -> Floats:
        """Does the relation predict better with the column? All terms stay given, its own too."""
        p, responses = np.ones(len(self.design.items)), self.responses(self.regressors)
        given = self.design.nuisance_regressors + self.regressors
        columns = [key for key in self._predictions if key is not None and is_doubtful[key]]
        hypotheses = [
            Hypothesis(place, responses[place], given + self._prediction(column, k), whole)
            for column in columns
            for k, (place, whole) in enumerate(
                zip(self.places, self._predictions[None], strict=True)
            )
        ]
        # One-sided. Two rows can each be in the other's prediction, which doubles T's variance.
        tails = [special().ndtr(-z[0] / np.sqrt(2)) if z.size else 1 for z in self.test(hypotheses)]
        p[columns] = cauchy(np.reshape(tails, (-1, len(self.places))).T)
        return np.nan_to_num(p, nan=1)

    def conditional(self, z: Floats, rough: Floats, product: Floats) -> tuple[Floats, Floats]:
        """The p-values of each column's own terms, and of its products, beside all other columns.

        Only the suspects are tested. The others keep their `rough` p-value, which is no finding.
        """
        design, terms, regression = self.design, self.design.terms, self.design.regression
        least = np.fmin(rough, product * _SUSPECT / tuning.INTERACTION_LEVEL)
        suspects = np.flatnonzero(design.is_feature & (least < _SUSPECT))
        columns = suspects[np.argsort(least[suspects], kind="stable")[:_MOST_SUSPECTS]].tolist()
        sizes = np.nan_to_num(np.square(z), posinf=0).sum(axis=0)
        own = [terms.of([column]) for column in columns]
        telling = [sorted(some, key=lambda term: -sizes[term])[:_PREDICTED_TERMS] for some in own]
        pool = self.fit.selected.pool.joined([term for some in telling for term in some])
        numbers = np.array(regression.regressors(pool.products), dtype=np.intp)
        owners, hypotheses = terms.owners[pool.products], list[Hypothesis]()
        curvature = self._curvature(self.columns)
        for column, some, predicted in zip(columns, own, telling, strict=True):
            products = numbers[(owners == column).any(axis=1)].tolist()
            responses = self.responses(self.without(column))
            given = self._others(column, predicted + products[:_PREDICTED_TERMS], pool, responses)
            if curvature:
                others = [k for k in self.columns if k != column]
                given += curvature if others == self.columns else self._curvature(others)
            hypotheses += [
                Hypothesis(
                    place, responses[place], given + self._prediction(column, k), some + products
                )
                for k, place in enumerate(self.places)
            ]

        found, joint = np.full_like(z, np.nan), np.ones(len(rough))
        answers = self._by_response(self.test(hypotheses))
        for column, some, answer in zip(columns, own, answers, strict=True):
            found[:, some] = answer[:, : len(some)]
            of_products = np.nan_to_num(cauchy(p_values(answer[:, len(some) :])), nan=1)
            joint[column] = of_products.min(initial=1) * pool.n_tried[column]
        tested = np.array([term for some in own for term in some], dtype=np.intp)
        p = cauchy(self.by_column(tested, found[:, tested], self.axes, jointly=False), _PRIOR[2:4])
        # Past the budget, a column is not shown to be needed.
        main = np.maximum(rough, _SUSPECT)
        main[columns] = p[columns]
        return main, joint

    def _others(
        self, column: int, predicted: list[int], pool: Pool, responses: list[int]
    ) -> list[int]:
        """What stands for all other columns: the model without this one, and their slopes.

        Double selection adds the terms that predict the target without it, and those that predict
        the column (Belloni, Chernozhukov and Hansen).
        """
        design, selected, regression = self.design, self.fit.selected, self.design.regression
        slopes = [k for k in self.slopes if design.terms.owners[k] != column]
        given = [*dict.fromkeys([*design.nuisance_regressors, *self.without(column), *slopes])]
        most = min(tuning.MOST_TERMS // 2, regression.freedom // tuning.ROWS_PER_TERM)
        is_other = np.arange(len(design.items)) != column
        if column in self.columns:
            candidates = pool.candidates(design, selected.freedom, is_other)
            given += regression.forward(
                [responses[k] for k in selected.scale], given, candidates, most
            )
        candidates = pool.candidates(design, len(predicted), is_other)
        return given + regression.forward(predicted, given, candidates, most)

    def _curvature(self, columns: list[int]) -> list[int]:
        """The square and the cube of the linear index of `columns`, where they add to the model.

        Causes may add up on another scale, as those of a count do. Their echoes would then help.
        """
        design, regression = self.design, self.design.regression
        if design.stages or len(columns) < 2 or design.responses.is_class[self.places[0]]:
            return []
        responses = [self.responses(self.regressors)[self.places[0]]]
        linear = design.nuisance_regressors + design.terms.slopes_of(columns)[: tuning.POOL]
        index = regression.combine(linear, regression.fit(linear, responses).coef)[0] / design.roots
        powers = np.array(regression.add(curvature_of(index)))
        penalties = np.full((2, 2), chi_squared_at(tuning.FURTHER_TERM, 1))
        given = design.nuisance_regressors + self.regressors
        return regression.forward(responses, given, Candidates(powers, powers, penalties), 2)

    def _all_slopes(self) -> list[int]:
        """Those of all columns; or else of the numbers; or none, if the rows do not allow that."""
        design, terms = self.design, self.design.terms
        rows = design.regression.freedom - len(design.nuisance)
        is_slope: Mask = terms.is_slope & design.is_feature[terms.owners]
        for mask in (is_slope, is_slope & (terms.is_value | (terms.sizes[terms.owners] < 3))):
            if np.count_nonzero(mask) <= min(_MOST_SLOPES, rows // _ROWS_PER_SLOPE + 2):
                slopes: list[int] = np.flatnonzero(mask).tolist()
                return slopes
        return []

    def beside_slopes(self, z: Floats) -> Floats:
        """The classical p-values of one regression on the model and all slopes."""
        design, slopes = self.design, self.slopes
        given = [*dict.fromkeys([*slopes, *self.regressors])]
        responses = [self.responses(self.regressors)[k] for k in self.places]
        fit = design.regression.fit(design.nuisance_regressors + given, responses)
        own, z = np.s_[:, len(design.nuisance) : len(design.nuisance) + len(slopes)], z.copy()
        variances = np.outer(fit.variances, np.square(fit.axes).sum(axis=0))[own]
        z[:, slopes] = fit.coef[own] / np.sqrt(np.where(variances > 0, variances, np.nan))
        # The rank says nearly what the value does.
        z[:, [k - 1 for k in slopes if design.terms.is_value[k]]] = np.nan
        p = self.by_column(np.arange(len(design.terms)), z, self.axes, jointly=False)
        return cauchy(p, _PRIOR[2:4])


def similarities(design: Design, among: list[int]) -> Floats:
    """For every other column and each of `among`: the share of that one's first terms which it
    explains. It is about their squared correlation.
    """
    terms = design.terms
    firsts = [terms.of([k], _COMPARED_TERMS[int(terms.is_nominal[k])]) for k in among]
    flat = [term for some in firsts for term in some]
    found = np.zeros((len(terms.columns), len(among)))
    if not flat:
        return found
    sums = design.blocks[0].cross(flat, np.eye(len(flat)), 0, design.runner)
    squares, values = sums[:, -2] + 1e-9, np.flatnonzero(terms.is_value)
    shared = np.square(sums[:, :-2]) / squares[:, None] / squares[flat]
    # A value mostly repeats the first polynomial.
    shared[values - 1] = np.maximum(shared[values - 1], shared[values])
    shared[values] = 0
    for k, at in enumerate(np.split(shared, np.cumsum([*map(len, firsts)])[:-1], axis=1)):
        found[:, k] = np.bincount(terms.owners, at.sum(axis=1), len(found)) / max(1, at.shape[1])
    found[among, range(len(among))] = 0
    return np.asarray(found.clip(max=1) * design.is_feature[:, None])
