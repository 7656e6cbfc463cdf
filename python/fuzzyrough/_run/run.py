"""One selection, from the table to the result."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyrough import _search
from fuzzyrough._base.extras import require
from fuzzyrough._base.types import Indices
from fuzzyrough._engine.evaluator import Evaluator, Recipe
from fuzzyrough._engine.progress import Progress
from fuzzyrough._engine.threads import thread_count
from fuzzyrough._result.selection import Selection, Step
from fuzzyrough._run.diagnosis import diagnose
from fuzzyrough._run.naming import columns_of, selection_of, step_of
from fuzzyrough._run.stability import resample_of, with_stability
from fuzzyrough._search.context import Context, StopReason
from fuzzyrough._search.scorer import Scorer
from fuzzyrough._search.trail import Move, Trail
from fuzzyrough._settings.options import Options, SearchOptions
from fuzzyrough._table.table import Table


class _Stopped(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How a selection runs. None of it changes what a finished search finds."""

    n_jobs: int | None = None
    client: Any = None
    callback: Callable[[Step], object] | None = None
    progress: bool | None = None
    #: Whether Ctrl-C ends the search with the result so far, instead of raising.
    interruptible: bool = False


class Run:
    def __init__(self, options: Options, execution: Execution) -> None:
        if not (execution.callback is None or callable(execution.callback)):
            raise ValueError(f"callback must be callable, not {execution.callback!r}")
        self._options, self._execution = options, execution
        self._threads = thread_count(execution.n_jobs)
        self._progress = Progress(execution.progress)
        self._deadline = time.monotonic() + (options.time_limit or np.inf)
        #: The time limit waits for a first result.
        self._has_result = False

    def select(self, table: Table) -> Selection:
        with closing(self._progress):
            selection = self._select_once(table, np.random.default_rng(self._options.random_state))
            if self._options.n_resamples and selection.stop_reason not in (
                "callback",
                "interrupted",
            ):
                selection = self._repeat_on_resamples(selection, table)
        return selection

    @contextmanager
    def context(self, table: Table, rng: np.random.Generator) -> Iterator[tuple[Context, Indices]]:
        """A context for searching `table`, and the columns that are not constant."""
        recipe, runner = Recipe.of(table, self._options.preset), (self._threads, self._poll)
        if self._execution.client is None:
            evaluator = Evaluator(recipe, runner)
        else:
            require("distributed", "a client")
            from fuzzyrough._engine.cluster import DaskEvaluator

            evaluator = DaskEvaluator(recipe, runner, self._execution.client)
        with closing(evaluator):
            scorer = Scorer(evaluator, table.layout.groups.values(), self._options.ties, self._poll)
            kept = _kept_items(table, scorer, self._options)
            part, method = self._options.part(SearchOptions), self._options.preset
            yield Context(scorer, table, part, method, kept, rng), evaluator.candidates

    def _poll(self) -> None:
        self._progress.tick()
        if self._has_result and time.monotonic() > self._deadline:
            raise _Stopped("time_limit")

    def _search(self, context: Context, resample: int = 0) -> tuple[Trail, StopReason]:
        def on_move(trail: Trail, move: Move) -> None:
            self._has_result = len(trail.subset) >= len(context.kept)
            self._show_progress(context, trail, resample)
            if self._execution.callback and not resample:
                try:
                    self._execution.callback(step_of(context, move))
                except StopIteration:
                    raise _Stopped("callback") from None

        trail = Trail(context.scorer.empty_score, on_move)
        try:
            return trail, _search.run(context, trail)
        except _Stopped as stopped:
            return trail, stopped.reason
        except KeyboardInterrupt:
            if not self._execution.interruptible:
                raise
            return trail, "interrupted"

    def _show_progress(self, context: Context, trail: Trail, resample: int) -> None:
        if resample:
            total = self._options.n_resamples
            return self._progress.update(f"resample {resample} of {total}", (resample - 1) / total)
        fraction, start = None, context.scorer.empty_score
        if context.degree is not None and trail.moves[-1].action == "add" and context.goal > start:
            fraction = (trail.score - start) / (context.goal - start)
        score = context.scorer.sign * trail.score
        return self._progress.update(f"{trail.size:,} selected, score {score:.4f}", fraction)

    def _sampled(self, table: Table, rng: np.random.Generator) -> Table:
        limit = self._options.max_rows
        limit = self._options.preset.max_rows if limit == "auto" else limit
        return table if limit is None else table.sampled(limit, rng)

    def _select_once(self, whole: Table, rng: np.random.Generator) -> Selection:
        table = self._sampled(whole, rng)
        with self.context(table, rng) as (context, varying):
            warnings = diagnose(table, varying)
            trail, reason = self._search(context)
            full_score = 1.0 if context.scorer.is_relative_to_full_set else None
            if reason not in ("time_limit", "callback", "interrupted"):
                with self._unless_stopped():
                    full_score = context.scorer.sign * context.scorer.full_score + 0.0
        if table is not whole:
            context.findings.notes.insert(
                0,
                f"The search used a stratified sample of {len(table.rows):,} of "
                f"{len(whole.rows):,} rows. max_rows=None uses them all.",
            )
        return selection_of(context, self._options, trail, reason, full_score, warnings)

    @contextmanager
    def _unless_stopped(self) -> Iterator[None]:
        """Gives up on work that a finished search can do without."""
        try:
            yield
        except _Stopped:
            pass
        except KeyboardInterrupt:
            if not self._execution.interruptible:
                raise

    def _repeat_on_resamples(self, selection: Selection, table: Table) -> Selection:
        subsets: list[set[int]] = []
        failures: set[str] = set()
        wanted = self._options.n_resamples
        with self._unless_stopped():
            for number in range(1, wanted + 1):
                rng = np.random.default_rng([self._options.random_state, number])
                sample = self._sampled(resample_of(table, rng), rng)
                try:
                    with self.context(sample, rng) as (context, _):
                        trail, reason = self._search(context, resample=number)
                except ValueError as error:
                    # A sample may lack the few rows that made the whole table searchable.
                    failures.add(f"A resample was left out: {error}.")
                    continue
                if reason in ("time_limit", "interrupted"):
                    break
                subsets.append(set(columns_of(table, trail.subset)))
        notes = selection.notes + sorted(failures)
        if len(subsets) < wanted:
            notes.append(f"Only {len(subsets)} of {wanted} resamples were finished.")
        return with_stability(replace(selection, notes=notes), subsets, table)


def _items_of(table: Table, columns: list[int]) -> list[int]:
    """The items that hold `columns`, each once."""
    first = {column: members[0] for members in table.layout.groups.values() for column in members}
    return list(dict.fromkeys(first.get(column, column) for column in columns))


def _kept_items(table: Table, scorer: Scorer, options: Options) -> list[int]:
    columns = table.layout.attributes(options.keep, "keep")
    if both := [column for column in columns if column in table.layout.excluded]:
        raise ValueError(f"column {table.columns.names[both[0]]!r} is in both keep and exclude")
    kept = _items_of(table, columns)
    for name in ("max_features", "n_features_to_select"):
        if (limit := getattr(options, name)) is not None and len(kept) > limit:
            raise ValueError(f"keep lists {len(kept)} columns, but {name} is {limit}")
    if (size := options.n_features_to_select) and size > (
        most := len({*kept, *scorer.items.tolist()})
    ):
        raise ValueError(
            f"n_features_to_select is {size}, but only {most} feature(s) "
            "are neither constant nor excluded"
        )
    return kept
