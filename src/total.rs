//! Sums that come out the same in any order.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// A fixed-point number with 69 binary places. Adding these is exact, so a score cannot depend on
/// how rows form blocks, or on the order in which threads or machines finish them.
pub(crate) type Total = i128;

/// A term is rounded to `HIGH_PLACES`, and what is left of it to `LOW_PLACES` more.
const HIGH_PLACES: u32 = 18;
const LOW_PLACES: u32 = 51;

/// Adding this rounds to so many `places` and leaves the digits in the low bits. That vectorises,
/// where a cast does not.
const fn rounder(places: u32) -> f64 {
    (3_u64 << 51) as f64 / (1_u128 << places) as f64
}

pub(crate) fn float(total: Total) -> f64 {
    total as f64 / (1_u128 << (HIGH_PLACES + LOW_PLACES)) as f64
}

/// One block's totals by lane, in two halves. It holds 2,048 terms of less than 2³³ each.
pub(crate) struct Sums<'a> {
    high: &'a mut [i64],
    low: &'a mut [i64],
}

impl Sums<'_> {
    /// Adds one term to each lane.
    #[inline(always)]
    pub(crate) fn add(&mut self, terms: impl Iterator<Item = f64>) {
        const HIGH: f64 = rounder(HIGH_PLACES);
        const LOW: f64 = rounder(HIGH_PLACES + LOW_PLACES);
        for ((high, low), term) in self.high.iter_mut().zip(self.low.iter_mut()).zip(terms) {
            let rounded = term + HIGH;
            let rest = term - (rounded - HIGH) + LOW;
            *high += rounded.to_bits() as i64 - HIGH.to_bits() as i64;
            *low += rest.to_bits() as i64 - LOW.to_bits() as i64;
        }
    }
}

/// Each lane's total, which any thread adds blocks to.
pub(crate) struct Totals(Mutex<Vec<Total>>);

impl Totals {
    pub(crate) fn new(lanes: usize) -> Self {
        Self(Mutex::new(vec![0; lanes]))
    }

    /// `add_terms` adds a block to zeros, one for each of its `lanes`.
    pub(crate) fn add(&self, lanes: &Range<usize>, add_terms: impl FnOnce(Sums)) {
        let mut halves = vec![0; 2 * lanes.len()];
        let (high, low) = halves.split_at_mut(lanes.len());
        add_terms(Sums { high, low });
        let mut totals = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for ((total, high), low) in totals[lanes.start..].iter_mut().zip(high).zip(low) {
            *total += (Total::from(*high) << LOW_PLACES) + Total::from(*low);
        }
    }

    pub(crate) fn into_inner(self) -> Vec<Total> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_block_adds_up_as_integers_do() {
        let mut rng = fastrand::Rng::with_seed(0);
        for shift in 0..=49 {
            let digits = Vec::from_iter((0..2048).map(|_| rng.i128(-(1 << 45)..1 << 53) << shift));
            let totals = Totals::new(1);
            totals.add(&(0..1), |mut sums| {
                digits.iter().for_each(|&term| sums.add([float(term)].into_iter()))
            });
            assert_eq!(totals.into_inner(), [digits.iter().sum::<Total>()]);
        }
    }
}
