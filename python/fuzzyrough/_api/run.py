"""One selection, from a table to its result."""

import itertools
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from fuzzyrough._base.checks import spell
from fuzzyrough._base.control import Control
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._learned import fit
from fuzzyrough._reducts.search import search
from fuzzyrough._reducts.unsupervised import drop_determined
from fuzzyrough._result.naming import selection_of, step_of
from fuzzyrough._result.records import Step
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.methods import Learned, Reduct, Unsupervised
from fuzzyrough._settings.options import Options
from fuzzyrough._table.checks import diagnose
from fuzzyrough._table.checks.choice import about_choice
from fuzzyrough._table.checks.dependence import about_dependence
from fuzzyrough._table.checks.outliers import about_outliers, stretched
from fuzzyrough._table.table import Choice, Table, columns_of

#: A resample draws this share of the rows, without replacement: a copy of a row would vouch for it.
_RESAMPLE_SHARE = 0.8


@dataclass(frozen=True)
class Finished:
    selection: Selection
    choice: Choice
    #: The rows that the method used.
    table: Table


def run(
    whole: Table,
    options: Options,
    control: Control,
    callback: Callable[[Step], object] | None = None,
    *,
    with_tests: bool = False,
) -> Finished:
    if callback is not None:
        if not callable(callback):
            raise ValueError(f"callback must be callable, not {callback!r}")
        control = replace(control, listener=lambda move: callback(step_of(whole, move)))
    if options.time_limit is not None:
        control = replace(control, deadline=time.monotonic() + options.time_limit)
    with closing(control.progress):
        rng = np.random.default_rng(options.random_state)
        table = _sampled(whole, options, rng)
        choice = _choose(table, options, control, rng, with_tests)
        selection = replace(
            selection_of(table, options, choice),
            warnings=_warnings(table, options, choice),
            notes=[*whole.notes, *_notes_on_sample(whole, table), *choice.notes],
        )
        if options.n_resamples and choice.stop_reason not in ("callback", "interrupted"):
            selection = _with_stability(selection, whole, options, control)
    return Finished(selection, choice, table)


def issue(messages: Iterable[str]) -> None:
    """As warnings of the public function's caller."""
    for message in messages:
        warnings.warn(message, FuzzyRoughWarning, stacklevel=3)


def _choose(
    table: Table, options: Options, control: Control, rng: np.random.Generator, with_tests: bool
) -> Choice:
    match method := options.preset:
        case Learned():
            return fit(table, options, control, with_findings=with_tests)
        case Reduct():
            return search(table, options, control, rng)
        case Unsupervised():
            return drop_determined(table, method, options, control)


def _sampled(table: Table, options: Options, rng: np.random.Generator) -> Table:
    limit = options.preset.needs.max_rows if options.max_rows == "auto" else options.max_rows
    return table if limit is None else table.sampled(limit, rng)


def _warnings(table: Table, options: Options, choice: Choice) -> list[str]:
    method, chosen = options.preset, columns_of(table, choice.items)
    found = diagnose(table, method.needs, choice.varying)
    if not isinstance(method, Learned):
        suspects = stretched(table.columns)
        found += [] if "outliers" in method.needs.repairs else about_outliers(table, suspects)
        if isinstance(method, Reduct):
            found += about_choice(table, choice.varying, suspects, chosen)
    if "row_groups" in method.options:
        found += about_dependence(table, choice.varying, chosen, "time" in method.options)
    found += [
        f"{spell(name)} has no effect here: it belongs to {scope}."
        for name, scope in options.without_effect().items()
    ]
    if not chosen and choice.stop_reason != "interrupted":
        cause = "no column does better than chance" if choice.varying.size else "no column varies"
        if isinstance(method, Learned) and choice.varying.size:
            cause = "the table as a whole shows nothing beyond chance"
        found.append(f"The selection is empty: {cause}.")
    return found + choice.warnings


def _notes_on_sample(whole: Table, sample: Table) -> list[str]:
    if sample is whole:
        return []
    note = (
        f"The search used a stratified sample of {len(sample.rows):,} of {len(whole.rows):,} rows"
    )
    if (labels := whole.target.labels) is not None and len(labels) > 1:
        given, used = (np.bincount(t.target.classes, None, len(labels)) for t in (whole, sample))
        counts = [f"{used[k]:,} of {given[k]:,} in {labels[k]!r}" for k in np.flatnonzero(given)]
        more = f" and {len(counts) - 5:,} more classes" if len(counts) > 5 else ""
        note += f" ({', '.join(counts[:5])}{more})"
    return [f"{note}. {spell('max_rows', None)} uses them all."]


def _with_stability(
    selection: Selection, table: Table, options: Options, control: Control
) -> Selection:
    """With each column's frequency in the subsets of resamples, and their overlap."""
    subsets, failures, wanted = list[set[int]](), set[str](), options.n_resamples
    with control.stoppable() as ending:
        for number in range(1, wanted + 1):
            control.show(f"resample {number} of {wanted}", (number - 1) / wanted)
            control.poll()
            rng = np.random.default_rng([options.random_state, number])
            try:
                sample = _sampled(_resample(table, rng), options, rng)
                choice = _choose(sample, options, control.quiet, rng, with_tests=False)
            except ValueError as error:
                # A sample may lack the few rows that made the whole table searchable.
                failures.add(f"A resample was left out: {error}.")
                continue
            if choice.stop_reason in ("time_limit", "interrupted"):
                ending.reason = choice.stop_reason
                break
            subsets.append(set(columns_of(table, choice.items)))
    notes = selection.notes + sorted(failures)
    if len(subsets) < wanted:
        notes.append(f"Only {len(subsets)} of {wanted} resamples were finished.")
    counts = Counter(column for subset in subsets for column in subset)
    ranked = sorted({*counts, *selection.indices}, key=lambda column: (-counts[column], column))
    names, pairs = table.columns.names, itertools.combinations(subsets, 2)
    overlaps = [len(a & b) / len(a | b) if a | b else 1.0 for a, b in pairs]
    return replace(
        selection,
        stop_reason="interrupted" if ending.reason == "interrupted" else selection.stop_reason,
        notes=notes,
        frequencies={names[k]: counts[k] / len(subsets) for k in ranked} if subsets else None,
        overlap=float(np.mean(overlaps)) if overlaps else None,
    )


def _resample(table: Table, rng: np.random.Generator) -> Table:
    if table.study.has_groups_or_times:
        # Whole groups go, or one stretch of time.
        folds = table.study.folds(round(1 / (1 - _RESAMPLE_SHARE)), rng)
        return table.take(np.flatnonzero(folds != rng.choice(np.unique(folds))))
    size = max(2, table.target.n_classes, round(_RESAMPLE_SHARE * len(table.rows)))
    return table.sampled(size, rng)
