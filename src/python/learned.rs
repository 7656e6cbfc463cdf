//! The passes of the learned method, on arrays that Python owns.

use fearless_simd::Level;
use numpy::ndarray::Array2;
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::columns::Columns;
use super::runner::Runner;
use crate::Result;
use crate::error::reserve;
use crate::learned::pass::{Pass, Points};
use crate::learned::place;
use crate::learned::scale::Scale;
use crate::relation::require_columns;

type Matrix<'py> = Bound<'py, PyArray2<f32>>;
type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// The points of the `wanted` columns of `values`, by column, and their caps. Each comes with
/// whether it is nominal.
#[pyfunction]
pub(super) fn points_of<'py>(
    py: Python<'py>,
    columns: Columns<'py>,
    values: PyReadonlyArray2<'py, f64>,
    wanted: Vec<(usize, bool)>,
    runner: Runner,
) -> PyResult<(Matrix<'py>, Bound<'py, PyArray1<f32>>)> {
    let values = values.as_array();
    let rows = values.nrows();
    require_columns(wanted.iter().map(|(column, _)| column), values.ncols())?;
    let placed = runner.run(py, |cancel| {
        let mut cells = reserve(wanted.len() * rows)?;
        cells.resize(wanted.len() * rows, 0.0);
        let lines = cells.par_chunks_mut(rows.max(1)).zip(&wanted);
        let caps = lines.map(|(out, &(column, is_nominal))| {
            cancel.check()?;
            place(&values.column(column).to_vec(), is_nominal, column, out)
        });
        let caps = caps.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        Ok((cells, caps))
    })?;
    let (cells, caps) = placed.map_err(|error| columns.explain(error))?;
    let cells = PyArray1::from_vec(py, cells).reshape([wanted.len(), rows])?;
    Ok((cells, PyArray1::from_vec(py, caps)))
}

/// Halves of some of a numeric column's values, and their points. The scale is straight between.
#[pyfunction]
pub(super) fn scale_of<'py>(values: PyReadonlyArray1<'py, f64>) -> (Floats<'py>, Floats<'py>) {
    let Scale { knots, points } = Scale::of(&values.as_array().to_vec());
    (PyArray1::from_vec(values.py(), knots), PyArray1::from_vec(values.py(), points))
}

/// A `fuzzyrough._learned.passes.Points`.
#[derive(FromPyObject)]
pub(super) struct PointsSpec<'py> {
    cells: PyReadonlyArray2<'py, f32>,
    caps: PyReadonlyArray1<'py, f32>,
    targets: PyReadonlyArray2<'py, f32>,
    units: PyReadonlyArray1<'py, u32>,
}

/// A `fuzzyrough._learned.passes.Pass`.
#[derive(FromPyObject)]
pub(super) struct PassSpec<'py> {
    columns: Vec<usize>,
    weights: PyReadonlyArray2<'py, f32>,
    by: Vec<usize>,
    queries: PyReadonlyArray1<'py, u32>,
    references: PyReadonlyArray1<'py, u32>,
    masses: PyReadonlyArray1<'py, f32>,
    prior: f32,
}

#[pyfunction]
pub(super) fn run_pass<'py>(
    py: Python<'py>,
    points: PointsSpec<'py>,
    spec: PassSpec<'py>,
    runner: Runner,
) -> PyResult<Matrix<'py>> {
    let points = Points {
        cells: points.cells.as_slice()?,
        caps: points.caps.as_slice()?,
        targets: points.targets.as_slice()?,
        units: points.units.as_slice()?,
    };
    let pass = Pass {
        columns: &spec.columns,
        weights: spec.weights.as_slice()?,
        models: spec.weights.as_array().nrows(),
        by: &spec.by,
        queries: spec.queries.as_slice()?,
        references: spec.references.as_slice()?,
        masses: spec.masses.as_slice()?,
        prior: spec.prior,
    };
    let results = runner.run(py, |cancel| points.run(&pass, Level::new(), cancel))??;
    PyArray1::from_vec(py, results).reshape([pass.queries.len(), points.width(&pass)])
}

/// `left` times the transpose of `right`. Unlike numpy's, it starts no threads, whose number could
/// change a bit.
#[pyfunction]
pub(super) fn products<'py>(
    py: Python<'py>,
    left: PyReadonlyArray2<'py, f32>,
    right: PyReadonlyArray2<'py, f32>,
) -> PyResult<Matrix<'py>> {
    let (left, right) = (left.as_array(), right.as_array());
    crate::error::require_length("a row on the right", left.ncols(), right.ncols())?;
    let found: Array2<f32> = py.detach(|| left.dot(&right.t()));
    Ok(PyArray2::from_owned_array(py, found))
}
