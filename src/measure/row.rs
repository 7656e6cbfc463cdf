//! A caller's own measure, as a function of one row's sums.

use std::sync::Arc;

use super::prepared::PreparedMeasure;
use crate::Result;
use crate::error::require;
use crate::kernel::{Block, Level, Reduced};
use crate::total::Sums;

/// The fixed-point totals hold values of this size for any number of rows.
const LARGEST_VALUE: f64 = 1e6;

/// A measure of your own: what one row contributes to the score of a subset.
///
/// The score is the weighted mean of the rows' values, and higher is better, so negate a loss.
/// Give the measure to an [`Evaluator`](crate::Evaluator) in place of a
/// [`Measure`](crate::Measure). It is never screened: each candidate is scored exactly.
///
/// ```
/// # use fuzzyrough::*;
/// /// The part of a row's neighbourhood that is of its class.
/// struct Purity;
///
/// impl RowMeasure for Purity {
///     fn value(&self, sums: RowSums) -> f64 {
///         (sums.weight + sums.own) / (sums.weight + sums.own + sums.other)
///     }
/// }
///
/// let table = Table::new(vec![Column::nominal([0, 0, 1, 1])], Target::classes([0, 1, 1, 1]))?;
/// assert_eq!(Evaluator::new(&table, Relation::default(), Purity)?.score(&[0])?, 0.75);
/// # Ok::<(), Error>(())
/// ```
pub trait RowMeasure: Send + Sync {
    /// The row's value, from −10⁶ to 10⁶. NaN or any other number makes the score an
    /// [`Error::InvalidValue`](crate::Error::InvalidValue).
    ///
    /// It is called from many threads and in no fixed order. All sums may be 0.
    fn value(&self, sums: RowSums) -> f64;
}

/// The weight that a subset's relation R relates to row i, by class.
///
/// Each sum is Σ pⱼ·R(i, j), where the row weights p add up to 1 over the table. It leaves out row
/// i and the rest of its [unit](crate::Table::with_units). The papers count a row as its own
/// neighbour: to do so, add `weight` to `own`.
///
/// Under a continuous target with the relation D, `own` is Σ pⱼ·min(R(i, j), D(i, j)), `other` is
/// the rest of Σ pⱼ·R(i, j), and `largest_other` and `other_squares` are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RowSums {
    /// The row's own weight pᵢ, above 0.
    pub weight: f64,
    /// The sum over the row's class.
    pub own: f64,
    /// The sum over all other classes.
    pub other: f64,
    /// The largest sum over one other class.
    pub largest_other: f64,
    /// The other classes' sums, each squared, added up.
    pub other_squares: f64,
}

/// A [`RowMeasure`] on one table.
pub(super) struct OverRows {
    pub(super) measure: Arc<dyn RowMeasure>,
    /// From the kernels' weights, of which the heaviest is 1, to weights that add up to 1.
    pub(super) to_share: f64,
}

impl PreparedMeasure for OverRows {
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        self.measure.value(RowSums {
            weight: weight * self.to_share,
            own: reduced.own * self.to_share,
            other: reduced.other * self.to_share,
            largest_other: reduced.strongest * self.to_share,
            other_squares: reduced.squares * self.to_share * self.to_share,
        })
    }

    fn add_block(&self, _: Level, block: &Block, weights: &[f64], mut sums: Sums) -> Result<()> {
        let mut terms = Vec::with_capacity(block.lanes.len());
        for (k, row) in block.rows.iter().map(|&row| row as usize).enumerate() {
            for reduced in block.row(k) {
                let value = self.value(row, weights[row], reduced);
                let fits = value.abs() <= LARGEST_VALUE;
                require(fits, "a row measure's value", "between -1e6 and 1e6", value)?;
                terms.push(weights[row] * value);
            }
            sums.add(terms.drain(..));
        }
        Ok(())
    }
}
