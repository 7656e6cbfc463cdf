//! Sums that come out the same in any order.

use std::sync::{Mutex, PoisonError};

use crate::kernel::Block;

/// A fixed-point number with 92 binary places. Adding these is exact, so neither threads nor
/// machines can change a score by the order in which they finish their blocks.
pub(crate) type Total = i128;

const HIGH: f64 = (1_u64 << 30) as f64;
const LOW: f64 = (1_u64 << 62) as f64;

/// Two 64-bit conversions are much faster than one of 128 bits. Needs |value| < 2³³.
fn fixed(value: f64) -> Total {
    let high = (value * HIGH) as i64;
    let low = ((value * HIGH - high as f64) * LOW) as i64;
    (Total::from(high) << 62) + Total::from(low)
}

pub(super) fn float(total: Total) -> f64 {
    total as f64 / (HIGH * LOW)
}

/// Each lane's weighted mean, which any thread adds blocks to.
pub(super) struct Totals {
    lanes: Mutex<Vec<Total>>,
    total_weight: f64,
}

impl Totals {
    pub(super) fn new(lanes: usize, total_weight: f64) -> Self {
        Self { lanes: Mutex::new(vec![0; lanes]), total_weight }
    }

    /// `add_rows` adds the block's weighted values to zeros, one for each of its lanes.
    pub(super) fn add(&self, block: &Block, add_rows: impl FnOnce(&mut [f64])) {
        let mut sums = vec![0.0; block.lanes.len()];
        add_rows(&mut sums);
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        for (total, sum) in lanes[block.lanes.start..].iter_mut().zip(sums) {
            *total += fixed(sum / self.total_weight);
        }
    }

    pub(super) fn into_inner(self) -> Vec<Total> {
        self.lanes.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
