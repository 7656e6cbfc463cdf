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
pub struct Quantifier(Shape);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Smooth { alpha: f64, beta: f64 },
    AtLeast(f64),
    MoreThan(f64),
}

impl Quantifier {
    /// Holds for the share 1 only.
    pub const ALL: Self = Self(Shape::AtLeast(1.0));
    /// Holds for every share above 0.
    pub const SOME: Self = Self(Shape::MoreThan(0.0));
    /// Q(0.2, 1), Cornelis and Jensen's "most".
    pub const MOST: Self = Self(Shape::Smooth { alpha: 0.2, beta: 1.0 });

    /// Q(α, β): 0 up to `alpha`, 1 from `beta`, and two parabolas between. Needs 0 ≤ α < β ≤ 1.
    pub fn smooth(alpha: f64, beta: f64) -> Result<Self> {
        require_degree("alpha", alpha)?;
        require_degree("beta", beta)?;
        require(alpha < beta, "alpha", "below beta", alpha)?;
        Ok(Self(Shape::Smooth { alpha, beta }))
    }

    /// 1 from `share` on, else 0.
    pub fn at_least(share: f64) -> Result<Self> {
        require_degree("share", share).map(|()| Self(Shape::AtLeast(share)))
    }

    /// 1 above `share`, else 0.
    pub fn more_than(share: f64) -> Result<Self> {
        require_degree("share", share).map(|()| Self(Shape::MoreThan(share)))
    }

    /// The degree to which `share` satisfies the quantifier.
    #[inline(always)]
    pub fn apply(self, share: f64) -> f64 {
        match self.0 {
            Shape::Smooth { alpha, beta } => {
                let t = ((share - alpha) / (beta - alpha)).clamp(0.0, 1.0);
                if t <= 0.5 { 2.0 * t * t } else { 1.0 - 2.0 * (1.0 - t) * (1.0 - t) }
            }
            Shape::AtLeast(least) => f64::from(share >= least - TOLERANCE),
            Shape::MoreThan(bound) => f64::from(share > bound + TOLERANCE),
        }
    }
}
