//! The predictors' and row selectors' passes, on arrays that Python owns. Results come flat.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::runner::Runner;
use crate::neighbours::{Owa, Pairs, Rows};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// A `fuzzyrough._models.neighbours.Pairs`.
#[derive(FromPyObject)]
pub(super) struct PairsSpec<'py> {
    queries: PyReadonlyArray2<'py, f64>,
    references: PyReadonlyArray2<'py, f64>,
    caps: PyReadonlyArray1<'py, f64>,
    factor: Option<f64>,
}

impl PairsSpec<'_> {
    fn borrowed(&self) -> PyResult<Pairs<'_>> {
        fn rows<'a>(points: &'a PyReadonlyArray2<f64>) -> PyResult<Rows<'a>> {
            Ok(Rows { cells: points.as_slice()?, count: points.as_array().nrows() })
        }
        let (queries, references) = (rows(&self.queries)?, rows(&self.references)?);
        Ok(Pairs { queries, references, caps: self.caps.as_slice()?, factor: self.factor })
    }
}

fn owa(is_linear: bool) -> Owa {
    if is_linear { Owa::Linear } else { Owa::Reciprocal }
}

#[pyfunction]
pub(super) fn nearest<'py>(
    py: Python<'py>,
    pairs: PairsSpec<'py>,
    k: usize,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let pairs = pairs.borrowed()?;
    Ok(PyArray1::from_vec(py, runner.run(py, |cancel| pairs.nearest(k, cancel))??))
}

#[pyfunction]
pub(super) fn memberships<'py>(
    py: Python<'py>,
    pairs: PairsSpec<'py>,
    sizes: Vec<usize>,
    k: usize,
    is_linear: bool,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let pairs = pairs.borrowed()?;
    let found = runner.run(py, |cancel| pairs.memberships(&sizes, k, owa(is_linear), cancel))??;
    Ok(PyArray1::from_vec(py, found))
}

#[pyfunction]
pub(super) fn regress<'py>(
    py: Python<'py>,
    pairs: PairsSpec<'py>,
    targets: PyReadonlyArray1<'py, f64>,
    k: usize,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let (pairs, targets) = (pairs.borrowed()?, targets.as_slice()?);
    Ok(PyArray1::from_vec(py, runner.run(py, |cancel| pairs.regress(targets, k, cancel))??))
}

#[pyfunction]
pub(super) fn qualities<'py>(
    py: Python<'py>,
    pairs: PairsSpec<'py>,
    sizes: Vec<usize>,
    is_linear: bool,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let pairs = pairs.borrowed()?;
    let found = runner.run(py, |cancel| pairs.qualities(&sizes, owa(is_linear), cancel))??;
    Ok(PyArray1::from_vec(py, found))
}

#[pyfunction]
pub(super) fn gains<'py>(
    py: Python<'py>,
    pairs: PairsSpec<'py>,
    classes: Vec<usize>,
    numbers: Vec<usize>,
    runner: Runner,
) -> PyResult<Vec<i64>> {
    let pairs = pairs.borrowed()?;
    Ok(runner.run(py, |cancel| pairs.gains(&classes, &numbers, cancel))??)
}
