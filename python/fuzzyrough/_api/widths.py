"""The weights with which the learned predictors predict."""

from collections.abc import Collection

from fuzzyrough._base.types import Floats, Indices, Task
from fuzzyrough._run.by_widths import weights_to_predict
from fuzzyrough._run.preparation import table_for
from fuzzyrough._run.watch import Execution, Watch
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
    table = table_for(values, targets, None, options, repair=True)
    return weights_to_predict(table, Watch(Execution(n_jobs=n_jobs, progress=False), None))
