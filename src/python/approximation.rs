//! The explicit relation matrix, and approximations under one.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::columns::Columns;
use super::options::{self, QuantifierSpec, RelationSpec};
use super::runner::Runner;
use crate::{RelationMatrix, Result, approximation};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Input<'py> = PyReadonlyArray1<'py, f64>;

/// The matrix, flattened row by row, as the functions below take it.
#[pyfunction]
pub(super) fn relation_matrix<'py>(
    py: Python<'py>,
    columns: Columns<'py>,
    relation: RelationSpec,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let (relation, copy) = (relation.build()?, columns.copier());
    let matrix =
        runner.run(py, |cancel| RelationMatrix::cancellable(&copy(cancel)?, &relation, cancel))?;
    Ok(PyArray1::from_vec(py, matrix.map_err(|error| columns.explain(error))?.into_values()))
}

#[pyfunction]
pub(super) fn lower<'py>(
    relation: Input<'py>,
    members: Input<'py>,
    implicator: &str,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let implicator = options::implicator(implicator)?;
    approximate(relation, members, runner, |matrix, set| {
        approximation::lower(matrix, set, implicator)
    })
}

#[pyfunction]
pub(super) fn upper<'py>(
    relation: Input<'py>,
    members: Input<'py>,
    tnorm: &str,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let tnorm = options::tnorm(tnorm)?;
    approximate(relation, members, runner, |matrix, set| approximation::upper(matrix, set, tnorm))
}

#[pyfunction]
pub(super) fn quantified<'py>(
    relation: Input<'py>,
    members: Input<'py>,
    quantifier: QuantifierSpec,
    weights: Input<'py>,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let (quantifier, weights) = (quantifier.build()?, weights.as_slice()?);
    approximate(relation, members, runner, |matrix, set| {
        approximation::quantified(matrix, set, quantifier, Some(weights))
    })
}

fn approximate<'py>(
    relation: Input<'py>,
    members: Input<'py>,
    runner: Runner,
    work: impl FnOnce(&RelationMatrix, &[f64]) -> Result<Vec<f64>> + Send,
) -> PyResult<Floats<'py>> {
    let (py, values, set) = (relation.py(), relation.as_slice()?, members.as_slice()?);
    let degrees =
        runner.run(py, |_| work(&RelationMatrix::from_values(set.len(), values)?, set))??;
    Ok(PyArray1::from_vec(py, degrees))
}
