//! The best that a measure can be, given estimates and their margins.

use fearless_simd::dispatch;

use super::RowMeasure;
use crate::kernel::{Estimates, Level, Margin, Reduced, STRIP};
use crate::total::Sums;

/// A measure whose candidates can be screened.
pub(crate) trait Bounded: RowMeasure {
    /// No reduction within `margin` of `estimate` gives a row of `weight` a better value.
    fn best_case(&self, weight: f64, estimate: Reduced, margin: Margin) -> f64;

    /// Adds the rows' weighted best cases to each lane's total.
    fn add_estimates(&self, level: Level, estimates: &Estimates, weights: &[f64], mut sums: Sums) {
        let Estimates { block, row_margins, lane_margins } = estimates;
        let (mut totals, mut unrivalled) = ([0.0; STRIP], 0.0);
        dispatch!(level, _ => for (k, (&row, margin)) in block.rows.iter().zip(*row_margins).enumerate() {
            let weight = weights[row as usize];
            let Some(Margin { own, other }) = *margin else {
                unrivalled += weight * self.value(row as usize, weight, Reduced::default());
                continue;
            };
            for ((total, estimate), times) in totals.iter_mut().zip(block.row(k)).zip(*lane_margins) {
                let margin = Margin { own: own * times, other: other * times };
                *total += weight * self.best_case(weight, estimate, margin);
            }
        });
        dispatch!(level, _ => sums.add(totals.iter().map(|total| total + unrivalled)));
    }
}

impl Reduced {
    /// The most for the row's own class, and the least for all others.
    #[inline(always)]
    pub(super) fn hopeful(self, margin: Margin) -> Self {
        Self { own: self.own + margin.own, other: positive(self.other - margin.other), ..self }
    }
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(super) fn positive(value: f64) -> f64 {
    larger(value, 0.0)
}
