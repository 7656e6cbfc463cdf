"""Selecting rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from fuzzyrough._api.run import issue
from fuzzyrough._base.checks import listing
from fuzzyrough._base.control import Control, thread_count
from fuzzyrough._base.types import Indices, Names
from fuzzyrough._models.learned.doubts import contradicted
from fuzzyrough._models.neighbours import Distance, Owa
from fuzzyrough._models.parameters import ROW_SELECTORS, settled
from fuzzyrough._models.prototypes import Verdict, fris, frps
from fuzzyrough._settings.logic import TNorm
from fuzzyrough._settings.methods import METHODS, Learned
from fuzzyrough._settings.options import Options
from fuzzyrough._settings.relations import Range, Relation
from fuzzyrough._table.building import read_features, read_selectable
from fuzzyrough._table.checks.copies import originals_of, surplus_rows
from fuzzyrough._table.columns import UNUSED
from fuzzyrough._table.table import Table


def select_rows(
    X: Any,
    y: Any,
    method: Literal["learned", "frps", "fris"] | None = None,
    *,
    weights: Owa | None = None,
    distance: Distance | None = None,
    alpha: float | None = None,
    tau: float | None = None,
    tnorm: TNorm | None = None,
    nominal: Names | None = None,
    exclude: Names | None = None,
    n_jobs: int | None = None,
) -> Indices:
    """The positions of the rows to keep, ascending: those whose label is not in doubt.

    Rows without a target are not kept. It warns if no row of some class is.

    Parameters
    ----------
    X, y, nominal, exclude, n_jobs
        As for `select`. The target must be classes.
    method : {"learned", "frps", "fris"}, optional
        By default "learned", which keeps a row unless the model of `FuzzyRoughClassifier`, fitted
        without it, gives its label over one chance in three of being wrong; or "frps", if one of
        its parameters is given. FRPS [1]_ finds its own threshold: the one at which the nearest
        kept row classifies most rows rightly. FRIS [2]_ keeps those whose membership in the
        positive region reaches `tau`.
    weights : {"reciprocal", "linear"}, optional
        For "frps": how the weights fall from the nearest row of another class on; "reciprocal".
    distance : {"mean", "max"}, optional
        For "frps": how the columns' distances combine; "mean".
    alpha, tau : float, optional
        For "fris": a column's width is its range over `alpha`, 1. `tau` is 0.95.
    tnorm : {"lukasiewicz", "minimum", "product"}, optional
        For "fris": how the columns' similarities combine; "lukasiewicz".

    References
    ----------
    .. [1] Verbiest, Cornelis and Herrera, OWA-FRPS: a prototype selection method based on ordered
       weighted average fuzzy rough set theory, RSFDGrC 2013.
    .. [2] Jensen and Cornelis, Fuzzy-rough instance selection, FUZZ-IEEE 2010.

    Examples
    --------
    >>> select_rows([[0], [1], [2], [3], [8], [9]], ["a", "a", "b", "a", "b", "b"], "frps").tolist()
    [0, 1, 3, 4, 5]
    """
    given = {"weights": weights, "distance": distance, "alpha": alpha, "tau": tau, "tnorm": tnorm}
    method = method_among(method, given)
    options = options_of(method, {"nominal": nominal, "exclude": exclude})
    judged = judge_rows(reader_of(method)(X, y, None, options), method, given, n_jobs)
    issue(judged.warnings)
    return judged.kept


def method_among(method: str | None, given: Mapping[str, Any]) -> Any:
    return method or ("frps" if any(value is not None for value in given.values()) else "learned")


def options_of(method: str, roles: Mapping[str, Any]) -> Options:
    return Options.among({**roles, "method": method if method in METHODS else "quickreduct"})


def reader_of(method: str) -> Callable[..., Table]:
    """Every row gets a verdict, so none is dropped as a copy."""
    return (
        partial(
            read_selectable,
            repairs=frozenset({"flags", "zones", "marks", "ids", "gap codes", "quantities"}),
        )
        if method in METHODS
        else read_features
    )


@dataclass(frozen=True)
class Judged:
    #: The rows that have a target, to which the verdict refers.
    table: Table
    verdict: Verdict

    @property
    def kept(self) -> Indices:
        return self.table.rows[self.verdict.is_kept]

    @property
    def warnings(self) -> list[str]:
        classes, labels = self.table.target.classes, self.table.target.labels or []
        lost = [labels[k] for k in np.setdiff1d(classes, classes[self.verdict.is_kept])]
        noun = "class" if len(lost) == 1 else "classes"
        return self.table.warnings + [f"No row of the {noun} {listing(lost)} is kept."] * bool(lost)


def judge_rows(table: Table, method: str, given: Mapping[str, Any], n_jobs: int | None) -> Judged:
    parameters, runner = settled(method, given, ROW_SELECTORS), (thread_count(n_jobs), None)
    if table.target.labels is None:
        raise ValueError(
            f"{table.target.title} is continuous, but selecting rows needs classes: "
            "cut it into bands, give its classes as text, or choose another target"
        )
    if (table.columns.kinds == UNUSED).all():
        raise ValueError("every column is excluded, so rows cannot be compared")
    if method in METHODS:
        return Judged(table, _by_model(table, Control(threads=runner[0])))
    if method == "frps":
        return Judged(table, frps(table, parameters["weights"], parameters["distance"], runner))
    relation = Relation(width=Range(1 / parameters["alpha"]), tnorm=parameters["tnorm"])
    return Judged(table, fris(table, relation, parameters["tau"], runner))


def _by_model(table: Table, control: Control) -> Verdict:
    """A copy of a row would vouch for it, so it shares that row's verdict."""
    originals = originals_of(table, surplus_rows(table, Learned().needs))
    distinct, codes = np.unique(originals, return_inverse=True)
    found = contradicted(table.take(distinct), control)
    assert found.rivals is not None
    return Verdict(found.qualities[codes], found.threshold, found.rivals[codes])
