"""One selection, from what the user passed to the result."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyrough._doubts import doubts_about
from fuzzyrough._result.selection import Selection
from fuzzyrough._run.by_subsets import select_by_subsets
from fuzzyrough._run.by_widths import select_by_widths
from fuzzyrough._run.naming import Outcome, columns_of, selection_of
from fuzzyrough._run.preparation import table_to_search
from fuzzyrough._run.stability import resample_of, with_stability
from fuzzyrough._run.watch import Execution, Watch
from fuzzyrough._run.without_target import select_without_target
from fuzzyrough._settings.options import Options
from fuzzyrough._table.table import Table

#: Rows squared times columns times steps from which `loo` takes several seconds. A clock would
#: make the notes differ from run to run.
_LONG_RUN = 3 * 10**10
_TRY_LEARNED = "method='learned' is much faster, and reads all rows."


@dataclass(frozen=True)
class Finished:
    selection: Selection
    outcome: Outcome
    #: The rows that the search used.
    table: Table


class Run:
    def __init__(self, options: Options, execution: Execution) -> None:
        self._options, self._watch = options, Watch(execution, options.time_limit)

    def select(
        self, X: Any, y: Any, sample_weight: Any, *, with_p_values: bool = False
    ) -> Finished:
        options = self._options
        whole = table_to_search(X, y, sample_weight, options, repair=True)
        with closing(self._watch.progress):
            rng = np.random.default_rng(options.random_state)
            table = self._sampled(whole, rng)
            outcome = self._search(table, rng, with_p_values)
            selection = selection_of(table, options, outcome)
            selection = replace(
                selection,
                warnings=self._warnings(table, selection, outcome),
                notes=[*whole.notes, *self._notes_on_size(whole, table, outcome), *outcome.notes],
            )
            if options.n_resamples and outcome.stop_reason not in ("callback", "interrupted"):
                selection = self._repeat_on_resamples(selection, whole)
        return Finished(selection, outcome, table)

    def _search(
        self, table: Table, rng: np.random.Generator, with_p_values: bool = False
    ) -> Outcome:
        if self._options.method == "learned":
            return select_by_widths(
                table, self._options, self._watch, rng, with_p_values=with_p_values
            )
        if self._options.method == "unsupervised":
            return select_without_target(table, self._options, self._watch)
        return select_by_subsets(table, self._options, self._watch, rng)

    def _sampled(self, table: Table, rng: np.random.Generator) -> Table:
        limit = self._options.max_rows
        limit = self._options.preset.max_rows if limit == "auto" else limit
        return table if limit is None else table.sampled(limit, rng)

    def _warnings(self, table: Table, selection: Selection, outcome: Outcome) -> list[str]:
        found = doubts_about(table, self._options.preset, outcome.varying, selection.indices)
        found += [
            f"{name} has no effect here: it belongs to {scope}."
            for name, scope in self._options.out_of_scope().items()
        ]
        if not selection.indices and outcome.stop_reason != "interrupted":
            cause = "does better than chance" if outcome.varying.size else "varies"
            found.append(f"The selection is empty: no column {cause}.")
        return found + outcome.warnings

    def _notes_on_size(self, whole: Table, table: Table, outcome: Outcome) -> list[str]:
        is_loo = self._options.method == "loo"
        if table is whole:
            work = len(table.rows) ** 2 * len(outcome.varying) * (len(outcome.steps) + 1)
            return (
                [f"On a table of this size, {_TRY_LEARNED}"] if is_loo and work > _LONG_RUN else []
            )
        note = (
            f"The search used a stratified sample of {len(table.rows):,} of "
            f"{len(whole.rows):,} rows{_class_counts(whole, table)}. max_rows=None uses them all"
        )
        return [f"{note}; {_TRY_LEARNED}" if is_loo else f"{note}."]

    def _repeat_on_resamples(self, selection: Selection, table: Table) -> Selection:
        subsets: list[set[int]] = []
        failures: set[str] = set()
        watch, wanted = self._watch, self._options.n_resamples
        watch.is_resampling = True
        with watch.stoppable():
            for number in range(1, wanted + 1):
                watch.progress.update(f"resample {number} of {wanted}", (number - 1) / wanted)
                watch.poll()
                rng = np.random.default_rng([self._options.random_state, number])
                try:
                    outcome = self._search(self._sampled(resample_of(table, rng), rng), rng)
                except ValueError as error:
                    # A sample may lack the few rows that made the whole table searchable.
                    failures.add(f"A resample was left out: {error}.")
                    continue
                if outcome.stop_reason in ("time_limit", "interrupted"):
                    break
                subsets.append(set(columns_of(table, outcome.items)))
        notes = selection.notes + sorted(failures)
        if len(subsets) < wanted:
            notes.append(f"Only {len(subsets)} of {wanted} resamples were finished.")
        return with_stability(replace(selection, notes=notes), subsets, table)


def _class_counts(whole: Table, sample: Table) -> str:
    if (labels := whole.target.labels) is None or len(labels) < 2:
        return ""
    given, used = (np.bincount(t.target.classes, minlength=len(labels)) for t in (whole, sample))
    counts = [f"{used[k]:,} of {given[k]:,} in {labels[k]!r}" for k in np.flatnonzero(given)]
    more = f" and {len(counts) - 5:,} more classes" if len(counts) > 5 else ""
    return f" ({', '.join(counts[:5])}{more})"
