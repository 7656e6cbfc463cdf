//! The evaluator, with the calls in parts that a cluster needs.

use std::num::NonZeroUsize;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::columns::Columns;
use super::options::{MeasureSpec, RelationSpec};
use super::runner::Runner;
use crate::error::require_length;
use crate::kernel::{Change, Part};
use crate::total::Total;
use crate::{Result, Table, Target};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, module = "fuzzyrough._core")]
pub(super) struct Evaluator(crate::Evaluator);

/// Whether to drop each base column; columns to add, with an optional order of their rows; or the
/// columns of groups to add, with the end of each.
#[derive(FromPyObject)]
enum ChangeSpec<'py> {
    Drop(bool),
    Add(PyReadonlyArray1<'py, usize>, Option<PyReadonlyArray1<'py, u32>>),
    AddGroups(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>),
}

impl ChangeSpec<'_> {
    fn build(&self) -> PyResult<Change<'_>> {
        Ok(match self {
            Self::Drop(true) => Change::Drop,
            Self::Drop(false) => Change::Keep,
            Self::Add(columns, shuffle) => Change::Add {
                columns: columns.as_slice()?,
                shuffle: shuffle.as_ref().map(|shuffle| shuffle.as_slice()).transpose()?,
            },
            Self::AddGroups(columns, ends) => {
                Change::AddGroups { columns: columns.as_slice()?, ends: ends.as_slice()? }
            }
        })
    }
}

/// A part's index, and the number of parts.
#[derive(FromPyObject)]
struct PartSpec(usize, NonZeroUsize);

impl PartSpec {
    fn build(&self) -> Part {
        Part { index: self.0, count: self.1.get() }
    }
}

#[pymethods]
impl Evaluator {
    #[new]
    #[pyo3(signature = (columns, target, continuous, weights, relation, measure, runner, units=None))]
    #[expect(clippy::too_many_arguments, reason = "it mirrors the call from Python")]
    fn new(
        columns: Columns<'_>,
        target: PyReadonlyArray1<'_, f64>,
        continuous: bool,
        weights: PyReadonlyArray1<'_, f64>,
        relation: RelationSpec,
        measure: MeasureSpec,
        runner: Runner,
        units: Option<PyReadonlyArray1<'_, u32>>,
    ) -> PyResult<Self> {
        let (relation, measure, copy) = (relation.build()?, measure.build()?, columns.copier());
        let (py, target, weights) = (target.py(), target.as_slice()?, weights.as_slice()?);
        require_length("the list of weights", target.len(), weights.len())?;
        // Python has dropped the rows of weight 0, and counts on the rest staying in the table.
        // A 0 here has underflowed, so there is no number left to quote.
        if weights.iter().any(|weight| (0.0..f64::MIN_POSITIVE).contains(weight)) {
            return Err(PyValueError::new_err(
                "a weight's share must be 0 or at least 1e-100, but one is too small to compute",
            ));
        }
        let units = units.as_ref().map(|units| units.as_array());
        let evaluator = runner.run(py, |cancel| {
            let target = match continuous {
                true => Target::continuous(target),
                false => Target::classes(target.iter().map(|&code| code as u32)),
            };
            let mut table = Table::new(copy(cancel)?, target)?.with_weights(weights)?;
            if let Some(units) = units {
                table = table.with_units(units)?;
            }
            crate::Evaluator::cancellable(&table, relation, measure, cancel.clone())
        })?;
        evaluator.map(Self).map_err(|error| columns.explain(error))
    }

    fn with_measure(&self, measure: MeasureSpec) -> PyResult<Self> {
        Ok(Self(self.0.with_measure(measure.build()?)?))
    }

    fn higher_is_better(&self) -> bool {
        self.0.measure().higher_is_better()
    }

    fn is_relative_to_full_set(&self) -> bool {
        self.0.is_relative_to_full_set()
    }

    fn candidates<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<usize>> {
        PyArray1::from_vec(py, self.0.candidates())
    }

    /// The scores and false; or, with `contenders`, perhaps bounds on them and true.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        base: Vec<usize>,
        change: ChangeSpec<'py>,
        contenders: Option<usize>,
        runner: Runner,
    ) -> PyResult<(Floats<'py>, bool)> {
        let change = change.build()?;
        let (scores, are_bounds) =
            self.run(py, runner, |this| this.scores_or_bounds(&base, change, contenders))?;
        Ok((PyArray1::from_vec(py, scores), are_bounds))
    }

    fn row_values<'py>(
        &self,
        py: Python<'py>,
        subset: Vec<usize>,
        part: PartSpec,
        runner: Runner,
    ) -> PyResult<Floats<'py>> {
        let values = self.run(py, runner, |this| this.part_of_row_values(&subset, part.build()))?;
        Ok(PyArray1::from_vec(py, values))
    }

    fn totals(
        &self,
        py: Python<'_>,
        base: Vec<usize>,
        change: ChangeSpec<'_>,
        contenders: Option<usize>,
        part: PartSpec,
        runner: Runner,
    ) -> PyResult<(Vec<Total>, bool)> {
        let change = change.build()?;
        self.run(py, runner, |this| this.totals_or_bounds(&base, change, part.build(), contenders))
    }

    fn dependency_of(
        &self,
        py: Python<'_>,
        column: usize,
        subset: Vec<usize>,
        runner: Runner,
    ) -> PyResult<f64> {
        self.run(py, runner, |this| this.dependency_of(column, &subset))
    }

    fn reference_subset(&self) -> Option<Vec<usize>> {
        self.0.reference_subset()
    }

    /// Scores from the summed parts of `totals`, and of the reference subset if there is one.
    fn finish<'py>(
        &self,
        py: Python<'py>,
        totals: Vec<Total>,
        reference: Option<Total>,
    ) -> PyResult<Floats<'py>> {
        if let Some(reference) = reference {
            self.0.set_reference(reference);
        }
        Ok(PyArray1::from_vec(py, self.0.finish(&totals)?))
    }
}

impl Evaluator {
    /// Each call has a flag of its own, so stopping one leaves the others running.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        runner: Runner,
        work: impl FnOnce(&crate::Evaluator) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut evaluator = self.0.clone();
        Ok(runner.run(py, |cancel| {
            evaluator.cancel = cancel.clone();
            work(&evaluator)
        })??)
    }
}
