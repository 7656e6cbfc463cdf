"""The `predict` command."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from fuzzyrough._base.checks import listing, require
from fuzzyrough._base.warnings import FuzzyRoughWarning
from fuzzyrough._cli import flags
from fuzzyrough._cli.problem import Problem, find_features, pose
from fuzzyrough._cli.saving import Verbatim, check_outputs, save_or_print
from fuzzyrough._cli.terminal import counted, show, tell, warn
from fuzzyrough._settings.options import Options
from fuzzyrough._table.columns import UNUSED
from fuzzyrough._table.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from fuzzyrough._files import LoadedTable

#: Of a probability.
_DECIMALS = 6
_FOLDS = 5
#: Each fold costs a fit, and so many held-out rows already give an accuracy to within a point.
_ENOUGH_HELD_OUT = 5_000


@dataclass(frozen=True)
@flags.with_options(flags.column_flag, "task", "nominal", "exclude")
class RoleFlags:
    target: flags.Target = None
    sample_weight: flags.SampleWeight = None


@dataclass(frozen=True)
@flags.with_options(flags.study_flag, "row_groups", "time")
class StudyFlags:
    """What the predictors allow for."""


@dataclass(frozen=True)
class _Training:
    X: "pd.DataFrame"
    #: The other arguments of the predictor's `fit` that have a value for each row.
    per_row: dict[str, "pd.Series[Any]"]
    time: Any
    has_classes: bool
    nominal: list[str]
    #: The columns of `X` that no prediction reads: ids, and those without a value.
    unread: list[str]
    n_jobs: int | None

    def fitted(self, y: "pd.Series[Any]", rows: Any = slice(None)) -> Any:
        from fuzzyrough._api.predictors import FuzzyRoughClassifier, FuzzyRoughRegressor

        kind = FuzzyRoughClassifier if self.has_classes else FuzzyRoughRegressor
        # As categories, numbers with fractions can be classes too.
        y = y.iloc[rows].astype("category") if self.has_classes else y.iloc[rows]
        per_row = {name: values.iloc[rows] for name, values in self.per_row.items()}
        model = kind(nominal=self.nominal, n_jobs=self.n_jobs)
        return model.fit(self.X.iloc[rows], y, time=self.time, **per_row)


def predict(
    train: Annotated[
        str, typer.Argument(metavar="TRAIN", help="The table to learn from, with its target.")
    ],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="The rows to predict. Columns are found by name.")
    ],
    *,
    output: Annotated[
        str | None, flags.output_flag("Write the table here. Default: print it as CSV.")
    ] = None,
    verbatim: Verbatim = False,
    n_jobs: flags.Jobs = None,
    columns: RoleFlags,
    study: StudyFlags,
    reading: flags.ReadFlags,
) -> None:
    """Learn from one table, and predict the target for another.

    It gives NEW's rows with a column 'predicted' and each class's probability, and says how well
    it predicted rows of TRAIN that were held out.

    \b
    Examples:
      fuzzyrough predict wine.csv new.csv --target cultivar
      fuzzyrough predict sales.csv next.csv -t sold --time day -o forecast.csv
    """
    require("sklearn", "predict")
    if train == new == "-":
        raise ValueError("only one of TRAIN and NEW can be standard input")
    for source in (train, new):
        check_outputs(source, table=output)
    roles = flags.ColumnFlags(**vars(columns))
    problem = pose(reading.load(train), roles, named=flags.column_texts(study))
    if len(problem.targets) != 1:
        raise ValueError(f"predict needs one target, not {listing(problem.targets)}")
    options = problem.options(study)
    table = problem.table(replace(options, time=options.time or False))
    training = _training(problem, table, options, n_jobs)
    with _naming(new):
        file = reading.load_quietly(new, whole=False, has_header=bool(problem.file.has_header))
    X = _like_training(file, new, problem.file, training)
    warn(f"{new}: {message}" for message in file.warnings)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FuzzyRoughWarning)
        added, spelt = _predictions(training.fitted(problem.y), X, problem)
    warn(dict.fromkeys(str(each.message) for each in caught))
    result = _with_columns(file, added, spelt, new)
    # Standard output may be taken by the table.
    (tell if output is None else show)(_validated_score(training, table))
    save_or_print(result, list(result.frame.columns), output, verbatim)


def _training(problem: Problem, table: Table, options: Options, n_jobs: int | None) -> _Training:
    per_row = {} if problem.sample_weight is None else {"sample_weight": problem.sample_weight}
    # New rows need not say which group they are of.
    unused = [*(problem.roles["exclude"] or ())]
    if options.row_groups is not None:
        per_row["row_groups"] = problem.X[options.row_groups]
        unused.append(options.row_groups)
    X = problem.X.drop(columns=[name for name in unused if name != options.time])
    nominal = [name for name in problem.X.columns[[*table.layout.nominal]] if name in X]
    is_unread = (table.columns.kinds == UNUSED) | (problem.X.count() == 0).to_numpy()
    unread = [name for name in problem.X.columns[is_unread] if name != options.time]
    has_classes = table.target.labels is not None
    return _Training(X, per_row, options.time, has_classes, nominal, unread, n_jobs)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def _like_training(
    file: "LoadedTable", source: str, first: "LoadedTable", training: _Training
) -> "pd.DataFrame":
    """The file's columns under the names, in the order and in the form of those in training."""
    import pandas as pd

    from fuzzyrough._files import read_as_sequel

    features = [name for name in training.X.columns if name not in training.unread]
    names, nominal = find_features(file, features, source), {*training.nominal}
    with _naming(source):
        file.check(name for name in file.faults if name not in file.frame)
        columns = {
            feature: read_as_sequel(file, name, first, training.X[feature], feature in nominal)
            for feature, name in zip(features, names, strict=True)
        }
    return pd.DataFrame(columns, file.frame.index).reindex(columns=training.X.columns)


def _predictions(
    model: Any, X: "pd.DataFrame", problem: Problem
) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """The columns to add; and the same with the classes as training spells them, such as 007."""
    import pandas as pd

    if not hasattr(model, "classes_"):
        added = pd.DataFrame({"predicted": model.predict(X)}, X.index)
        if problem.y.dtype.kind in "mM":
            added["predicted"] = _rounded(added["predicted"], _step_of(problem.y))
        return added, added
    shares = model.predict_proba(X)
    # A gap in the target has made floats of whole numbers.
    classes = pd.Series(model.classes_).convert_dtypes(convert_string=False).array
    labels = _as_spelt(classes, problem)
    names, best = [f"probability_{label}" for label in labels], shares.argmax(axis=1)
    added = pd.DataFrame(shares.round(_DECIMALS), X.index, names)
    added.insert(0, "predicted", classes[best])
    return added, added.assign(predicted=labels[best])


def _as_spelt(classes: Any, problem: Problem) -> Any:
    import pandas as pd

    from fuzzyrough._files.model import TEXT

    # The file's cells can cost a second parse, and labels of text do not need them.
    if problem.y.dtype.kind == "O" or (cells := problem.file.cells[problem.y.name]).dtype != TEXT:
        return classes
    firsts = problem.y.drop_duplicates()
    spellings = dict(zip(firsts, cells[firsts.index].str.strip(), strict=True))
    return pd.array([spellings[label] for label in classes], TEXT)


def _step_of(times: "pd.Series[Any]") -> str:
    """The longest unit of which all are whole multiples."""
    known = times.dropna()
    return next(x for x in ("D", "s", "ms", "us", "ns") if _rounded(known, x).equals(known))


def _rounded(times: Any, unit: str) -> Any:
    """A zone's clock repeats and skips hours, so only days are rounded on it."""
    if unit == "D" or (zone := getattr(times.dtype, "tz", None)) is None:
        return times.dt.round(unit, ambiguous=True, nonexistent="shift_forward")
    return times.dt.tz_convert("UTC").dt.round(unit).dt.tz_convert(zone)


def _with_columns(
    file: "LoadedTable", added: "pd.DataFrame", spelt: "pd.DataFrame", source: str
) -> "LoadedTable":
    import pandas as pd

    from fuzzyrough._files.model import TEXT

    if taken := [name for name in added.columns if name in file.frame]:
        raise ValueError(f"{source}: it has a column {listing(taken)} already; rename it")
    spelt = spelt.copy()
    for name in spelt.select_dtypes("float") if file.decimal == "," else ():
        spelt[name] = spelt[name].astype(TEXT).str.replace(".", ",")
    return replace(
        file,
        frame=pd.concat([file.frame, added], axis="columns"),
        spell=lambda: pd.concat([file.cells, spelt], axis="columns"),
        # A column that has no sure type passes through as text.
        faults={name: fault for name, fault in file.faults.items() if name not in file.frame},
    )


def _validated_score(training: _Training, table: Table) -> str:
    """A sentence on how the predictor does on rows that it was not fitted to."""
    import pandas as pd
    from sklearn.metrics import r2_score

    from fuzzyrough._api.compare import splits_of

    # The table's rows have no copies, which would give the held-out ones away.
    y = pd.Series(table.target.values, training.X.index[table.rows]).reindex(training.X.index)
    rows, predicted = list[int](), list[float]()
    try:
        with warnings.catch_warnings(action="ignore", category=FuzzyRoughWarning):
            # The last fold of a series has most rows to learn from.
            for train, test in reversed(splits_of(table, _FOLDS, np.random.default_rng(0))):
                model = training.fitted(y, table.rows[train])
                predicted += model.predict(training.X.iloc[table.rows[test]]).tolist()
                rows += table.rows[test].tolist()
                if len(rows) >= _ENOUGH_HELD_OUT:
                    break
    except ValueError as error:
        return f"No validated score: with some rows held out, {error}."
    truth, weights = y.iloc[rows].to_numpy(), np.ones(len(rows))
    if "sample_weight" in training.per_row:
        weights = training.per_row["sample_weight"].iloc[rows].to_numpy(float)
    opening = f"On {counted(len(rows), 'held-out row')}:"
    if not training.has_classes:
        return f"{opening} R² {r2_score(truth, predicted, sample_weight=weights):.3f}."
    accuracy = np.average(truth == predicted, weights=weights)
    commonest = np.bincount(truth.astype(np.intp), weights).max() / weights.sum()
    return f"{opening} accuracy {accuracy:.1%}; the commonest class has {commonest:.1%}."
