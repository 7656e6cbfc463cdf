//! Weighted entropies (Liu, Zhou and Feng 2011).

use super::RowMeasure;
use crate::kernel::Reduced;

/// H(D|B), their equation 12.
pub(super) struct Conditional;

/// H(B).
pub(super) struct OfColumns {
    pub(super) total_weight: f64,
}

/// H(B ∪ D).
pub(super) struct Joint {
    pub(super) total_weight: f64,
}

impl RowMeasure for Conditional {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        if reduced.other == 0.0 { 0.0 } else { -reduced.own_share(weight).log2() }
    }
}

impl RowMeasure for OfColumns {
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        (self.total_weight / (reduced.own + weight + reduced.other)).log2().max(0.0)
    }
}

impl RowMeasure for Joint {
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        (self.total_weight / (reduced.own + weight)).log2()
    }
}
