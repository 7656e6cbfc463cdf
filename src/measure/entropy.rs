//! Weighted entropies (Liu, Zhou and Feng 2011).

use super::prepared::{Bounded, PreparedMeasure};
use crate::kernel::{Margin, Reduced};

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

impl PreparedMeasure for Conditional {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        if reduced.other == 0.0 { 0.0 } else { -reduced.own_share(weight).log2() }
    }
}

impl Bounded for Conditional {
    #[inline(always)]
    fn best_case(&self, _row: usize, weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        let Reduced { own, other, .. } = estimate.hopeful(margin);
        log2_from_below(1.0 + other / (own + weight))
    }
}

/// At most 2e-5 below log₂ of `x` ≥ 1. Unlike the library's logarithm, it vectorises.
#[inline(always)]
fn log2_from_below(x: f64) -> f64 {
    let exponent = f64::from((x.to_bits() >> 52) as i32 - 1023);
    let mantissa = f64::from_bits(x.to_bits() << 12 >> 12 | 1.0_f64.to_bits());
    // The series of 2 atanh(z), whose terms are all positive.
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let series = 1.0 + z * z * (1.0 / 3.0 + z * z * (1.0 / 5.0 + z * z * (1.0 / 7.0)));
    exponent + 2.0 * std::f64::consts::LOG2_E * z * series
}

impl PreparedMeasure for OfColumns {
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        (self.total_weight / (reduced.own + weight + reduced.other)).log2().max(0.0)
    }
}

impl PreparedMeasure for Joint {
    fn value(&self, _row: usize, weight: f64, reduced: Reduced) -> f64 {
        (self.total_weight / (reduced.own + weight)).log2()
    }
}
