//! The regression's sums, on arrays that Python owns. Only `fuzzyrough._learned` calls these, with
//! lines and rows that exist.

use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runner::Runner;
use crate::regression::basis::{self, LEVELS, Shape};
use crate::regression::block::{self, Shared};
use crate::regression::cells::Cells;
use crate::regression::filter::{Mixes, Stage};
use crate::regression::kriging::Places;
use crate::regression::least_squares::{self, Forward, Gram};
use crate::regression::score_test::{self, Caution, Held, Question};
use crate::{Cancel, Result};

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

    /// A numeric column's terms at each level of its rank, and at a gap.
    fn levels<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let levels = self.0.basis().column(column).levels();
        matrix(py, levels.concat(), [levels.len(), LEVELS + 1])
    }
}

/// A line of numbers for each column, the list of categories, and each row's hash.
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

/// A `fuzzyrough._learned.filters.Neighbours`.
#[derive(FromPyObject)]
struct MixesSpec<'py> {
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

/// That, or a `fuzzyrough._learned.filters.Means`.
#[derive(FromPyObject)]
enum StageSpec<'py> {
    Neighbours(MixesSpec<'py>),
    Means { groups: Given<'py, u32>, taken: MixesSpec<'py> },
}

/// A `fuzzyrough._learned.score_test.Question`.
#[derive(FromPyObject)]
pub(super) struct QuestionSpec<'py> {
    lines: Vec<usize>,
    gram: PyReadonlyArray2<'py, f64>,
    tested: Vec<usize>,
}

fn questions<'a>(specs: &'a [QuestionSpec], cuts: &'a [Vec<f64>]) -> PyResult<Vec<Question<'a>>> {
    let question = |(k, QuestionSpec { lines, gram: sums, tested }): (usize, &'a QuestionSpec)| {
        Ok(Question {
            lines,
            gram: gram(sums)?,
            tested,
            cuts: cuts.get(k).map_or(&[], Vec::as_slice),
        })
    };
    specs.iter().enumerate().map(question).collect()
}

fn slices<'a, T: numpy::Element>(arrays: &'a [Given<T>]) -> PyResult<Vec<&'a [T]>> {
    arrays.iter().map(|array| Ok(array.as_slice()?)).collect()
}

#[pyclass(module = "fuzzyrough._core")]
pub(super) struct Block(block::Block);

impl Block {
    fn each_question<'py>(
        &self,
        py: Python<'py>,
        questions: &[Question],
        runner: Runner,
        work: impl Fn(&Held, usize, &Cancel) -> Result<Vec<f64>> + Sync,
    ) -> PyResult<Vec<Floats<'py>>> {
        let found = runner.run(py, |cancel| {
            let held = Held::new(&self.0, questions);
            (0..questions.len())
                .into_par_iter()
                .map(|k| work(&held, k, cancel))
                .collect::<Result<Vec<_>>>()
        })??;
        Ok(found.into_iter().map(|sums| PyArray1::from_vec(py, sums)).collect())
    }
}

#[pymethods]
impl Block {
    #[new]
    fn new(
        py: Python,
        basis: &Basis,
        cells: CellsSpec,
        columns: Given<usize>,
        rows: Given<u32>,
        roots: Given<f32>,
        runner: Runner,
    ) -> PyResult<Self> {
        let (picker, columns, roots) =
            (cells.view()?.picker(rows.as_slice()?), columns.as_slice()?, roots.to_vec()?);
        let build =
            |cancel: &Cancel| block::Block::new(basis.0.clone(), &picker, columns, roots, cancel);
        Ok(Self(runner.run(py, build)??))
    }

    fn refiltered(&self, stages: Vec<StageSpec>) -> PyResult<Self> {
        let stage = |spec| {
            Ok(match spec {
                StageSpec::Neighbours(mixes) => Stage::Neighbours(mixes.owned()),
                StageSpec::Means { groups, taken } => {
                    Stage::Means { groups: groups.to_vec()?, taken: taken.owned() }
                }
            })
        };
        Ok(Self(self.0.refiltered(stages.into_iter().map(stage).collect::<PyResult<_>>()?)))
    }

    fn n_lines(&self) -> usize {
        self.0.n_lines()
    }

    fn add(
        &mut self,
        py: Python,
        lines: PyReadonlyArray2<f32>,
        is_filtered: bool,
        runner: Runner,
    ) -> PyResult<()> {
        crate::error::require_length("a line", self.0.n_rows(), lines.as_array().ncols())?;
        let lines = lines.as_array().rows().into_iter().map(|line| line.to_vec()).collect();
        runner.run(py, |_| self.0.add(lines, is_filtered))
    }

    /// Terms as they are, before the filter and the weights.
    fn plain<'py>(
        &self,
        py: Python<'py>,
        terms: Vec<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let lines = Vec::from_iter(terms.iter().map(|&term| self.0.plain(term)));
        matrix(py, lines.concat(), [terms.len(), self.0.n_rows()])
    }

    fn combine<'py>(
        &self,
        py: Python<'py>,
        lines: Vec<usize>,
        slopes: PyReadonlyArray2<f64>,
        runner: Runner,
    ) -> PyResult<Matrix<'py>> {
        let slopes = rows(&slopes)?;
        let found = runner.run(py, |_| self.0.combine(&lines, &slopes).concat())?;
        matrix(py, found, [slopes.len(), self.0.n_rows()])
    }

    /// The parts lie between the `bounds`.
    fn gram<'py>(
        &self,
        py: Python<'py>,
        lines: Vec<usize>,
        known: usize,
        bounds: Vec<usize>,
        runner: Runner,
    ) -> PyResult<Floats<'py>> {
        let parts = Vec::from_iter(bounds.windows(2).map(|ends| ends[0]..ends[1]));
        Ok(PyArray1::from_vec(py, runner.run(py, |_| self.0.gram(&lines, known, &parts))?))
    }

    /// The vectors are what `combine` gives.
    fn cross<'py>(
        &self,
        py: Python<'py>,
        lines: Vec<usize>,
        slopes: PyReadonlyArray2<f64>,
        runner: Runner,
    ) -> PyResult<Matrix<'py>> {
        let slopes = rows(&slopes)?;
        let sums =
            runner.run(py, |cancel| self.0.cross(&self.0.combine(&lines, &slopes), cancel))??;
        matrix(py, sums, [self.0.n_terms(), slopes.len() + 1])
    }

    fn cuts<'py>(
        &self,
        py: Python<'py>,
        asked: Vec<QuestionSpec>,
        runner: Runner,
    ) -> PyResult<Vec<Floats<'py>>> {
        let asked = questions(&asked, &[])?;
        self.each_question(py, &asked, runner, |held, k, _| {
            Ok(score_test::cuts(&self.0, held, &asked[k]))
        })
    }

    fn crosses<'py>(
        &self,
        py: Python<'py>,
        asked: Vec<QuestionSpec>,
        cuts: Vec<Vec<f64>>,
        runner: Runner,
    ) -> PyResult<Vec<Floats<'py>>> {
        let asked = questions(&asked, &cuts)?;
        self.each_question(py, &asked, runner, |held, k, cancel| {
            score_test::crosses(&self.0, held, &asked[k], cancel)
        })
    }

    fn scores<'py>(
        &self,
        py: Python<'py>,
        asked: Vec<QuestionSpec>,
        cuts: Vec<Vec<f64>>,
        crosses: Vec<Given<f64>>,
        design: (Vec<Given<u32>>, bool),
        runner: Runner,
    ) -> PyResult<Vec<Floats<'py>>> {
        let (asked, crosses, clusterings) =
            (questions(&asked, &cuts)?, slices(&crosses)?, slices(&design.0)?);
        let is_sampled = design.1;
        self.each_question(py, &asked, runner, |held, k, cancel| {
            score_test::scores(
                &self.0,
                held,
                (&asked[k], crosses[k]),
                (&clusterings, is_sampled),
                cancel,
            )
        })
    }
}

/// For each question's tested lines in turn.
#[pyfunction]
pub(super) fn deviates<'py>(
    py: Python<'py>,
    asked: Vec<QuestionSpec>,
    cuts: Vec<Vec<f64>>,
    crosses: Vec<Given<f64>>,
    scores: Vec<Given<f64>>,
    cautions: Vec<(bool, bool)>,
    runner: Runner,
) -> PyResult<Floats<'py>> {
    let (asked, crosses, scores) = (questions(&asked, &cuts)?, slices(&crosses)?, slices(&scores)?);
    let of_question = |k: usize| {
        let caution = Caution { noise_may_vary: cautions[k].0, is_sampled: cautions[k].1 };
        score_test::deviates(&asked[k], crosses[k], scores[k], caution)
    };
    let found: Vec<_> = runner
        .run(py, |_| (0..asked.len()).into_par_iter().flat_map_iter(of_question).collect())?;
    Ok(PyArray1::from_vec(py, found))
}

/// `candidates` holds each line's owner, and its two penalties.
#[pyfunction]
pub(super) fn forward(
    py: Python,
    sums: PyReadonlyArray2<f64>,
    goals: Vec<usize>,
    given: Vec<usize>,
    candidates: (Given<i64>, PyReadonlyArray2<f64>),
    rows: f64,
    most: usize,
) -> PyResult<Vec<usize>> {
    let (gram, owners, penalties) =
        (gram(&sums)?, candidates.0.as_slice()?, candidates.1.as_slice()?.as_chunks().0);
    Ok(py.detach(|| {
        Forward { gram, goals: &goals, given: &given, owners, penalties, rows, most }.run()
    }))
}

#[pyfunction]
pub(super) fn orthonormaliser<'py>(
    py: Python<'py>,
    sums: PyReadonlyArray2<f64>,
) -> PyResult<Matrix<'py>> {
    let gram = gram(&sums)?;
    matrix(py, py.detach(|| least_squares::orthonormaliser(gram)), [gram.size; 2])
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

/// The chance that a normal deviate lies further from 0.
#[pyfunction]
pub(super) fn two_tails<'py>(deviates: Given<'py, f64>) -> Floats<'py> {
    let tails = deviates.as_array().map(|z| libm::erfc(z.abs() * std::f64::consts::FRAC_1_SQRT_2));
    PyArray1::from_owned_array(deviates.py(), tails)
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
