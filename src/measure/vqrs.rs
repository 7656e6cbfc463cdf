//! VQRS dependency (Cornelis and Jensen 2008, equations 24 to 26).

use super::prepared::{Bounded, PreparedMeasure, Scale, positive};
use crate::Quantifier;
use crate::kernel::{Margin, Reduced};

/// A row is in the positive region as far as most rows related to it are of one class.
pub(super) struct Vqrs {
    pub(super) quantifier: Quantifier,
    pub(super) own_class: bool,
}

impl PreparedMeasure for Vqrs {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn scale(&self) -> Scale {
        Scale::OfFullSet
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        let own = reduced.own + weight;
        let best = if self.own_class || own > reduced.strongest { own } else { reduced.strongest };
        self.quantifier.apply(best / (own + reduced.other))
    }
}

impl Bounded for Vqrs {
    #[inline(always)]
    fn best_case(&self, _row: usize, weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        let hopeful = estimate.hopeful(margin);
        let (own, others) = (hopeful.own + weight, hopeful.other);
        let strongest = if self.own_class { 0.0 } else { estimate.strongest + margin.other };
        let weaker = positive(estimate.other - estimate.strongest - margin.other);
        let rest = positive(estimate.own - margin.own) + weight + weaker;
        // Comparing the two shares crosswise saves a division, which bounds this loop.
        let (part, rest) =
            if strongest * others > own * rest { (strongest, rest) } else { (own, others) };
        self.quantifier.apply(part / (part + rest))
    }
}
