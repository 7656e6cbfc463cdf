//! Quantifiers: words such as "most", as functions of a share.

use super::TOLERANCE;
use crate::Result;
use crate::error::{require, require_degree};

/// Turns a share of rows into the degree to which "most", "some" or "all" of them are meant.
///
/// ```
/// # use fuzzyrough::Quantifier;
/// let most = Quantifier::smooth(0.25, 0.75)?;
/// assert_eq!([0.25, 0.5, 0.75].map(|share| most.apply(share)), [0.0, 0.5, 1.0]);
/// assert_eq!(Quantifier::at_least(0.9)?.apply(0.9), 1.0);
/// assert!(Quantifier::smooth(0.5, 0.5).is_err());
/// # Ok::<(), fuzzyrough::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantifier {
    /// The largest share of degree 0.
    start: f64,
    /// How far beyond that the degree reaches 1. A crisp quantifier has the span 0.
    span: f64,
}

impl Quantifier {
    /// Holds for the share 1 only.
    pub const ALL: Self = Self::step_at(1.0);
    /// Holds for every share above 0.
    pub const SOME: Self = Self::step_after(0.0);
    /// Q(0.2, 1), Cornelis and Jensen's "most".
    pub const MOST: Self = Self::rising(0.2, 1.0);

    /// Q(α, β): 0 up to `alpha`, 1 from `beta`, and two parabolas between. Needs 0 ≤ α < β ≤ 1.
    pub fn smooth(alpha: f64, beta: f64) -> Result<Self> {
        require_degree("alpha", alpha)?;
        require_degree("beta", beta)?;
        require(alpha < beta, "alpha", "below beta", alpha)?;
        Ok(Self::rising(alpha, beta))
    }

    /// 1 from `share` on, else 0.
    pub fn at_least(share: f64) -> Result<Self> {
        require_degree("share", share).map(|()| Self::step_at(share))
    }

    /// 1 above `share`, else 0.
    pub fn more_than(share: f64) -> Result<Self> {
        require_degree("share", share).map(|()| Self::step_after(share))
    }

    /// The degree to which `share` satisfies the quantifier.
    #[inline(always)]
    pub fn apply(self, share: f64) -> f64 {
        // One formula for every kind lets the loops over lanes vectorise.
        let along = ((share - self.start) / self.span).clamp(0.0, 1.0);
        let t = if share <= self.start { 0.0 } else { along };
        let (lower, upper) = (2.0 * t * t, 1.0 - 2.0 * (1.0 - t) * (1.0 - t));
        if t <= 0.5 { lower } else { upper }
    }

    const fn rising(alpha: f64, beta: f64) -> Self {
        Self { start: alpha, span: beta - alpha }
    }

    const fn step_at(share: f64) -> Self {
        Self { start: (share - TOLERANCE).next_down(), span: 0.0 }
    }

    const fn step_after(share: f64) -> Self {
        Self { start: share + TOLERANCE, span: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crisp_quantifier_steps_exactly_at_its_tolerance() {
        for bound in (0..=20).map(|k| f64::from(k) / 20.0) {
            let (low, high) = (bound - TOLERANCE, bound + TOLERANCE);
            let at_least = Quantifier::at_least(bound).unwrap();
            let more_than = Quantifier::more_than(bound).unwrap();
            for near in [0.0, low, bound, high, 1.0] {
                for share in [near.next_down(), near, near.next_up()] {
                    assert_eq!(at_least.apply(share), f64::from(share >= low));
                    assert_eq!(more_than.apply(share), f64::from(share > high));
                }
            }
        }
    }

    #[test]
    fn a_smooth_quantifier_is_flat_outside_its_two_parabolas() {
        let quantifier = Quantifier::smooth(0.25, 0.75).unwrap();
        let shares = [0.0, 0.25, 0.375, 0.5, 0.625, 0.75, 1.0];
        let degrees = [0.0, 0.0, 0.125, 0.5, 0.875, 1.0, 1.0];
        assert_eq!(shares.map(|share| quantifier.apply(share)), degrees);
    }
}
