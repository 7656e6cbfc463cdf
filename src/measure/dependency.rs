//! Fuzzy-rough dependency (Cornelis and Jensen 2008, equation 21), and its OWA form.

use super::prepared::{Bounded, PreparedMeasure, Scale, positive};
use crate::kernel::{Margin, Reduced, Reduction};

/// A row is in the positive region as far as no row conflicts with it.
pub(super) struct Dependency(pub(super) Reduction<'static>);

impl PreparedMeasure for Dependency {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn reduction(&self) -> Reduction<'_> {
        self.0
    }

    fn scale(&self) -> Scale {
        Scale::OfFullSet
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, _row: usize, _weight: f64, reduced: Reduced) -> f64 {
        1.0 - reduced.strongest
    }
}

impl Bounded for Dependency {
    #[inline(always)]
    fn best_case(&self, _row: usize, _weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        1.0 - positive(estimate.strongest - margin.other)
    }
}
