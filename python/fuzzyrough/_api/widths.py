"""The weights with which the learned predictors predict."""

from collections.abc import Collection

from fuzzyrough._base.types import Floats, Indices, Task
from fuzzyrough._run.by_widths import Learned
from fuzzyrough._run.run import Run
from fuzzyrough._run.watch import Execution
from fuzzyrough._settings.options import Options


def learn_weights(
    values: Floats,
    nominal: Collection[int],
    targets: Floats | Indices,
    task: Task,
    n_jobs: int | None,
) -> dict[int, float]:
    """The weight of each column of `values` that helps to predict `targets`."""
    if targets.min() == targets.max():
        return {}
    options = Options(method="learned", task=task, nominal=[*nominal])
    run = Run(options, Execution(n_jobs=n_jobs, progress=False))
    outcome = run.select(values, targets, None).outcome
    assert isinstance(outcome, Learned)
    columns = outcome.problem.columns
    return {int(columns[line]): weight for line, weight in outcome.found.weights.items()}
