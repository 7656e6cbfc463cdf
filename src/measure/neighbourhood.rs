//! Neighbourhood dependency (Hu, Yu, Liu and Wu 2008).

use super::prepared::{Bounded, PreparedMeasure, Scale};
use crate::error::require;
use crate::kernel::{Margin, Reduced, Reduction};
use crate::{Implicator, Result};

/// A row is in the positive region if its nearest rival is no neighbour.
pub(super) struct Neighbourhood {
    level: f64,
}

impl Neighbourhood {
    pub(super) fn new(level: f64) -> Result<Self> {
        require(
            level > 0.0 && level <= 1.0,
            "the level of neighbours",
            "above 0 and at most 1",
            level,
        )?;
        Ok(Self { level })
    }
}

impl PreparedMeasure for Neighbourhood {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn scale(&self) -> Scale {
        Scale::OfFullSet
    }

    fn reduction(&self) -> Reduction<'_> {
        Reduction::Conflict(Implicator::default())
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, _row: usize, _weight: f64, reduced: Reduced) -> f64 {
        f64::from(reduced.strongest < self.level)
    }
}

impl Bounded for Neighbourhood {
    #[inline(always)]
    fn best_case(&self, _row: usize, _weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        f64::from(estimate.strongest - margin.other < self.level)
    }
}
