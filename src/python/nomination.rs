//! The nomination of pairs, on arrays that Python owns.

use fearless_simd::Level;
use numpy::{PyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use super::runner::Runner;
use crate::nomination::Contrasts;

/// The two columns of each pair, flat.
#[pyfunction]
pub(super) fn best_pairs<'py>(
    py: Python<'py>,
    contrasts: PyReadonlyArray3<'py, f64>,
    responses: PyReadonlyArray2<'py, f64>,
    wanted: usize,
    runner: Runner,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (rows, responses) = (responses.as_array().ncols(), responses.as_slice()?);
    let contrasts = Contrasts { cells: contrasts.as_slice()?, rows };
    let pairs = runner
        .run(py, |cancel| contrasts.best_pairs(responses, wanted, Level::new(), cancel))??;
    Ok(PyArray1::from_vec(py, pairs.into_flattened()))
}
