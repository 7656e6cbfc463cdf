//! A measure prepared for one table: a row's value and, for the screen, the best that it can be.

use fearless_simd::dispatch;

use crate::Result;
use crate::kernel::{Block, Estimates, Level, Margin, Reduced, Reduction, STRIP};
use crate::total::Sums;

/// How the mean of the row values becomes a score.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    /// The mean itself.
    Absolute,
    /// The mean over that of all columns, at most 1.
    OfFullSet,
    /// One minus the mean over that of no columns.
    Skill,
}

/// What a measure has to define.
pub(crate) trait PreparedMeasure: Send + Sync {
    fn reduction(&self) -> Reduction<'_> {
        Reduction::ClassSums
    }

    fn scale(&self) -> Scale {
        Scale::Absolute
    }

    /// Whether a row that is related to no rival has one value, whatever its own class adds.
    /// The kernel then skips such rows, which late in a search are most of them.
    fn needs_rivals(&self) -> bool {
        false
    }

    /// The measure itself, if it can be screened.
    fn bounded(&self) -> Option<&dyn Bounded> {
        None
    }

    /// The value of `row`, whose own `weight` is not in `reduced`.
    fn value(&self, row: usize, weight: f64, reduced: Reduced) -> f64;

    /// Adds the block's weighted values to each lane's total.
    /// As a provided method, the loop is compiled for each measure with `value` inlined.
    fn add_block(
        &self,
        level: Level,
        block: &Block,
        weights: &[f64],
        mut sums: Sums,
    ) -> Result<()> {
        // In a loop of their own, the weights' cache misses overlap.
        std::hint::black_box(
            block.rows.iter().fold(0, |any, &row| any | weights[row as usize].to_bits()),
        );
        dispatch!(level, _ => for (k, &row) in block.rows.iter().enumerate() {
            let weight = weights[row as usize];
            sums.add(block.row(k).map(|reduced| weight * self.value(row as usize, weight, reduced)));
        });
        Ok(())
    }
}

/// A measure whose candidates can be screened.
pub(crate) trait Bounded: PreparedMeasure {
    /// No reduction within `margin` of `estimate` gives `row`, of `weight`, a better value.
    fn best_case(&self, row: usize, weight: f64, estimate: Reduced, margin: Margin) -> f64;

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
                *total += weight * self.best_case(row as usize, weight, estimate, margin);
            }
        });
        dispatch!(level, _ => sums.add(totals.iter().map(|total| total + unrivalled)));
    }
}

impl Reduced {
    /// The share of the row's own class, for a row of `weight` that counts as its own neighbour.
    #[inline(always)]
    pub(super) fn own_share(self, weight: f64) -> f64 {
        (self.own + weight) / (self.own + weight + self.other)
    }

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
