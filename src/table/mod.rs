//! Columns, a target, row weights and units.

mod column;
mod target;
mod values;

use std::hash::Hash;

pub use column::Column;
pub(crate) use column::Kind;
pub use target::Target;
pub(crate) use values::Values;

use crate::error::{require, require_at_most, require_length};
use crate::{Error, Result};

/// Rows are indexed with 32 bits.
const MAX_ROWS: usize = i32::MAX as usize;
/// Sums of weights, and their squares, stay clear of underflow.
const LIGHTEST_WEIGHT: f64 = 1e-100;

/// A decision table: columns, a target and a weight for each row.
///
/// ```
/// # use fuzzyrough::*;
/// let columns = vec![Column::numeric([1.0, 2.0, 9.0]), Column::nominal(["a", "b", "a"])];
/// let table = Table::new(columns, Target::classes([0, 0, 1]))?.balanced();
/// assert_eq!(table.weights(), [0.25, 0.25, 0.5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) target: Target,
    weights: Vec<f64>,
    /// Each row's unit, unless each is its own.
    pub(crate) units: Option<Vec<u32>>,
}

impl Table {
    /// The most classes accepted: the work grows with them, and a class for every row is a mistake.
    pub const MAX_CLASSES: usize = 2_000;

    /// A table whose rows weigh the same.
    pub fn new(columns: Vec<Column>, target: Target) -> Result<Self> {
        let rows = target.labels.len();
        for (index, column) in columns.iter().enumerate() {
            require_length(format_args!("column {index}"), rows, column.rows())?;
        }
        if rows == 0 {
            return Err(Error::NoRows);
        }
        require_at_most("rows", MAX_ROWS, rows)?;
        require_at_most("classes", Self::MAX_CLASSES, target.classes)?;
        for &value in target.continuous.iter().flat_map(|column| column.values.iter()) {
            require(value.is_finite(), "a continuous target", "finite", value)?;
        }
        Ok(Self { columns, target, weights: vec![1.0 / rows as f64; rows], units: None })
    }

    /// Gives the rows relative weights. Rows of weight 0 leave the table.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        require_length("the list of weights", self.rows(), weights.len())?;
        let shares = shares(weights)?;
        let kept: Vec<usize> = (0..self.rows()).filter(|&row| weights[row] > 0.0).collect();
        let weights: Vec<f64> = kept.iter().map(|&row| shares[row]).collect();
        for &share in &weights {
            require(share >= LIGHTEST_WEIGHT, "a weight's share", "0 or at least 1e-100", share)?;
        }
        if kept.len() == self.rows() {
            return Ok(Self { weights, ..self });
        }
        let columns = self.columns.iter().map(|column| column.take(&kept)).collect();
        let table = Self { columns, target: self.target.take(&kept), weights, units: None };
        match self.units {
            Some(units) => table.with_units(kept.iter().map(|&row| units[row])),
            None => Ok(table),
        }
    }

    /// Puts rows with equal labels in one unit, such as the visits of one patient. Rows of a unit
    /// are never compared, so they neither support nor contradict each other.
    ///
    /// ```
    /// # use fuzzyrough::*;
    /// let table = Table::new(vec![Column::nominal([0, 0, 1])], Target::classes([0, 1, 1]))?;
    /// let table = table.with_units(["a", "a", "b"])?;
    /// let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
    /// assert_eq!(evaluator.row_values(&[0])?, [1.0, 1.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_units<T: Hash + Eq>(self, labels: impl IntoIterator<Item = T>) -> Result<Self> {
        let (units, count) = column::encode(labels);
        require_length("the list of units", self.rows(), units.len())?;
        Ok(Self { units: (count < self.rows()).then_some(units), ..self })
    }

    /// Rescales the weights within each class, so that all classes weigh the same.
    pub fn balanced(mut self) -> Self {
        let mut totals = vec![0.0; self.target.classes];
        for (weight, &label) in self.weights.iter().zip(&self.target.labels) {
            totals[label as usize] += weight;
        }
        for (weight, &label) in self.weights.iter_mut().zip(&self.target.labels) {
            *weight /= totals[label as usize] * totals.len() as f64;
        }
        self
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    /// The columns, without the target.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Each row's share of the total weight.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

/// Relative weights, scaled to a sum of 1.
pub(crate) fn shares(weights: &[f64]) -> Result<Vec<f64>> {
    for &weight in weights {
        require(weight >= 0.0 && weight.is_finite(), "a weight", "finite and at least 0", weight)?;
    }
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    if heaviest == 0.0 {
        return Err(Error::NoRows);
    }
    let total: f64 = weights.iter().map(|weight| weight / heaviest).sum();
    Ok(weights.iter().map(|weight| weight / heaviest / total).collect())
}
