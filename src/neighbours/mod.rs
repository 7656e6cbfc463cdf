//! The published predictors and row selectors, which all read each query's distances to all
//! reference rows.
//!
//! Their distance is the mean or the maximum over all columns, so nearly every pair is related and
//! the selection kernels' tree would prune nothing. [`lines`] computes the distances instead, a few
//! queries at a time. A query's result depends on no other query, so threads cannot change a bit.

mod lines;
mod prediction;
mod prototypes;
mod smallest;

pub(crate) use lines::{Pairs, Rows};

/// The weights of an ordered weighted average.
#[derive(Clone, Copy)]
pub(crate) enum Owa {
    Linear,
    Reciprocal,
}

impl Owa {
    /// The average of `count` values, which come in the order of their ranks.
    fn mean(self, count: usize, ranked: impl Iterator<Item = f64>) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (rank, value) in ranked.take(count).enumerate() {
            let weight = match self {
                Self::Linear => (count - rank) as f64,
                Self::Reciprocal => 1.0 / (rank + 1) as f64,
            };
            sum += weight * value;
            total += weight;
        }
        sum / total
    }
}

/// The positions of each class's rows, where the references are sorted by class.
fn class_ranges(sizes: &[usize], rows: usize) -> crate::Result<Vec<std::ops::Range<usize>>> {
    crate::error::require_length("the list of classes", rows, sizes.iter().sum())?;
    let mut end = 0;
    let ranges = sizes.iter().map(|size| {
        end += size;
        end - size..end
    });
    Ok(ranges.collect())
}
