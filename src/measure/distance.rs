//! The fuzzy Jaccard distance (Cao et al. 2016, equation 11).

use super::RowMeasure;
use crate::kernel::Reduced;

/// The part of a row's neighbourhood that lies outside its class.
pub(super) struct Distance;

impl RowMeasure for Distance {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        1.0 - reduced.own_share(weight)
    }
}
