"""How surprising each column would be if it had nothing to do with the target."""

from collections.abc import Callable, Sequence

import numpy as np

from fuzzyrough._base.lazy import lazy
from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._core import PRIOR
from fuzzyrough._learned import tuning
from fuzzyrough._learned.chance import either, p_value, surprise
from fuzzyrough._learned.model import Learner, Weights
from fuzzyrough._learned.samples import Sample
from fuzzyrough._learned.trends import Trends


class Evidence:
    def __init__(self, learner: Learner, poll: Callable[[], None]) -> None:
        self._learner, self._problem, self._poll = learner, learner.problem, poll
        self.columns = range(len(self._problem.columns))
        self._sample = learner.sampler.draw(tuning.TESTED_ROWS)
        self._trends = Trends(self._sample, poll)
        self._ties = (self._problem.distances == 0).mean(axis=1)
        #: Columns that drift with the target can be judged by their changes alone.
        order = self._problem.order
        is_steady = np.ones(len(self.columns), dtype=bool) if order is None else ~order.drifts
        if self._problem.moments is not None:
            is_steady &= ~self._problem.moments.is_shared
        #: Three splits of many small categories show nothing, and would only risk a false alarm.
        has_shapes = ~self._problem.is_nominal | (self._ties > tuning.FEWEST_TIES)
        self._applies = {"gradient": is_steady, "joint": is_steady}
        self._applies |= {"trend": has_shapes | ~is_steady, "pair": has_shapes & is_steady}

    @lazy
    def all_trends(self) -> Trends:
        """The trends over all rows."""
        everything = self._learner.sampler.all
        return self._trends if self._sample is everything else Trends(everything, self._poll)

    def alone(self, *, thorough: bool = False) -> Floats:
        """With no column in the model."""
        count, rows = len(self.columns), len(self._sample.rows)
        size = tuning.JOINT_REFERENCES
        if thorough:
            size = min(tuning.TESTED_ROWS, max(size, tuning.THOROUGH_BUDGET // (count * rows)))
        references, everything = self._learner.sampler.draw(size), [*self.columns]
        even = dict.fromkeys(everything, tuning.JOINT_WEIGHT / np.sqrt(count))
        _, joint = self._gradient(even, everything, references, prior=0)
        references = references if thorough else self._learner.sampler.draw(tuning.TEST_REFERENCES)
        _, gradient = self._gradient({}, everything, references)
        return self._combined([], self._sample.targets, gradient, joint)

    def beside(self, weights: Weights) -> Floats:
        """For what the model leaves unexplained. Its own columns get 0."""
        others, gradient = (
            [k for k in self.columns if k not in weights],
            np.zeros(len(self.columns)),
        )
        references = self._learner.sampler.draw(tuning.TEST_REFERENCES)
        errors, gradient[others] = self._gradient(weights, others, references)
        found = self._combined([*weights], errors, gradient)
        found[[*weights]] = 0
        return found

    def errors_of_all_rows(self, weights: Weights) -> Singles:
        """What the model leaves, less the trends in its columns that smoothing has flattened."""
        sampler = self._learner.sampler
        errors = sampler.all.targets
        if weights and self._problem.order is None:
            references = sampler.draw(tuning.FIT_REFERENCES)
            errors = self._learner.run([weights], sampler.all, references)[0][0]
        return self.all_trends.beside([*weights], errors)

    def p_values(self, alone: Floats, weights: Weights | None) -> Floats:
        """Each column alone and, with `weights`, beside the chosen ones other than itself."""
        if weights is None:
            return p_value(alone)
        chosen, trends, whole = [*weights], self.all_trends, self._learner.sampler.all.targets
        references = self._learner.sampler.draw(tuning.P_VALUE_REFERENCES)
        _, gradient = self._gradient(weights, [*self.columns], references)
        trend = trends.of_each(trends.beside(chosen, whole), self.columns)
        for column in chosen:
            rest = {other: weight for other, weight in weights.items() if other != column}
            gradient[column] = self._gradient(rest, [column], references)[1][0]
            trend[column] = trends.of_each(trends.beside([*rest], whole), [column])[0]
        pair = self._trends.of_pairs(self._trends.beside(chosen, self._sample.targets), trend)
        beside = self._either(trend=trend, gradient=gradient, pair=pair)
        found = either((alone, 1 - tuning.BESIDE_SHARE), (beside, tuning.BESIDE_SHARE))
        return p_value(found)

    def _combined(
        self, chosen: list[int], errors: Singles, gradient: Floats, joint: Floats | None = None
    ) -> Floats:
        errors = self._trends.beside(chosen, errors)
        if chosen and self._problem.order is None:
            trend = self._trends.of_each(errors, self.columns)
        else:
            trends = self.all_trends
            trend = trends.of_each(trends.beside(chosen, trends.sample.targets), self.columns)
        strength = trend.copy()
        strength[chosen] = np.inf
        pair = self._trends.of_pairs(errors, strength)
        more = {} if joint is None else {"joint": joint}
        return self._either(trend=trend, gradient=gradient, pair=pair, **more)

    def _either(self, **tests: Floats) -> Floats:
        shares = tuning.TEST_SHARES
        return either(
            *((found * self._applies[name], shares[name]) for name, found in tests.items())
        )

    def _gradient(
        self, weights: Weights, by: Sequence[int], references: Sample, prior: float = PRIOR
    ) -> tuple[Singles, Floats]:
        """The model's errors, and the surprise of each column's derivative."""
        queries, distances = self._sample, self._problem.distances[[*by]]
        errors, slopes = self._learner.run([weights], queries, references, by, prior)
        # Any column pushes rows towards the prior. Its mean distance takes that part out.
        terms = (slopes[:-2] - distances.mean(axis=1)[:, None] * slopes[-2]) * queries.masses
        # Each pair is in two rows' terms. The second variance is that of a shuffled column.
        observed = 2 * np.square(queries.by_unit(terms)).sum(axis=1)
        shuffled = distances.var(axis=1) * (slopes[-1] * np.square(queries.masses)).sum()
        # Where most cells are equal, the few other rows move all terms at once.
        caution = 1 + tuning.TIE_CAUTION * self._ties[[*by]] ** 6
        deviations = np.sqrt(caution * np.maximum(observed, shuffled) + 1e-12)
        return errors[0], surprise(-terms.sum(axis=1) / deviations)
