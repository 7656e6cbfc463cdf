//! The regression's sums, on arrays that Python owns. Only `fuzzyrough._learned` calls these, with
//! regressors and rows that exist.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::runner::Runner;
use crate::Cancel;
use crate::regression::basis::{self, Shape};
use crate::regression::block::{self, Shared};
use crate::regression::cells::Cells;
use crate::regression::kriging::Places;
use crate::regression::least_squares::{self, Forward, Gram};
use crate::regression::score_test::{Hypothesis, Outcome, Rows, test};
use crate::regression::scratch::Scratch;
use crate::regression::sums::{LANES, dots};
use crate::regression::whitening::{self, Mixes, Stage};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Given<'py, T> = PyReadonlyArray1<'py, T>;

fn matrix<T: numpy::Element>(
    py: Python<'_>,
    cells: Vec<T>,
    shape: [usize; 2],
) -> PyResult<Bound<'_, PyArray2<T>>> {
    PyArray1::from_vec(py, cells).reshape(shape)
}

fn gram<'a>(sums: &'a PyReadonlyArray2<f64>) -> PyResult<Gram<'a>> {
    Ok(Gram { sums: sums.as_slice()?, size: sums.as_array().nrows() })
}

fn rows<'a>(matrix: &'a PyReadonlyArray2<f64>) -> PyResult<Vec<&'a [f64]>> {
    let (cells, (count, width)) = (matrix.as_slice()?, matrix.as_array().dim());
    Ok((0..count).map(|row| &cells[row * width..][..width]).collect())
}

/// A matrix, or a `fuzzyrough._table.sparse.Sparse`.
#[derive(FromPyObject)]
pub(super) enum CellsSpec<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse {
        n_rows: usize,
        starts: Given<'py, i64>,
        rows: Given<'py, i64>,
        stored: Given<'py, f64>,
    },
}

impl CellsSpec<'_> {
    fn view(&self) -> PyResult<Cells<'_>> {
        Ok(match self {
            Self::Dense(cells) => Cells::Dense(cells.as_array()),
            Self::Sparse { n_rows, starts, rows, stored } => {
                let (starts, rows, values) =
                    (starts.as_slice()?, rows.as_slice()?, stored.as_slice()?);
                Cells::Sparse { n_rows: *n_rows, starts, rows, values }
            }
        })
    }
}

/// The terms of some columns.
#[pyclass(frozen, module = "fuzzyrough._core")]
pub(super) struct Basis(Arc<Shared>);

#[pymethods]
impl Basis {
    /// From what `fit_basis` gave.
    #[new]
    fn new(shapes: PyReadonlyArray2<f64>, categories: Given<f64>) -> PyResult<Self> {
        let shapes = bytemuck::cast_slice(shapes.as_slice()?).to_vec();
        Ok(Self(Arc::new(Shared::new(shapes, categories.to_vec()?))))
    }
}

/// A row of numbers for each column, the list of categories, and each row's hash.
#[pyfunction]
pub(super) fn fit_basis<'py>(
    py: Python<'py>,
    cells: CellsSpec<'py>,
    columns: Given<'py, usize>,
    is_nominal: Given<'py, bool>,
    seeds: Given<'py, u64>,
    runner: Runner,
) -> PyResult<(Matrix<'py>, Floats<'py>, Bound<'py, PyArray1<u64>>)> {
    let (cells, columns, is_nominal, seeds) =
        (cells.view()?, columns.as_slice()?, is_nominal.as_slice()?, seeds.as_slice()?);
    crate::error::require_length("the list of seeds", cells.shape().0, seeds.len())?;
    let found =
        runner.run(py, |cancel| basis::fit(cells, columns, is_nominal, seeds, cancel))??;
    let shape = [columns.len(), size_of::<Shape>() / size_of::<f64>()];
    let shapes = matrix(py, bytemuck::cast_vec(found.shapes), shape)?;
    Ok((shapes, PyArray1::from_vec(py, found.categories), PyArray1::from_vec(py, found.hashes)))
}

/// A `fuzzyrough._learned.whitening.Neighbours`.
#[derive(FromPyObject)]
pub(super) struct MixesSpec<'py> {
    rows: PyReadonlyArray2<'py, u32>,
    weights: PyReadonlyArray2<'py, f32>,
}

impl MixesSpec<'_> {
    fn owned(&self) -> Mixes {
        let (rows, weights) = (self.rows.as_array(), self.weights.as_array());
        Mixes {
            width: rows.ncols(),
            rows: rows.iter().copied().collect(),
            weights: weights.iter().copied().collect(),
        }
    }
}

/// That, or a `fuzzyrough._learned.whitening.Means`.
#[derive(FromPyObject)]
pub(super) enum StageSpec<'py> {
    Neighbours(MixesSpec<'py>),
    Means { groups: Given<'py, u32>, masses: Given<'py, f32>, taken: MixesSpec<'py> },
}

fn stages(specs: &[StageSpec]) -> PyResult<Vec<Stage>> {
    let stage = |spec: &StageSpec| {
        Ok(match spec {
            StageSpec::Neighbours(mixes) => Stage::Neighbours(mixes.owned()),
            StageSpec::Means { groups, masses, taken } => {
                let (groups, masses) = (groups.to_vec()?, masses.to_vec()?);
                Stage::Means { groups, masses, taken: taken.owned() }
            }
        })
    };
    specs.iter().map(stage).collect()
}

fn owned_rows(matrix: &PyReadonlyArray2<f32>) -> Vec<Vec<f32>> {
    matrix.as_array().rows().into_iter().map(|row| row.to_vec()).collect()
}

/// Each row of `variables` after all stages.
#[pyfunction]
pub(super) fn whiten<'py>(
    py: Python<'py>,
    specs: Vec<StageSpec>,
    variables: PyReadonlyArray2<f32>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (stages, mut rows) = (stages(&specs)?, owned_rows(&variables));
    py.detach(|| rows.chunks_mut(LANES).for_each(|some| whitening::whiten(&stages, some)));
    matrix(py, rows.concat(), variables.as_array().dim().into())
}

#[pyclass(module = "fuzzyrough._core")]
pub(super) struct Block(block::Block);

#[pymethods]
impl Block {
    /// One for each of the `parts`: its rows, and the roots of their weights. With a `folder`, the
    /// coded cells are held in a temporary file there.
    #[staticmethod]
    fn of_parts(
        py: Python,
        basis: &Basis,
        cells: CellsSpec,
        columns: Given<usize>,
        parts: Vec<(Given<u32>, Given<f32>)>,
        folder: Option<PathBuf>,
        runner: Runner,
    ) -> PyResult<Vec<Self>> {
        let rows = parts.iter().map(|part| part.0.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let roots = parts.iter().map(|part| part.1.to_vec()).collect::<Result<_, _>>()?;
        let (picker, columns) = (cells.view()?.picker(&rows), columns.as_slice()?);
        let scratch = folder.as_deref().map(Scratch::new).transpose()?;
        let build = |cancel: &Cancel| {
            block::Block::of_parts(&basis.0, &picker, columns, roots, scratch, cancel)
        };
        Ok(runner.run(py, build)??.into_iter().map(Self).collect())
    }

    fn whitened(&self, specs: Vec<StageSpec>, is_alone: bool) -> PyResult<Self> {
        Ok(Self(self.0.whitened(stages(&specs)?, is_alone)))
    }

    fn take(&self, py: Python, rows: Given<u32>, runner: Runner) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        Ok(Self(runner.run(py, |_| self.0.take(rows))??))
    }

    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    fn n_regressors(&self) -> usize {
        self.0.n_regressors()
    }

    fn add(
        &mut self,
        py: Python,
        variables: PyReadonlyArray2<f32>,
        is_white: bool,
        runner: Runner,
    ) -> PyResult<()> {
        let (_, length) = variables.as_array().dim();
        crate::error::require_length("a variable", self.0.n_rows(), length)?;
        let variables = owned_rows(&variables);
        Ok(runner.run(py, |_| self.0.add(variables, is_white))??)
    }

    /// Terms as they are, before the whitening and the weights.
    fn plain<'py>(
        &self,
        py: Python<'py>,
        terms: Vec<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let mut cells = Vec::with_capacity(terms.len() * self.0.n_rows());
        terms.iter().for_each(|&term| cells.extend(self.0.plain(term)));
        matrix(py, cells, [terms.len(), self.0.n_rows()])
    }

    fn combine<'py>(
        &self,
        py: Python<'py>,
        regressors: Vec<usize>,
        coef: PyReadonlyArray2<f64>,
        runner: Runner,
    ) -> PyResult<Matrix<'py>> {
        let coef = rows(&coef)?;
        let found = runner.run(py, |_| self.0.combine(&regressors, &coef).concat())?;
        matrix(py, found, [coef.len(), self.0.n_rows()])
    }

    fn gram<'py>(
        &self,
        py: Python<'py>,
        regressors: Vec<usize>,
        known: usize,
        runner: Runner,
    ) -> PyResult<Matrix<'py>> {
        let sums = runner.run(py, |_| self.0.gram(&regressors, known))?;
        matrix(py, sums, [regressors.len() - known, regressors.len()])
    }

    /// The vectors are what `combine` gives.
    fn cross<'py>(
        &self,
        py: Python<'py>,
        regressors: Vec<usize>,
        coef: PyReadonlyArray2<f64>,
        n_residuals: usize,
        runner: Runner,
    ) -> PyResult<Matrix<'py>> {
        let (coef, block) = (rows(&coef)?, &self.0);
        let cross =
            |cancel: &Cancel| block.cross(&block.combine(&regressors, &coef), n_residuals, cancel);
        matrix(py, runner.run(py, cross)??, [block.n_terms(), coef.len() + block::SQUARES])
    }
}

/// A `fuzzyrough._learned.score_test.Posed`.
#[derive(FromPyObject)]
pub(super) struct HypothesisSpec<'py> {
    model: Vec<usize>,
    gram: PyReadonlyArray2<'py, f64>,
    tested: Vec<usize>,
    is_robust: bool,
}

/// For each tested regressor in turn: z and t; and for each clustering, a ratio and its freedom.
#[pyfunction]
pub(super) fn score_test<'py>(
    py: Python<'py>,
    blocks: Vec<PyRef<Block>>,
    specs: Vec<HypothesisSpec>,
    clusterings: Vec<Given<u32>>,
    absorbed: f64,
    is_sampled: bool,
    runner: Runner,
) -> PyResult<Matrix<'py>> {
    let blocks = &Vec::from_iter(blocks.iter().map(|block| &block.0));
    let clusterings = &clusterings.iter().map(|x| x.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let mut hypotheses = Vec::new();
    for &HypothesisSpec { ref model, gram: ref sums, ref tested, is_robust } in &specs {
        hypotheses.push(Hypothesis { model, gram: gram(sums)?, tested, is_robust });
    }
    let rows = Rows { blocks, clusterings, absorbed, is_sampled };
    let outcomes = runner.run(py, |cancel| test(&rows, &hypotheses, cancel))??;
    let numbers = outcomes.iter().flat_map(|Outcome { z, t, clustered }| {
        [*z, *t].into_iter().chain(clustered.iter().flat_map(|each| [each.ratio, each.freedom]))
    });
    matrix(py, numbers.collect(), [outcomes.len(), 2 + 2 * clusterings.len()])
}

/// `candidates` holds each variable's owner, and its two penalties.
#[pyfunction]
pub(super) fn forward(
    py: Python,
    sums: PyReadonlyArray2<f64>,
    responses: Vec<usize>,
    given: Vec<usize>,
    candidates: (Given<i64>, PyReadonlyArray2<f64>),
    rows: f64,
    most: usize,
) -> PyResult<Vec<usize>> {
    let (gram, owners, penalties) =
        (gram(&sums)?, candidates.0.as_slice()?, candidates.1.as_slice()?.as_chunks().0);
    Ok(py.detach(|| {
        Forward { gram, responses: &responses, given: &given, owners, penalties, rows, most }.run()
    }))
}

/// The sums of products of some variables of one length.
#[pyfunction]
pub(super) fn gram_of<'py>(py: Python<'py>, variables: Vec<Given<f32>>) -> PyResult<Matrix<'py>> {
    let all = variables.iter().map(|each| each.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let (size, mut sums) = (all.len(), vec![0.0; all.len().pow(2)]);
    py.detach(|| {
        for start in (0..size).step_by(LANES) {
            let end = size.min(start + LANES);
            for (k, sum) in dots(&all[start..end], &all[..end]).into_iter().enumerate() {
                let (i, j) = (start + k / end, k % end);
                (sums[i * size + j], sums[j * size + i]) = (sum, sum);
            }
        }
    });
    matrix(py, sums, [size; 2])
}

#[pyfunction]
pub(super) fn inverse_cholesky<'py>(
    py: Python<'py>,
    sums: PyReadonlyArray2<f64>,
) -> PyResult<Matrix<'py>> {
    let gram = gram(&sums)?;
    matrix(py, py.detach(|| least_squares::inverse_cholesky(gram)), [gram.size; 2])
}

#[pyfunction]
pub(super) fn drop_costs<'py>(
    sums: PyReadonlyArray2<'py, f64>,
    owners: PyReadonlyArray2<i64>,
    count: usize,
) -> PyResult<Floats<'py>> {
    let costs = least_squares::drop_costs(gram(&sums)?, owners.as_slice()?.as_chunks().0, count);
    Ok(PyArray1::from_vec(sums.py(), costs))
}

fn places<'a>(coordinates: &'a PyReadonlyArray2<f64>) -> PyResult<Places<'a>> {
    Ok(Places { coordinates: coordinates.as_slice()?, axes: coordinates.as_array().ncols() })
}

#[pyfunction]
pub(super) fn earlier_neighbours<'py>(
    py: Python<'py>,
    coordinates: PyReadonlyArray2<f64>,
    width: usize,
) -> PyResult<Bound<'py, PyArray2<u32>>> {
    let (places, count) = (places(&coordinates)?, coordinates.as_array().nrows());
    matrix(py, py.detach(|| places.neighbours(width)), [count, width])
}

/// `model` holds the range, the nugget's share and whether the field is smooth.
#[pyfunction]
pub(super) fn kriging_weights<'py>(
    py: Python<'py>,
    coordinates: PyReadonlyArray2<f64>,
    neighbours: PyReadonlyArray2<u32>,
    model: (f64, f64, bool),
    runner: Runner,
) -> PyResult<Matrix<'py>> {
    let (places, (count, width), neighbours) =
        (places(&coordinates)?, neighbours.as_array().dim(), neighbours.as_slice()?);
    matrix(py, runner.run(py, |_| places.weights(neighbours, width, model))?, [count, width])
}
