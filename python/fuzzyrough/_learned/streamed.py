"""The rows of a table that is read anew for every sum."""

import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fuzzyrough._base.control import Control, Runner
from fuzzyrough._base.types import Floats, Indices, Singles
from fuzzyrough._learned import tuning
from fuzzyrough._learned.rows import Part, Recipe, Rows, Work, add_to
from fuzzyrough._learned.terms import Terms
from fuzzyrough._table.stream import Reader, Stream, draws
from fuzzyrough._table.study import Study as Structure


def folds_at(positions: Indices) -> Indices:
    return draws(positions) % tuning.FOLDS


@dataclass(frozen=True)
class _Task:
    """Builds a part with all its lines, and does some work on it."""

    reader: Reader
    terms: Terms
    #: Each with whether it is a prediction by the relation, which is too dear to make twice.
    recipes: tuple[tuple[Recipe, bool], ...]
    folder: Path
    work: Work | None = None

    def __call__(self, frame: Any, start: int, runner: Runner) -> list[Floats] | None:
        cells, targets = self.reader(frame)
        rows = np.flatnonzero(~np.isnan(targets).any(axis=0))
        if not rows.size or self.work is None:
            return None
        folds = folds_at(start + rows)
        rows, roots = rows[np.argsort(folds, kind="stable")], np.ones(len(rows), dtype=np.float32)
        part = Part(
            cells=cells,
            rows=rows,
            targets=targets[:, rows],
            structure=Structure(),
            roots=roots,
            bounds=[0, *np.cumsum(np.bincount(folds, minlength=tuning.FOLDS)).tolist()],
            units=(start + rows).astype(np.uint32),
            block=self.terms.block(cells, rows, roots, runner),
            runner=runner,
        )
        for number, (recipe, is_dear) in enumerate(self.recipes):
            path = self.folder / f"{start}-{number}.npy"
            part.block.add(_kept(recipe, part, path) if is_dear else recipe(part), True, runner)
        return self.work(part)


def _kept(recipe: Recipe, part: Part, path: Path) -> Singles:
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        np.save(unfinished := path.with_name(f"{uuid.uuid4().hex}.npy"), recipe(part))
        unfinished.replace(path)
    lines: Singles = np.load(path)
    return lines


def _added(ours: list[Floats] | None, theirs: list[Floats] | None) -> list[Floats] | None:
    if ours is not None and theirs is not None:
        add_to(ours, theirs)
    return theirs if ours is None else ours


class StreamedRows(Rows):
    """The local parts are the sample. They serve for all that needs no sum."""

    def __init__(self, parts: list[Part], stream: Stream, task: _Task, control: Control) -> None:
        super().__init__(parts)
        self._stream, self._task, self._control = stream, task, control

    @classmethod
    def of(cls, parts: list[Part], stream: Stream, terms: Terms, control: Control) -> Rows:
        folder = Path(tempfile.gettempdir()) / f"fuzzyrough-{uuid.uuid4().hex}"
        control.cleanup.callback(stream.sample.partitions.remove, folder)
        return cls(parts, stream, _Task(stream.reader, terms, (), folder), control)

    def sum(self, work: Work) -> list[Floats]:
        task = replace(self._task, work=work)
        total = self._stream.sample.partitions.map(task, _added, self._control)
        assert total is not None
        return total

    def add(self, recipe: Recipe, *, is_filtered: bool = False) -> list[int]:
        self._task = replace(self._task, recipes=(*self._task.recipes, (recipe, is_filtered)))
        return super().add(recipe, is_filtered=is_filtered)

    def refiltered(self, stages: Sequence[Any]) -> Rows:
        assert not stages, "a filter needs all rows at once"
        parts, task = super().refiltered(stages).local, replace(self._task, recipes=())
        return StreamedRows(parts, self._stream, task, self._control)
