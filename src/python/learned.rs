//! The passes of the learned method, on arrays that Python owns.

use fearless_simd::Level;
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runner::Runner;
use crate::learned::pass::{Pass, Points};
use crate::learned::scale::{Scale, place};

type Matrix<'py> = Bound<'py, PyArray2<f32>>;
type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// For each line of numbers: halves of some of them, and their points. The scale is straight between.
#[pyfunction]
pub(super) fn scales_of<'py>(
    py: Python<'py>,
    lines: PyReadonlyArray2<'py, f64>,
    runner: Runner,
) -> PyResult<Vec<(Floats<'py>, Floats<'py>)>> {
    let lines = lines.as_array();
    let fit = |k: usize| Scale::of(&lines.row(k).to_vec());
    let scales: Vec<_> =
        runner.run(py, |_| (0..lines.nrows()).into_par_iter().map(fit).collect())?;
    let arrays =
        |Scale { knots, points }| (PyArray1::from_vec(py, knots), PyArray1::from_vec(py, points));
    Ok(scales.into_iter().map(arrays).collect())
}

/// The points of each line of cells, and its cap. A line without a scale holds categories.
#[pyfunction]
pub(super) fn points_of<'py>(
    py: Python<'py>,
    lines: PyReadonlyArray2<'py, f64>,
    scales: Vec<Option<(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>)>>,
    runner: Runner,
) -> PyResult<(Matrix<'py>, Bound<'py, PyArray1<f32>>)> {
    let lines = lines.as_array();
    crate::error::require_length("the list of scales", lines.nrows(), scales.len())?;
    let owned = |(knots, points): &(PyReadonlyArray1<f64>, PyReadonlyArray1<f64>)| Scale {
        knots: knots.as_array().to_vec(),
        points: points.as_array().to_vec(),
    };
    let scales = Vec::from_iter(scales.iter().map(|scale| scale.as_ref().map(owned)));
    let mut cells = vec![0.0; lines.len()];
    let caps = runner.run(py, |_| {
        let placed = cells.par_chunks_mut(lines.ncols().max(1)).zip(&scales).enumerate();
        placed.map(|(k, (out, scale))| place(&lines.row(k).to_vec(), scale.as_ref(), out)).collect()
    })?;
    Ok((PyArray1::from_vec(py, cells).reshape(lines.dim())?, PyArray1::from_vec(py, caps)))
}

/// A `fuzzyrough._learned.kernel.Points`.
#[derive(FromPyObject)]
pub(super) struct PointsSpec<'py> {
    cells: PyReadonlyArray2<'py, f32>,
    caps: PyReadonlyArray1<'py, f32>,
    targets: PyReadonlyArray2<'py, f32>,
    units: PyReadonlyArray1<'py, u32>,
}

/// A `fuzzyrough._learned.kernel.Pass`.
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
