//! The fuzzy boundary region (Jensen and Shen 2009).

use super::dependency::Dependency;
use super::prepared::{PreparedMeasure, Scale};
use crate::Implicator;
use crate::kernel::{Reduced, Reduction, Space};

pub(super) fn prepare(space: &Space) -> Box<dyn PreparedMeasure> {
    match space.table.target.classes {
        // With two classes it equals the dependency, which has faster routes.
        2 => Box::new(Dependency(Reduction::Conflict(Implicator::default()))),
        classes => Box::new(Boundary { classes: classes as f64 }),
    }
}

/// A row is in another class's boundary as far as it is related to that class's nearest row, and
/// in its own class's as far as it is to the nearest of those.
struct Boundary {
    classes: f64,
}

impl PreparedMeasure for Boundary {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn scale(&self) -> Scale {
        Scale::OfFullSet
    }

    fn reduction(&self) -> Reduction<'_> {
        Reduction::ClassConflicts
    }

    #[inline(always)]
    fn value(&self, _row: usize, _weight: f64, reduced: Reduced) -> f64 {
        1.0 - (reduced.other + reduced.strongest) / self.classes
    }
}
