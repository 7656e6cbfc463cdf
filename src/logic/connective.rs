//! T-norms and implicators.

/// A fuzzy "and": it combines the similarities of several columns.
///
/// ```
/// # use fuzzyrough::TNorm;
/// assert_eq!(TNorm::Minimum.apply(0.5, 0.75), 0.5);
/// assert_eq!(TNorm::Product.apply(0.5, 0.75), 0.375);
/// assert_eq!(TNorm::Lukasiewicz.apply(0.5, 0.75), 0.25);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TNorm {
    /// min(x, y)
    Minimum,
    /// x · y
    Product,
    /// max(0, x + y − 1)
    #[default]
    Lukasiewicz,
}

impl TNorm {
    /// The degree to which `x` and `y` both hold.
    #[inline]
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Minimum => x.min(y),
            Self::Product => x * y,
            Self::Lukasiewicz => (x - (1.0 - y)).max(0.0),
        }
    }
}

/// A fuzzy "if, then", for lower approximations. On crisp classes the two agree.
///
/// ```
/// # use fuzzyrough::Implicator;
/// assert_eq!(Implicator::Lukasiewicz.apply(0.75, 0.5), 0.75);
/// assert_eq!(Implicator::KleeneDienes.apply(0.75, 0.5), 0.5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Implicator {
    /// min(1, 1 − x + y)
    #[default]
    Lukasiewicz,
    /// max(1 − x, y)
    KleeneDienes,
}

impl Implicator {
    /// The degree to which `x` implies `y`.
    #[inline]
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Lukasiewicz => (1.0 - x + y).min(1.0),
            Self::KleeneDienes => (1.0 - x).max(y),
        }
    }
}
