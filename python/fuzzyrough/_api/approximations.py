"""The explicit relation matrix, and approximations of fuzzy sets under it."""

from typing import Any

import numpy as np

from fuzzyrough._base.control import thread_count
from fuzzyrough._base.types import Floats, Names
from fuzzyrough._core import MAX_MATRIX_ROWS, lower, quantified, upper
from fuzzyrough._core import relation_matrix as core_relation_matrix
from fuzzyrough._reducts.evaluator import fitted_relation
from fuzzyrough._settings.logic import AnyQuantifier, Implicator, TNorm, check_quantifier
from fuzzyrough._settings.options import Groups, scoring_options
from fuzzyrough._settings.relations import Relation
from fuzzyrough._table.columns import binned, build_columns, subset_columns
from fuzzyrough._table.sources import open_table
from fuzzyrough._table.weights import read_weights


def relation_matrix(
    X: Any,
    features: Names | None = None,
    method: str = "quickreduct",
    *,
    relation: Relation | None = None,
    nominal: Names | None = None,
    fuzzy: Groups | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The n × n relation of `features` (by default, of all columns), for up to 20,000 rows.

    Selection never builds this matrix, and has no such limit. The parameters are those of `select`.

    Examples
    --------
    >>> relation_matrix([[0.0], [0.5], [2.0], [4.0]], method="f-dbar")[0].tolist()
    [1.0, 0.5, 0.0, 0.0]
    """
    options = scoring_options(method, {"relation": relation, "nominal": nominal, "fuzzy": fuzzy})
    source = open_table(X)
    if (rows := source.n_rows) > MAX_MATRIX_ROWS:
        raise ValueError(
            f"a relation matrix of {rows:,} rows would take {8 * rows**2 / 1e9:,.1f} GB; "
            f"the limit is {MAX_MATRIX_ROWS:,} rows. Pass fewer, or use positive_region, "
            "score or select, which need no matrix"
        )
    columns, layout = build_columns(source, options, options.preset.needs)
    if features is not None:
        columns = columns.only(subset_columns(columns, layout, features))
    if options.preset.needs.numbers == "binned":
        columns = binned(columns, options.bins)
    spec = fitted_relation(layout, options.reduct, relation)
    return core_relation_matrix(columns, spec, (thread_count(n_jobs), None)).reshape(rows, rows)


def lower_approximation(
    relation: Any,
    fuzzy_set: Any,
    *,
    implicator: Implicator | None = None,
    quantifier: AnyQuantifier | None = None,
    sample_weight: Any = None,
) -> Floats:
    """The degree to which the rows related to each row are in `fuzzy_set`.

    Parameters
    ----------
    relation : array of shape (n, n)
        From `relation_matrix`, or any degrees from 0 to 1.
    fuzzy_set : array of shape (n,)
        Memberships from 0 to 1, or booleans.
    implicator : {"lukasiewicz", "kleene-dienes"}, optional
        For the fuzzy-rough model, minⱼ I(R(i, j), F(j)). The default is Łukasiewicz's.
    quantifier : Quantifier, AtLeast or MoreThan, optional
        Gives the VQRS model instead: Q(|Rᵢ ∩ F| / |Rᵢ|).
    sample_weight : array of shape (n,), optional
        Row weights for the VQRS model.

    Examples
    --------
    >>> lower_approximation([[1, 0.25], [0.25, 1]], [1, 0]).tolist()
    [0.75, 0.0]
    """
    if quantifier is not None:
        return _quantified(
            relation, fuzzy_set, quantifier, sample_weight, implicator, "an implicator"
        )
    return lower(*_flat(relation, fuzzy_set, sample_weight), implicator or "lukasiewicz", _runner())


def upper_approximation(
    relation: Any,
    fuzzy_set: Any,
    *,
    tnorm: TNorm | None = None,
    quantifier: AnyQuantifier | None = None,
    sample_weight: Any = None,
) -> Floats:
    """The degree to which some row related to each row is in `fuzzy_set`.

    In the fuzzy-rough model it is maxⱼ T(R(i, j), F(j)), by default with Łukasiewicz's `tnorm`.
    The other parameters are those of `lower_approximation`.

    Examples
    --------
    >>> upper_approximation([[1, 0.25], [0.25, 1]], [1, 0]).tolist()
    [1.0, 0.25]
    """
    if quantifier is not None:
        return _quantified(relation, fuzzy_set, quantifier, sample_weight, tnorm, "a t-norm")
    return upper(*_flat(relation, fuzzy_set, sample_weight), tnorm or "lukasiewicz", _runner())


def _quantified(
    relation: Any,
    fuzzy_set: Any,
    quantifier: AnyQuantifier,
    sample_weight: Any,
    rival: object,
    what: str,
) -> Floats:
    if rival is not None:
        raise ValueError(f"give a quantifier or {what}, not both")
    check_quantifier(quantifier)
    degrees, members = _flat(relation, fuzzy_set, None)
    weights = read_weights(sample_weight, len(members))
    return quantified(degrees, members, quantifier._spec(), weights, _runner())


def _flat(relation: Any, fuzzy_set: Any, sample_weight: Any) -> tuple[Floats, Floats]:
    if sample_weight is not None:
        raise ValueError("sample_weight needs a quantifier: a minimum or a maximum has no weights")
    degrees, members = (
        np.require(np.asarray(values), np.float64, ["C", "A"]) for values in (relation, fuzzy_set)
    )
    if members.ndim != 1 or degrees.shape != members.shape * 2:
        raise ValueError(
            f"relation must be n × n and fuzzy_set of length n, "
            f"not {degrees.shape} and {members.shape}"
        )
    if (bad := members[~((members >= 0) & (members <= 1))]).size:
        raise ValueError(f"fuzzy_set must hold memberships from 0 to 1, not {bad[0]}")
    return degrees.reshape(-1), members


def _runner() -> tuple[int, None]:
    return thread_count(None), None
