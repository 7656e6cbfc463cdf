"""What the residuals say of a study: the kind of its weights, its calendar and its filter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzyrough._base.types import Floats, Singles
from fuzzyrough._learned.calendar import calendar_of
from fuzzyrough._learned.chance import chi_squared_at
from fuzzyrough._learned.filters import Dependence, Stage
from fuzzyrough._learned.regression import Regression
from fuzzyrough._learned.selection import Selector
from fuzzyrough._learned.study import Study
from fuzzyrough._table.checks.association import is_monotone

#: What a line of the calendar costs in −2 log likelihood, as by Akaike. A selected term costs more.
_PARAMETER_COST = 2


def started(study: Study, kept: list[int], is_filtered: bool) -> tuple[Selector, Floats]:
    """A selector that has tested every term alone, and those deviates.

    With dependent rows, the tests alone are under the filter that suits the target itself. The
    model's filter must suit what the model leaves, and the model depends on the filter. So in time
    two models are tried, and the likelier sets it: one selected under the first filter and beside
    the calendar, which can miss a trend that is real; and one selected under neither.
    """

    def selector(study: Study, stages: Sequence[Stage] = ()) -> Selector:
        return Selector(Regression(study, study.rows.refiltered(stages)), kept)

    plain, part = selector(study), study.rows.local[0]
    if len(study.fixed.covariates.columns) > 1:
        lines = plain.regression.fixed[: 1 + len(study.fixed.used)]
        slopes, _ = plain.regression.sums.fit(lines, plain.regression.tested)
        plain = selector(study := replace(study, fixed=replace(study.fixed, index=slopes[:, 1:])))
    if study.is_weighted:
        errors = _residuals(_roughly_selected(plain), plain)
        study = replace(
            study, is_sampled=_grow_with(errors, study.rows.gathered(lambda x: x.roots))
        )
        plain = selector(study)
    if not (is_filtered and part.structure.is_dependent):
        plain.test()
        return plain, plain.deviates

    dependence, dated = Dependence(part.structure, study.hashes, part.runner), plain
    if (times := part.structure.times) is not None:
        calendar = calendar_of(times, _residuals(plain, plain))
        is_told = _tells_time(_roughly_selected(plain), times)
        if calendar and is_told and part.structure.is_inferred:
            # Nobody asked to take that column's effect away.
            calendar = replace(calendar, has_trend=False)
        dated = selector(replace(study, fixed=replace(study.fixed, calendar=calendar)))
    first = selector(dated.regression.study, dependence.fit(_residuals(dated, dated))[0])
    first.test()
    first.grow()
    options = [(first, dated)] + [(plain, plain)] * (times is not None)
    fits, cost = [], chi_squared_at(first.level, first.freedom)
    for option, unfiltered in options:
        stages, misfit = dependence.fit(_residuals(option, unfiltered))
        # A column that tells the time is a trend with a name, and is no lucky pick.
        picks = len(option.chosen) - (option is plain and is_told)
        misfit += cost * picks + _PARAMETER_COST * len(option.base)
        fits.append((misfit, option.regression.study, stages))
    final = selector(*min(fits, key=lambda fit: fit[0])[1:])
    final.test()
    return final, first.deviates


def _roughly_selected(selector: Selector) -> Selector:
    selector.test(fully=False)
    selector.grow()
    return selector


def _tells_time(selector: Selector, times: Floats) -> bool:
    terms, order = selector.terms, np.argsort(times, kind="stable")
    firsts = terms.of(np.array(selector.columns_of(selector.chosen), dtype=np.intp), 1)
    steps = np.diff(selector.regression.rows.local[0].block.plain(firsts)[:, order])
    return bool(is_monotone(steps).any())


def _residuals(selector: Selector, unfiltered: Selector) -> Floats:
    """What the selector's model leaves of the tested goals, before any filter or weight."""
    recipe = selector.regression.residuals(
        selector.base + selector.chosen, selector.regression.tested
    )
    return unfiltered.regression.rows.gathered(lambda part: part.combine(*recipe) / part.roots)


def _grow_with(errors: Floats, roots: Singles) -> bool:
    """Whether weighted errors grow with the weights. They do not if the weights are precisions."""
    squares, logs = np.square(errors * roots).sum(axis=0), np.log(roots)
    is_heavy = logs > logs.mean()
    if is_heavy.all() or not is_heavy.any():
        return True
    heavy, light = (
        squares[side].mean() / np.sqrt(np.square(roots[side]).mean())
        for side in (is_heavy, ~is_heavy)
    )
    return bool(heavy >= light)
