//! Sums that come out the same in any order.

/// A fixed-point number with 92 binary places. Adding these is exact, so neither threads nor
/// machines can change a score by the order in which they finish their blocks.
pub(crate) type Total = i128;

const HIGH: f64 = (1_u64 << 30) as f64;
const LOW: f64 = (1_u64 << 62) as f64;

/// Two 64-bit conversions are much faster than one of 128 bits. Needs |value| < 2³³.
pub(super) fn fixed(value: f64) -> Total {
    let high = (value * HIGH) as i64;
    let low = ((value * HIGH - high as f64) * LOW) as i64;
    (Total::from(high) << 62) + Total::from(low)
}

pub(super) fn float(total: Total) -> f64 {
    total as f64 / (HIGH * LOW)
}
