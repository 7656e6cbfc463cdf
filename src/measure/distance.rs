//! The fuzzy Jaccard distance (Cao et al. 2016, equation 11).

use super::prepared::{Bounded, PreparedMeasure};
use crate::kernel::{Margin, Reduced};

/// The part of a row's neighbourhood that lies outside its class.
pub(super) struct Distance;

impl PreparedMeasure for Distance {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        1.0 - reduced.own_share(weight)
    }
}

impl Bounded for Distance {
    #[inline(always)]
    fn best_case(&self, _row: usize, weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        1.0 - estimate.hopeful(margin).own_share(weight)
    }
}
